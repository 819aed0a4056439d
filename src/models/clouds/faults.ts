// What the clouds' errors have in common. Each cloud's file adds the rules that name its own causes.
import { oneLine } from "../../util/text.js";
import { describeFailure, readApiError } from "../claude/faults.js";
import { because, CHOOSE_MODEL, type Failure, rootCause, type Terms, transient } from "../faults.js";

/** The SDKs report that they found no credentials as if the connection had failed. */
const SIGN_IN_FAILED = /^Failed to (resolve AWS|acquire Google OAuth) credentials/;
const NETWORK_FAULT =
  /\bE(CONN[A-Z]+|TIMEDOUT|NOTFOUND|AI_AGAIN|[A-Z]+UNREACH)\b|timeout|timed out|other side closed|socket hang up/i;

export interface CloudErrors {
  /** What to do when the cloud's library finds no credentials that work. */
  signInFix: string;
  /** What to do when the rate limit is still reached after the retries. */
  quotaFix: string;
  /** Recognises the cloud's own refusals. Any other is read as an error of the Messages API. */
  recognise(status: number, words: string): Failure | undefined;
}

/** Some clouds send 403 for this. The status here is 401, which tells a check that the credentials are at fault. */
export const badCredentials = (cause: string, words: string, fix: string): Failure => ({
  fault: "bad_key",
  status: 401,
  // After its first sentence, AWS quotes the signed request, with the session's token.
  cause: because(cause, words.replace(/\. .*/s, "")),
  fix,
});

export const noAccess = ({ name, model }: Terms, words: string, fix: string): Failure => ({
  fault: "bad_key",
  cause: because(`${name} does not let these credentials use ${model}`, words),
  fix,
});

/** `place` is where the model was looked for, such as a region. */
export const notOffered = ({ name, model }: Terms, place: string, words: string, fix: string): Failure => ({
  fault: "unknown_model",
  cause: because(`${name} has no model ${model} in ${place}`, words),
  fix: `${fix} ${CHOOSE_MODEL}`,
});

function describeSignIn({ name }: Terms, error: Error, fix: string): Failure {
  const words = oneLine(rootCause(error), 300);
  const { status, $metadata } = Object(error.cause);
  const isDown = NETWORK_FAULT.test(words) || (status ?? $metadata?.httpStatusCode) >= 500;
  if (!isDown) return badCredentials(`The bot could not sign in to ${name}`, words, fix);
  const cause = because(`The sign-in service for ${name} could not be reached`, words);
  return transient(cause, "Check the network, and HTTPS_PROXY if it is set.");
}

export function describeCloudFailure(error: unknown, terms: Terms, cloud: CloudErrors): Failure {
  if (error instanceof Error && SIGN_IN_FAILED.test(error.message))
    return describeSignIn(terms, error, cloud.signInFix);
  const response = readApiError(error);
  // A body that is not JSON came from something in front of the cloud.
  const own = response?.hasJson && response.status < 429 && cloud.recognise(response.status, response.words);
  if (own) return { status: response.status, ...own };
  const failure = describeFailure(error, terms);
  return failure.status === 429 && failure.isTransient ? { ...failure, fix: cloud.quotaFix } : failure;
}
