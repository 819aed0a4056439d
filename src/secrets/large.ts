// Masks and decodes input of any size without blocking the event loop.
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import pLimit from "p-limit";
import { decodeText, needsDetector } from "../util/decode.js";
import { offThread } from "../util/off-thread.js";
import { head, MB } from "../util/text.js";
import type * as jobs from "./jobs.js";
import { maskFile, type Secrets } from "./mask.js";

const inThread = offThread<typeof jobs>(new URL("./jobs.js", import.meta.url), { reusesThread: true });

const AT_ONCE_UP_TO = 16 * 1024;
/** Below this, starting a thread costs more than the work. */
const IN_THREAD_FROM = 256 * 1024;
/** How far past a cut to look for the end of a secret that starts before it. */
const OVERLAP = MB;

const oneAtATime = pLimit(1);

/** Medium jobs get a turn of the event loop each, since a turn's calls may all return together. */
async function bySize<Result>(input: Uint8Array | string, here: () => Result, there: () => Promise<Result>) {
  if (input.length >= IN_THREAD_FROM || (typeof input !== "string" && needsDetector(input))) return there();
  return input.length <= AT_ONCE_UP_TO ? here() : oneAtATime(() => yieldToEventLoop().then(here));
}

export interface LargeMasks {
  /** With a length, masks and gives only that much of the text. A secret that crosses the cut is still masked. */
  text(raw: string, length?: number): Promise<string>;
  /** As `maskFile`. */
  file(data: Uint8Array | string): Promise<Uint8Array>;
}

export const largeMasks = (secrets: Secrets): LargeMasks => ({
  text(raw, length = raw.length) {
    const [start, cut] = [raw.slice(0, length + OVERLAP), head(raw, length).length];
    return bySize(
      start,
      () => secrets.maskStart(start, cut),
      () => inThread("text", secrets.known(), start, cut),
    );
  },
  file: (data) =>
    bySize(
      data,
      () => maskFile(data, secrets.mask),
      () => inThread("file", secrets.known(), data),
    ),
});

/** As `decodeText`. */
export const decodeLarge = (bytes: Uint8Array) =>
  bySize(
    bytes,
    () => decodeText(bytes),
    () => inThread("decoded", bytes),
  );
