// Guesses a count of tokens, so that budgets hold when a server reports none.
import { stringsIn } from "../util/json.js";

export const BYTES_PER_TOKEN = 4;
const TOKENS_PER_IMAGE = 1500;
/** A PDF is read as text and as a picture of each page. */
const PDF_BYTES_PER_TOKEN = 40;

function tokensIn(text: string): number {
  if (text.startsWith("data:image/")) return TOKENS_PER_IMAGE;
  if (text.startsWith("data:application/pdf")) return Math.max(TOKENS_PER_IMAGE, text.length / PDF_BYTES_PER_TOKEN);
  return Buffer.byteLength(text) / BYTES_PER_TOKEN;
}

/** Media is recognised as a data URL. */
export const estimateTokens = (value: unknown) =>
  Math.ceil(stringsIn(value).reduce((sum, text) => sum + tokensIn(text), 0));
