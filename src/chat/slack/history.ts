// Reads what is already in Slack: the messages of a thread or a channel, and their attachments.
import type { AttachmentRef, Place } from "../../domain/identity.js";
import { UserError } from "../../util/errors.js";
import type { Adapter } from "../adapter.js";
import { downloadFile } from "../download.js";
import type { SlackApi, SlackOptions } from "./api.js";
import { addScope, codeOf } from "./errors.js";
import { fileOrigins } from "./files.js";
import type { GoneThreads } from "./gone-threads.js";
import { isAddressed, isChatMessage, isOwn, type SlackMessage, type Translator, toMs } from "./messages.js";
import { carriesId, isReplyTo, RESPONSE_ID } from "./render.js";

/** How far this machine's clock may run ahead of Slack's before a post is missed, and so repeated. */
const CLOCK_SKEW_MS = 60_000;

export const toTs = (ms: number) => (Math.max(0, ms) / 1000).toFixed(6);
const byTime = (a: SlackMessage, b: SlackMessage) => Number(a.ts) - Number(b.ts);

export function createHistory(
  api: SlackApi,
  translator: Translator,
  gone: GoneThreads,
): Required<Pick<Adapter, "history" | "missed" | "repliesTo" | "exists" | "find">> {
  /** The messages strictly inside a range. A thread's come oldest first, and a channel's newest first. */
  async function* read({ channel, thread }: Place, range: { oldest?: string; latest?: string }) {
    const [oldest, latest] = [Number(range.oldest ?? 0), Number(range.latest ?? Number.POSITIVE_INFINITY)];
    let cursor: string | undefined;
    do {
      const args = { channel: api.idOf(channel), ...range, cursor, limit: 500, include_all_metadata: true };
      const page = await api
        .call(({ conversations }) =>
          thread ? conversations.replies({ ...args, ts: thread }) : conversations.history(args),
        )
        .catch((error) => (codeOf(error) === "thread_not_found" ? undefined : Promise.reject(error)));
      if (!page) gone.add({ channel, thread });
      for (const { ts = "", ...rest } of page?.messages ?? []) {
        // Slack puts a thread's parent on every page, whatever the range.
        const isRepeat = cursor !== undefined && ts === thread;
        if (!isRepeat && Number(ts) > oldest && Number(ts) < latest) yield { ...rest, ts };
      }
      cursor = page?.response_metadata?.next_cursor;
    } while (cursor);
  }

  return {
    async history(place, { before, limit }) {
      if (!place.thread || place.thread === before) return { messages: [], hasMore: false };
      const self = await api.self();
      const parent: SlackMessage[] = [];
      const replies: SlackMessage[] = [];
      for await (const message of read(place, { latest: before })) {
        if (!isChatMessage(message)) continue;
        if (message.ts === place.thread) parent.push(message);
        else if (!(isOwn(message, self) && carriesId(message, RESPONSE_ID))) replies.push(message);
      }
      const newestLeftOut = replies.filter((reply) => !isOwn(reply, self)).at(-limit - 1);
      const latest = newestLeftOut ? replies.slice(replies.indexOf(newestLeftOut) + 1) : replies;
      const messages = await Promise.all([...parent, ...latest].map((each) => translator.past(each)));
      return { messages, hasMore: newestLeftOut !== undefined };
    },

    async missed(place, since, wants) {
      const self = await api.self();
      const channel = api.idOf(place.channel);
      const found: SlackMessage[] = [];
      for await (const message of read(place, { oldest: toTs(since - 1) })) found.push(message);
      const incoming = found.sort(byTime).map(async (message) => {
        const asked = isAddressed(message, channel, self) ? await translator.incoming(message, channel) : undefined;
        return asked ?? (wants && translator.unaddressed(message, channel, wants));
      });
      return (await Promise.all(incoming)).filter((message) => message !== undefined);
    },

    async repliesTo({ id, place }) {
      const self = await api.self();
      const replies: string[] = [];
      for await (const message of read(place, { oldest: id })) {
        if (isOwn(message, self) && isReplyTo(message, id)) replies.push(message.text ?? "");
      }
      return replies;
    },

    async exists(place, id) {
      const range = { oldest: toTs(toMs(id) - 1), latest: toTs(toMs(id) + 2) };
      for await (const { ts, subtype } of read(place, range)) if (ts === id) return subtype !== "tombstone";
      return false;
    },

    async find(place, { id, since }) {
      const self = await api.self();
      for await (const message of read(place, { oldest: toTs(since - CLOCK_SKEW_MS) })) {
        if (isOwn(message, self) && carriesId(message, id)) return message.ts;
      }
      return undefined;
    },
  };
}

/** A redirect to one of these carries its own signature. */
const PRESIGNED_DOMAINS = ["slack-edge.com", "slack-files.com"];

const isUnder = ({ protocol, host }: URL, domain: string) => protocol === "https:" && `.${host}`.endsWith(`.${domain}`);

/** Downloads an attachment. The bot token is sent to Slack's own hosts and nowhere else. */
export async function download({ botToken, apiUrl, network }: SlackOptions, file: AttachmentRef, maxBytes: number) {
  if (!file.url) throw new UserError(`Slack does not let the bot open ${file.name}. Upload it again.`);
  const origins = fileOrigins(apiUrl);
  const takesToken = (url: URL) => origins.includes(url.origin) || isUnder(url, "slack.com");
  const isPresigned = (url: URL) => PRESIGNED_DOMAINS.some((domain) => isUnder(url, domain));
  const bytes = await downloadFile(file.url, {
    network,
    // An app chooses an external file's address, so only Slack's own redirect may lead beyond the file hosts.
    isAllowed: (url, isRedirect) => (isRedirect ? takesToken(url) || isPresigned(url) : origins.includes(url.origin)),
    maxBytes,
    headersFor: (url) => (takesToken(url) ? { authorization: `Bearer ${botToken}` } : undefined),
  });
  // A token that may not read the file gets a sign-in page, with status 200.
  const isPage = /^<!doctype html/i.test(Buffer.from(bytes.subarray(0, 20)).toString());
  if (isPage && bytes.length !== file.size) {
    throw new UserError(`Slack sent a sign-in page in place of ${file.name}. ${addScope("files:read")}`);
  }
  return bytes;
}
