// Finds the bot's mentions in what a person typed. One inside code is an example, and stays as text.
import { isAddress, withoutBlockQuotes } from "../address.js";

const mentionsOrCode = (bot: string) => new RegExp(`\`\`\`[^]*?\`\`\`|\`[^\`\\n]+\`|(<@${bot}(?:\\|[^<>]*)?> ?)`, "g");

export const mentionsBot = (markup: string, bot: string) =>
  [...withoutBlockQuotes(markup).matchAll(mentionsOrCode(bot))].some(([, mention]) => mention);

/** Leaves out the mentions that only address the bot, and keeps those that are part of a sentence. */
export function withoutAddress(markup: string, bot: string): string {
  const unmentioned = (text: string) => text.replace(mentionsOrCode(bot), (all, mention) => (mention ? " " : all));
  return markup.replace(mentionsOrCode(bot), (all, mention: string | undefined, at: number) =>
    mention && isAddress(unmentioned(markup.slice(0, at)), unmentioned(markup.slice(at + all.length))) ? "" : all,
  );
}
