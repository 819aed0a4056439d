// Finds the pages in a file's text, with their titles and addresses.
import { posix } from "node:path";
import { readFrontMatter } from "../../util/front-matter.js";
import { oneLine } from "../../util/text.js";
import { formatOfDoc } from "./formats.js";
import { HEADING_LENGTH, headingsOf, linesOf } from "./passages.js";

export interface DocPage {
  /** Its path within the folder. One of several in a file has its title after a #. */
  name: string;
  title: string;
  url?: string;
  text: string;
}

const MANY_PAGES = /(^|\/)llms[-_][^/]*\.txt(\.gz)?$/i;
const ADDRESS_FIELDS = ["url", "canonical", "canonical_url", "source_url", "permalink"];
/** How an llms-full.txt gives a page's address, just under its title. */
const SOURCE_LINE = /^\s*(?:#[^\n]*\n\s*)?(?:source|url):[ \t]*<?(https?:\/\/[^\s<>]+|\/\S*)/i;
const HEADING_LINK = /^\s*# \[[^\]\n]*\]\(([^\s()]+)\)/;

/** `base` is the address at which the folder is published. */
export function pagesIn(name: string, text: string, base?: string): DocPage[] {
  const root = base?.replace(/\/?$/, "/");
  if (MANY_PAGES.test(name)) return manyPages(name, text, root);
  const { fields, ...page } = pageOf(name, formatOfDoc(name) === "mdx" ? withoutComponents(text) : text);
  const url = addressIn(fields, name, root) ?? webAddress(publishedPath(name), root);
  return page.text ? [{ ...page, url }] : [];
}

function pageOf(name: string, whole: string) {
  const format = formatOfDoc(name);
  const hasFrontMatter = format !== "document" && !/\.ya?ml$/i.test(name);
  const { fields, body } = (hasFrontMatter && readFrontMatter(whole)) || {
    fields: new Map<string, string>(),
    body: whole,
  };
  const heading = () => headingsOf(body.slice(0, 2000)).find(({ level }) => level === 1)?.text;
  // A web page's title usually has the site's name in it.
  const title = (format === "html" && heading()) || fields.get("title") || heading() || posix.basename(name);
  const text = [fields.get("description"), body.trim()].filter(Boolean).join("\n\n");
  return { name, title: oneLine(title, HEADING_LENGTH), text, fields };
}

function manyPages(name: string, text: string, root?: string): DocPage[] {
  const uses = new Map<string, number>();
  const starts = [0, ...pageStarts(text)];
  return starts.flatMap((start, at) => {
    const part = text.slice(start, starts[at + 1]).replace(/^<\/?page>$/gm, "");
    const { fields, ...page } = pageOf(name, part);
    if (!page.text) return [];
    const slug =
      page.title
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.join("-") ?? "page";
    const use = (uses.get(slug) ?? 0) + 1;
    uses.set(slug, use);
    const [, source] = SOURCE_LINE.exec(page.text) ?? HEADING_LINK.exec(page.text) ?? [];
    const url = addressIn(fields, name, root) ?? webAddress(source, root);
    return { ...page, name: `${name}#${slug}${use > 1 ? `~${use}` : ""}`, url };
  });
}

/** The format has no standard. Pages begin with front matter, or a title and an address, or else with any title. */
function pageStarts(text: string): number[] {
  const from = (start: number) => text.slice(start, start + 4000);
  const lines = linesOf(text);
  const withFrontMatter = lines.filter(({ text: line, start, isCode }, at) => {
    if (isCode || line.trim() !== "---" || !/^[\w-]+:/.test(lines[at + 1]?.text ?? "")) return false;
    const fields = readFrontMatter(from(start))?.fields;
    return ["title", ...ADDRESS_FIELDS].some((field) => fields?.has(field));
  });
  const titles = lines.filter((line) => line.text.startsWith("# "));
  // Code is not ruled out here, so that a block which one page leaves open does not swallow the rest.
  const withSource = titles.filter(({ start }) => SOURCE_LINE.test(from(start)));
  const marked = withSource.length > withFrontMatter.length ? withSource : withFrontMatter;
  return (marked.length > 1 ? marked : titles.filter(({ isCode }) => !isCode)).map(({ start }) => start);
}

function addressIn(fields: Map<string, string>, name: string, root?: string): string | undefined {
  const given = ADDRESS_FIELDS.map((field) => webAddress(fields.get(field), root)).find(Boolean);
  const slug = fields.get("slug");
  // As in Docusaurus, a slug starts from the docs' root if it has a slash in front, and else from its own folder.
  const slugPath = slug && posix.join(".", slug.startsWith("/") ? "" : posix.dirname(name), slug);
  return given ?? webAddress(fields.get("source")) ?? webAddress(slugPath, root);
}

function webAddress(given: string | undefined, root?: string): string | undefined {
  const url = given ? URL.parse(given, root) : undefined;
  return url && /^https?:$/.test(url.protocol) ? url.href : undefined;
}

/** Site generators drop Markdown's extension, and serve an index as its folder. */
function publishedPath(name: string): string {
  const path = name.replace(/(^|\/)(_?index|readme)\.(mdx?|markdown|html?)$/i, "$1").replace(/\.(mdx?|markdown)$/i, "");
  return `./${path.split("/").map(encodeURIComponent).join("/")}`;
}

/** Drops imports, comments and the tags of components, and keeps the words that those show. */
function withoutComponents(mdx: string): string {
  const label = (tag: string) => /\b(?:title|label)="([^"]*)"/.exec(tag)?.[1] ?? "";
  const clean = (line: string) =>
    line
      .replace(/^import\b.*["'];?\s*$|\{\/\*[^*]*\*\/\}/g, "")
      .replace(/^\s*<\/?[A-Z][\w.]*(\s[^<>]*)?>|<\/[A-Z][\w.]*>\s*$/g, (tag) =>
        // Other attributes may be all that the page says, as with the name and type of a field.
        /\s(?!title|label|value|icon|className)\w+=/.test(tag) ? tag : label(tag) && `${label(tag)} `,
      );
  return linesOf(mdx)
    .map(({ text, isCode }) => (isCode ? text : clean(text)))
    .join("\n");
}
