// Threads to export, built event by event.

import { frame, textBlock } from "../../../src/agent/wording.js";
import type { Outcome, ThreadEvent } from "../../../src/domain/events.js";
import type { Finding } from "../../../src/domain/findings.js";
import { decodeEntry } from "../../../src/domain/format.js";
import type { ReplyBlock } from "../../../src/domain/model.js";
import type { Archive } from "../../../src/features/export/archive.js";
import { message, replied } from "../../support/events.js";

export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export const PLACE = { channel: { platform: "test", workspace: "W", id: "C" }, thread: "1" };
export const unmasked = (text: string) => text;

const GRAFANA = { id: "B1", name: "grafana" };
const START = Date.UTC(2026, 2, 1, 23, 59);

export class Thread implements Archive {
  readonly entries: Archive["entries"] = [];
  readonly blobs: Archive["blobs"] = new Map();
  #calls = 0;

  constructor(private readonly format = 1) {}

  add(event: ThreadEvent): this {
    this.entries.push(
      decodeEntry(JSON.stringify({ ...event, v: this.format, at: START + this.entries.length * 5000 })),
    );
    return this;
  }

  ask(text: string, name = "ana"): this {
    return this.add(message(`m${this.entries.length}`, text, { author: { id: "U1", name } }));
  }

  alert(text: string): this {
    const result = { name: "alert", input: {}, outcome: { status: "ok", text } } as const;
    const context = { id: "a0", attachments: [], hasHistory: false, place: PLACE, verbosity: "steps" as const };
    this.#calls++;
    return this.add({ type: "triggered", kind: "alert", author: GRAFANA, text, result, ...context });
  }

  /** A question, with the side talk that came before it. */
  askAfter(talk: [from: string, at: string, said: string][], text: string): this {
    const id = `m${this.entries.length}`;
    const before = talk.map(([from, at, said]) => textBlock(frame("side_talk", said, { from, at })));
    this.add(message(id, text, { hasHistory: true }));
    return this.add({ type: "gathered", message: id, before, after: [], heard: [], problems: [] });
  }

  reply(content: ReplyBlock[], stop = "end_turn"): this {
    const traits = content.map(({ name }) => ({ unnumbered: name === "chain_of_thought_step" }));
    return this.add({ ...replied(this.entries.length, content, stop), traits } as ThreadEvent);
  }

  answer(text: string): this {
    return this.reply([{ type: "text", text }]);
  }

  /** Returns the call's index. */
  request(name: string, input: object): number {
    this.reply([{ type: "tool_use", id: `toolu_${this.#calls}`, name, input }], "tool_use");
    return this.#calls++;
  }

  call(name: string, input: object, outcome: Partial<Outcome>): this {
    const call = this.request(name, input);
    this.add({ type: "call_started", call, readOnly: true });
    return this.add({ type: "call_finished", call, outcome: { status: "ok", text: "Done.", ms: 420, ...outcome } });
  }

  step(step_number: number, thought: string, fields: Partial<Finding> = {}): this {
    const rest = { total_steps: 3, next_step_needed: true, reasoning_stage: "Analysis" } as const;
    const finding = { step_number, thought, ...rest, ...fields };
    return this.call("chain_of_thought_step", finding, { record: { type: "step", finding } });
  }

  dispute(target: string, reason: string, name = "chen"): this {
    return this.add({ type: "disputed", target, reason, by: { id: "U2", name }, place: PLACE, verbosity: "steps" });
  }
}

/** Has every type of event, with `extra` at the end of every text. */
export function incident(extra = ""): Thread {
  const x = (text: string) => text + extra;
  const bo = { id: "U3", name: x("bo") };
  const thread = new Thread();
  thread.blobs.set("call-0-text", Buffer.from(x("p99 2.4 s, and all the rest")));
  thread.blobs.set("call-0-file-0", Buffer.from(PNG, "base64"));
  thread
    .ask(x("Why is checkout slow?"), x("ana"))
    .add({
      type: "gathered",
      message: "m0",
      before: [{ type: "text", text: x("hi") }],
      after: [],
      heard: [],
      problems: [],
    })
    .add({
      type: "briefed",
      system: x("Be brief."),
      added: [{ name: "metrics", description: x("Reads"), input_schema: {} }],
      removed: [],
    })
    .call(
      x("metrics"),
      { [x("service")]: x("checkout") },
      {
        text: x("p99 2.4 s"),
        whole: { blob: "call-0-text", length: 5000 },
        images: [{ type: "image", source: { type: "base64", media_type: "image/png", data: PNG } }],
        files: [{ name: x("p99.png"), blob: "call-0-file-0" }],
      },
    )
    .step(1, x("The pool is exhausted"), {
      evidence: ["[T1]", x("the graph")],
      assumptions: [x("Clocks agree")],
      confidence: 0.7,
    })
    .step(2, x("Roll back the deploy"), { dependencies: [1] })
    .step(3, x("The cache is cold"))
    .step(4, x("The cache is warm"), { contradicts: [3] });
  const call = thread.request("rollback", { to: x("v41") });
  return thread
    .add({ type: "approval_asked", call, expiresAt: START + 1e8, reason: x("It writes.") })
    .add({ type: "decided", call, decision: "denied", by: bo })
    .add({ type: "decided", call, decision: "approved", by: { id: "U4", name: "latecomer" } })
    .add({ type: "question_asked", call, question: { message: x("Sure?"), fields: [] } })
    .add({ type: "question_answered", question: 0, answer: { action: "decline" }, by: bo })
    .add({ type: "call_finished", call, outcome: { status: "denied", text: x("Denied.") } })
    .add({ type: "halted", cause: "budget", text: x("Over budget."), canResume: true })
    .add({ type: "resumed", halt: thread.entries.length, by: bo })
    .add({ type: "healed", fault: "stale_thinking" })
    .answer(x("It is the pool [S1]."))
    .dispute("T1", x("That is staging"), x("chen"))
    .step(1, x("The pool may be exhausted"), { confidence: 0.4 })
    .reply([
      { type: "thinking", thinking: x("Hm."), signature: "c2ln" },
      { type: "text", text: x("**Probably** the pool [S1], so roll back [S2] [T2] [T9].\n\n") },
    ])
    .add({ type: "board_asked", place: PLACE })
    .add({ type: "notice", place: PLACE, parts: [{ type: "text", text: x("Noted.") }] })
    .add({ type: "inherited", origin: "fork", by: bo, place: PLACE, entries: [] })
    .ask(x("And now?"))
    .add({ type: "stopped", by: bo });
}

