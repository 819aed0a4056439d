// The text of a PDF, with a heading for each page.
import { extractText, getDocumentProxy } from "unpdf";
import { messageOf, UserError } from "../../util/errors.js";
import { oneLine } from "../../util/text.js";

export async function pdfText(bytes: Uint8Array): Promise<string> {
  const pages = await pagesOf(bytes).catch((error: Error) => {
    if (error.name === "PasswordException")
      throw new UserError("It is protected by a password. Save a copy with no password.");
    throw new UserError(`It is damaged (${oneLine(messageOf(error), 100)}). Open it and save it again.`);
  });
  if (!pages.some((text) => text.trim()))
    throw new UserError("It has no text, so it may be a scan. Run text recognition on it, and save that.");
  return pages.map((text, index) => `## Page ${index + 1}\n\n${text}`).join("\n\n");
}

async function pagesOf(bytes: Uint8Array): Promise<string[]> {
  // The library takes the bytes that it is given away from their owner, and prints its warnings unless told not to.
  const document = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  return (await extractText(document).finally(() => document.loadingTask.destroy())).text;
}
