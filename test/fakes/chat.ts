// What the Slack and Discord fakes both offer, so that one test runs on either.

/** ana is the workspace's admin, gus is an outside guest, and monitor is a bot. */
export type Someone = "ana" | "ben" | "chen" | "gus" | "monitor";

export interface FakeThread {
  /** Sends the events of the message that returned this handle again. */
  redeliver(): void;
}

export interface FakeFile {
  name: string;
  type?: string;
  bytes: Buffer;
  /** The smaller picture that the platform makes of it. */
  preview?: Buffer;
}

/** "lose-reply" acts and then answers 500; "error" answers 500 without acting; "forbid" is a missing permission. */
export type ChatFault = "throttle" | "lose-reply" | "error" | "forbid";

export interface FakeChat {
  platform: "slack" | "discord";
  /** The variables that point the bot here. */
  env: Record<string, string>;
  /** Requests that the real service would refuse, and posts that would ping or unfurl. */
  violations: string[];
  calls: { at: number; method: string; isWrite: boolean; text: string }[];
  /** How many calls were answered with 429. */
  throttled: number;
  /** Off by default. */
  enforceRates: boolean;
  /** Asked before each post, edit and upload, with its payload. */
  fault: (payload: string) => ChatFault | undefined;
  /** Called as each of the bot's posts and edits becomes visible. */
  onShown: (text: string) => void;

  /** How many of the bot's posts and edits have mentioned them so as to notify. "oncall" is a user group or a role. */
  pinged(name: Someone | "oncall"): number;

  userId(name: Someone): string;
  channelId(name: string): string;
  connections(): number;
  /** Cuts every socket without warning. */
  drop(): void;
  /** Makes the bot's tokens invalid, then cuts every socket. */
  revoke(): void;

  /**
   * Writes in a channel ("ops", "sales", "room0" to "room199", or "dm", which is one for each person) or a thread.
   * "@bot" mentions the bot, "@ana" a person and "@oncall" chen's group. With `alert`, that text sits only in an attachment or embed.
   */
  post(
    where: string | FakeThread,
    user: Someone,
    text: string,
    extra?: { file?: FakeFile; alert?: string; at?: number },
  ): FakeThread;
  /** `line` is "/tools" or "/think config effort high". */
  slash(channel: string, user: Someone, line: string): void;
  /** The newest button with that label in the thread (or in a slash command's response), as a function that clicks it. */
  button(thread: FakeThread | undefined, label: RegExp): ((user: Someone) => void) | undefined;
  /** The form last opened for that person, as a function that submits its fields' values, in order. */
  form(user: Someone): ((...values: string[]) => void) | undefined;
  /** Deletes the bot's messages that hold this text, as a moderator would. */
  erase(thread: FakeThread, text: string): void;
  /** Its author deletes the message that the thread hangs under. */
  deleteRoot(thread: FakeThread): void;

  /** The text of each of the bot's messages in a thread, as it stands now. */
  replies(thread: FakeThread): string[];
  files(thread: FakeThread): FakeFile[];
  /** The bot's top-level messages, each with the thread under it. */
  topLevel(): { text: string; thread: FakeThread }[];
  /** Responses to slash commands and clicks, and ephemeral messages. */
  asides: { text: string; isPrivate: boolean; files: FakeFile[] }[];
  /** All of the above as one text. */
  everything(): string;
  close(): void;
}

/** These may ping, and only at their start: a warning about a budget, a request for approval, a hand-off, and word of later work. */
export const mayPing = (text = "") =>
  /^(<(@[&]?|!subteam\^)\w+>\s)+(💸 For admins|⏸|🔔|🙋|⌛ Watch|⚠️ Watch|⚠️ Your schedule)/.test(text) &&
  !/<[@!]/.test(text.replace(/^(<[^>]+>\s)+/, ""));
