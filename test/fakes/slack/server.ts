// The HTTP side of the fake: tokens, rate limits and faults in front of the methods, files and response URLs.
import { type FakeChat, mayPing } from "../chat.js";
import { type Exchange, formData, rateLimiter, sendJson } from "../http.js";
import { type Args, type Effects, type Result, webMethods } from "./methods.js";
import { type Body, messageError, wouldPing, wouldUnfurl } from "./rules.js";
import type { Workspace } from "./workspace.js";

export const TOKENS = { bot: "xoxb-fake-token", app: "xapp-fake-token" };
export const SCOPES = [
  ...["app_mentions:read", "assistant:write", "chat:write", "commands", "files:read", "files:write"],
  ...[
    "channels:history",
    "channels:read",
    "groups:history",
    "groups:read",
    "im:history",
    "mpim:history",
    "usergroups:read",
    "users:read",
  ],
];

const JSON_FIELDS = ["blocks", "metadata", "files", "view"];
const WRITES = /^(chat\.(post|update)|files\.complete)/;
const PER_MINUTE: Record<string, number> = { "chat.update": 50, "chat.delete": 50 };
/** Errors that a correct bot can meet. */
const BLAMELESS = ["message_not_found", "thread_not_found", "user_not_found", "channel_not_found"];

export interface Controls extends Pick<FakeChat, "violations" | "calls" | "throttled" | "enforceRates" | "fault"> {
  isRevoked: boolean;
  scopes: string[];
  /** Asked before each Web API call. Gives the error code to refuse it with. */
  refuse: (method: string, args: Args) => string | undefined;
}

export function requestHandler(controls: Controls, workspace: Workspace, effects: Effects) {
  const methods = webMethods(workspace, effects);
  const take = rateLimiter();
  const responseUses = new Map<string, number>();

  function inspect(method: string, body: Body, canUnfurl: boolean) {
    if (wouldPing(body) && !mayPing(body.text)) controls.violations.push(`${method} would ping`);
    if (canUnfurl && wouldUnfurl(body)) controls.violations.push(`${method} would unfurl a link`);
  }

  function secondsToWait(method: string, channel: string) {
    if (!controls.enforceRates) return 0;
    if (method === "chat.postMessage") return take(channel, 1, 5);
    const limit = PER_MINUTE[method];
    return limit ? take(method, limit / 60, limit / 2) : 0;
  }

  function authError({ request }: Exchange, kind: keyof typeof TOKENS) {
    const token = request.headers.authorization?.replace("Bearer ", "") ?? "";
    if (!Object.values(TOKENS).includes(token)) return "invalid_auth";
    if (token !== TOKENS[kind]) return "not_allowed_token_type";
    return controls.isRevoked ? "token_revoked" : undefined;
  }

  function api(exchange: Exchange, method: string) {
    const reply = (result: Result, status = 200, headers = {}) =>
      sendJson(exchange.response, status, { ok: !result.error, ...result }, headers);
    const fields = [...new URLSearchParams(String(exchange.body))].filter(([key]) => key !== "token");
    const text = JSON.stringify(
      Object.fromEntries(fields.map(([key, value]) => [key, JSON_FIELDS.includes(key) ? JSON.parse(value) : value])),
    );
    const args: Args = JSON.parse(text);
    const isWrite = WRITES.test(method);
    controls.calls.push({ at: performance.now(), method, isWrite, text });

    const refusal =
      authError(exchange, method === "apps.connections.open" ? "app" : "bot") ?? controls.refuse(method, args);
    if (refusal) return reply({ error: refusal });
    const fault = isWrite ? controls.fault(text) : undefined;
    const wait = fault === "throttle" ? 1 : secondsToWait(method, args.channel);
    if (wait) {
      controls.throttled++;
      return reply({ error: "ratelimited" }, 429, { "retry-after": Math.ceil(wait) });
    }
    if (fault === "forbid") return reply({ error: "not_in_channel" });
    if (fault === "error") return reply({ error: "internal_error" }, 500);

    if (isWrite) inspect(method, args, method === "chat.postMessage");
    const result = methods[method]?.(args) ?? { error: "unknown_method" };
    if (result.error && !BLAMELESS.includes(result.error)) controls.violations.push(`${method}: ${result.error}`);
    if (fault === "lose-reply") return reply({ error: "internal_error" }, 500);
    reply(result, 200, { "x-oauth-scopes": controls.scopes.join(",") });
  }

  function respond({ response, body, url }: Exchange, channel: string) {
    const message: Body & { response_type?: string; thread_ts?: string } = JSON.parse(String(body));
    const uses = (responseUses.get(url.pathname) ?? 0) + 1;
    responseUses.set(url.pathname, uses);
    controls.calls.push({ at: performance.now(), method: "response_url", isWrite: true, text: String(body) });
    inspect("response_url", message, true);
    const error = uses > 5 ? "used_url" : messageError(message);
    if (error) controls.violations.push(`response_url: ${error}`);
    else effects.aside(message, { channel, thread_ts: message.thread_ts }, message.response_type !== "in_channel");
    sendJson(response, error ? 404 : 200, { ok: !error, error });
  }

  async function transfer(exchange: Exchange, id: string) {
    const { request, response } = exchange;
    const file = workspace.files.get(id);
    if (!file) return response.writeHead(404).end();
    if (request.method === "GET") {
      const mayRead = !authError(exchange, "bot") && controls.scopes.includes("files:read");
      const bytes = exchange.url.searchParams.has("thumb") ? file.preview : file.bytes;
      return response.end(mayRead ? bytes : "<!DOCTYPE html><title>Sign in | Slack</title>");
    }
    const [part = ""] = (await formData(exchange)).values();
    file.bytes = Buffer.from(await new Response(part).arrayBuffer());
    return response.end("OK");
  }

  return (exchange: Exchange) => {
    const [, area, name = ""] = exchange.url.pathname.split("/");
    if (area === "files") return transfer(exchange, name);
    return area === "respond" ? respond(exchange, name) : api(exchange, name);
  };
}
