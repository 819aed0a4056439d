// Decides what the Markdown and HTML exports say. A section with nothing to say is left out.

import { openContradictions, statusOf, supportsOf } from "../../agent/chain.js";
import { describeMarks } from "../../agent/citations.js";
import { fold } from "../../agent/fold/index.js";
import { awaitsAnswer, awaitsApproval, type Call, type Run } from "../../agent/run.js";
import { ThreadState } from "../../agent/state.js";
import type { Item, ItemOf } from "../../agent/timeline.js";
import type { Entry, EntryOf } from "../../domain/events.js";
import type { Finding, Step } from "../../domain/findings.js";
import { stepLabel } from "../../domain/labels.js";
import { inspectImage } from "../../util/images.js";
import { formatDuration, formatNumber, head, oneLine, plural } from "../../util/text.js";
import type { Archive, Mask } from "./archive.js";
import {
  type Block,
  type Card,
  fact,
  type GraphNode,
  type Moment,
  type Report,
  type Section,
  type Status,
  utc,
} from "./document.js";

export function reportOn({ entries }: Archive, mask: Mask): Report {
  const { state, timeline, decisions } = historyOf(entries, mask);
  const { messages, labelled, chain } = state;
  const answers = state.timeline.items.flatMap((item) => (item.kind === "answer" ? answerCard(item, mask) : []));
  const isPlain = labelled.size === 0 && timeline.length <= 2;
  const graph = graphOf(state);
  const models = new Set(entries.flatMap((entry) => (entry.type === "replied" ? oneLine(mask(entry.model), 60) : [])));
  const summary = [
    "thinkthread handoff",
    labelled.size > 0 && plural(labelled.size, "call"),
    chain.steps.length > 0 && plural(chain.steps.length, "step"),
    state.disputes.length > 0 && plural(state.disputes.length, "dispute"),
    models.size > 0 && `model: ${[...models].join(", ")}`,
  ];
  return {
    title: oneLine(messages[0]?.text ?? "", 100) || "Thread",
    summary: summary.filter(Boolean).join(" · "),
    lead: [
      { title: "Question", cards: messages.map(questionCard) },
      { title: "Status", cards: state.run ? unfinished(state, state.run) : [] },
      { title: answers.length > 1 ? "Current answer" : "Answer", cards: answers.slice(-1) },
    ].filter(hasContent),
    graph: graph.length > 1 || chain.steps.length > 0 ? graph : [],
    details: [
      { title: "Timeline", moments: isPlain ? [] : timeline },
      { title: "Findings", cards: chain.steps.map(stepCard) },
      { title: "Evidence", cards: [...labelled.values()].map((call) => callCard(state, call)) },
      { title: "Decisions", moments: decisions },
      { title: "Dissent", cards: dissentCards(state) },
      { title: "Earlier answers", cards: answers.slice(0, -1) },
    ].filter(hasContent),
  };
}

const hasContent = (section: Section) => ("cards" in section ? section.cards : section.moments).length > 0;

const questionCard = ({ author, at, text, attachments }: EntryOf<"message">): Card => ({
  heading: `${author.name} · ${utc(at)}`,
  blocks: [
    { type: "text", text: text || "(a mention alone)" },
    ...fact("Attached", attachments.map(({ name }) => name).join(", ")),
  ],
});

function answerCard({ run, text, citations, marks, reworks }: ItemOf<"answer">, mask: Mask): Card {
  const flaws = [...citations].flatMap(([label, flaw]) => (flaw ? `[${label}] ${flaw}` : []));
  const warnings: Block[] = flaws.length > 0 ? [{ type: "warning", text: `Unsupported: ${flaws.join("; ")}.` }] : [];
  if (marks.length > 0) warnings.push({ type: "warning", text: mask(`${describeMarks(marks)}.`) });
  const changes = reworks.flatMap(({ dispute, steps, newCalls }) => {
    const revised = steps.map(({ label, before, after }) => {
      return `[${label}] was ${after === before ? "not revised" : after ? "revised" : "withdrawn"}`;
    });
    const all = [...revised, ...newCalls.map((label) => `[${label}] is new`)];
    return fact(`After ${dispute.by.name} disputed ${dispute.target}`, all.join("; ") || "nothing was revised");
  });
  return {
    heading: `To ${run.asker.name} · ${utc(run.endedAt ?? run.startedAt)}`,
    // The answer is masked again here, because it is joined from pieces and a secret may span two of them.
    blocks: [{ type: "markdown", text: mask(text) }, ...warnings, ...changes],
  };
}

/** Why the latest question has no answer, if it has none. */
function unfinished(state: ThreadState, { status, stoppedBy, halt }: Run): Card[] {
  if (status === "answered") return [];
  const waiting = state.openCalls.filter(awaitsApproval).map(({ label, name }) => `[${label}] ${name}`);
  const text = {
    active: waiting.length > 0 ? `Waiting for approval of ${waiting.join(", ")}.` : "The run was still going.",
    stopped: stoppedBy ? `Stopped by ${stoppedBy.name}.` : "The run did not carry over into this thread.",
    halted: halt?.text ?? "",
  }[status];
  return [{ heading: "The latest request has no answer", blocks: [{ type: "warning", text }] }];
}

