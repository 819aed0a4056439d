// Erases stored data, on request and with age.

import type { ButtonPress, Command, CommandRequest, Feature } from "../../bot/feature.js";
import { busyThreads } from "../../bot/threads.js";
import type { Response } from "../../chat/adapter.js";
import { buttonsFor } from "../../chat/buttons.js";
import { personOf, say, threadOf } from "../../commands/command.js";
import { storeStop } from "../../commands/stop.js";
import type { Part } from "../../domain/content.js";
import { parseThreadId } from "../../domain/identity.js";
import { pause } from "../../util/change-notifier.js";
import { UserError } from "../../util/errors.js";
import { clip } from "../../util/text.js";
import { dayOf, HOUR_MS } from "../../util/time.js";
import { applyRetention, purgeChannel, purgeThread } from "./erase.js";
import { forksOf, wasAttachedIn } from "./traces.js";

const CONFIRM_WITHIN_MS = 10 * 60_000;
/** A purge waits this long for the chat to show that its runs have stopped, and then erases them anyway. */
const SHOW_STOP_WITHIN_MS = 10_000;
const POLL_MS = 50;

const WHAT = {
  thread: "this thread: its messages, thinking, calls, results and reminders, and the files that came with or from it",
  channel: "this channel: every thread, and its settings, files, notes, made tools, saved runs, schedules and hooks",
};

const LEFT = {
  thread: "Notes and saved runs that were made here stay.",
  channel: "Only its spend is kept.",
};

const isScope = (word: string): word is keyof typeof WHAT => Object.hasOwn(WHAT, word);

const purge: Command = {
  name: "purge",
  args: "[thread|channel]",
  summary: "Erases a thread's or channel's stored data, after a confirmation",
  adminOnly: true,
  matches: (args) => args === "" || isScope(args.toLowerCase()),
  suggest: () => Object.keys(WHAT),
  async run(args, request) {
    const scope = args.toLowerCase() || (request.thread ? "thread" : "channel");
    if (!isScope(scope)) throw new UserError('Say "purge thread" or "purge channel".');
    const log = scope === "thread" ? await threadOf(request, "purge") : undefined;
    const local = log ? parseThreadId(log.id).local : "";
    const files = log ? await request.channel.filesFor(log.id).listOwn(wasAttachedIn(log)) : [];
    const named = files.length > 0 ? ` (${clip(files.join(", "), 1000)})` : "";
    const confirm = buttonsFor(local)(
      `Confirm purge of ${scope}`,
      "purge",
      `${scope} ${request.services.now().toString(36)}`,
      "danger",
    );
    const warning = `This erases all that I store for ${WHAT[scope]}${named}. It cannot be undone, and messages already posted stay in the chat. ${LEFT[scope]}`;
    return { parts: [...say(warning).parts, ...(log ? await forkWarning(request, log.id) : [])], buttons: [confirm] };
  },
};

async function confirmPurge({ log, subject, request }: ButtonPress): Promise<Response> {
  const { isAdmin, services, features, channel, author } = request;
  const [scope = "", offeredAt = ""] = subject.split(" ");
  if (!isAdmin) throw new UserError("Only an admin can confirm a purge.");
  if (!isScope(scope) || !(services.now() - Number.parseInt(offeredAt, 36) <= CONFIRM_WITHIN_MS))
    throw new UserError('That confirmation has expired. Say "purge" again.');
  const forks = scope === "thread" ? await forkWarning(request, log.id) : [];
  const used = services.store.collection<true>(`seen/${dayOf(Number.parseInt(offeredAt, 36))}`);
  const key = `purge ${log.id} ${subject}`;
  if (!(await used.claim(key, true))) throw new UserError('That confirmation has been used. Say "purge" again.');
  try {
    await stopBeforeErasing(request, scope === "thread" ? [log.id] : await busyThreads(services, channel));
    await (scope === "thread"
      ? purgeThread(services, features, channel, log)
      : purgeChannel(services, features, channel));
  } catch (error) {
    await used.delete(key);
    throw error;
  }
  const { parts } = say(`Erased by ${author.name}: I no longer store this ${scope}. ${LEFT[scope]}`);
  return { parts: [...parts, ...forks] };
}

async function forkWarning({ services }: CommandRequest, thread: string): Promise<Part[]> {
  const forks = (await forksOf(services, thread)).map((link) => `- ${link}`);
  const text = ["Each of these forks keeps its own copy of this thread, until you purge it too:", ...forks].join("\n");
  return forks.length > 0 ? [{ type: "markdown", text }] : [];
}

/** Once a log is erased, nothing can update its messages, which would go on showing a run at work or waiting. */
async function stopBeforeErasing(request: CommandRequest, threads: string[]): Promise<void> {
  const { id, services, channel } = request;
  const stop = { id, heardAt: services.now() };
  for (const thread of threads) {
    const place = { channel: channel.channel, thread: parseThreadId(thread).local };
    await storeStop(services, { place, isExact: true, by: personOf(request), stop });
  }
  const deadline = performance.now() + SHOW_STOP_WITHIN_MS;
  const isBusy = async () =>
    (await busyThreads(services, channel, services.now())).some((thread) => threads.includes(thread));
  while (performance.now() < deadline && (await isBusy())) await pause(POLL_MS);
}

export const retention: Feature = {
  commands: [purge],
  buttons: { purge: confirmPurge },
  timers: (services, _signal, features) => [
    { everyMs: HOUR_MS, what: "Erasing old data", run: () => applyRetention(services, features) },
  ],
};
