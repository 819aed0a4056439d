// What happens in a schedule, crashes aside: what people do and when, and what the model asks for.
import { VERBOSITIES, type Verbosity } from "../../src/domain/events.js";
import { Dice } from "./dice.js";

/** Every tool returns it. */
export const SECRET = "hunter2/hunter2";

export type ToolName = "read" | "write" | "deploy";

/** A question that lands during a run steers it. */
export interface Act {
  at: number;
  does: "ask" | "say stop" | "press stop";
}

interface Plot {
  acts: Act[];
  /** The calls of each turn before an answer. */
  turns: ToolName[][];
}

export interface Story {
  seed: number;
  verbosity: Verbosity;
  /** As Slack does. Otherwise, as on Discord, what a crash drops is found only by catching up. */
  redelivers: boolean;
  /** Whether the platform also throttles, fails and loses replies. */
  isFlaky: boolean;
  threads: Plot[];
  outages?: Outage[];
  /** The first process gets SIGTERM at this time, and another starts once it has ended. */
  sigtermAt?: number;
  /** Whether some messages come late, out of order or twice. */
  isLate?: boolean;
  uploads?: "fail" | "hang" | "are refused";
  /** Someone says stop in the first thread just as the first process passes this crash point. */
  stopAtPoint?: number;
  /** An outage that begins with that stop. */
  outageAfterStop?: Outage["kind"];
  /** Without it, ana works alone and only presses buttons. */
  team?: Team;
}

/** What someone may do while a request for approval is shown, in place of deciding. */
export type Correction = "steer" | "edit" | "dispute" | "overrule";

export interface Team {
  /** The channels' rule for `deploy`. */
  rule: { needed: number; others: boolean };
  /** Made in this order, in whichever thread has a request. */
  corrections: Correction[];
}

/** A stretch of time in which the store misbehaves. */
export interface Outage {
  kind: "stall" | "full" | "fail" | "lose reply";
  at: number;
  ms: number;
}

export function storyOf(seed: number): Story {
  const dice = new Dice(`story ${seed}`);
  const interjection = (): Act => ({
    at: 1 + dice.below(5000),
    does: dice.pick("ask", "ask", "say stop", "press stop"),
  });
  const outage = (): Outage => ({
    kind: dice.pick("stall", "full", "fail", "lose reply"),
    at: dice.below(5000),
    ms: dice.pick(100, 1000, 6000),
  });
  const team = (): Team => ({
    rule: { needed: dice.pick(1, 2, 2), others: dice.oneIn(2) },
    corrections: dice
      .some(2, () => dice.pick<Correction[]>(["steer"], ["edit"], ["dispute"], ["dispute", "overrule"]))
      .flat(),
  });
  return {
    seed,
    verbosity: dice.pick("steps", ...VERBOSITIES),
    redelivers: dice.oneIn(2),
    isFlaky: dice.oneIn(3),
    threads: dice.some(2, () => ({
      acts: [
        { at: 0, does: "ask" },
        ...dice
          .some(4, interjection)
          .slice(1)
          .sort((one, other) => one.at - other.at),
      ],
      turns: dice.some(3, () => dice.some(2, () => dice.pick<ToolName>("read", "write", "write", "deploy"))),
    })),
    outages: dice.oneIn(2) ? dice.some(2, outage) : [],
    sigtermAt: dice.oneIn(4) ? dice.below(4000) : undefined,
    isLate: dice.oneIn(3),
    uploads: dice.pick(undefined, undefined, undefined, "fail", "hang", "are refused"),
    stopAtPoint: dice.oneIn(4) ? dice.below(90) : undefined,
    outageAfterStop: dice.pick(undefined, "stall", "full", "fail"),
    team: dice.oneIn(2) ? team() : undefined,
  };
}

/** For each process in turn, how many crash points it gets past. The last process never crashes. */
export function crashesOf({ seed, threads }: Story): number[] {
  const dice = new Dice(`crashes ${seed}`);
  return dice.some(3, (index) => dice.below((index === 0 ? 90 : 30) * threads.length));
}
