// Runs every trial, a few at once, until they are done or there is a reason to stop.

import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import type { LoopDeps, Setup } from "../agent/deps.js";
import { memoryStore, ThreadLog } from "../agent/log.js";
import { runLoop } from "../agent/loop.js";
import { Progress } from "../agent/progress.js";
import type { Run } from "../agent/run.js";
import type { ThreadState } from "../agent/state.js";
import { frame } from "../agent/wording.js";
import { type Model, ModelError, type ModelFault } from "../domain/model.js";
import type { Tool } from "../domain/tool.js";
import { REASONING_GUIDES } from "../features/reasoning/index.js";
import { localTime } from "../util/time.js";
import type { Case } from "./format.js";
import { describeCall, type Exchange, judge } from "./judge.js";
import type { Suite } from "./suite.js";
import { cannedTool, THINK } from "./tools.js";

const AT_ONCE = 4;
/** These errors would make every later trial fail too, so they end the evaluation. */
const FATAL: ModelFault[] = ["bad_key", "no_credit", "unknown_model"];
/** This many outages in a row end the evaluation. The client has already retried each of them for minutes. */
const OUTAGES_IN_A_ROW = AT_ONCE;

export interface EvalPlan {
  trials: number;
  think: Think[];
  maxUsd: number;
}

/** `signal` ends the run early, and its reason is given for each trial that it cuts short. */
export async function runSuite(
  parts: Omit<TrialDeps, "overBudget" | "recordSpend">,
  suite: Suite,
  plan: EvalPlan,
  onTrial: (trial: Trial, spentUsd: number) => void,
): Promise<Trial[]> {
  const breaker = new AbortController();
  const signal = AbortSignal.any([parts.signal, breaker.signal]);
  setMaxListeners(0, signal);
  let spent = 0;
  const deps: TrialDeps = {
    ...parts,
    signal,
    model: withBreaker(parts.model, breaker),
    overBudget: async () =>
      spent >= plan.maxUsd ? `The spend cap of $${plan.maxUsd} was reached. Raise it with --max-usd.` : undefined,
    async recordSpend({ usd }) {
      spent += usd;
    },
  };

  // Trials run in rounds, so that an evaluation that ends early has sampled all cases and both settings equally.
  const round = suite.cases.flatMap((subject) => plan.think.map((think) => ({ subject, think })));
  const planned = Array.from({ length: plan.trials }, () => round).flat();
  return pLimit(AT_ONCE).map(planned, async ({ subject, think }) => {
    const trial = await runTrial(deps, suite, subject, think);
    onTrial(trial, spent);
    return trial;
  });
}

function withBreaker(model: Model, breaker: AbortController): Model {
  let outages = 0;
  return {
    async reply(request, options) {
      try {
        const reply = await model.reply(request, options);
        outages = 0;
        return reply;
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        if (error.fault === "unavailable") outages++;
        if (FATAL.includes(error.fault) || outages >= OUTAGES_IN_A_ROW) breaker.abort(rewordForEval(error));
        throw error;
      }
    },
  };
}

/** The client's advice is written for a running bot, so it is reworded for the `eval` command. */
const rewordForEval = ({ message }: ModelError) =>
  message.replace("`config model <id>`", "--model").replace(" and restart the bot", "");

export type Think = "on" | "off";

export interface Trial {
  case: string;
  think: Think;
  status: "passed" | "failed" | "not run";
  /** Why it failed, or was not run. */
  reasons: string[];
  /** Calls that the suite has no result for. */
  unmatched: string[];
  exchanges: Exchange[];
  usd: number;
  ms: number;
}

/** What all the trials share. */
interface TrialDeps
  extends Pick<
    LoopDeps,
    "model" | "limits" | "signal" | "mask" | "largeMasks" | "priceOf" | "overBudget" | "recordSpend"
  > {
  modelId: string;
}

const CHANNEL = { platform: "eval", workspace: "local", id: "eval" };
const ASKER = { id: "teammate", name: "Teammate" };

