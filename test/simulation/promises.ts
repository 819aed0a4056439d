// What must hold for a thread once everything has settled, however the bots crashed.

import type { Call, Run } from "../../src/agent/run.js";
import type { ThreadState } from "../../src/agent/state.js";
import { buttonId } from "../../src/chat/buttons.js";
import type { Entry } from "../../src/domain/events.js";
import type { Cast } from "./cast.js";
import { type Chat, type SaidStop, UPLOAD_HANGS_MS } from "./chat.js";
import type { Life } from "./life.js";
import type { People } from "./people.js";
import type { Story } from "./story.js";

/** How a thread stood when a process started. */
export interface Inheritance {
  length: number;
  /** The run that someone had told to stop, unheard. */
  runToStop?: number;
}

export interface Evidence {
  story: Story;
  crashes: number;
  thread: string;
  entries: Entry[];
  state: ThreadState;
  chat: Chat;
  cast: Cast;
  people: People;
  inherited(life: Life): Inheritance | undefined;
}

const shownIn = ({ chat, thread }: Evidence) =>
  chat
    .replies(thread)
    .map(({ text }) => text)
    .join("\n");

const stopsIn = ({ chat, thread }: Evidence) => [...chat.stops.values()].filter((stop) => stop.thread === thread);

export const isMeantFor = (stop: SaidStop, { id, asks: [ask] }: Run) =>
  stop.run === undefined ? (ask.message?.sentAt ?? ask.at) <= stop.at : stop.run === id;

export function* brokenPromises(evidence: Evidence): Generator<string> {
  yield* answers(evidence);
  for (const call of evidence.state.calls) yield* calls(evidence, call);
  yield* replies(evidence);
}

