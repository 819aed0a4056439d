// Where requests to Claude go, and how they are sent with the SDK.

import Anthropic from "@anthropic-ai/sdk";
import { unlessAborted } from "../../util/abort.js";
import { looksLikeHtml, startOfBody } from "../../util/markup.js";
import { badKey, type Failure, HtmlResponse, isHtml, requireStream, toModelError } from "../faults.js";
import { withoutVariables } from "../hidden-variables.js";
import { claudeTerms, describeFailure, isApiError } from "./faults.js";
import type { ApiFeature } from "./features.js";

type StreamedRequest = Anthropic.Beta.MessageCreateParamsStreaming;

/** All that differs between Claude's own API and a cloud's. */
export interface Endpoint {
  /** Such as "Bedrock". */
  name: string;
  /** What to call its credentials, if they are not an API key. */
  keyName?: string;
  /** What it is known to refuse. Any other feature is tried, and left out if it is refused. */
  lacks?: ApiFeature[];
  lacksWebSearch?: boolean;
  /** Asks the Models API, which no cloud has. */
  lookUp?(model: string, timeoutMs: number): Promise<Anthropic.ModelInfo>;
  open(body: StreamedRequest, signal: AbortSignal): Promise<AsyncIterable<Anthropic.Beta.BetaRawMessageStreamEvent>>;
  describe(error: unknown, model: string): Failure;
}

interface SdkConnection {
  fetch?: typeof fetch;
  /** How long a request may stay silent before it is tried again. */
  idleMs?: number;
}

export interface ClientOptions extends SdkConnection {
  apiKey: string;
  baseUrl?: string;
  /** Needed when the key can act in several workspaces. */
  workspaceId?: string;
}

const commonOptions = ({ fetch, idleMs = 120_000 }: SdkConnection) =>
  ({
    fetch,
    logLevel: "off",
    openTelemetry: false,
    maxRetries: 0,
    timeout: idleMs,
    streamIdleTimeout: idleMs,
  }) as const;

/** The client sees no ANTHROPIC_ variable, so one vendor's key, address or headers cannot go to another. */
export const createSdkClient = <Client>(
  connection: SdkConnection,
  create: (options: ReturnType<typeof commonOptions>) => Client,
): Client => withoutVariables(/^ANTHROPIC_/i, () => create(commonOptions(connection)));

export function anthropicEndpoint({ apiKey, baseUrl, workspaceId, ...connection }: ClientOptions): Endpoint {
  const baseURL = baseUrl || "https://api.anthropic.com";
  const defaultHeaders = { "anthropic-workspace-id": workspaceId };
  const client = createSdkClient(
    connection,
    (options) => new Anthropic({ ...options, apiKey, baseURL, defaultHeaders }),
  );
  return {
    name: "Claude",
    lookUp: (model, timeout) => client.models.retrieve(model, {}, { timeout }),
    async open(body, signal) {
      // fetch would refuse such a header with an error that quotes the key.
      if (!/^[ -~]+$/.test(apiKey)) throw toModelError(badKey(claudeTerms(body.model)));
      return openStream(client, body, { signal });
    },
    describe: (error, model) => describeFailure(error, claudeTerms(model)),
  };
}

/** Returns the reply's events. Throws an HtmlResponse if the response is a web page, whatever its status. */
export async function openStream(
  client: { beta: { messages: Pick<Anthropic.Beta.Messages, "create"> } },
  body: StreamedRequest,
  options: Anthropic.RequestOptions & { signal: AbortSignal },
) {
  options.signal.throwIfAborted();
  try {
    const pending = client.beta.messages.create(body, options).withResponse();
    // The signal does not reach a cloud's search for credentials, which may hang.
    const { data: events, response } = await unlessAborted(pending, options.signal);
    await requireStream(response);
    return events;
  } catch (error) {
    if (!(isApiError(error) && error.status && error.headers) || error.error) throw error;
    // The SDK keeps a body that is not JSON only in its message, between the status and a note of its own.
    const text = error.message.replace(/^\d+ | \((request_id|path): [^\n]*\)$/g, "");
    if (!isHtml(error.headers) && !looksLikeHtml(text)) throw error;
    throw new HtmlResponse(error.status, startOfBody(`<html>${text}`), error.headers);
  }
}