/** An alert's run, in which one action is withdrawn, one is denied and one is approved by two people. */
export function outage(): Thread {
  const [ana, bo] = [
    { id: "U1", name: "ana" },
    { id: "U3", name: "bo" },
  ];
  const thread = new Thread(2);
  const ask = (name: string, input: object, shown?: object) => {
    const call = thread.request(name, input);
    thread.add({ type: "approval_asked", call, expiresAt: START + 1e8, quorum: { needed: 2 }, input: shown });
    return call;
  };
  const end = (call: number, status: Outcome["status"], text: string) =>
    thread.add({ type: "call_finished", call, outcome: { status, text } });

  thread
    .alert("P99HIGH: checkout p99 is 2.4 s\nservice: checkout")
    .call("query_metrics", { query: "pool_in_use" }, { text: "50 of 50" })
    .call("run_js", { code: "share(result('T2'))" }, { text: "100%", read: ["T2"] })
    .step(1, "The pool is exhausted", { evidence: ["[T3]"] })
    .step(2, "A restart would free the pool", { dependencies: [1] });
  const restart = ask("restart_pool", { service: "checkout" });
  thread
    .add({ type: "decided", call: restart, decision: "approved", by: ana })
    .dispute("T2", "That is the staging host");
  end(restart, "skipped", "Not run.")
    .call("query_metrics", { query: 'pool_size{env="prod"}' }, { text: "5" })
    .call("list_deploys", {}, { text: "v42 at 23:51" })
    .step(1, "The 23:51 deploy cut the pool to 5 connections", { evidence: ["[T5]", "[T6]", "[T1]"] });
  const scale = ask("scale_up", { replicas: 9 });
  thread.add({ type: "decided", call: scale, decision: "denied", by: bo, reason: "Scaling hides the cause" });
  end(scale, "denied", "Denied.");
  const rollback = ask("rollback", { to: "v41" }, { to: "v41", region: "eu" });
  for (const by of [ana, bo]) thread.add({ type: "decided", call: rollback, decision: "approved", by });
  thread.add({ type: "call_started", call: rollback, readOnly: false });
  end(rollback, "ok", "Rolled back to v41.")
    .answer("The deploy cut the pool to 5 [S1]. Rolled back [T8].")
    .add({ type: "alert_updated", author: GRAFANA, text: "Again", place: PLACE, repeat: {} })
    .add({ type: "alert_updated", author: GRAFANA, text: "Resolved", place: PLACE })
    .dispute("T6", "That list is cached");
  const disputes = [`${thread.entries.at(-1)?.at} U2 T6`];
  return thread
    .add({ type: "overruled", disputes, by: ana, reason: "The deploy log agrees", place: PLACE })
    .answer("It stands: the deploy cut the pool [S1], and was rolled back [T8].");
}

/** Sixty nodes: thirty calls, and thirty steps that rest on them and on each other. */
export function investigation(): Thread {
  const thread = new Thread().ask("Why did the nightly export fail?");
  for (let n = 1; n <= 30; n++) {
    thread.call("query_logs", { shard: n }, { status: n % 11 ? "ok" : "error" });
    thread.step(n, `Shard ${n} fell behind after the schema change reached its replica`, {
      evidence: [`[T${n}]`, ...(n % 7 ? [] : ["[T2]"])],
      dependencies: [n - 1, n - 4].filter((other) => other > 0 && (n + other) % 3 > 0),
      contradicts: n % 9 ? [] : [n - 3],
    });
  }
  return thread.answer("The schema change [S30].").dispute("T20", "Wrong day");
}

export const MARKUP =
  ' </title></pre></svg><script>alert(1)</script><img src=x onerror="alert(1)"> ![i](https://example.com/i.png) ' +
  "[j](javascript:alert(1)) https://example.com/<b>x</b> `<i>` '\"&amp;\n## Decisions\r# Forged\n```\n<style>*{color:red}</style>";