const EXCERPT_LENGTH = 2000;

const STATUSES = {
  sound: { word: "stands", tone: "good" },
  stale: { word: "stale", tone: "doubt" },
  disputed: { word: "disputed", tone: "bad" },
  ok: { word: "ok", tone: "good" },
  error: { word: "failed", tone: "bad" },
  denied: { word: "denied", tone: "bad" },
  skipped: { word: "not run", tone: "neutral" },
  unknown: { word: "outcome unknown", tone: "doubt" },
} satisfies Record<string, Status>;

const cite = (labels: string[]) => labels.map((label) => `[${label}]`).join(" ");
const contradictedBy = ({ contradicts = [] }: Finding) => [...new Set(contradicts)].map(stepLabel);
const confidenceOf = ({ confidence }: Finding) =>
  confidence === undefined ? "" : ` · ${Math.round(confidence * 100)}% confident`;

function callStatus({ chain }: ThreadState, call: Call): Status {
  if (!call.outcome) return { word: awaitsApproval(call) ? "awaits approval" : "unfinished", tone: "doubt" };
  const isDisputed = call.outcome.status === "ok" && chain.callObjections.has(call.label ?? "");
  return STATUSES[isDisputed ? "disputed" : call.outcome.status];
}

function stepCard(step: Step): Card {
  const { current, history, staleFrom } = step;
  const remarks = (current.evidence ?? []).filter((text) => !/^\[?[TS]\d+\]?$/.test(text.trim()));
  return {
    label: stepLabel(current.step_number),
    heading: current.reasoning_stage + confidenceOf(current),
    status: STATUSES[statusOf(step)],
    blocks: [
      { type: "text", text: current.thought },
      ...fact("Rests on", cite(supportsOf(current))),
      ...fact("In doubt because of", cite(staleFrom)),
      ...fact("Contradicts", cite(contradictedBy(current))),
      ...remarks.flatMap((text) => fact("Evidence", text)),
      ...(current.assumptions ?? []).flatMap((text) => fact("Assumes", text)),
      ...history.flatMap((earlier, index) => fact(`Version ${index + 1}`, earlier.thought + confidenceOf(earlier))),
    ],
  };
}

function callCard(state: ThreadState, call: Call): Card {
  const { label, name, input, outcome, approval } = call;
  const args = JSON.stringify(input ?? {});
  return {
    label,
    heading: outcome?.ms === undefined ? name : `${name} · ${formatDuration(outcome.ms)}`,
    status: callStatus(state, call),
    blocks: [
      ...(args === "{}" ? [] : [excerpt("Arguments", args)]),
      ...fact("Why it needed approval", approval?.reason),
      ...(outcome ? [excerpt("Result", outcome.text, outcome.whole?.length)] : []),
      ...(outcome?.images ?? []).flatMap(({ source }) => image(source.data)),
      ...fact("Files", outcome?.files?.map((file) => file.name).join(", ")),
    ],
  };
}

function excerpt(name: string, whole: string, length = whole.length): Block {
  const text = head(whole, EXCERPT_LENGTH);
  const cut = ` (${formatNumber(text.length)} of ${formatNumber(length)} characters; the JSON export has the rest)`;
  return { type: "code", name: text.length < length ? name + cut : name, text };
}

/** Detects the type from the bytes and encodes them again, so that only a raster image can get into the page. */
function image(base64: string): Block[] {
  const source = inspectImage(Buffer.from(base64, "base64")).block?.source;
  return source ? [{ type: "image", mediaType: source.media_type, base64: source.data }] : [];
}

function dissentCards({ disputes, chain }: ThreadState): Card[] {
  const objections = disputes.map(({ by, target, reason, at, stale }) => ({ by: by.name, target, reason, at, stale }));
  // Steps that were imported from a chain file may carry objections made in another thread.
  const made = new Set(objections.map(({ target, at }) => `${target} ${at}`));
  for (const step of chain.steps) {
    const target = stepLabel(step.current.step_number);
    for (const objection of step.objections.filter(({ at }) => !made.has(`${target} ${at}`))) {
      objections.push({ ...objection, target, stale: [] });
    }
  }
  const cards: Card[] = objections.map(({ by, target, reason, at, stale }) => ({
    heading: `${by} disputed [${target}] · ${utc(at)}`,
    blocks: [{ type: "text", text: reason }, ...fact("Made stale", cite(stale))],
  }));
  const open = openContradictions(chain).map(([one, other]): Block => {
    return { type: "text", text: `[${one}] contradicts [${other}], and both stand.` };
  });
  return open.length > 0 ? [...cards, { heading: "Open contradictions", blocks: open }] : cards;
}

