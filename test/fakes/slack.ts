// Slack on loopback: the Web API, Socket Mode and signed HTTP events.
import type { FakeChat, FakeThread, Someone } from "./chat.js";
import { serve } from "./http.js";
import { Events, SIGNING_SECRET } from "./slack/events.js";
import { type Clickable, interactions, markUp } from "./slack/interactions.js";
import type { Effects } from "./slack/methods.js";
import { encode, shown } from "./slack/rules.js";
import { type Controls, requestHandler, SCOPES, TOKENS } from "./slack/server.js";
import { BOT, channelId, type Message, ONCALL_GROUP, TEAM, userId, Workspace } from "./slack/workspace.js";

/** `fields` go into the message as they are. */
type Extra = Parameters<FakeChat["post"]>[3] & { fields?: Partial<Message> };

export interface FakeSlack extends FakeChat, Controls {
  signingSecret: string;
  /** Sends events to this URL as signed requests, in place of the sockets. */
  deliverTo(requestUrl: string): void;
  /** How many events, commands and clicks the bot has not acknowledged. */
  unacked(): number;
  /** Says on each socket that it will soon be closed. */
  announceRefresh(reason: "warning" | "refresh_requested"): void;
  /** Leaves the sockets open, but stops answering on them. */
  mute(): void;
  post(where: string | FakeThread, user: Someone, text: string, extra?: Extra): FakeThread;
  /** With `isUnheard`, the event is lost. */
  deleteRoot(thread: FakeThread, options?: { isUnheard?: boolean }): void;
  /** Its author edits a thread's root. With no `text`, Slack itself changes it, as for a link's preview. */
  changeRoot(thread: FakeThread, change: { text?: string; attachments?: object[] }): void;
  /** Sends any Events API event. */
  emit(event: object): void;
  /** Tells the bot that the reply with this text has been deleted. */
  reportDeleted(thread: FakeThread, text: string): void;
  /** Moves a channel's messages to the id of another name, and says so. */
  changeId(from: string, to: string): void;
  /** Presses Slack's own Stop button. */
  stop(thread: FakeThread, user: Someone): void;
  /** Each agent status that was set on a thread, in order. */
  statuses(thread: FakeThread): string[];
}

type Root = { channel: string; ts: string };

