import { isInteger, parse } from "lossless-json";
import { parseRecord } from "../util/json.js";

/**
 * Gives nothing unless the text is a JSON object. An integer that a JavaScript number would round becomes a string of
 * its digits, and is reported.
 */
export function parseInput(
  json: string,
  onLargeInteger: (digits: string) => void,
): Record<string, unknown> | undefined {
  const input = parseRecord(json);
  if (!input || !/\d{16}/.test(json)) return input;
  const parseNumber = (digits: string) => {
    if (!isInteger(digits) || Number.isSafeInteger(Number(digits)) || String(Number(digits)) === digits)
      return Number(digits);
    onLargeInteger(digits);
    return digits;
  };
  return Object(parse(json, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue }));
}
