// Most threads begin with the same prompt and tools. Those are stored once, and a line refers to them by digest.
// A line is read back byte for byte, so nothing above the store knows of this.

import { digest } from "../util/digest.js";
import { type Backend, SHARED } from "./backend.js";

const HAS_PROMPT = /^\{"v":\d+,"at":[\d.]+,"type":"(briefed|challenge_began)"/;
const FIELDS = ["system", "added", "tools"];
/** A shorter value takes less room than the records that would share it. */
const LEAST_SHARED = 400;

/** A stored line that begins like this lists the fields that hold a digest in place of their value. */
const REFERS = '{"shared":';

/** The line to store, and by digest the JSON that it refers to. */
export function splitShared(line: string): { line: string; shared?: Record<string, string> } {
  if (!HAS_PROMPT.test(line)) return { line };
  const entry = JSON.parse(line);
  const shared: Record<string, string> = {};
  const fields: string[] = [];
  for (const field of FIELDS) {
    const json = JSON.stringify(entry[field] ?? null);
    if (json.length < LEAST_SHARED) continue;
    entry[field] = digest(json);
    shared[entry[field]] = json;
    fields.push(field);
  }
  return fields.length > 0 ? { line: JSON.stringify({ shared: fields, ...entry }), shared } : { line };
}

/** The lines as they were appended. One whose text has been lost stays as stored, and `decodeEntry` refuses it. */
export async function readWhole(backend: Backend, thread: string, from: number): Promise<string[]> {
  const lines = await backend.read(thread, from);
  if (!lines.some((line) => line.startsWith(REFERS))) return lines;
  const whole = await Promise.all(lines.map((line) => (line.startsWith(REFERS) ? fillIn(backend, line) : line)));
  const wasErasedMeanwhile = whole.some((line) => line.startsWith(REFERS)) && !(await backend.firstLine(thread));
  return wasErasedMeanwhile ? [] : whole;
}

async function fillIn(backend: Backend, line: string): Promise<string> {
  const { shared, ...entry } = JSON.parse(line);
  const fields: string[] = shared;
  const digests = fields.map((field) => entry[field]);
  const values = await backend.getMany(SHARED, digests);
  for (const [at, field] of fields.entries()) {
    const json = values[at];
    if (json === undefined) return line;
    entry[field] = JSON.parse(json);
  }
  return JSON.stringify(entry);
}
