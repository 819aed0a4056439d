// Converts Slack's markup to plain text.
import type { Person } from "../../domain/identity.js";

export interface LookUp {
  person(id: string): Promise<Person>;
  group(id: string): Promise<string | undefined>;
  channel(id: string): Promise<string | undefined>;
}

const TOKEN = /<([^<>|\s]+)(?:\|([^<>]*))?>/g;

export const escapeEntities = (text: string) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const decodeEntities = (text: string) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

function linkToText(target: string, label: string) {
  const address = target.replace(/^(mailto|tel):/, "");
  if (!label || label === address) return address;
  // Slack links a bare "example.com" by itself, and the person typed only the label.
  return address === `http://${label}` ? label : `${label} (${address})`;
}

/** Turns mentions into names and links into text, and says who was mentioned. */
export async function toPlainText(markup: string, lookUp: LookUp) {
  const mentioned = new Map<string, Promise<Person>>();
  const unnamed = new Set<string>();
  const groupOf = async (id: string, label = "") => ({
    id,
    name: label.replace(/^@/, "") || (await lookUp.group(id)) || id,
  });
  for (const [, target = "", label] of markup.matchAll(TOKEN)) {
    const [, user, group, channel] = /^(?:@(\w+)|!subteam\^(\w+)|#(\w+))$/.exec(target) ?? [];
    if (user && !mentioned.has(user)) mentioned.set(user, lookUp.person(user));
    if (group && (label || !mentioned.has(group))) mentioned.set(group, groupOf(group, label));
    if (channel && !label) unnamed.add(channel);
  }
  const [mentions, named] = await Promise.all([
    Promise.all(mentioned.values()),
    Promise.all([...unnamed].map(async (id) => [`#${id}`, await lookUp.channel(id)] as const)),
  ]);
  const channels = new Map<string, string | undefined>(named);
  const names = new Map(mentions.map(({ id, name }) => [id, name]));
  const text = markup.replace(TOKEN, (token, target: string, label = "") => {
    const name = names.get(target.replace(/^(@|!subteam\^)/, ""));
    if (name) return `@${name}`;
    if (target.startsWith("#")) return `#${label || channels.get(target) || target.slice(1)}`;
    if (target.startsWith("!")) return label || `@${target.slice(1)}`;
    return target.includes(":") ? linkToText(target, label) : token;
  });
  return { text: decodeEntities(text).trim(), mentions };
}