/** A call is placed just before the first step that rests on it, which keeps edges short. Uncited calls come last. */
function graphOf(state: ThreadState): GraphNode[] {
  const nodes = new Map<string, GraphNode>();
  const addCall = (label: string) => {
    const call = state.labelled.get(label);
    if (call)
      nodes.set(label, { label, gist: call.name, status: callStatus(state, call), restsOn: [], contradicts: [] });
  };
  for (const step of state.chain.steps) {
    const { current } = step;
    const label = stepLabel(current.step_number);
    const restsOn = supportsOf(current);
    restsOn.forEach(addCall);
    const status = STATUSES[statusOf(step)];
    nodes.set(label, { label, gist: current.thought, status, restsOn, contradicts: contradictedBy(current) });
  }
  for (const label of state.labelled.keys()) addCall(label);
  return [...nodes.values()];
}

// The thread's state records few times, so the timeline is built by folding the log and noting what each event changes.
const GIST_LENGTH = 160;
const DECISION_WORDS = { approved: "approved", always: "approved, and always allowed,", denied: "denied" };
const REPLIES = { accept: "answered", decline: "declined", cancel: "cancelled" };

const gist = (text: string) => oneLine(text, GIST_LENGTH);
const nameOf = ({ label, name }: Call) => (label ? `[${label}] ${name}` : name);

function historyOf(entries: Entry[], mask: Mask) {
  const state = new ThreadState();
  const timeline: Moment[] = [];
  const decisions: Moment[] = [];
  for (const entry of entries) {
    const shown = state.timeline.items.length;
    const describeDecision = watchDecision(state, entry);
    const call = entry.type === "call_finished" ? state.calls[entry.call] : undefined;
    const finishing = call?.outcome ? undefined : call;
    fold(state, entry);

    const decision = describeDecision?.();
    if (decision) decisions.push({ at: entry.at, text: decision });
    const items = state.timeline.items.slice(shown).map((item) => describeItem(item, mask));
    for (const text of [describeEntry(entry), decision, finishing && describeResult(state, finishing), ...items]) {
      if (text) timeline.push({ at: entry.at, text });
    }
  }
  return { state, timeline, decisions };
}

/** Call this before folding the event, and call its result afterwards. An event that came too late is not described. */
function watchDecision(state: ThreadState, entry: Entry): (() => string | undefined) | undefined {
  switch (entry.type) {
    case "decided": {
      const call = state.calls[entry.call];
      return call && awaitsApproval(call) ? () => describeDecided(call) : undefined;
    }
    case "question_answered": {
      const pending = state.questions[entry.question];
      if (!pending || !awaitsAnswer(pending)) return undefined;
      const asked = `${nameOf(pending.call)}: ${gist(pending.question.message)}`;
      return () => `${entry.by?.name ?? "The bot"} ${REPLIES[entry.answer.action]} a question from ${asked}`;
    }
    case "stopped":
      return state.activeRun && (() => `${entry.by.name} stopped the run`);
    case "resumed": {
      const halt = state.run?.status === "halted" ? state.run.halt : undefined;
      const action = halt?.cause === "budget" ? "let the run go past its budget" : "retried the run";
      return () =>
        halt?.resumedBy === null ? "The budget had room again" : halt?.resumedBy && `${halt.resumedBy.name} ${action}`;
    }
    default:
      return undefined;
  }
}

function describeDecided(call: Call): string {
  const { decision, by } = call.approval ?? {};
  if (!decision || decision === "withdrawn") return `${nameOf(call)} still needs approval`;
  if (decision === "expired") return `Nobody approved ${nameOf(call)} in time, so it was denied`;
  return `${by?.name ?? "The bot"} ${DECISION_WORDS[decision]} ${nameOf(call)}`;
}

function describeEntry(entry: Entry): string | undefined {
  if (entry.type === "message") return `${entry.author.name} wrote: ${gist(entry.text) || "(a mention alone)"}`;
  if (entry.type === "edited") return `A message was edited to: ${gist(entry.text)}`;
  if (entry.type !== "inherited") return undefined;
  return entry.origin === "fork"
    ? `${entry.by.name} forked the thread here`
    : `${entry.by.name} imported all of the above from a file, which may have been edited`;
}

function describeResult(state: ThreadState, call: Call): string | undefined {
  const record = call.outcome?.record;
  if (record?.type === "chain_cleared") return "The findings were cleared";
  if (record?.type === "chain_imported") return "The findings were replaced from a chain file";
  if (record?.type !== "step") return call.label && `${nameOf(call)}: ${callStatus(state, call).word}`;
  const label = stepLabel(record.finding.step_number);
  return `[${label}] ${state.chain.step(label)?.history.length ? "revised" : "recorded"}: ${gist(record.finding.thought)}`;
}

function describeItem(item: Item, mask: Mask): string | undefined {
  switch (item.kind) {
    case "answer":
      return `Answered: ${gist(mask(item.text)).replace(/\*\*|`/g, "")}`;
    case "approval":
      return `Approval was asked for ${nameOf(item.call)}`;
    case "question":
      return `${nameOf(item.pending.call)} asked: ${gist(item.pending.question.message)}`;
    case "dispute":
      return `${item.dispute.by.name} disputed [${item.dispute.target}], saying: ${gist(item.dispute.reason)}`;
    case "halt":
      return `The run halted: ${gist(item.halt.text)}`;
    default:
      return undefined;
  }
}