/** Runs one case once, through the same loop that answers in a thread. */
async function runTrial(deps: TrialDeps, suite: Suite, subject: Case, think: Think): Promise<Trial> {
  const began = performance.now();
  const unmatched: string[] = [];
  const exchanges: Exchange[] = [];
  const reasons: string[] = [];
  const canned = suite.tools.map((spec) =>
    cannedTool(spec, [...subject.results, ...suite.results], (input) => unmatched.push(describeCall(spec.name, input))),
  );
  const setup = setupOf(deps.modelId, suite, think === "on" ? [...canned, THINK] : canned);
  const log = new ThreadLog("eval", memoryStore(), Date.now);
  const model = new WatchedModel(deps.model);
  const loopDeps = loopDepsFor({ ...deps, model }, log, setup, suite.now);
  const end = (status: Trial["status"], why: string[]): Trial => {
    const usd = log.state.runs.reduce((sum, run) => sum + run.usd, 0);
    const ms = Math.round(performance.now() - began);
    return { case: subject.name, think, status, reasons: why, unmatched, exchanges, usd, ms };
  };

  for (const [index, turn] of subject.turns.entries()) {
    await ask(log, `turn-${index}`, turn.question);
    await runLoop(loopDeps);
    const { run } = log.state;
    if (!run || run.status === "active") return end("not run", [String(deps.signal.reason)]);
    const exchange = await exchangeOf(log.state, run, setup);
    exchanges.push(exchange);
    // A refusal or an empty reply counts against the model. The spend cap and API errors do not, so they are "not run".
    if (run.halt && (run.halt.cause === "budget" || model.hasFailed)) return end("not run", [run.halt.text]);
    if (run.halt) return end("failed", [...reasons, run.halt.text]);
    if (run.isOnLastTurn) reasons.push(`reached the limit of ${deps.limits.maxSteps} steps`);
    reasons.push(...judge(turn, [exchange]).map((reason) => `turn ${index + 1}: ${reason}`));
  }
  reasons.push(...judge(subject, exchanges));
  return end(reasons.length > 0 ? "failed" : "passed", reasons);
}

/** Remembers whether its latest request failed, because the log does not distinguish that from a refusal. */
class WatchedModel implements Model {
  hasFailed = false;

  constructor(private readonly inner: Model) {}

  async reply(...call: Parameters<Model["reply"]>) {
    this.hasFailed = true;
    const reply = await this.inner.reply(...call);
    this.hasFailed = false;
    return reply;
  }
}

const ask = (log: ThreadLog, id: string, text: string) =>
  log.append(id, {
    type: "message",
    id,
    text,
    author: ASKER,
    place: { channel: CHANNEL },
    verbosity: "quiet",
    attachments: [],
    hasHistory: false,
  });

async function exchangeOf({ timeline }: ThreadState, run: Run, { tools }: Setup): Promise<Exchange> {
  const calls = run.calls.map(async ({ name, input, started }) => {
    // Parsing fills in defaults, so a check sees what the tool saw.
    const parsed = await tools.get(name)?.parse(input);
    return { tool: name, input: parsed && "input" in parsed ? parsed.input : input, ran: started !== undefined };
  });
  const [answer = ""] = timeline.items.flatMap((item) => (item.kind === "answer" && item.run === run ? item.text : []));
  return { calls: await Promise.all(calls), answer };
}

const unavailable = () => Promise.reject(new Error("A trial has no store, files or chat."));

function setupOf(model: string, { instructions }: Suite, tools: Tool[]): Setup {
  return {
    model,
    instructions,
    tools: new Map(tools.map((tool) => [tool.spec.name, tool])),
    offered: tools.map(({ spec }) => spec),
    switchedOff: new Map(),
    guides: REASONING_GUIDES,
    thinkingAids: [],
    approvals: { allowed: [], rules: [], notified: [] },
    context: {
      channel: { key: CHANNEL.id, id: CHANNEL.id, platform: CHANNEL.platform, timezone: "UTC" },
      store: { get: unavailable, set: unavailable, delete: unavailable, keys: unavailable },
      files: { read: unavailable, readText: unavailable, write: unavailable, delete: unavailable, list: unavailable },
      network: { fetch: unavailable, proxyFor: () => undefined },
    },
  };
}

function loopDepsFor(deps: TrialDeps, log: ThreadLog, setup: Setup, now = localTime(Date.now(), "UTC")): LoopDeps {
  return {
    ...deps,
    log,
    progress: new Progress(),
    setup: async () => setup,
    execute: (tool, input, context) => tool.execute(input, context),
    runBriefing: async () => ({ text: frame("bot_notice", `It is ${now}, this channel's time zone.`) }),
    gather: unavailable,
    whyNoApprover: async () => "A trial has no approvers.",
  };
}
