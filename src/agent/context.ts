// The context that a running tool is given.

import { randomUUID } from "node:crypto";
import { domainToUnicode } from "node:url";
import type { Outcome } from "../domain/events.js";
import { asLabel } from "../domain/labels.js";
import type { Usage } from "../domain/model.js";
import type { Answer, Field, Question, ToolContext } from "../domain/tool.js";
import { percentDecoded } from "../util/decode.js";
import { stringsIn } from "../util/json.js";
import { oneLine } from "../util/text.js";
import type { LoopDeps, Setup } from "./deps.js";
import type { ThreadLog } from "./log.js";
import type { Call } from "./run.js";
import { askersOf } from "./run.js";
import type { TimeLimit } from "./time-limit.js";

export const callIdOf = (log: ThreadLog, { index }: Call) => `${log.id}/${index}`;

export function contextFor(
  deps: LoopDeps,
  setup: Setup,
  call: Call,
  signal: AbortSignal,
  timer?: TimeLimit,
): ToolContext {
  const { log, mask, progress } = deps;
  const finished = () => [...log.state.labelled].flatMap(([label, { outcome }]) => (outcome ? label : []));
  return {
    ...setup.context,
    signal,
    user: { id: call.run.asker.id, name: call.run.asker.name },
    askers: askersOf(call.run),
    callId: callIdOf(log, call),
    progress: (text) => progress.setCall(call.index, oneLine(mask(String(text)), 200)),
    searchWeb: (query) => searchWeb(deps, setup, call, query, signal, timer),
    // A call that has started is given the real one.
    callTool: () => Promise.reject(new Error("An approval check cannot call other tools.")),
    thread: {
      calls: finished,
      hasSeenUrl: async (url) =>
        wasApprovedFor(call, url) || hasSeenUrl(log, url, [setup.instructions, ...((await deps.humanNotes?.()) ?? [])]),
      async result(label) {
        const outcome = log.state.labelled.get(asLabel(label))?.outcome;
        if (outcome?.status === "ok" || outcome?.whole) return wholeResult(log, outcome);
        if (outcome) throw new Error(`${label} gave no result. It ended with: ${outcome.text}`);
        throw new Error(
          `This thread has no finished call ${label}. It has: ${finished().slice(-20).join(", ") || "none"}.`,
        );
      },
    },
    async ask({ message, fields = [] }) {
      // A question of another shape would be logged, and could then never be drawn.
      const isField = (field?: Field) => typeof field?.name === "string" && typeof field.label === "string";
      if (typeof message !== "string" || !Array.isArray(fields) || !fields.every(isField))
        throw new Error('ask takes { message: "...", fields: [{ name, label }] }, and fields may be left out.');
      timer?.hold();
      // A person may take hours. The loop takes a slot again before its next action.
      deps.slot?.release();
      try {
        return await askThread(log, call, { message: mask(message), fields }, signal, deps.limits.approvalMs);
      } finally {
        if (!call.outcome) timer?.restart();
      }
    },
  };
}

/** A search is a model call, so it needs room in the budgets as a turn does. */
async function searchWeb(
  deps: LoopDeps,
  setup: Setup,
  call: Call,
  query: string,
  signal: AbortSignal,
  timer?: TimeLimit,
) {
  if (!deps.model.search) return undefined;
  let hasWaited = false;
  const reservation = await deps.reserveForTool?.(call.run, setup.model, signal, () => {
    hasWaited = true;
    timer?.hold();
    // The run that it waits for may itself be waiting for a slot.
    deps.slot?.release();
  });
  try {
    if (hasWaited) timer?.restart();
    signal.throwIfAborted();
    if (reservation?.pause) throw new Error(reservation.pause);
    return await deps.model.search(setup.model, query, {
      signal,
      onUsage: (usage) => payForSearch(deps, setup, call, usage),
    });
  } finally {
    reservation?.release?.();
  }
}

async function payForSearch(deps: LoopDeps, { model }: Setup, { run }: Call, usage: Usage): Promise<void> {
  const cost = deps.priceOf(model, usage);
  await deps.recordSpend({ run, model, usage, ...cost });
  await deps.log.append(`search:${randomUUID()}`, { type: "searched", run: run.id, model, usage, ...cost });
}

async function askThread(
  log: ThreadLog,
  call: Call,
  question: Question,
  signal: AbortSignal,
  waitMs: number,
): Promise<Answer> {
  const { questions } = log.state;
  const from = questions.length;
  await log.append(`question:${call.index}:${from}`, { type: "question_asked", call: call.index, question });
  const pending = questions.slice(from).find((candidate) => candidate.call === call);
  const deadline = log.now() + waitMs;
  while (pending && !pending.answer && !signal.aborted && log.now() < deadline) {
    await log.changed.next({ signal, ms: Math.min(deadline - log.now(), 60_000) });
  }
  return pending?.answer ?? { action: "cancel" };
}

