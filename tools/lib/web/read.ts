// From a URL to one page of readable text.
import { runInWorker } from "../worker.js";
import { type Download, decode, download, MAX_MEGABYTES } from "./download.js";
import type { Readable } from "./markdown.js";
import type { Caller } from "./service.js";

const CONVERSION_LIMITS = { timeoutMs: 30_000, memoryMb: 768 };
const MAX_TITLE = 200;
const MAX_SHOWN_URL = 1000;
const PLACEHOLDER_NOTE =
  "This page seems to load content with JavaScript, which web_fetch does not run, so the text below may be only a " +
  "placeholder. If what you need is missing, look for another source.";

async function toReadable(
  { url, bytes, contentType }: Download,
  fragment: string,
  { signal, channel }: Caller,
): Promise<Readable> {
  const { text, isHtml } = await decode(bytes, contentType);
  if (!isHtml) return { title: "", text, anchorAt: 0, needsScript: false };
  const converter = new URL("./markdown.js", import.meta.url);
  return runInWorker(
    converter,
    { html: text, url: url.href, fragment },
    { signal, channel: channel?.key, ...CONVERSION_LIMITS },
  );
}

/** With no page number, gives the page that the URL's #fragment points into, or else the first. */
export async function readPage(
  url: URL,
  page: number | undefined,
  caller: Caller,
  onlySites?: readonly string[],
): Promise<string> {
  const content = await download(url, caller, onlySites);
  const { title, text, anchorAt, needsScript } = await toReadable(
    content,
    (content.url.hash || url.hash).slice(1),
    caller,
  );
  const pages = paginate(text);
  const number = page ?? pageAt(pages, anchorAt);
  const body = pages[number - 1];
  if (body === undefined) throw new Error(`There is no page ${number}. The last is page ${pages.length}.`);

  // The URL asked for is not repeated, since web_fetch trusts any URL that a result contains.
  const heading = [
    title && `Title: ${title.slice(0, MAX_TITLE).toWellFormed()}`,
    content.url !== url && `Redirected to: ${content.url.href.slice(0, MAX_SHOWN_URL)}`,
    content.isCut && `Only the first ${MAX_MEGABYTES} MB were read.`,
    needsScript && text.trim() && PLACEHOLDER_NOTE,
  ];
  const next =
    number < pages.length ? `For more, call web_fetch with the same url and page: ${number + 1}.` : "This is the end.";
  return [
    heading.filter(Boolean).join("\n"),
    text.trim() ? body : "There is no text here. The page may be empty, or may need JavaScript.",
    pages.length > 1 && `[Page ${number} of ${pages.length}. ${next}]`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** Leaves room for a heading and a footer within 20,000 characters. */
const PAGE_LENGTH = 18_000;

/** Splits at a paragraph, a line or a word where there is one. Joined, the pages are the text. */
export function paginate(text: string, length = PAGE_LENGTH): string[] {
  const pages: string[] = [];
  let start = 0;
  while (text.length - start > length) {
    const window = text.slice(start, start + length);
    const gap = ["\n\n", "\n", " ", ","].map((mark) => window.lastIndexOf(mark)).find((at) => at > length / 2);
    const page = gap ? window.slice(0, gap + 1) : window.replace(/[\uD800-\uDBFF]$/, "");
    pages.push(page);
    start += page.length;
  }
  return [...pages, text.slice(start)];
}

/** The number, from 1, of the page that holds this offset of the text. */
function pageAt(pages: string[], offset: number): number {
  let end = 0;
  for (const [index, page] of pages.entries()) {
    end += page.length;
    if (offset < end) return index + 1;
  }
  return pages.length;
}