function* answers(evidence: Evidence): Generator<string> {
  const { chat, thread, entries, state, story } = evidence;
  if (state.run?.status !== "answered" && state.run?.status !== "stopped") yield `its run is ${state.run?.status}`;
  for (const { id, text, place, at } of chat.said) {
    if (place.thread !== thread || !text.startsWith("question")) continue;
    const logged = entries.findIndex((entry) => entry.type === "message" && entry.id === id);
    const isStopped = stopsIn(evidence).some((stop) => stop.at >= at);
    if (logged < 0) yield `${text} was lost`;
    else if (!isStopped && !shownIn(evidence).includes(text.replace("question", "answer")))
      yield `${text} has no answer`;
  }
  for (const run of state.runs)
    if (run.stoppedBy && !stopsIn(evidence).some((stop) => isMeantFor(stop, run)))
      yield `run ${run.id} was ended by a stop that came before it`;
  const answers = state.runs.filter(({ status }) => status === "answered");
  const posts = chat.replies(thread).filter(({ text }) => /ending\(/.test(text));
  const isSound =
    !story.outages?.length && story.sigtermAt === undefined && !story.isFlaky && posts.length === answers.length;
  if (isSound && answers.some(({ endedAt = 0 }, index) => (posts[index]?.at ?? 0) - endedAt > UPLOAD_HANGS_MS / 2))
    yield "an answer was held up";
}

function* calls(evidence: Evidence, call: Call): Generator<string> {
  const { cast, entries, inherited } = evidence;
  const { id, index, name, label, outcome, run } = call;
  const what = `${label} ${name}`;
  const writes = name !== "read";
  const executions = cast.executions.filter(({ key }) => key === id);
  const start = entries.findIndex((entry) => entry.type === "call_started" && entry.call === index);
  const stop = entries.findIndex(
    (entry, at) => entry.type === "stopped" && at >= run.id && entry.at === run.endedAt && run.stoppedBy,
  );

  if (!outcome) yield `${what} never finished`;
  if (writes && executions.length > 1) yield `${what} ran ${executions.length} times`;
  if (outcome?.status === "ok" && executions.length === 0) yield `${what} is reported but never ran`;
  if (outcome?.status === "unknown" && executions.length === 0 && !run.stoppedBy && evidence.crashes === 0)
    yield `${what} is in doubt, though it never ran and nothing crashed`;
  if (outcome?.status === "unknown" && !writes) yield `${what} was not run again`;
  if (outcome?.status === "unknown" && !run.stoppedBy && !cast.resultsRead.get(id)?.includes("outcome is unknown"))
    yield `the model was not told that ${what} is in doubt`;
  if (outcome?.status === "unknown" && run.verbosity === "steps" && !shownIn(evidence).includes(`<${label} unknown>`))
    yield `the thread was not told that ${what} is in doubt`;

  const repeatsDoubt = evidence.state.calls.some(
    (other) => other.index < index && other.name === name && other.outcome?.status === "unknown",
  );
  if (executions.length > 0 && (name === "deploy" || repeatsDoubt))
    for (const fault of approvalFaults(evidence, index, name)) yield `${what} ran ${fault}`;
  for (const { life, order } of executions) {
    const reachedBefore = ({ reached }: SaidStop) => reached.some((each) => each.life === life && each.order < order);
    if (writes && stopsIn(evidence).some((each) => isMeantFor(each, run) && reachedBefore(each)))
      yield `${what} started after a stop had reached the process`;
    const { length = 0, runToStop } = inherited(life) ?? {};
    if (writes && outcome?.status !== "ok" && outcome?.status !== "unknown")
      yield `${what} ran, but is ${outcome?.status}`;
    if (stop >= 0 && stop < Math.max(start, length)) yield `${what} started after a stop`;
    if (writes && runToStop === run.id) yield `${what} started after a stop that was sent before the restart`;
  }
}

/** Why a call that ran should not have. It reads the events and what people did, and nothing that the fold made. */
function* approvalFaults({ entries, people, story, thread }: Evidence, call: number, tool: string): Generator<string> {
  const { needed, others } = (tool === "deploy" && story.team?.rule) || { needed: 1, others: false };
  const asked = entries.findIndex((entry) => entry.type === "approval_asked" && entry.call === call);
  const started = entries.findIndex((entry) => entry.type === "call_started" && entry.call === call);
  if (asked < 0 || started < asked) return yield "without asking";

  const endsRun = (entry: Entry) => entry.type === "stopped" || (entry.type === "replied" && entry.stop === "end_turn");
  const before = entries.slice(0, asked);
  const askers = before
    .slice(before.findLastIndex(endsRun) + 1)
    .flatMap((entry) => (entry.type === "message" ? entry.author.id : entry.type === "disputed" ? entry.by.id : []));
  const gaveApproval = people.approvals.flatMap(({ button, by }) =>
    button === buttonId("approve", thread, call) ? by : [],
  );
  const signers = new Set<string>();
  for (const entry of entries.slice(asked, started)) {
    if (["message", "edited", "disputed"].includes(entry.type)) yield `on a withdrawn approval (${entry.type})`;
    if (entry.type !== "decided" || entry.call !== call || signers.size >= needed) continue;
    const by = entry.by?.id ?? "";
    if (entry.decision !== "approved") yield `though it was ${entry.decision}`;
    else if (gaveApproval.includes(by) && !(others && askers.includes(by))) signers.add(by);
  }
  if (signers.size < needed) yield `with ${signers.size} of ${needed} approvals`;
}

function* replies(evidence: Evidence): Generator<string> {
  const { chat, thread, state } = evidence;
  const shown = shownIn(evidence);
  for (const { text, isLive, buttons } of chat.replies(thread))
    if (isLive || buttons.some(({ label }) => label !== "Dispute") || /draft\(\)| running>/.test(text))
      yield `a reply is left live: ${JSON.stringify(text)}`;
  const marks: string[] = shown.match(/(answer|ending|thought|file)\(.*?\)|<T\d+ /g) ?? [];
  for (const mark of marks.filter((each, at) => marks.indexOf(each) !== at)) yield `${mark} is shown twice`;

  const cutShort = state.timeline.items.filter((item) => item.kind === "answer" && item.isStopped).length;
  const countRuns = (status: string) => state.runs.filter((run) => run.status === status).length;
  const endings = shown.split("ending(").length - 1;
  const stops = shown.split("Stopped by").length - 1;
  const fewestStops = Math.max(countRuns("stopped"), Math.min(1, cutShort));
  const tally = {
    answers: [endings, Math.max(countRuns("answered") - cutShort, Math.min(endings, countRuns("answered")))],
    // One stop can end both a run and answers, and is shown once.
    stops: [stops, Math.max(fewestStops, Math.min(stops, countRuns("stopped") + cutShort))],
    files: [
      shown.split(/file\(|was not sent/).length - 1,
      state.calls.flatMap(({ outcome }) => outcome?.files ?? []).length,
    ],
  };
  if (new Set(shown.match(/(?<=\()t\d/g)).add(thread).size > 1) yield "it shows another thread's words";
  for (const [what, [found, due]] of Object.entries(tally))
    if (found !== due) yield `${found} of ${due} ${what} are shown`;
  for (const { label, run, started, outcome } of state.calls)
    if (run.verbosity === "steps" && started && !shown.includes(`<${label} ${outcome?.status}>`))
      yield `${label} is not shown as ${outcome?.status}`;
}
