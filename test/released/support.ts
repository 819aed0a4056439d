// Opens test/fixtures/format-1 with today's code. This is the only file in the folder that imports from src/.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { ThreadLog } from "../../src/agent/log.js";
import { next } from "../../src/agent/next.js";
import { readConfig } from "../../src/config/index.js";
import { closeStorage, openStorage } from "../../src/runtime/storage.js";

export { createBot } from "../../src/index.js";

export const FIXTURE = new URL("../fixtures/format-1/", import.meta.url);
export const readFixture = (path: string) => readFileSync(new URL(path, FIXTURE), "utf8");

/** Describes each thread whose id starts with `prefix`, in the store that these variables name. */
export async function describeThreads(env: Record<string, string>, prefix = "") {
  const storage = await openStorage(readConfig(env), { exclusive: false });
  try {
    const descriptions = new Map<string, string>();
    for (const id of await storage.store.backend.threads({ prefix })) {
      descriptions.set(id, await describeThread(new ThreadLog(id, storage.store.thread(id, Date.now), Date.now)));
    }
    return descriptions;
  } finally {
    await closeStorage(storage);
  }
}

/** Stores a thread's messages and writes as the release saved them. The fixture's own workflow has only one message. */
export async function storeJoinedWorkflow(env: Record<string, string>, thread: string, name: string) {
  const storage = await openStorage(readConfig(env), { exclusive: false });
  try {
    const entries = (await storage.store.backend.read(thread, 0)).map((line) => JSON.parse(line));
    const messages = entries.filter(({ type, v }) => type === "message" && v === 1);
    const texts = messages.map(({ text }) => text);
    const [{ author, at: savedAt }] = messages;
    const work = { calls: [], writes: [{ name: "restart", input: { key: "later" } }], redone: [], last: [], seen: "" };
    const workflows = storage.store.collection(`workflows/${thread.split("/")[0]}`);
    await workflows.set(name, { ...work, name, author, savedAt, question: texts.join("\n\n") });
    return texts;
  } finally {
    await closeStorage(storage);
  }
}

/** The lines of a file in expected/. When the code that it reads is renamed, change this function, never those files. */
async function describeThread(log: ThreadLog): Promise<string> {
  const { state } = log;
  const request = () => {
    const { system = "", tools = [] } = state.transcript.frozen ?? {};
    const messages = state.transcript.messages(state.clock);
    const line = (kind: string) => (value: unknown) => `${kind} ${JSON.stringify(value)}`;
    return [line("system")(system), ...tools.map(line("tool")), ...messages.map(line("message"))];
  };
  /** "call model", "call tools" with the calls' positions, "gather", "expire", "wait" or "rest". */
  const nextAction = (now: number) => {
    const action = next(state, now, () => true);
    return [action.do, ...("calls" in action ? action.calls.map(({ index }) => index) : [])].join(" ");
  };
  const events: string[] = [];
  log.onEntry = ({ type, at }) => {
    const hash = createHash("sha256").update(request().join("\n")).digest("hex").slice(0, 12);
    events.push(`after ${type}: ${hash}, ${nextAction(at)}`);
  };
  await log.sync();
  const lines = [
    ...request(),
    ...state.calls.map(({ label = "-", name, outcome }) => `call ${label} ${name} ${outcome?.status ?? "unfinished"}`),
    ...state.chain.steps.map((step) => `step ${JSON.stringify(step)}`),
    ...state.runs.map(({ status, usd, unpricedTokens }) => `run ${status} $${usd} ${unpricedTokens}`),
    `items ${state.timeline.items.map((item) => item.id).join(" ")}`,
    ...events,
  ];
  return `${lines.join("\n")}\n`;
}
