// The files on a Slack message: where to download each, and what Slack shows of it in the channel.
import { posix } from "node:path";
import type { AttachmentRef } from "../../domain/identity.js";
import type { SlackApi } from "./api.js";

type Addresses = { name?: string; address?: string }[];

const THUMBNAILS = [1024, 960, 800, 720, 480, 360, 160] as const;

export interface SlackFile extends Partial<Record<`thumb_${(typeof THUMBNAILS)[number]}`, string>> {
  id?: string;
  name?: string | null;
  title?: string | null;
  alt_txt?: string;
  filetype?: string;
  mimetype?: string;
  size?: number;
  url_private?: string;
  url_private_download?: string;
  file_access?: string;
  is_external?: boolean;
  /** The start of a snippet or a canvas. */
  preview?: string;
  subject?: string;
  from?: Addresses;
  to?: Addresses;
  cc?: Addresses;
  plain_text?: string;
  attachments?: { filename?: string; mimetype?: string; size?: number; url?: string }[];
  transcription?: { status?: string; preview?: { content?: string; has_more?: boolean } };
  vtt?: string;
}

/** Enterprise Grid redirects from the first to the second, which needs the token again. */
const FILE_ORIGINS = ["https://files.slack.com", "https://files-origin.slack.com"];

export const fileOrigins = (apiUrl?: string) => [...FILE_ORIGINS, ...(apiUrl ? [new URL(apiUrl).origin] : [])];

/** A file from another organisation arrives as little more than an id, and an email or a clip may lack its words. */
export async function withDetails(api: SlackApi, file: SlackFile): Promise<SlackFile> {
  const { id, file_access: access, filetype, plain_text: body, transcription } = file;
  const isPartial =
    access === "check_file_info" || (filetype === "email" && !body) || transcription?.status === "processing";
  if (!id || !isPartial) return file;
  const details = await api.call(({ files }) => files.info({ file: id })).catch(() => undefined);
  return { ...file, ...Object(details?.file) };
}

/** A file that Slack withholds keeps an empty URL, so that downloading it says so. */
function refTo(file: SlackFile): AttachmentRef {
  const url = file.url_private_download ?? file.url_private ?? "";
  const previewUrl = THUMBNAILS.map((size) => file[`thumb_${size}`]).find(Boolean);
  const name = file.name || file.title || file.id || posix.basename(url.replace(/\?.*/, ""));
  // Slack sends a canvas as HTML.
  const mediaType = file.mimetype === "application/vnd.slack-docs" ? "text/html" : file.mimetype;
  return {
    name,
    mediaType: mediaType ?? "application/octet-stream",
    size: file.size ?? 0,
    url,
    ...(previewUrl && { previewUrl }),
  };
}

const labelled = (fields: Record<string, string | null | undefined>) =>
  Object.entries(fields)
    .flatMap(([label, value]) => (value ? `${label}: ${value}` : []))
    .join("\n");

const listed = (people: Addresses = []) =>
  people.map(({ name, address }) => [name, address && `<${address}>`].filter(Boolean).join(" ")).join(", ");

/** `text` is plain, and is empty for a file of which Slack shows only the name. */
export function contentOfFile(file: SlackFile): { text: string; attachments: AttachmentRef[] } {
  const ref = refTo(file);
  if (file.filetype === "email") {
    const { from, to, cc, subject = file.title, plain_text: body, attachments = [] } = file;
    const head = labelled({ "Email from": listed(from), To: listed(to), Cc: listed(cc), Subject: subject });
    const enclosed = attachments.map(({ filename, url, ...rest }) =>
      refTo({ ...rest, name: filename, url_private: url }),
    );
    return { text: `${head}\n\n${body ?? ""}`.trim(), attachments: body ? enclosed : [ref, ...enclosed] };
  }
  const { content, has_more: hasMore } = file.transcription?.preview ?? {};
  if (content) {
    // The model cannot hear the clip itself.
    const whole = refTo({ name: `${ref.name}.vtt`, mimetype: "text/vtt", url_private: file.vtt });
    const text = `${hasMore ? "Start of the transcript" : "Transcript"} of ${ref.name}: ${content}`;
    return { text, attachments: hasMore && file.vtt ? [whole] : [] };
  }
  const shown = labelled({
    Title: file.title && !ref.name.startsWith(file.title) ? file.title : undefined,
    Description: file.alt_txt,
    Address: file.is_external ? file.url_private : undefined,
    Start: ref.url ? undefined : file.preview,
  });
  return { text: shown && `File: ${ref.name}\n${shown}`, attachments: [ref] };
}
