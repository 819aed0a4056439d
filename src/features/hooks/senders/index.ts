// The senders, and the reading of a delivery. A large one is read in a worker thread, which loads this module.
import { ZodError } from "zod";
import { Secrets } from "../../../secrets/mask.js";
import { UserError } from "../../../util/errors.js";
import { isRecord } from "../../../util/json.js";
import type { AlertReport, HookRequest } from "../report.js";
import { alertmanager } from "./alertmanager.js";
import { github } from "./github.js";
import { grafana } from "./grafana.js";
import { pagerduty } from "./pagerduty.js";
import { sentry } from "./sentry.js";

export const SENDERS = { alertmanager, grafana, pagerduty, sentry, github };

export type SenderKind = keyof typeof SENDERS;

/** Gives nothing for an event that is ignored. Throws a UserError that says what is wrong with the body. */
export function readDelivery(kind: SenderKind, request: HookRequest, knownSecrets: string[]): AlertReport | undefined {
  const sender = SENDERS[kind];
  const payload = parseMasked(new TextDecoder().decode(request.body), Secrets.of(knownSecrets));
  try {
    return sender.read(payload, request);
  } catch (error) {
    const [issue] = error instanceof ZodError ? error.issues : [];
    if (!issue) throw error;
    throw new UserError(
      `This is not what ${sender.name} sends (${issue.path.join(".") || "the body"}: ${issue.message}). Check the hook's kind, and use the sender's default payload.`,
    );
  }
}

/** Masking comes before anything is shortened, because half a secret would not be found. */
function parseMasked(body: string, secrets: Secrets): unknown {
  // The alerts of a group share nearly all of their names and values.
  const masked = new Map<string, string>();
  const mask = (text: string) => {
    const result = masked.get(text) ?? secrets.mask(text);
    masked.set(text, result);
    return result;
  };
  // GitHub's default is a form with the JSON in one field.
  const json = body.startsWith("payload=") ? (new URLSearchParams(body).get("payload") ?? "") : body;
  try {
    return JSON.parse(json, (_key, value) => {
      if (typeof value === "string") return mask(value);
      if (!isRecord(value) || Object.keys(value).every((key) => mask(key) === key)) return value;
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [mask(key), inner]));
    });
  } catch {
    // The parser's own message quotes the body.
    throw new UserError("The body is not valid JSON.");
  }
}
