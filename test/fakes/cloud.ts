// A cloud's front door to the fake Claude: its paths, credentials, errors and stream, and the features that it lacks.
import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { crc32 } from "node:zlib";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { sendJson, serve } from "./http.js";

export type Cloud = "bedrock" | "mantle" | "vertex" | "foundry";

export const CLOUD_SECRET = "fake-cloud-secret-0123456789";
const AWS = { AWS_REGION: "eu-west-1", AWS_ACCESS_KEY_ID: "fake-access-key", AWS_SECRET_ACCESS_KEY: CLOUD_SECRET };

interface Door {
  model: string;
  env(url: string): Record<string, string>;
  /** Its first group is the model, where that is not in the body. */
  path: RegExp;
  isSignedIn(headers: IncomingHttpHeaders): boolean;
  error(status: number, type: string, message: string): [status: number, body: unknown];
}

const hasBearer = ({ authorization }: IncomingHttpHeaders) => authorization === `Bearer ${CLOUD_SECRET}`;
const signedFor = (service: string) => (headers: IncomingHttpHeaders) =>
  hasBearer(headers) ||
  new RegExp(`^AWS4-HMAC-SHA256 Credential=fake-[\\w-]+/\\d{8}/eu-west-1/${service}/`).test(
    headers.authorization ?? "",
  );
const asClaude: Door["error"] = (status, type, message) => [status, { type: "error", error: { type, message } }];

