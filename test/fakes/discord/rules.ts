// What Discord refuses, and what it would accept but the bot must never send.

import { type APIMessage, MessageFlags } from "discord.js";
import { type FakeFile, mayPing } from "../chat.js";
import { objectsIn } from "../http.js";

const UPLOAD_LIMIT = 20 * 2 ** 20;

export interface MessageBody extends Partial<Pick<APIMessage, "content" | "components" | "flags">> {
  nonce?: string;
  enforce_nonce?: boolean;
  allowed_mentions?: { parse?: string[]; users?: string[]; roles?: string[]; replied_user?: boolean };
  message_reference?: { message_id: string; fail_if_not_exists?: boolean };
}

/** A bot is expected to meet some refusals, since it cannot know beforehand. The rest are violations. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: number,
    message: string,
    readonly isExpected = false,
  ) {
    super(message);
  }
}

export function demand(holds: unknown, rule: string): void {
  if (!holds) throw new Refusal(400, 50035, `Invalid Form Body: ${rule}`);
}

/** Each of these keys, wherever it is nested, holds 1 to that many characters. */
export function demandLengths(value: unknown, limits: Record<string, number>): void {
  for (const node of objectsIn(value)) {
    for (const [key, limit] of Object.entries(limits)) {
      const text = node[key];
      if (typeof text === "string") demand(text && text.length <= limit, `${key} must be 1 to ${limit} characters`);
    }
  }
}

export function checkMessage({ content = "", components = [], nonce = "" }: MessageBody, files: FakeFile[]): void {
  const ids = objectsIn(components).flatMap(({ custom_id }) => custom_id ?? []);
  const rowSizes = components.map((row) => ("components" in row ? row.components.length : 0));
  demand(content.length <= 2000, "content is over 2000 characters");
  demand(content.isWellFormed(), "content holds half a character");
  demand(nonce.length <= 25, "nonce is over 25 characters");
  demand(rowSizes.length <= 5 && rowSizes.every((size) => size >= 1 && size <= 5), "at most 5 rows of 1 to 5 buttons");
  demand(new Set(ids).size === ids.length, "custom_id is repeated");
  demand(files.length <= 10, "more than 10 files");
  demandLengths(components, { custom_id: 100, label: 80 });
  if (files.some(({ bytes }) => bytes.length > UPLOAD_LIMIT)) throw new Refusal(413, 40005, "Request entity too large");
  if (!content.trim() && files.length + ids.length === 0) throw new Refusal(400, 50006, "Cannot send an empty message");
}

export function disturbances({ content = "", flags = 0, allowed_mentions: allowed, message_reference }: MessageBody) {
  const allowsPings = !allowed || [allowed.parse, allowed.users, allowed.roles].some((list) => list?.length);
  const pingsAuthor = message_reference && (!allowed || allowed.replied_user);
  return [
    ...((allowsPings && !mayPing(content.replaceAll("\\<", "")) && /@everyone|@here|<@[!&]?\d+>/.test(content)) ||
    pingsAuthor
      ? ["it would ping"]
      : []),
    ...(/https?:\/\//.test(content) && !(flags & MessageFlags.SuppressEmbeds) ? ["it would preview a link"] : []),
  ];
}

/** The ids that a message notifies on purpose. Each must be both mentioned and allowed, as the right kind. */
export const pingsIn = ({ content = "", allowed_mentions: { users = [], roles = [] } = {} }: MessageBody) => [
  ...users.filter((id) => content.includes(`<@${id}>`)).map((id) => `user ${id}`),
  ...roles.filter((id) => content.includes(`<@&${id}>`)).map((id) => `role ${id}`),
];
