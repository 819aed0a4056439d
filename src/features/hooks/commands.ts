import type { Command, CommandRequest } from "../../bot/feature.js";
import type { Response } from "../../chat/adapter.js";
import { escapeMarkdown, inlineCode } from "../../chat/markdown/escape.js";
import { requireRoomForThreads, say, sayMarkdown } from "../../commands/command.js";
import { UserError } from "../../util/errors.js";
import { clip, formatDuration, plural } from "../../util/text.js";
import type { SenderKind } from "./senders/index.js";
import {
  allHooks,
  eraseDeliveries,
  type Hook,
  hookKey,
  hooksOf,
  isHookOf,
  queuesOf,
  secretOf,
  secretVariable,
} from "./store.js";

const NAME = /^[a-z\d][a-z\d_-]{0,39}$/;

/** The senders bring zod, which a bot with no hooks need not load. */
const loadSenders = async () => (await import("./senders/index.js")).SENDERS;

const wordsOf = (args: string) =>
  args
    .toLowerCase()
    .replace(/[`"“”]/g, "")
    .trim()
    .split(/\s+/);

export const hookCommand: Command = {
  name: "hook",
  args: "add <name> <kind> | remove <name>",
  summary: "Sends a webhook's alerts to this channel",
  topic: "manage",
  example: "hook add prod alertmanager",
  isBotWide: true,
  matches: (args) => /^(add( \S+){1,2}|remove \S+)$/.test(wordsOf(args).join(" ")),
  suggest: async ({ services, channel }) => [
    ...Object.keys(await loadSenders()).map((kind) => `add ${kind} ${kind}`),
    ...(await hooksOf(services, channel)).map(({ name }) => `remove ${name}`),
  ],
  async run(args, request) {
    const [action, name, kind, ...rest] = wordsOf(args);
    if (action === "add" && name && rest.length === 0) return add(name, kind ?? "", request);
    if (action === "remove" && name && !kind) return remove(name, request);
    throw new UserError('Say "hook add <name> <kind>", as in "hook add prod alertmanager", or "hook remove <name>".');
  },
};

async function add(name: string, word: string, request: CommandRequest): Promise<Response> {
  const { services, channel } = request;
  if (channel.channel.isDirect) throw new UserError("Each alert needs a thread of its own. Add the hook in a channel.");
  requireRoomForThreads(request, "A hook");
  if (!NAME.test(name)) throw new UserError("A hook's name is up to 40 letters, digits, hyphens and underscores.");
  const senders = await loadSenders();
  if (!Object.hasOwn(senders, word))
    throw new UserError(`After the name comes the hook's kind, which is one of ${Object.keys(senders).join(", ")}.`);
  const kind = word as SenderKind;
  const hook = await allHooks(services).update(
    hookKey(name),
    (taken) => taken ?? { name, kind, channel: channel.channel },
  );
  if (!isHookOf(channel, hook))
    throw new UserError(`Another channel has a hook called ${name}. Choose another name, or remove it there.`);
  if (hook.kind !== kind)
    throw new UserError(`${hook.name} is a hook for ${hook.kind}. Choose another name, or remove that one first.`);
  const url = urlOf(request, hook);
  return sayMarkdown(
    `${senders[kind].name}'s alerts to ${inlineCode(url)} now come to this channel.`,
    ...whatIsMissing(request, hook),
    "",
    ...senders[kind].setup(url, secretVariable(name)),
  );
}

async function remove(name: string, { services, channel }: CommandRequest): Promise<Response> {
  const hook = await allHooks(services).get(hookKey(name));
  if (!isHookOf(channel, hook))
    throw new UserError(`This channel has no hook called ${clip(name, 40)}. "hooks" lists them.`);
  await allHooks(services).delete(hookKey(name));
  const dropped = await eraseDeliveries(services, channel, (_, { name }) => name === hook.name);
  const waiting = dropped > 0 ? ` I dropped ${plural(dropped, "update")} that had not been posted.` : "";
  return say(`Removed the hook ${hook.name}. Its URL now answers 404.${waiting}`);
}

function urlOf({ services: { config } }: CommandRequest, { name }: Hook): string {
  const { publicUrl, host = "", port = "<port>" } = config;
  const isEveryInterface = ["", "0.0.0.0", "::"].includes(host);
  const address = isEveryInterface ? "<bot-host>" : host.includes(":") ? `[${host}]` : host;
  return `${publicUrl?.replace(/\/+$/, "") ?? `http://${address}:${port}`}/hooks/${name}`;
}

function whatIsMissing({ services }: CommandRequest, { name }: Hook): string[] {
  const port = "⚠️ `THINKTHREAD_PORT` is not set, so nothing can arrive. Set it and restart me.";
  const secret = `⚠️ \`${secretVariable(name)}\` is not set, so every delivery is refused. Add it to \`.env\` and say \`refresh\`, or set it and restart me. Never type it in chat.`;
  return [...(services.config.port ? [] : [port]), ...(secretOf(services, name) ? [] : [secret])];
}

/** A line for each hook whose alerts could not be posted. */
export async function failureLines({ services, channel }: CommandRequest): Promise<string[]> {
  const failed = (await queuesOf(services, channel)).flatMap(([, { hook, failure }]) =>
    failure ? { name: hook.name, ...failure } : [],
  );
  const soonestLast = failed.sort((one, other) => other.retryAt - one.retryAt);
  return [...new Map(soonestLast.map((failure) => [failure.name, failure])).values()].map(
    ({ name, reason, retryAt }) => {
      const incidents = plural(failed.filter((failure) => failure.name === name).length, "incident");
      const wait = formatDuration(Math.max(1000, retryAt - services.now()));
      return `⚠️ The hook ${inlineCode(name)} has ${incidents} waiting, to be tried again in ${wait}. ${escapeMarkdown(reason)}`;
    },
  );
}

export const hooksCommand: Command = {
  name: "hooks",
  args: "",
  summary: "Lists this channel's webhooks",
  topic: "manage",
  adminOnly: true,
  async run(_args, request) {
    const hooks = await hooksOf(request.services, request.channel);
    if (hooks.length === 0) return say('This channel has no hooks. Add one with "hook add <name> <kind>".');
    const lines = hooks.map((hook) =>
      [
        `- ${inlineCode(hook.name)} (${hook.kind}): ${inlineCode(urlOf(request, hook))}`,
        ...whatIsMissing(request, hook),
      ].join(" "),
    );
    return sayMarkdown(...lines, "", ...(await failureLines(request)));
  },
};
