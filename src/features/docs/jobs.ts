// Runs in the thread that `library.ts` keeps, and holds the pages and their index between calls.
import { posix } from "node:path";
import type { LoadReport } from "../../bot/loaded.js";
import { Secrets } from "../../secrets/mask.js";
import { percentDecoded } from "../../util/decode.js";
import { digest } from "../../util/digest.js";
import { UserError } from "../../util/errors.js";
import { type FolderFile, listFolder, pathKey, whyUnreadable } from "../../util/folder.js";
import { plural } from "../../util/text.js";
import { formatOfDoc } from "./formats.js";
import type { DocPage } from "./pages.js";
import { type IndexedPage, PassageIndex } from "./ranking.js";
import { type DocsConfig, readPages } from "./read.js";

/** A page, with all of its text or with some passages. */
export type DocExcerpt = DocPage;

interface ReadFile {
  stamp: string;
  pages: IndexedPage[];
  cause?: string;
}

const index = new PassageIndex();
let readFiles = new Map<string, ReadFile>();

/** Reads only the files that have changed, unless there are new secrets to mask. */
export async function update(config: DocsConfig, known: string[]): Promise<LoadReport> {
  const secrets = Secrets.of(known);
  const secretsStamp = digest(known.join("\n"));
  const { files, unread: faults } = await listFolder(config.knowledgeDir);
  const docs = files.filter(({ name }) => formatOfDoc(name));
  const next = new Map<string, ReadFile>();
  for (const file of docs) {
    const stamp = `${file.stamp} ${secretsStamp}`;
    const before = readFiles.get(file.name);
    const read =
      before?.stamp === stamp && !before.cause ? before : { stamp, ...(await readOne(file, config, secrets)) };
    if (read.cause) faults.push({ subject: file.name, cause: read.cause });
    next.set(file.name, read);
  }
  readFiles = next;
  index.build([...next.values()].flatMap(({ pages }) => pages));
  const others = files.length > docs.length ? `, leaving out ${plural(files.length - docs.length, "other file")}` : "";
  return { summary: plural(index.pages.length, "page") + others, faults };
}

async function readOne(file: FolderFile, config: DocsConfig, secrets: Secrets): Promise<Omit<ReadFile, "stamp">> {
  try {
    return { pages: (await readPages(file, { config, secrets })).map((page) => index.analyse(page)) };
  } catch (error) {
    return { pages: [], cause: error instanceof UserError ? error.message : whyUnreadable(error) };
  }
}

export function search(query: string): DocExcerpt[] {
  return index.search(query).map(({ page, passages }) => ({
    ...page,
    text: passages
      .map(({ headings, text }) => (headings.length > 0 ? `## ${headings.join(" › ")}\n${text}` : text))
      .join("\n\n"),
  }));
}

/** By its name, or as a link would give it: by address, from the root, or with no extension. */
export function read(given: string): DocExcerpt {
  const pages = index.pages.map(({ page }) => page);
  const loosely = (name: string) =>
    posix
      .normalize(pathKey(percentDecoded(name)))
      .replace(/#.*/, "")
      .replace(/^\/|(\/index)?\.(mdx?|html?)$|\/$/g, "");
  const wanted = loosely(given);
  const found =
    pages.find(({ name, url }) => name === given || url === given) ??
    pages.find(({ name }) => pathKey(name) === pathKey(given)) ??
    pages.find(
      ({ name, url }) => (!name.includes("#") && loosely(name) === wanted) || (url && loosely(url) === wanted),
    );
  if (found) return found;
  const near = index.search(given).map(({ page }) => page.name);
  throw new UserError(
    `There is no such page. ${near.length > 0 ? `The nearest are: ${near.join(", ")}.` : "Search with query."}`,
  );
}
