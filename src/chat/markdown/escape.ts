// Escapes literal text for both dialects of Markdown: Slack's, which is GitHub's, and Discord's.

export const ZERO_WIDTH_SPACE = "\u200B";
/** Stands in for a horizontal rule, which neither Discord nor Slack's mrkdwn has. */
export const RULE = "─".repeat(16);

/** Both dialects link a bare URL as it stands, so a backslash would become part of the address. */
const BARE_URL = /(?<![\p{L}\p{N}])https?:\/\/[A-Za-z\d][^\s<>`*|\\[\]]*(?<![_~])/u;

// Each rule matches one character, only where it could be read as markup.
const STYLE_MARKS = [
  /`/,
  /\\(?![A-Za-z\d ])/,
  /\*(?:(?! )|(?<! \*)|(?<=^[ \t]*\*))/, // all but a lone star between words
  /(?<![\p{L}\p{N}])_|_(?![A-Za-z\d])/u, // all but snake_case
  /(?<=\S)~|~(?=~)/, // a tilde that cannot close strikes nothing out
  /\|(?=\|)|(?<=\|)\|/, // Discord's spoilers
];
const LINK_MARKS = [
  /(?<=\])[(:]/, // links and their definitions
  /<(?=[A-Za-z/!?#]|[^\s<>]*[@>])/, // HTML, autolinks and mentions
  /&(?=#?\w+;)/,
];
const LINE_MARKS = [
  /[>](?<=^[ \t]*>)/,
  /#(?<=^[ \t]*#)(?=#{0,5}(?:\s|$))/,
  /[-+](?<=^[ \t]*[-+])(?=#?(?:\s|$))/, // bullets, and Discord's small print
  /[-=:|](?<=^[ \t]*[-=:|])(?=[-=:| \t]*$)/, // rules, underlined headings and tables
  /[.)](?<=^[ \t]*\d{1,9}[.)])(?=\s|$)/,
];

function escaperOf(rules: RegExp[]) {
  const urlOrMark = new RegExp(`(${BARE_URL.source})|${rules.map((rule) => rule.source).join("|")}`, "gmu");
  return (text: string) => text.replace(urlOrMark, (match, url?: string) => url ?? `\\${match}`);
}

/** Escapes what would start bold, italics, code or a spoiler. */
export const escapeStyles = escaperOf(STYLE_MARKS);
/** Escapes what would make a line a heading, a quote, a list item or small print. */
export const escapeLineStarts = escaperOf(LINE_MARKS);
const escapeAll = escaperOf([...STYLE_MARKS, ...LINK_MARKS, ...LINE_MARKS]);

/** No backslash stops a deep indent from starting a code block, but no-break spaces do. */
const CODE_INDENT = /(?<=^\n?|\n[ \t\r]{0,80}\n)(?: {4}| {0,3}\t)/g;

/** Makes text show as written, with as few backslashes as that takes. */
export function escapeMarkdown(text: string): string {
  return escapeAll(text).replace(CODE_INDENT, "\u00A0".repeat(4));
}

/** Discord has no delimiter longer than two backticks, so runs of them in the text are split by zero-width spaces. */
export function inlineCode(text: string): string {
  const code = text.replace(/\r\n?|\n/g, " ").replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`);
  if (code === "") return "";
  return code.includes("`") ? `\`\` ${code} \`\`` : `\`${code}\``;
}

/** Discord ends a block at any three backticks, so those in the text are split by a zero-width space. */
export function codeBlock(text: string, language = ""): string {
  const code = text.replace(/``(?=`)/g, `\`\`${ZERO_WIDTH_SPACE}`).replace(/\r?\n$/, "");
  return `\`\`\`${/^[\w+#.-]{1,32}$/.test(language) ? language : ""}\n${code}\n\`\`\``;
}
