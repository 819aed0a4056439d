import type { CallPart, CallStatus, Part } from "../../domain/content.js";
import { withoutTerminalCodes } from "../../util/terminal-codes.js";
import { formatDuration } from "../../util/text.js";
import { codeBlock, escapeMarkdown } from "./escape.js";
import { closeFence } from "./split.js";

export const CALL_ICONS: Record<CallStatus, string> = {
  waiting: "⏸",
  running: "⏳",
  ok: "✅",
  error: "❌",
  denied: "🚫",
  skipped: "⏭",
  unknown: "❓",
};

/** For the statuses that an icon alone would leave people guessing at. */
const CALL_WORDS: Partial<Record<CallStatus, string>> = {
  waiting: "waiting",
  error: "failed",
  denied: "denied",
  skipped: "skipped",
  unknown: "outcome unknown",
};

/** Markup that only works at the start of a line. */
const STARTS_WITH_BLOCK = /^(?:```|~~~|#{1,6} |[>|]|[-*+] |\d+[.)] )/;

/** A quote would lose the layout of indented lines or of columns. */
const HAS_LAYOUT = /^[ \t]|\t| {3}|```/m;

export function partsToMarkdown(parts: Part[]): string {
  return parts.map(partToMarkdown).filter(Boolean).join("\n\n");
}

/** What follows a call's name on its line, such as "service: checkout · 0.8 s · failed". Plain text. */
export function callSummary({ args, ms, status, flag }: CallPart): string {
  const facts = [args, ms !== undefined && formatDuration(ms), CALL_WORDS[status], flag && `⚑ ${flag}`];
  return facts.filter(Boolean).join(" · ").replace(/\s+/g, " ").trim();
}

function partToMarkdown(part: Part): string {
  if (part.type === "call") return callToMarkdown(part);
  const text = withoutBlankEdges(part.text);
  if (!text) return "";
  switch (part.type) {
    case "markdown":
      return closeFence(text);
    case "thinking":
      return closeFence(`💭${STARTS_WITH_BLOCK.test(text.trimStart()) ? "\n" : " "}${text.trimStart()}`);
    case "text":
      return escapeMarkdown(text);
    case "code":
      return codeBlock(withoutTerminalCodes(part.text), part.language);
    case "footer":
      return text
        .split(/\r\n?|\n/)
        .map(italic)
        .join("\n");
  }
}

function callToMarkdown(call: CallPart): string {
  const rest = escapeMarkdown(`${call.name}  ${callSummary(call)}`.trimEnd());
  const heading = `${CALL_ICONS[call.status]} **${escapeMarkdown(call.label)}** ${rest}`;
  const detail = withoutBlankEdges(call.detail ?? "");
  if (!detail) return heading;
  return `${heading}\n${HAS_LAYOUT.test(detail) ? codeBlock(detail) : escapeMarkdown(detail).replace(/^/gm, "> ")}`;
}

function italic(line: string): string {
  // On Discord, even a lone star ends italics.
  const text = escapeMarkdown(line.trim()).replace(/(?<= )\*/g, "\\*");
  return text && `*${text}*`;
}

const withoutBlankEdges = (text: string) =>
  withoutTerminalCodes(text)
    .replace(/^\s*\n/, "")
    .trimEnd()
    .replace(/\r\n/g, "\n");
