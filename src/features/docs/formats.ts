// Which files are docs. A built site also holds scripts, styles and images, which would only add noise.

const FORMATS = [
  ["markdown", /\.(md|markdown|mdown|mkd)$|^llms[^.]*\.txt$/],
  ["mdx", /\.mdx$/],
  ["html", /\.x?html?$/],
  ["workbook", /\.xls[xm]$/],
  // The old Office formats cannot be read. They are listed so that their owner is told what to save them as.
  ["document", /\.(pdf|docx?|pptx?|xls|od[tps])$/],
  ["text", /\.(txt|text|rst|adoc|asciidoc|org|log|csv|tsv|jsonl?|ya?ml)$|^[^.]+$/],
] as const;

/** Takes a name or a path, of a file that may be gzipped. */
export function formatOfDoc(path: string) {
  const name = path.toLowerCase().replace(/^.*\/|\.gz$/g, "");
  return FORMATS.find(([, pattern]) => pattern.test(name))?.[0];
}
