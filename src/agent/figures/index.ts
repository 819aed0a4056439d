// Checks an answer's figures before its reply is logged, so that the answer and its marks are posted together.

import type { FigureMark } from "../../domain/events.js";
import { citationsIn, isStepLabel, withoutCitations } from "../../domain/labels.js";
import type { ModelReply } from "../../domain/model.js";
import { unlessAborted } from "../../util/abort.js";
import { offThread } from "../../util/off-thread.js";
import { type LoopDeps, logHeardStops, type Setup, whileActive } from "../deps.js";
import { plannedAs } from "../fold/replay.js";
import { answerEndedBy } from "../fold/replies.js";
import type { Run } from "../run.js";
import type { ThreadState } from "../state.js";
import type { CitedSentence, FigureSources } from "./check.js";
import type { Sentence } from "./sentences.js";

/** More characters or figures than these are checked in a thread. */
const SMALL = 8000;
const FEW_FIGURES = 10;
/** The answer waits no longer than this for its marks. */
const TIMEOUT_MS = 10_000;
const MEMORY_MB = 512;

/** Gives nothing unless the reply ends an answer that has a figure to mark. */
export async function markFigures(
  deps: LoopDeps,
  setup: Setup,
  run: Run,
  reply: ModelReply,
): Promise<FigureMark[] | undefined> {
  const answer = answerEndedBy(run, reply);
  if (citationsIn(answer).every(isStepLabel) || hasMediaFromPeople(deps.log.state)) return undefined;
  const marks = await whileActive(deps, run, (stopped) => {
    const signal = AbortSignal.any([stopped, AbortSignal.timeout(TIMEOUT_MS)]);
    // An answer without its marks is better than no answer.
    return unlessAborted(check(deps, setup, answer, signal), signal).catch(() => []);
  });
  await logHeardStops(deps);
  return marks.length > 0 ? marks : undefined;
}

async function check(deps: LoopDeps, setup: Setup, answer: string, signal: AbortSignal): Promise<FigureMark[]> {
  const { state, store } = deps.log;
  const options = { signal, memoryMb: MEMORY_MB, reusesThread: true };
  // The answer is masked first, or a mark could repeat the digits of a secret.
  const masked = deps.mask(answer);
  const all =
    masked.length <= SMALL
      ? (await import("./sentences.js")).sentencesIn(masked)
      : await offThread<typeof import("./sentences.js")>(new URL("./sentences.js", import.meta.url), options)(
          "sentencesIn",
          masked,
        );
  const sentences = all.flatMap((sentence) => withSources(state, sentence) ?? []);
  if (sentences.length === 0) return [];

  const given = [setup.instructions, ...((await deps.humanNotes?.()) ?? []), ...saidIn(state)];
  const evidence: FigureSources = { results: new Map(), given };
  for (const label of new Set(sentences.flatMap(({ calls }) => calls))) {
    const { whole, text = "" } = state.labelled.get(label)?.outcome ?? {};
    evidence.results.set(label, whole ? await store.getBlob(whole.blob) : text);
  }
  const texts = [answer, ...given, ...evidence.results.values(), ...sentences.flatMap((sentence) => sentence.given)];
  const size = texts.reduce((total, { length }) => total + length, 0);
  if (size <= SMALL && sentences.flatMap(({ figures }) => figures).length <= FEW_FIGURES)
    return (await import("./check.js")).findMarks(sentences, evidence);
  const inThread = offThread<typeof import("./check.js")>(new URL("./check.js", import.meta.url), options);
  return inThread("findMarks", sentences, evidence);
}

/** Gives nothing for a sentence that cannot be checked, as when its figures may have been read off a picture. */
function withSources({ chain, labelled }: ThreadState, sentence: Sentence): CitedSentence | undefined {
  const { labels, figures } = sentence;
  if (figures.length === 0 || labels.every(isStepLabel)) return undefined;
  const cited = [...new Set([...labels, ...chain.beneath(labels.filter(isStepLabel))])];
  const calls = cited.filter((label) => !isStepLabel(label));
  const given = cited.flatMap((label) => chain.step(label)?.current.thought ?? []);
  for (const call of calls.map((label) => labelled.get(label))) {
    if (call?.outcome?.status !== "ok" || call.outcome.images?.length) return undefined;
    // A workflow's answer compares each result with that of its last run.
    given.push(JSON.stringify(call.input) ?? "", plannedAs(call)?.before?.text ?? "");
  }
  return { ...sentence, calls, given };
}

/** What people have said in the thread, and what earlier answers said without being marked. */
function saidIn({ humanText, disputes, questions, calls, timeline }: ThreadState): string[] {
  const answers = timeline.items.flatMap((item) =>
    item.kind === "answer" ? item.marks.reduce((text, { figure }) => text.replaceAll(figure, ""), item.text) : [],
  );
  return [
    ...humanText,
    ...disputes.map(({ reason }) => reason),
    ...questions.map(({ answer }) => JSON.stringify(answer) ?? ""),
    ...calls.flatMap(({ approval }) => (approval?.decision === "denied" && approval.why) || []),
    ...answers.map(withoutCitations),
  ];
}

/** Any figure could be one that a person gave in an image or a PDF, which code cannot read. */
const hasMediaFromPeople = ({ transcript, clock }: ThreadState) =>
  transcript
    .messages(clock)
    .some(
      (message) => message.role === "user" && message.content.some(({ type }) => /^(?:image|document)$/.test(type)),
    );
