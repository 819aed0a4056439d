import type { AlertSender, HookRequest } from "../report.js";
import { readGroup } from "./alert-group.js";
import { bearsSecret, headerOf, isSigned } from "./proofs.js";

const SIGNED_WITHIN_MS = 5 * 60_000;
/** Grafana has no default name for this header. */
const TIMESTAMP_HEADER = /^x-grafana-.*timestamp$/;

function hasSignature(request: HookRequest, secret: string, now: number): boolean {
  const signatures = [headerOf(request, "x-grafana-alerting-signature")];
  const header = Object.keys(request.headers).find((name) => TIMESTAMP_HEADER.test(name));
  if (!header) return isSigned(signatures, "", secret, request.body);
  const seconds = headerOf(request, header);
  const isRecent = Math.abs(now - Number(seconds) * 1000) <= SIGNED_WITHIN_MS;
  return isRecent && isSigned(signatures, "", secret, Buffer.concat([Buffer.from(`${seconds}:`), request.body]));
}

export const grafana: AlertSender = {
  name: "Grafana",
  proof:
    "the hook's secret as a bearer token or a basic password, or a signature in X-Grafana-Alerting-Signature whose time, if it has one, is within 5 minutes",
  verify: (request, secret, now) => bearsSecret(request, secret) || hasSignature(request, secret, now),
  read: readGroup,
  setup: (url, variable) => [
    "In Grafana, add a contact point with the Webhook integration:",
    `- URL: \`${url}\``,
    `- HMAC signature, secret: the value of \`${variable}\``,
    "- HMAC signature, timestamp header: `X-Grafana-Alerting-Timestamp`",
    "A Grafana with no HMAC signature can send that value as the credentials of its Authorization header.",
  ],
};
