// Answers `POST /hooks/<name>`. The proof is checked before anything is parsed, and the report is stored before a 2xx.
import type { IncomingMessage } from "node:http";
import getRawBody from "raw-body";
import { servesChannel } from "../../bot/access.js";
import type { HttpReply } from "../../bot/feature.js";
import type { Services } from "../../bot/services.js";
import { UserError } from "../../util/errors.js";
import { offThread } from "../../util/off-thread.js";
import { formatBytes, MB } from "../../util/text.js";
import { workOnQueue } from "./queue.js";
import type { HookRequest } from "./report.js";
import { readDelivery, SENDERS } from "./senders/index.js";
import { allHooks, enqueue, type Hook, hookKey, secretOf, secretVariable } from "./store.js";

const inThread = offThread<{ readDelivery: typeof readDelivery }>(new URL("./senders/index.js", import.meta.url), {
  reusesThread: true,
});
/** Masking a larger body would block the event loop. */
const IN_THREAD_FROM = 256 * 1024;

export async function receive(services: Services, request: IncomingMessage, signal: AbortSignal): Promise<HttpReply> {
  const { config, now } = services;
  if (request.method !== "POST") return { status: 405, text: "A hook takes only POST.", headers: { allow: "POST" } };
  const [, name = "", query = ""] = /^\/hooks\/([\w-]+)\/?(?:\?(.*))?$/.exec(request.url ?? "") ?? [];
  const hook = await allHooks(services).get(hookKey(name));
  if (!hook) return { status: 404, text: 'There is no such hook. An admin can add it with "hook add <name> <kind>".' };
  const secret = secretOf(services, name);
  if (!secret) return { status: 401, text: `The bot cannot check this request until ${secretVariable(name)} is set.` };

  const limit = Math.floor(config.maxHookMb * MB);
  const body = await getRawBody(request, { limit, length: request.headers["content-length"] }).catch((error) =>
    error.type === "entity.too.large" ? ("too large" as const) : ("cut off" as const),
  );
  if (body === "cut off") return { status: 400, text: "The body did not arrive whole." };
  if (body === "too large")
    return { status: 413, text: `The limit for a body is ${formatBytes(limit)} (THINKTHREAD_MAX_HOOK_MB).` };

  const delivery = { headers: request.headers, query, body };
  const sender = SENDERS[hook.kind];
  if (!sender.verify(delivery, secret, now()))
    return { status: 401, text: `The proof is missing or wrong. This hook needs ${sender.proof}.` };
  if (!servesChannel(services, services.channelData(hook.channel).channel))
    return { status: 403, text: "This hook's channel is not in THINKTHREAD_ALLOWED_CHANNELS." };
  return accept(services, hook, delivery, signal);
}

async function accept(services: Services, hook: Hook, delivery: HookRequest, signal: AbortSignal): Promise<HttpReply> {
  const args = [hook.kind, delivery, services.secrets.known()] as const;
  try {
    const report = await (delivery.body.length < IN_THREAD_FROM
      ? readDelivery(...args)
      : inThread("readDelivery", ...args));
    if (!report) return { status: 200, text: "Ignored, since this event is no alert." };
    const queue = await enqueue(services, hook, report);
    setImmediate(() => void workOnQueue(services, queue, signal));
    return { status: 202, text: "Accepted." };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    services.logger.warn({ hook: hook.name }, `A delivery was refused: ${error.message}`);
    return { status: 400, text: error.message };
  }
}
