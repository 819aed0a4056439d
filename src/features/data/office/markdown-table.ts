/** Rows of cells as a Markdown table, with the first row as its header. */
export function markdownTable(rows: string[][]): string {
  const line = (cells: string[]) =>
    `| ${cells.map((cell) => cell.trim().replace(/\s+/g, " ").replaceAll("|", "\\|")).join(" | ")} |`;
  const [header = [], ...body] = rows;
  return [header, header.map(() => "---"), ...body].map(line).join("\n");
}
