// What the bot sends to Slack. None of it needs a connection for events.

import type { Place } from "../../domain/identity.js";
import type { Rate } from "../../store/buckets.js";
import { messageOf } from "../../util/errors.js";
import type { Logger } from "../../util/logger.js";
import { type Adapter, ChatError, type Operation, ThreadGone } from "../adapter.js";
import type { SlackApi } from "./api.js";
import { codeOf, isNotServed, toChatError } from "./errors.js";
import { linkOf } from "./messages.js";
import {
  idCaption,
  idMetadata,
  layout,
  type MessageBody,
  messageBody,
  NO_UNFURLS,
  type SlackDraft,
  withPings,
} from "./render.js";

/** Nine tenths of Slack's tiers, which count each method across the workspace. It gives no figure for statuses. */
const PER_MINUTE = { edit: 45, remove: 45, read: 45, upload: 90, status: 270 };
const STATUSES = { working: "processing", waiting: "suspended", idle: "active" };
const NO_AGENT_FEATURES = ["feature_disabled", "missing_scope", "unknown_method", "paid_only"];
const UNRENDERABLE = ["invalid_blocks", "msg_too_long", "msg_blocks_too_long", "msg_blocks_too_many"];

export function rates(operation: Operation, { channel }: Place): Rate[] {
  const key = `slack:${channel.workspace}:${operation}`;
  if (operation === "post") return [{ key: `${key}:${channel.id}`, perSecond: 0.9, burst: 5 }];
  return [{ key, perSecond: PER_MINUTE[operation] / 60, burst: Math.floor(PER_MINUTE[operation] / 2) }];
}

/** Slack expands Markdown into blocks whose limits cannot be known beforehand. What it refuses goes as plain text. */
export async function sendDraft<Result>(draft: SlackDraft, place: Place, send: (body: MessageBody) => Promise<Result>) {
  try {
    return await send(messageBody(draft, place.thread));
  } catch (error) {
    if (!UNRENDERABLE.includes(codeOf(error))) throw error;
    return send(messageBody(draft, place.thread, "plain_text"));
  }
}

export type Outgoing = Required<
  Pick<Adapter, "post" | "edit" | "remove" | "upload" | "link" | "whisper" | "showActivity">
>;

export function createOutgoing(api: SlackApi, logger: Logger): Outgoing {
  /**
   * Only Slack's first answer sets this. If a later refusal could turn it off, other threads would keep their status.
   */
  let hasAgentFeatures: boolean | undefined;
  const note = (what: string, error: unknown) => logger.warn({ platform: "slack", error: messageOf(error) }, what);

  return {
    async post(place, page) {
      const fixed = { ...api.addressOf(place), ...NO_UNFURLS, metadata: idMetadata(page.id, page.respondsTo) };
      const { ts = "", message } = await sendDraft(page, place, (body) =>
        api.call(({ chat }) => chat.postMessage({ ...fixed, ...withPings(body, page.pings) })),
      );
      if (!place.thread || !message || message.thread_ts) return ts;
      // The thread's root has gone, so Slack has put the reply in the channel.
      await api
        .call(({ chat }) => chat.delete({ channel: fixed.channel, ts }))
        .catch((error) => Promise.reject(new ChatError("unclear", messageOf(error))));
      throw new ThreadGone();
    },

    async edit(place, ts, page) {
      await sendDraft(page, place, (body) =>
        api.call(({ chat }) => chat.update({ channel: api.idOf(place.channel), ts, ...body })),
      );
    },

    async remove({ channel }, ts) {
      await api.call(({ chat }) => chat.delete({ channel: api.idOf(channel), ts }));
    },

    async upload({ channel, thread }, { name, data }, id) {
      // Slack refuses a file of no bytes.
      const file = data.length ? Buffer.from(data.buffer, data.byteOffset, data.length) : Buffer.from("\n");
      const upload = { channel_id: api.idOf(channel), filename: name, file, blocks: [idCaption(id, name)] };
      await api.call((client) => client.filesUploadV2(thread ? { ...upload, thread_ts: thread } : upload));
    },

    async link({ channel, thread }) {
      const id = api.idOf(channel);
      if (!thread) return `https://slack.com/app_redirect?team=${channel.workspace}&channel=${id}`;
      return linkOf(await api.self(), id, { ts: thread });
    },

    async whisper(place, to, parts) {
      // Slack does not show an ephemeral reply in a thread that has no other.
      const visible = place.hint?.at === "top" ? { channel: place.channel } : place;
      try {
        for (const text of layout(parts)) {
          await sendDraft({ text, buttons: [] }, visible, (body) =>
            api.call(({ chat }) => chat.postEphemeral({ ...api.addressOf(visible), user: to.id, ...body })),
          );
        }
      } catch (error) {
        note("Could not send an ephemeral message", error);
      }
    },

    async showActivity({ channel, thread }, activity) {
      if (hasAgentFeatures === false || !thread) return;
      try {
        const session = { channel_id: api.idOf(channel), thread_ts: thread, status: STATUSES[activity] };
        await api.call(({ agents }) => agents.sessions.setStatus(session));
        hasAgentFeatures = true;
      } catch (error) {
        if (!hasAgentFeatures && (NO_AGENT_FEATURES.includes(codeOf(error)) || isNotServed(error))) {
          hasAgentFeatures = false;
          logger.info(
            { platform: "slack", code: codeOf(error) },
            "This workspace has no agent status, so none is shown",
          );
        } else if (toChatError(error).fault === "refused") note("Could not set the agent status", error);
        else throw error;
      }
    },
  };
}
