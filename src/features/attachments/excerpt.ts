import { formatNumber, head, tail } from "../../util/text.js";

/** Keeps both ends, because a table has its header at the start and a log has its newest lines at the end. */
export function excerpt(text: string, length: number): string {
  if (text.length <= length) return text;
  const gap = `[${formatNumber(text.length - length)} characters are left out here. read_file pages through the file, and run_js can search or total it.]`;
  return `${head(text, Math.ceil(length * 0.6))}\n${gap}\n${tail(text, Math.floor(length * 0.4))}`;
}
