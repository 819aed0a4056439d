// Reads what goes with a question or a dispute: what is new in its thread, what it quotes, and the files on them all.

import type { ThreadLog } from "../../agent/log.js";
import type { Ungathered } from "../../agent/run.js";
import { frame, from, textBlock } from "../../agent/wording.js";
import type { Services } from "../../bot/services.js";
import type { PastMessage } from "../../chat/adapter.js";
import type { GatheredEvent } from "../../domain/events.js";
import type { Quote } from "../../domain/identity.js";
import { AttachmentReader } from "../../features/attachments/reader.js";
import { BlockedFilter } from "../../features/roles/blocked.js";
import type { ChannelData } from "../../store/channel.js";
import { digest } from "../../util/digest.js";
import { clip } from "../../util/text.js";
import { digestOf, ownPosts, unheardMessages } from "./history.js";

type Gathered = Omit<GatheredEvent, "type" | "message">;
type Blocks = Gathered["before"];

/** Enough of a message that the model already has, to show which one is being replied to. */
const POINTER_LENGTH = 200;

export async function gather(
  services: Services,
  channel: ChannelData,
  log: ThreadLog,
  message: Ungathered,
  signal: AbortSignal,
): Promise<Gathered> {
  const { config, secrets } = services;
  const problems: string[] = [];
  const history = message.hasHistory ? await unheardMessages(services, log, message, problems, signal) : [];
  const blocked = new BlockedFilter(services, channel.channel);
  const earlier = await blocked.messages(history ?? []);
  // A thread's title has no author, and is by whoever wrote its first message.
  const isRoot = ({ id }: PastMessage) => id === message.place.thread;
  const hidesTitle = history?.some(isRoot) && !earlier.some(isRoot);
  const quotes = await blocked.quotes(message.quotes?.filter(({ kind }) => kind !== "title" || !hidesTitle));
  if (blocked.problem) problems.push(blocked.problem);
  const digests = Object.fromEntries(earlier.map((past) => [past.id, digestOf(past)]));
  const reader = new AttachmentReader(services, channel, log.id, problems, signal);

  async function sideTalk({ author, text, attachments }: Omit<Quote, "kind">, attributes: object): Promise<Blocks> {
    const said = frame("side_talk", clip(secrets.mask(text), config.maxResultChars), {
      ...(author && from(author)),
      ...attributes,
    });
    const owner = { author: author ?? message.author, attachments };
    return [textBlock(said), ...(await reader.read(owner, { isSideTalk: true }))];
  }

  async function quotesOn({ author, quotes = [] }: Pick<PastMessage, "author" | "quotes">): Promise<Blocks> {
    const blocks: Blocks = [];
    for (const quote of quotes) {
      const id = quote.kind === "title" ? `title ${digest(quote.text)}` : quote.id;
      const isKnown = id !== undefined && (log.state.heard.has(id) || id in digests || (await isOwnPost(id)));
      if (id !== undefined && !isKnown) digests[id] = digestOf(quote);
      if (isKnown && quote.kind === "title") continue;
      const shown = isKnown ? { ...quote, text: pointerTo(secrets.mask(quote.text)), attachments: [] } : quote;
      blocks.push(...(await sideTalk(shown, { is: describeQuote(quote.kind, author.name) })));
    }
    return blocks;
  }

  const isOwnPost = async (id: string) => (await ownPosts(services, log)).refs.has(id);

  // The mention's own files come first, then the newest, since only so many are read.
  const after = [...(await reader.read(message)), ...(await quotesOn({ ...message, quotes }))];
  const before: Blocks = [];
  for (const past of earlier.toReversed()) {
    const attributes = {
      ...(past.isBot && { from: `${past.author.name} (a bot)` }),
      at: `${new Date(past.at).toISOString().slice(0, 16)}Z`,
      ...(log.state.heard.has(past.id) && { is: "an earlier message, as it has been rewritten since" }),
    };
    before.unshift(...(await sideTalk(past, attributes)), ...(await quotesOn(past)));
  }
  reader.reportLeftOut();
  return {
    before,
    after,
    heard: Object.keys(digests),
    digests,
    problems: problems.map(secrets.mask),
    missedHistory: !history || undefined,
  };
}

/** An address in side talk is fetched without approval, and a reply must not grant that to one that the model wrote. */
const pointerTo = (text: string) =>
  clip(text, POINTER_LENGTH).replace(/\S+/g, (word) => (/\/|\.[\p{L}\d]/u.test(word) ? "…" : word));

const describeQuote = (kind: Quote["kind"], name: string) =>
  ({
    forward: `a message that ${name} forwarded`,
    reply: `the message that ${name} is replying to`,
    preview: `the preview of a link that ${name} posted`,
    title: "this thread's title",
    attached: `attached to a message from ${name}`,
  })[kind];
