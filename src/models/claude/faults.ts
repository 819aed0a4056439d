// Reads the errors of Anthropic's SDK.
import type { APIError } from "@anthropic-ai/sdk";
import { modelName } from "../../domain/model.js";
import { oneLine } from "../../util/text.js";
import {
  badMedia,
  because,
  describeError,
  describeResponse,
  type ErrorResponse,
  type Failure,
  rejected,
  Silence,
  staleThinking,
  type Terms,
  tooLong,
  transient,
  unreachable,
} from "../faults.js";
import { REFUSAL_CODES } from "./features.js";

export const claudeTerms = (model: string): Terms => ({
  model,
  name: modelName(model),
  keyVariable: "ANTHROPIC_API_KEY",
  urlVariable: "ANTHROPIC_BASE_URL",
  api: "the Messages API",
  urlRule: "it should not end in /v1",
  billing: "in the Claude Console",
});

const STALE_THINKING = /signature|different conversation|thinking`? blocks?|redacted_thinking/i;
const BAD_MEDIA = /^(?!tools\.).*(\bimages?\b|\bpdfs?\b|\bdocument\b|media.type)/is;

/** An error in mid-stream has a type but no status. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  overloaded_error: 529,
  // These two are Bedrock's.
  validationException: 400,
  throttlingException: 429,
};

/** The error's code is checked first, because its message may be reworded or may quote a tool's name. */
function describeCode(terms: Terms, { errorCode: code, details }: APIError, words: string): Failure | undefined {
  switch (code) {
    case "image_dimensions_too_large":
    case "media_processing_failed":
    case "document_text_limit_exceeded":
    case "media_download_failed":
      return badMedia(terms, words, details);
    case "request_json_values_limit_exceeded":
      return tooLong(words);
    case "compaction_unavailable":
      return transient(`${terms.name} could not summarize this conversation.`);
    default:
      return code && REFUSAL_CODES.has(code) ? { ...rejected(terms, words), code } : undefined;
  }
}

/** A cloud's SDK has its own copy of the error classes, so `instanceof` would not recognise them. */
export const isApiError = (error: unknown): error is APIError => error instanceof Error && "apiMessage" in error;

function responseOf(error: APIError): ErrorResponse {
  const { type, errorCode: code, headers } = error;
  // Google wraps the body in an array, and AWS sometimes writes `Message`.
  const body = Object([error.error].flat()[0]);
  const message = body.error?.message ?? body.Message;
  const words = oneLine(
    String(message ?? error.message.replace(/^\d+ | \((error_code|request_id|path): .*$/gs, "")),
    400,
  );
  const status = error.status ?? STATUS_OF_TYPE[type ?? ""] ?? 500;
  return { status, words, hasJson: Boolean(error.error), type, code, headers };
}

/** Gives nothing for an error that is not the SDK's. */
export const readApiError = (error: unknown) => (isApiError(error) ? responseOf(error) : undefined);

function describeApiError(terms: Terms, error: APIError, response: ErrorResponse): Failure {
  const { status, words } = response;
  const coded = describeCode(terms, error, words);
  if (coded) return coded;
  if (status < 429 && /anthropic-workspace-id|\bwrkspc_|workspace.{0,40}not found/i.test(words)) {
    const fix = "Set ANTHROPIC_WORKSPACE_ID to the id of a workspace that the key can use, and restart the bot.";
    return { fault: "bad_key", cause: because("Claude could not tell which workspace to use", words), fix };
  }
  return describeResponse(terms, response, () => {
    if (STALE_THINKING.test(words)) return staleThinking(terms, words);
    return BAD_MEDIA.test(words) ? badMedia(terms, words) : undefined;
  });
}

export function describeFailure(error: unknown, terms: Terms): Failure {
  if (!isApiError(error)) return describeError(terms, error);
  if (error.name === "APIConnectionTimeoutError") return describeError(terms, new Silence());
  if (error.name === "APIConnectionError") return unreachable(terms, error);
  const response = responseOf(error);
  return { ...describeApiError(terms, error, response), status: response.status };
}