const DOORS: Record<Cloud, Door> = {
  bedrock: {
    model: "bedrock:eu.anthropic.claude-sonnet-5-6",
    env: (url) => ({ ...AWS, ANTHROPIC_BEDROCK_BASE_URL: url }),
    path: /^\/model\/([^/]+)\/invoke-with-response-stream$/,
    isSignedIn: signedFor("bedrock"),
    error: (status, _type, message) =>
      status === 401
        ? [403, { message: "The security token included in the request is invalid." }]
        : [status, { message }],
  },
  mantle: {
    model: "bedrock:anthropic.claude-sonnet-5-6",
    env: (url) => ({ ...AWS, ANTHROPIC_BEDROCK_MANTLE_BASE_URL: `${url}/anthropic` }),
    path: /^\/anthropic\/v1\/messages$/,
    isSignedIn: signedFor("bedrock-mantle"),
    error: asClaude,
  },
  vertex: {
    model: "vertex:claude-sonnet-5-6",
    env: (url) => ({
      CLOUD_ML_REGION: "us-east5",
      ANTHROPIC_VERTEX_PROJECT_ID: "shop",
      CLOUDSDK_AUTH_ACCESS_TOKEN: CLOUD_SECRET,
      ANTHROPIC_VERTEX_BASE_URL: `${url}/v1`,
    }),
    path: /^\/v1\/projects\/shop\/locations\/us-east5\/publishers\/anthropic\/models\/([^/]+):streamRawPredict$/,
    isSignedIn: hasBearer,
    error: (code, type, message) =>
      code === 400 ? asClaude(code, type, message) : [code, [{ error: { code, message } }]],
  },
  foundry: {
    model: "foundry:claude-sonnet-5-6",
    env: (url) => ({ ANTHROPIC_FOUNDRY_API_KEY: CLOUD_SECRET, ANTHROPIC_FOUNDRY_BASE_URL: `${url}/anthropic` }),
    path: /^\/anthropic\/v1\/messages$/,
    isSignedIn: (headers) => headers["x-api-key"] === CLOUD_SECRET && !headers.authorization,
    error: (status, code, message) =>
      status === 400 ? asClaude(status, code, message) : [status, { error: { code, message } }],
  },
};

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** One message of AWS's event stream: two lengths, a checksum, string headers, the payload and another checksum. */
export function awsFrame(headers: Record<string, string>, payload: object): Buffer {
  const head = Buffer.concat(
    Object.entries(headers).flatMap(([name, value]) =>
      [[name.length], name, [7, 0, value.length], value].map((part) => Buffer.from(part as string)),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const lengths = Buffer.concat([uint32(16 + head.length + body.length), uint32(head.length)]);
  const message = Buffer.concat([lengths, uint32(crc32(lengths)), head, body]);
  return Buffer.concat([message, uint32(crc32(message))]);
}

function asAwsFrame(event: string | undefined, data: string): Buffer {
  if (event !== "error")
    return awsFrame(
      { ":message-type": "event", ":event-type": "chunk" },
      { bytes: Buffer.from(data).toString("base64") },
    );
  const { type, message } = JSON.parse(data).error;
  const exception = type === "rate_limit_error" ? "throttlingException" : "serviceUnavailableException";
  return awsFrame({ ":message-type": "exception", ":exception-type": exception }, { message });
}

// biome-ignore lint/suspicious/noExplicitAny: this is a request as it came.
function featureFault(cloud: Cloud, body: any): string | undefined {
  if (body.messages.some(({ role }: { role: string }) => role === "system")) return 'Unexpected role "system"';
  if (body.cache_control && cloud !== "foundry") return "cache_control: Extra inputs are not permitted";
  if (body.tools?.[0]?.type?.startsWith("web_search") && ["bedrock", "mantle"].includes(cloud)) return "no web search";
}

async function relay(cloud: Cloud, reply: Response, response: ServerResponse) {
  const isAws = cloud === "bedrock";
  response.writeHead(200, { "content-type": isAws ? "application/vnd.amazon.eventstream" : "text/event-stream" });
  const events = reply.body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()) ?? [];
  for await (const { event, data } of events) {
    const bytes = isAws ? asAwsFrame(event, data) : `event: ${event}\ndata: ${data}\n\n`;
    await new Promise((resolve) => response.write(bytes, resolve));
  }
  response.end();
}

/** `claudeUrl` is the fake Claude that gives the replies. A request that the cloud would refuse is added to `violations`. */
export async function startCloud(cloud: Cloud, claudeUrl: string, violations: string[]) {
  const door = DOORS[cloud];
  const received: { path: string; headers: IncomingHttpHeaders; model: string; version: unknown }[] = [];
  const server = await serve(async ({ request: { headers }, response, url, body: bytes }) => {
    const match = door.path.exec(url.pathname);
    if (!match) {
      violations.push(`${cloud}: there is no ${url.pathname}`);
      return response.writeHead(404).end();
    }
    const { anthropic_version: inBody, anthropic_beta: betas, ...rest } = JSON.parse(bytes.toString());
    const body = match[1] ? { ...rest, model: decodeURIComponent(match[1]), stream: true } : rest;
    received.push({ path: url.pathname, headers, model: body.model, version: inBody ?? headers["anthropic-version"] });
    if (!door.isSignedIn(headers))
      return sendJson(response, ...door.error(401, "authentication_error", "Invalid credentials."));
    const fault =
      match[1] && (rest.model || !inBody) ? "the body needs a version and no model" : featureFault(cloud, body);
    if (fault) {
      violations.push(`${cloud}: ${fault}`);
      return sendJson(response, ...door.error(400, "invalid_request_error", fault));
    }
    const closed = new AbortController();
    response.on("close", () => closed.abort());
    const beta = cloud === "bedrock" ? betas?.join(",") : headers["anthropic-beta"];
    const init = { method: "POST", body: JSON.stringify(body), signal: closed.signal };
    try {
      const reply = await fetch(`${claudeUrl}/v1/messages`, {
        ...init,
        headers: beta ? { "anthropic-beta": beta } : {},
      });
      if (reply.ok) return await relay(cloud, reply, response);
      const { type, message } = Object(await reply.json()).error;
      const retryAfter = reply.headers.get("retry-after");
      sendJson(response, ...door.error(reply.status, type, message), retryAfter ? { "retry-after": retryAfter } : {});
    } catch {
      response.destroy();
    }
  });
  return { ...server, model: door.model, env: door.env(server.url), envFor: door.env, received };
}
