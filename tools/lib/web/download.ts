// Downloads a URL that the model chose, within limits on time, size and redirects, and decodes it as text.
import { decodeText } from "thinkthread";
import { Agent, fetch, ProxyAgent, type Response } from "undici";
import { checkBeforeProxy, checkUrl, isAllowedHost, isListedSite, lookupPublic, RefusedError } from "./guard.js";
import { type Caller, excerptOf, quote, reasonOf, routeOf, USER_AGENT } from "./service.js";

export const MAX_MEGABYTES = 5;
const MAX_BYTES = MAX_MEGABYTES * 2 ** 20;
const MAX_REDIRECTS = 10;
const TIMEOUT_MS = 20_000;
const HEADERS = {
  "user-agent": USER_AGENT,
  accept: "text/html, text/markdown, text/plain, application/json, */*;q=0.5",
};

export interface Download {
  /** Where the redirects ended. */
  url: URL;
  contentType: string;
  bytes: Buffer;
  isCut: boolean;
}

/** The site answered, but with an error. */
class StatusError extends Error {}

/** Counts bytes after decompression, so a small file that unpacks to gigabytes stops here too. */
async function readCapped({ body }: Response) {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BYTES) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, MAX_BYTES)), isCut: size > MAX_BYTES };
}

async function describeStatus(response: Response, signal: AbortSignal): Promise<string> {
  const status = `${`it answered HTTP ${response.status} ${response.statusText}`.trim()}.`;
  try {
    const { bytes } = await readCapped(response);
    const { text } = await decode(bytes, response.headers.get("content-type") ?? "");
    return status + quote(await excerptOf(text, signal));
  } catch {
    // The status is still worth giving when the body is not text, or never ends.
    return status;
  }
}

/** Throws if the guard refuses the URL. A direct connection checks the host's addresses as it connects. */
async function openGuarded(url: URL, { signal, network }: Caller): Promise<Agent | ProxyAgent> {
  checkUrl(url);
  const proxy = network.proxyFor(url);
  if (!proxy) return new Agent(isAllowedHost(url) ? {} : { connect: { lookup: lookupPublic } });
  await checkBeforeProxy(url, signal);
  // Many proxies open tunnels only to port 443, so plain HTTP is forwarded instead.
  return new ProxyAgent({ uri: proxy.href, proxyTunnel: false });
}

/** One request. Gives the content, or where it redirects to. */
async function visit(url: URL, caller: Caller): Promise<Download | URL> {
  const { signal } = caller;
  const dispatcher = await openGuarded(url, caller);
  try {
    const response = await fetch(url, { dispatcher, signal, headers: HEADERS, redirect: "manual" });
    const location = response.headers.get("location");
    if (location && [301, 302, 303, 307, 308].includes(response.status)) {
      // Headers arrive as Latin-1, but servers write an unescaped address in UTF-8.
      return new URL(Buffer.from(location, "latin1").toString(), url);
    }
    if (!response.ok) throw new StatusError(await describeStatus(response, signal));
    return { url, contentType: response.headers.get("content-type") ?? "", ...(await readCapped(response)) };
  } finally {
    await dispatcher.destroy();
  }
}

/** With `onlySites`, it follows no redirect to any other host. */
export async function download(
  start: URL,
  { signal, network }: Caller,
  onlySites?: readonly string[],
): Promise<Download> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  let url = start;
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const next = await visit(url, { signal: AbortSignal.any([signal, timeout]), network });
      if (!(next instanceof URL)) return next;
      url = next;
      if (onlySites && !isListedSite(onlySites, url)) {
        throw new RefusedError(
          `That is not among this channel's sites. To ask for approval, fetch it yourself: ${url.href.slice(0, 1000)}`,
        );
      }
    }
    throw new Error(`it redirected more than ${MAX_REDIRECTS} times`);
  } catch (error) {
    signal.throwIfAborted();
    const refusal = [error, error instanceof Error && error.cause].find((each) => each instanceof RefusedError);
    if (refusal) throw url === start ? refusal : new Error(`${start.host} redirected elsewhere. ${refusal.message}`);
    const failure = `Could not fetch from ${url.host}${routeOf(url, network)}`;
    if (error instanceof StatusError) throw new Error(`${failure}: ${error.message}`);
    const reason = timeout.aborted ? `it took more than ${TIMEOUT_MS / 1000} s` : reasonOf(error);
    throw new Error(`${failure}: ${reason}.`);
  }
}

const TEXT_TYPE = /^text\/|[/+](json|xml)$|^application\/(x-)?(ndjson|jsonl|javascript|yaml|toml|csv|sql|sh)$/;
const UNKNOWN_TYPE = /^$|\/octet-stream$/;
const SAMPLE_BYTES = 4096;

function unsupported(type: string): Error {
  const isAttachable = /^(application\/pdf|image\/(png|jpeg|gif|webp))$/.test(type);
  const remedy = isAttachable ? "Ask someone to attach it to the thread." : "Look for a text version.";
  return new Error(`The content is ${type}, and web_fetch reads only HTML, text, JSON and XML. ${remedy}`);
}

/** The charset that the header, a meta tag or an XML declaration names, if it is one that exists. */
async function declaredCharset(start: Buffer, contentType: string): Promise<string | undefined> {
  const { ResultType, Sniffer } = await import("encoding-sniffer/sniffer");
  const transportLayerEncodingLabel = /charset=["']?([\w-]+)/i.exec(contentType)?.[1];
  const sniffer = new Sniffer({ maxBytes: SAMPLE_BYTES, transportLayerEncodingLabel });
  sniffer.write(start);
  return sniffer.resultType === ResultType.DEFAULT ? undefined : sniffer.encoding;
}

/** Throws, naming the type, when the content is not text. */
export async function decode(bytes: Buffer, contentType: string): Promise<{ text: string; isHtml: boolean }> {
  const type = contentType
    .replace(/[;,].*/, "")
    .trim()
    .toLowerCase();
  const sample = bytes.toString("latin1", 0, SAMPLE_BYTES);
  if (sample.startsWith("%PDF-")) throw unsupported("application/pdf");
  const isUnknown = UNKNOWN_TYPE.test(type);
  if (!isUnknown && !TEXT_TYPE.test(type)) throw unsupported(type);

  const isHtml = isUnknown ? /^\W*<(!doctype html|html|head|body)\b/i.test(sample) : /html/.test(type);
  // Outside HTML only an opening XML declaration counts, since a later meta tag is part of the content.
  const start = isHtml ? bytes : bytes.subarray(0, sample.indexOf(">") + 1);
  const text = decodeText(bytes, await declaredCharset(start, contentType));
  if (text === undefined) throw unsupported("binary data");
  return { text, isHtml };
}