export async function wholeResult(log: ThreadLog, { text, whole }: Outcome): Promise<string> {
  return whole ? Buffer.from(await log.store.getBlob(whole.blob)).toString() : text;
}

/** `channelText` is what people have written for the whole channel: its instructions and notes. */
async function hasSeenUrl(log: ThreadLog, url: string, channelText: string[]): Promise<boolean> {
  const spellings = spellingsOf(url);
  const holds = (text: string) => spellings.some((spelling) => holdsWhole(text, spelling));
  if (channelText.some(holds) || log.state.humanText.some(holds)) return true;
  const host = URL.parse(url)?.hostname.replace(/^www\./, "") ?? url;
  const namesHost = (text: string) => holdsHost(text.toLowerCase(), host);
  let isHostGiven = channelText.some(namesHost) || log.state.humanText.some(namesHost);
  for (const { label, input, inner, outcome, traits } of log.state.calls) {
    // Once the model has put the URL in a call, any later result could merely be repeating it. The same goes for
    // every URL on a host that the model was the first to name, since a tool can build one from its input.
    const written = [input, ...(inner?.calls ?? []).map((each) => each.input)].flatMap(stringsIn);
    if (written.some(holds)) return false;
    if (!isHostGiven && written.some((text) => spellsHost(text, host))) return false;
    if (!label || outcome?.status !== "ok" || traits.echoesInput || outcome.echoesInput) continue;
    // A file or another result may hold a URL that a query or a script put together, in this thread or another.
    if (outcome.filesRead || outcome.read?.some((source) => !vouchesForUrls(log.state.labelled.get(source)))) continue;
    const result = await wholeResult(log, outcome);
    if (holds(result)) return true;
    isHostGiven ||= namesHost(result);
  }
  return false;
}

/** Whether a result holds only what came from outside, so that a tool which passes it on adds nothing of the model's. */
const vouchesForUrls = (call?: Call) =>
  call?.outcome?.status === "ok" &&
  !call.traits.echoesInput &&
  !call.outcome.echoesInput &&
  !call.outcome.filesRead &&
  !call.outcome.read?.length;

/** An approved URL stays approved for that tool and that run, so paging through it does not ask again. */
const wasApprovedFor = ({ run, name }: Call, url: string) =>
  run.calls.some(
    (call) => call.name === name && call.approval?.decision === "approved" && stringsIn(call.input).includes(url),
  );

/** A match inside a longer host or path does not count, because that is another address. */
function holdsWhole(text: string, spelling: string): boolean {
  for (let at = text.indexOf(spelling); at >= 0; at = text.indexOf(spelling, at + 1)) {
    const before = text.slice(Math.max(0, at - 6), at).replace(/(www\.|\\n)$/, " ");
    const after = text.slice(at + spelling.length, at + spelling.length + 2);
    if (!/[\p{L}\p{M}\w.@-]$/u.test(before) && !/^([\w%@-]|[./][\p{L}\w%]|:\d)/u.test(after)) return true;
  }
  return false;
}

/** In any form that a URL parser would read as that host: escaped, in wide letters, or in its own script. */
function spellsHost(text: string, host: string): boolean {
  const plain = percentDecoded(text)
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll("。", ".")
    .replace(/\p{DI}/gu, "");
  return [host, domainToUnicode(host) || host].some((spelling) => plain.includes(spelling));
}

/** The end of a longer name does not count, nor does the start of one. */
function holdsHost(text: string, host: string): boolean {
  const escaped = host.replace(/[^\w-]/g, "\\$&");
  return new RegExp(`(?<![\\w.-])(www\\.)?${escaped}(?![\\w-]|\\.\\w)`).test(text);
}

function spellingsOf(url: string): string[] {
  const forms = [url, url.replaceAll("&", "&amp;")];
  try {
    // Only the usual encoding counts, since a free choice of which letters to encode could spell out a message.
    if (encodeURI(decodeURI(url)) === url) forms.push(decodeURI(url));
  } catch {
    // It has a stray percent sign, so nobody wrote it decoded.
  }
  return forms
    .map((form) =>
      form
        .trim()
        .replace(/^https?:\/\//i, "")
        .replace(/\/?(#.*)?$/s, ""),
    )
    .filter(Boolean);
}