export async function startSlack(): Promise<FakeSlack> {
  const workspace = new Workspace();
  const events = new Events();
  const origin = () => server.url;
  const people = interactions(workspace, events, origin);
  const roots = new WeakMap<FakeThread, Root>();
  const statuses = new Map<string, string[]>();
  const newIds = new Map<string, string>();
  const responses: Clickable[] = [];
  /** Each version of each of the bot's messages, as JSON. */
  const sent: string[] = [];

  function handle(root: Root, redeliver = () => {}): FakeThread {
    const thread = { redeliver };
    roots.set(thread, root);
    return thread;
  }
  function rootOf(thread: FakeThread) {
    const root = roots.get(thread);
    if (!root) throw new Error("That thread belongs to another fake");
    return { ...root, channel: newIds.get(root.channel) ?? root.channel };
  }
  const isOwn = (message: Message) => message.user === BOT.user;
  const isOwnText = (message: Message) => isOwn(message) && !message.files;
  const repliesIn = (thread: FakeThread) => workspace.list(rootOf(thread).channel, rootOf(thread).ts);
  const emitMessage = (message: Pick<Message, "channel" | "ts">, extra = {}) =>
    events.emit({ ...message, channel_type: message.channel[0] === "D" ? "im" : "channel", ...extra });

  const effects: Effects = {
    origin,
    openView: people.openView,
    published(message) {
      sent.push(JSON.stringify([message.text, message.blocks]));
      chat.onShown(shown(message));
      emitMessage(message);
    },
    edited(message) {
      sent.push(JSON.stringify([message.text, message.blocks]));
      chat.onShown(shown(message));
      const change = { type: "message", subtype: "message_changed", message };
      emitMessage({ channel: message.channel, ts: workspace.nextTs() }, change);
    },
    aside(body, { channel, thread_ts }, isPrivate, files = []) {
      chat.asides.push({ text: shown(body), isPrivate, files });
      responses.push({ channel, thread_ts, ts: workspace.nextTs(), blocks: body.blocks });
    },
    status(channel, thread, status) {
      statuses.set(`${channel}/${thread}`, [...(statuses.get(`${channel}/${thread}`) ?? []), status]);
    },
  };

  const post: FakeSlack["post"] = (where, user, text, { file, alert, at, fields } = {}) => {
    const { channel, ts: thread_ts } =
      typeof where === "string" ? { channel: channelId(where, user), ts: undefined } : rootOf(where);
    const author =
      user === "monitor" ? { subtype: "bot_message", bot_id: "B0MONITOR", username: user } : { user: userId(user) };
    const message = workspace.add({ ...author, channel, thread_ts, text: markUp(text), ...fields }, at);
    if (alert) {
      const blocks = [{ type: "section", text: { type: "mrkdwn", text: encode(alert) } }];
      message.attachments = [{ fallback: "[no preview available]", blocks }];
    }
    if (file) {
      const id = workspace.nextId("F");
      workspace.files.set(id, file);
      message.files = workspace.fileRef(id, origin());
      message.subtype ??= "file_share";
    }
    const deliver = () => {
      const isMention = channel[0] !== "D" && message.text?.includes(BOT.user);
      if (isMention) events.emit({ ...message, type: "app_mention", subtype: undefined, team: TEAM });
      emitMessage(message, { team: TEAM });
    };
    deliver();
    return handle({ channel, ts: thread_ts ?? message.ts }, deliver);
  };

  const chat: FakeSlack = {
    platform: "slack",
    env: {},
    violations: [],
    calls: [],
    asides: [],
    throttled: 0,
    enforceRates: false,
    isRevoked: false,
    scopes: [...SCOPES],
    signingSecret: SIGNING_SECRET,
    fault: () => undefined,
    refuse: () => undefined,
    onShown: () => {},

    pinged(name) {
      const mention = name === "oncall" ? `<!subteam^${ONCALL_GROUP}>` : `<@${userId(name)}>`;
      return sent.filter((message) => message.includes(mention)).length;
    },

    userId,
    channelId: (name) => channelId(name),
    connections: () => events.sockets.size,
    unacked: () => events.unacked.size,
    deliverTo(requestUrl) {
      events.requestUrl = requestUrl;
    },
    drop() {
      for (const socket of events.sockets) socket.terminate();
      events.sockets.clear();
    },
    announceRefresh(reason) {
      for (const socket of events.sockets) socket.send(JSON.stringify({ type: "disconnect", reason }));
    },
    mute() {
      for (const socket of events.sockets) socket.pause();
      events.sockets.clear();
    },
    revoke() {
      chat.isRevoked = true;
      chat.drop();
    },

    post,
    emit: (event) => events.emit(event),
    changeId(from, to) {
      const [before, after] = [channelId(from), channelId(to)];
      newIds.set(before, after);
      workspace.move(before, after);
      events.emit({ type: "channel_id_changed", old_channel_id: before, new_channel_id: after });
    },
    slash: people.slash,
    form: people.form,
    button(thread, label) {
      if (!thread) return people.buttonIn(responses, label);
      const inThread = [...repliesIn(thread), ...responses.filter(({ thread_ts: ts }) => ts === rootOf(thread).ts)];
      return people.buttonIn(
        inThread.sort((a, b) => a.ts.localeCompare(b.ts)),
        label,
      );
    },
    stop(thread, user) {
      const { channel, ts: thread_ts } = rootOf(thread);
      const event = { type: "agent_session_stopped", channel, thread_ts, user: userId(user) };
      events.emit({ ...event, streaming_message_ts: [], event_ts: workspace.nextTs() });
    },
    deleteRoot(thread, { isUnheard = false } = {}) {
      const { channel, ts } = rootOf(thread);
      const previous_message = workspace.get(channel, ts);
      const message = workspace.deleteRoot(channel, ts);
      const change = message ? { subtype: "message_changed", message } : { subtype: "message_deleted", deleted_ts: ts };
      const event = { type: "message", hidden: true, previous_message, ...change };
      if (!isUnheard) emitMessage({ channel, ts: workspace.nextTs() }, event);
    },
    reportDeleted(thread, text) {
      const previous_message = repliesIn(thread).find((message) => message.text?.includes(text));
      const event = { type: "message", subtype: "message_deleted", deleted_ts: previous_message?.ts, previous_message };
      emitMessage({ channel: rootOf(thread).channel, ts: workspace.nextTs() }, event);
    },
    changeRoot(thread, { text, ...fields }) {
      const { channel, ts } = rootOf(thread);
      const message = workspace.get(channel, ts);
      if (!message) throw new Error("That message has been deleted");
      const [previous_message, now] = [{ ...message }, workspace.nextTs()];
      Object.assign(message, fields, text !== undefined && { text: markUp(text), edited: { ts: now } });
      if (text?.includes("@bot")) events.emit({ ...message, type: "app_mention", event_ts: now });
      emitMessage({ channel, ts: now }, { type: "message", subtype: "message_changed", message, previous_message });
    },
    erase(thread, text) {
      for (const message of repliesIn(thread).filter(isOwn))
        if (shown(message).includes(text)) workspace.remove(message);
    },

    replies: (thread) => repliesIn(thread).filter(isOwnText).map(shown),
    files: (thread) => repliesIn(thread).flatMap((message) => (isOwn(message) ? workspace.filesOf(message) : [])),
    statuses: (thread) => statuses.get(`${rootOf(thread).channel}/${rootOf(thread).ts}`) ?? [],
    topLevel: () =>
      [...workspace.messages.values()]
        .filter((message) => isOwnText(message) && !message.thread_ts)
        .map((message) => ({ text: shown(message), thread: handle(message) })),
    everything: () =>
      [...workspace.messages.values()]
        .filter(isOwn)
        .flatMap((message) => [shown(message), ...workspace.filesOf(message).map(({ bytes }) => String(bytes))])
        .concat(chat.asides.map(({ text }) => text))
        .join("\n"),
    close: () => server.close(),
  };

  const server = await serve(requestHandler(chat, workspace, effects), (socket) => events.accept(socket));
  chat.env = { SLACK_BOT_TOKEN: TOKENS.bot, SLACK_APP_TOKEN: TOKENS.app, SLACK_API_URL: `${server.url}/api/` };
  return chat;
}
