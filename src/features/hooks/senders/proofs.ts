// The ways in which a sender proves that it knows a hook's secret.
import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { HookRequest } from "../report.js";

const hashOf = (text: string) => createHash("sha256").update(text).digest();

/** Hashes are compared, so that the time taken reveals neither the content nor the length. */
const isSame = (given: string, wanted: string) => timingSafeEqual(hashOf(given), hashOf(wanted));

export const headerOf = ({ headers }: HookRequest, name: string) => String(headers[name] ?? "");

/** As a bearer token, or as the password of any user name. */
export function bearsSecret(request: HookRequest, secret: string): boolean {
  const [, scheme = "", credentials = ""] = /^(bearer|basic) +(.+)$/i.exec(headerOf(request, "authorization")) ?? [];
  if (scheme.toLowerCase() !== "basic") return isSame(credentials, secret);
  const login = Buffer.from(credentials, "base64").toString();
  return isSame(login.slice(login.indexOf(":") + 1), secret);
}

/** Whether any of these is the hex HMAC-SHA256 of the content, after the prefix. */
export function isSigned(signatures: string[], prefix: string, secret: string, content: Uint8Array): boolean {
  const wanted = prefix + createHmac("sha256", secret).update(content).digest("hex");
  return signatures.some((signature) => isSame(signature.trim().toLowerCase(), wanted));
}
