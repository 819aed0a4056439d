// Takes a chat's formatting off a command. Struck-out text keeps its marks, since its author took it back.

const OPENER = /^(?:`{1,3}|\*{1,3}|_{1,3}|["“„«'‘])/;
const CLOSERS: Record<string, string> = { "“": '[”"]', "„": "[“”]", "«": "»", "‘": "’", '"': '["”]' };
/** Any other word on a code block's first line may be the command itself. */
const LANGUAGE = /^(?:sh|bash|zsh|shell|console|text|txt|plain|plaintext|md|markdown|yaml|ini|js)\r?\n/i;

/** Removes the pair of marks that opens the line, whether it closes after the first word or the last. */
export function withoutOpeningMarks(line: string): string {
  const [opener] = OPENER.exec(line) ?? [];
  if (!opener) return line;
  const rest = line.slice(opener.length).replace(opener === "```" ? LANGUAGE : "", "");
  // Emphasis cannot close after a space, which leaves the stars of a cron line alone.
  const before = /[*_]/.test(opener) ? "(?<=\\S)" : "";
  const closer = new RegExp(`${before}${CLOSERS[opener] ?? opener.replaceAll("*", "\\*")}(?=$|[\\s\\p{Cf}.,:!?])`, "u");
  return closer.test(rest) ? rest.replace(closer, "") : line;
}

const MARKED_WORDS = /(?<=^| )(\*{1,3}|_{1,3}|`)([\p{L}\p{N}][^*`]{0,100}?)(?<! )\1(?= |$)/gu;

/** Removes the marks around words. The value of a `key=value`, and all that follows it, stays as it was typed. */
export function withoutWordMarks(args: string, { hasWildcards = false } = {}): string {
  const firstValue = args.includes("=") ? args.indexOf("=") : args.length;
  return args.replace(MARKED_WORDS, (marked, mark: string, words: string, at: number) =>
    at > firstValue || (hasWildcards && mark === "*") ? marked : words,
  );
}
