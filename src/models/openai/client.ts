// Creates the SDK's client, and reads a response as a stream of events.
import OpenAI, { APIError, type APIPromise } from "openai";
import { Stream } from "openai/core/streaming";
import { requireStream } from "../faults.js";
import { withoutVariables } from "../hidden-variables.js";

export interface OpenAiConnection {
  /** A local server may need none. */
  apiKey?: string;
  baseUrl?: string;
  fetch?: typeof fetch;
}

class CompatibleClient extends OpenAI {
  /** The SDK keeps only a body's `error`. Gemini wraps that in an array, and vLLM may have no such field. */
  protected override makeStatusError(status: number, body: object, text: string | undefined, headers: Headers) {
    const [first] = [body].flat();
    return new APIError(status, Object(first).error ?? first, text, headers);
  }
}

/** A client that takes nothing from the environment. */
export const createOpenAiClient = ({ apiKey, baseUrl, fetch }: OpenAiConnection, timeout: number): OpenAI =>
  withoutVariables(
    /^OPENAI_/i,
    () =>
      new CompatibleClient({
        // The SDK refuses to start without a key.
        apiKey: apiKey ?? "none",
        baseURL: baseUrl ?? "https://api.openai.com/v1",
        fetch,
        logLevel: "off",
        maxRetries: 0,
        timeout,
      }),
  );

/** `onBytes` also hears the comments that keep a connection alive, which the SDK leaves out. */
export async function eventsOf<Event>(
  client: OpenAI,
  pending: APIPromise<Stream<Event>>,
  onBytes: () => void,
): Promise<AsyncIterable<Event>> {
  const response = await pending.asResponse();
  await requireStream(response);
  const listener = new TransformStream({
    transform(bytes, controller) {
      onBytes();
      controller.enqueue(bytes);
    },
  });
  return Stream.fromSSEResponse(new Response(response.body?.pipeThrough(listener)), new AbortController(), client);
}
