// Keeps the model's requests away from the bot's own machine and network.
import { lookup } from "node:dns";
import { isIP, isIPv6, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import pTimeout from "p-timeout";
import { setting } from "./service.js";

const ALLOWED_HOSTS = "THINKTHREAD_FETCH_ALLOWED_HOSTS";
/** Azure serves each machine's own configuration from this address, which is in a public range. */
const AZURE_HOST_AGENT = "168.63.129.16";
/** A name with no dot, or with an ending that is used only inside private networks. */
const INTERNAL_NAME = /^[^.]+$|\.(internal|intranet|private|local|localdomain|lan|corp|home|arpa|svc|consul)$/;
/** Where only the proxy can reach the internet, a DNS query may get no answer at all. */
const LOOKUP_TIMEOUT_MS = 5000;

export class RefusedError extends Error {}

const notPublic = (host: string) =>
  new RefusedError(
    `Refused: ${host} is a loopback, private or link-local address. The operator can allow it in ${ALLOWED_HOSTS}.`,
  );

export function isPublicAddress(text: string): boolean {
  const address = ipaddr.process(text);
  if (address.kind() === "ipv4") return address.range() === "unicast" && address.toString() !== AZURE_HOST_AGENT;
  // On an IPv6-only network, IPv4 hosts appear under the NAT64 prefix.
  if (address.match(ipaddr.parseCIDR("64:ff9b::/96")))
    return isPublicAddress(address.toByteArray().slice(12).join("."));
  return address.range() === "unicast" && address.match(ipaddr.parseCIDR("2000::/3"));
}

const hostOf = (url: URL) => url.hostname.replace(/^\[|\]$|\.+$/g, "");

const portOf = (url: URL) => url.port || (url.protocol === "https:" ? "443" : "80");

/** An entry with no port allows every port of its host. */
function allows(entry: string, url: URL): boolean {
  const authority = isIPv6(entry) ? `[${entry}]` : entry.replace(/^https?:\/\/|\/$/gi, "");
  if (/[/*@]/.test(authority) || !URL.canParse(`http://${authority}`)) {
    throw new RefusedError(`${ALLOWED_HOSTS} has "${entry}", which is not a host or host:port.`);
  }
  const port = /:(\d+)$/.exec(authority)?.[1];
  return hostOf(new URL(`http://${authority}`)) === hostOf(url) && (port === undefined || port === portOf(url));
}

/** Whether the channel's `sites` list this URL's host. */
export function isListedSite(sites: readonly string[] = [], url: URL): boolean {
  const host = url.hostname.replace(/\.$/, "");
  const spellings = [host, `${host}:${portOf(url)}`];
  return sites.some((site) =>
    spellings.some((each) => (site.startsWith("*.") ? each.endsWith(site.slice(1)) : each === site)),
  );
}

export function isAllowedHost(url: URL): boolean {
  const entries = setting(ALLOWED_HOSTS)?.match(/[^,\s]+/g) ?? [];
  return entries.some((entry) => allows(entry, url));
}

/** Throws for what can be refused without DNS. URL has already turned hex and decimal hosts into dotted ones. */
export function checkUrl(url: URL): void {
  if (!/^https?:$/.test(url.protocol))
    throw new RefusedError(`Refused: only http and https can be fetched, not ${url.protocol}`);
  if (url.username || url.password) throw new RefusedError("Refused: the URL has a user name or password in it.");
  const host = hostOf(url);
  const isInternal = isIP(host) ? !isPublicAddress(host) : /(^|\.)localhost$/.test(host);
  if (isInternal && !isAllowedHost(url)) throw notPublic(url.host);
}

/** Reads a URL as people write it, with or without its scheme, and checks it. */
export function parseTarget(text: string): URL {
  const written = text.trim();
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i.test(written);
  const href = hasScheme ? written : `https://${written}`;
  if (written.startsWith("/") || !URL.canParse(href))
    throw new RefusedError("That is not a full URL. Give one that starts with https://.");
  const url = new URL(href);
  checkUrl(url);
  return url;
}

/** The socket connects to the very addresses checked here, so DNS cannot answer differently in between. */
export const lookupPublic: LookupFunction = (hostname, options, callback) => {
  lookup(hostname, { ...options, all: true }, (error, addresses) => {
    const first = addresses?.[0];
    if (error || !first) return callback(error ?? new Error(`${hostname} has no address`), []);
    if (!addresses.every(({ address }) => isPublicAddress(address))) return callback(notPublic(hostname), []);
    return options.all ? callback(null, addresses) : callback(null, first.address, first.family);
  });
};

/**
 * A proxy resolves names itself, so this check comes before the request. A name that does not resolve here is left to
 * the proxy unless it looks internal: on a network with no outside DNS, that is true of every public site.
 */
export async function checkBeforeProxy(url: URL, signal: AbortSignal): Promise<void> {
  const host = hostOf(url);
  if (isIP(host) || isAllowedHost(url)) return;
  const failure = await pTimeout(new Promise<Error | null>((resolve) => lookupPublic(url.hostname, {}, resolve)), {
    milliseconds: LOOKUP_TIMEOUT_MS,
    fallback: () => new Error("DNS did not answer"),
    signal,
  });
  if (failure instanceof RefusedError) throw failure;
  if (failure && INTERNAL_NAME.test(host))
    throw new RefusedError(
      `Refused: ${host} is a private network's name. The operator can allow it in ${ALLOWED_HOSTS}.`,
    );
}
