// Reads the markup in a Discord message: mentions, emoji and times. Inside code it is only an example, and stays as it is.
import type { APIUser } from "discord.js";
import type { Person } from "../../domain/identity.js";
import { isAddress, withoutBlockQuotes } from "../address.js";

/** The name of a role or a channel, where it is known. */
export type NameOf = (id: string) => string | undefined;

/** Code and escaped characters are matched too, so that a tag inside them is passed over. */
const CODE_OR_TAG = /\\[\\`<]|```.+?```|``.+?``|`[^`]+`|(<[@#:/at][^<>`\n]{1,130}>)/gs;
const MENTION = /^<(@[!&]?|#)(\d+)>$/;

const replaceTags = (markup: string, replace: (tag: string, offset: number) => string) =>
  markup.replace(CODE_OR_TAG, (match, tag: string | undefined, offset: number) => (tag ? replace(tag, offset) : match));

const mentionedBy = (tag = "") => MENTION.exec(tag)?.[2] ?? "";

/** Nicknames are left out because history does not carry them, and a person should keep one name. */
export const personOf = (user: APIUser): Person => ({ id: user.id, name: user.global_name ?? user.username });

/** Turns markup into names, and lists the people and roles that it mentions. */
export function readMarkup(markup: string, users: APIUser[], nameOf: NameOf): { text: string; mentions: Person[] } {
  const mentions = new Map<string, Person>();
  const text = replaceTags(markup, (tag) =>
    tag
      .replace(/<a?(:\w+:)\d+>|<(\/[\w -]{1,100}):\d+>/, "$1$2")
      .replace(/<t:(\d{1,11})(?::\w)?>/, (_, seconds: string) => new Date(Number(seconds) * 1000).toISOString())
      .replace(MENTION, (_, kind: string, id: string) => {
        const user = users.find((candidate) => candidate.id === id);
        const name = user ? personOf(user).name : (nameOf(id) ?? id);
        if (kind === "#") return `#${name}`;
        mentions.set(id, { id, name });
        return `@${name}`;
      }),
  );
  return { text: text.trim(), mentions: [...mentions.values()] };
}

export const mentionsAny = (markup: string, ids: string[]) =>
  [...withoutBlockQuotes(markup).matchAll(CODE_OR_TAG)].some(([, tag]) => ids.includes(mentionedBy(tag)));

/** Drops the mentions of the bot that only address it: those with at most a greeting before them, or after them. */
export function withoutAddress(markup: string, ownIds: string[]): string {
  const own = new RegExp(`<@[!&]?(?:${ownIds.join("|")})>`, "g");
  const side = (start: number, end?: number) => markup.slice(start, end).replace(own, "");
  const marked = replaceTags(markup, (tag, offset) => {
    if (!ownIds.includes(mentionedBy(tag))) return tag;
    return isAddress(side(0, offset), side(offset + tag.length)) ? "\0" : tag;
  });
  return marked.replace(/\0 ?/g, "");
}
