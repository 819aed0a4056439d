// Creates the SDK's client, and sends requests with it.
import Anthropic, { APIError } from "@anthropic-ai/sdk";
import { looksLikeHtml, startOfBody } from "../../util/markup.js";
import { badKey, HtmlResponse, isHtml, requireStream, toModelError } from "../faults.js";
import { withoutVariables } from "../hidden-variables.js";
import { claudeTerms } from "./faults.js";

export interface ClientOptions {
  apiKey: string;
  baseUrl?: string;
  /** Needed when the key can act in several workspaces. */
  workspaceId?: string;
  fetch?: typeof fetch;
  /** How long a request may stay silent before it is tried again. */
  idleMs?: number;
}

/** A client that takes nothing from the environment or the disk. */
export function createClient({ apiKey, baseUrl, workspaceId, fetch, idleMs = 120_000 }: ClientOptions): Anthropic {
  return withoutVariables(
    /^ANTHROPIC_CUSTOM_HEADERS$/i,
    () =>
      new Anthropic({
        apiKey,
        baseURL: baseUrl || "https://api.anthropic.com",
        defaultHeaders: { "anthropic-workspace-id": workspaceId },
        fetch,
        webhookKey: null,
        logLevel: "off",
        openTelemetry: false,
        maxRetries: 0,
        timeout: idleMs,
        streamIdleTimeout: idleMs,
      }),
  );
}

/** Returns the reply's events. Throws an HtmlResponse if the response is a web page, whatever its status. */
export async function openStream(
  client: Anthropic,
  body: Anthropic.Beta.MessageCreateParamsStreaming,
  signal: AbortSignal,
) {
  // fetch would refuse such a header with an error that quotes the key.
  if (!/^[ -~]+$/.test(client.apiKey ?? "")) throw toModelError(badKey(claudeTerms(body.model)));
  try {
    const { data: events, response } = await client.beta.messages.create(body, { signal }).withResponse();
    await requireStream(response);
    return events;
  } catch (error) {
    if (!(error instanceof APIError && error.status && error.headers) || error.error) throw error;
    // The SDK keeps a body that is not JSON only in its message, between the status and a note of its own.
    const text = error.message.replace(/^\d+ | \((request_id|path): [^\n]*\)$/g, "");
    if (!isHtml(error.headers) && !looksLikeHtml(text)) throw error;
    throw new HtmlResponse(error.status, startOfBody(`<html>${text}`), error.headers);
  }
}
