// The bot's side of a script's `tools`. The script's thread can only block, so it starts calls and then asks for
// whichever ends next.
import type { ToolContext } from "thinkthread";
import { inTurns } from "../turns.js";
import type { EndedCall } from "./sandbox.js";

const SCRIPTS_AT_ONCE = 8;
const SCRIPTS_PER_CHANNEL = 6;

const queues = new Map<number, ReturnType<typeof inTurns>>();

/**
 * A script keeps its thread while it waits for tools, and those may need threads too. Each depth of nesting has its
 * own queue, so that no script waits for a thread that its caller holds.
 */
export function queueFor(callId: string) {
  const depth = callId.split(">").length;
  const queue = queues.get(depth) ?? inTurns(SCRIPTS_AT_ONCE, SCRIPTS_PER_CHANNEL);
  queues.set(depth, queue);
  return queue;
}

export class ToolCalls {
  readonly #ended: EndedCall[] = [];
  #started = 0;
  #running = 0;
  #wake?: () => void;

  constructor(private readonly callTool: ToolContext["callTool"]) {}

  /** Gives the call's id. */
  start(name: string, input: unknown): number {
    const id = this.#started++;
    this.#running++;
    void this.callTool(name, input)
      .then(
        (text) => ({ text }),
        ({ message }: Error) => ({ error: message.startsWith(name) ? message : `${name}: ${message}` }),
      )
      .then((result) => {
        this.#running--;
        this.#ended.push({ id, ...result });
        this.#wake?.();
      });
    return id;
  }

  /** Gives null when no call is left. */
  async next(): Promise<EndedCall | null> {
    if (this.#ended.length === 0 && this.#running > 0) await new Promise<void>((wake) => (this.#wake = wake));
    return this.#ended.shift() ?? null;
  }
}
