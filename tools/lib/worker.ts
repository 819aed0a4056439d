// Runs heavy or untrusted work in a thread, where it cannot stall the bot and can always be stopped.

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { MessageChannel, Worker } from "node:worker_threads";
import pTimeout from "p-timeout";
import { inTurns } from "./turns.js";
import type { Job, WorkerReply } from "./worker-entry.js";

interface WorkerOptions {
  signal: AbortSignal;
  /** The key of the channel whose turn this takes. Work that names none shares one turn. */
  channel?: string;
  /** Counted from the worker's start, without the time that it waits for `answer`. */
  timeoutMs: number;
  /** Limits the JavaScript heap. Buffers and WebAssembly memory lie outside it. */
  memoryMb?: number;
  /** Replaces the queue that all other work shares. */
  queue?: ReturnType<typeof inTurns>;
  /** Answers the `askHost` function that the module gets as its second argument. */
  answer?(request: never): Promise<unknown>;
}

const MAX_WORKERS = 4;
const DEFAULT_MEMORY_MB = 256;

const inTurn = inTurns(MAX_WORKERS);

/**
 * Calls the default export of a module, named as `new URL("./x.js", import.meta.url)`, in a thread with an empty
 * environment. Input and output are copied by structured clone. The module may import only types from "thinkthread".
 */
export async function runInWorker<Output>(moduleUrl: URL, input: unknown, options: WorkerOptions): Promise<Output> {
  const { signal, channel = "", queue = inTurn } = options;
  const result = queue(channel, () => {
    signal.throwIfAborted();
    return run(moduleUrl, input, options);
  });
  // A call that is stopped while it is still queued ends at once.
  return (await pTimeout(result, { milliseconds: Infinity, signal })) as Output;
}

async function run(moduleUrl: URL, input: unknown, options: WorkerOptions): Promise<unknown> {
  const { signal, timeoutMs, memoryMb = DEFAULT_MEMORY_MB, answer } = options;
  const { port1: requests, port2: host } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const worker = new Worker(entryPoint(), {
    workerData: { module: builtOrSource(moduleUrl), input, host, answered } satisfies Job,
    transferList: [host],
    env: {},
    execArgv: [],
    // Node allows 16 MB past the limit for ending the worker. A larger young generation overshoots that, and aborts the process.
    resourceLimits: { maxOldGenerationSizeMb: memoryMb, maxYoungGenerationSizeMb: 12 },
  });
  const clock = pausableTimeout(timeoutMs);
  requests.on("message", async (request) => {
    clock.pause();
    try {
      requests.postMessage({ value: await answer?.(request as never) } satisfies WorkerReply);
    } catch (error) {
      requests.postMessage({ error: error instanceof Error ? error.message : String(error) } satisfies WorkerReply);
    }
    clock.resume();
    Atomics.store(answered, 0, 1);
    Atomics.notify(answered, 0);
  });

  const result = new Promise((resolve, reject) => {
    const fail = (message: string) => reject(new Error(message));
    worker.on("message", (reply: WorkerReply) => ("error" in reply ? fail(reply.error) : resolve(reply.value)));
    worker.on("error", (error?: NodeJS.ErrnoException) =>
      error?.code === "ERR_WORKER_OUT_OF_MEMORY"
        ? fail(`Stopped at the memory limit of ${memoryMb} MB.`)
        : reject(error),
    );
    clock.signal.addEventListener("abort", () => fail(`Stopped at the time limit of ${timeoutMs / 1000} s.`));
    worker.on("exit", () => fail("The worker ended without a result."));
  });
  try {
    return await pTimeout(result, { milliseconds: Infinity, signal });
  } finally {
    clock.pause();
    requests.close();
    await worker.terminate();
  }
}

function pausableTimeout(ms: number) {
  const controller = new AbortController();
  let [leftMs, since] = [ms, 0];
  let timer: NodeJS.Timeout | undefined;
  function resume() {
    since = performance.now();
    timer = setTimeout(() => controller.abort(), Math.max(0, leftMs)).unref();
  }
  function pause() {
    clearTimeout(timer);
    leftMs -= performance.now() - since;
  }
  resume();
  return { signal: controller.signal, pause, resume };
}

function builtOrSource(url: URL): string {
  return existsSync(url) ? url.href : url.href.replace(/\.js$/, ".ts");
}

/** Node 20 cannot run TypeScript, so from source the worker starts in jiti, which then loads all that it imports. */
function entryPoint(): URL {
  const entry = builtOrSource(new URL("./worker-entry.js", import.meta.url));
  if (!entry.endsWith(".ts")) return new URL(entry);
  const manifest = createRequire(import.meta.url).resolve("jiti/package.json");
  const [from, path, fsCache] = [
    pathToFileURL(manifest).href,
    fileURLToPath(entry),
    join(manifest, "../../.cache/jiti"),
  ].map((text) => JSON.stringify(text));
  const script = `import { createRequire } from "node:module";
    await createRequire(${from})("jiti").createJiti(${path}, { fsCache: ${fsCache} }).import(${path});`;
  return new URL(`data:text/javascript,${encodeURIComponent(script)}`);
}
