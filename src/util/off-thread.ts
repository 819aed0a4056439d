// Runs the bot's own heavy work in a thread, so that a large input does not block the event loop.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import pLimit, { type LimitFunction } from "p-limit";
import pTimeout from "p-timeout";
import { unlessAborted } from "./abort.js";
import { UserError } from "./errors.js";

/** Each module has a queue of its own, so that exports do not delay the masking of results. */
const THREADS_PER_MODULE = 2;
const queues = new Map<string, LimitFunction>();

type Reply = { value: unknown } | { error: string; isUserError: boolean };

/** Node 20 cannot run TypeScript, so from source the module is loaded by jiti. */
const ENTRY = `
  import { createRequire } from "node:module";
  import { fileURLToPath } from "node:url";
  import { parentPort, workerData } from "node:worker_threads";
  const { module, jiti, name, args } = workerData;
  try {
    const path = fileURLToPath(module);
    const exported = await (jiti ? createRequire(path)(jiti).createJiti(path).import(path) : import(module));
    parentPort.postMessage({ value: await exported[name](...args) });
  } catch (error) {
    parentPort.postMessage({ error: error.message, isUserError: error.constructor.name === "UserError" });
  }`;

interface ThreadOptions {
  /** Ends the thread, or the wait for one. */
  signal?: AbortSignal;
  /** Counted from the thread's start. The call then fails with a `TimeoutError`. */
  timeoutMs?: number;
  /** Of JavaScript heap. The call then fails with the code `ERR_WORKER_OUT_OF_MEMORY`. */
  memoryMb?: number;
  /** How many of the module's calls run at once. */
  threads?: number;
}

type Exports<Module> = { [Name in keyof Module]: (...args: never[]) => unknown };

/**
 * Gives a way to call the functions of a module, named as `new URL("./x.js", import.meta.url)`, in a thread. Arguments
 * and results are copied by structured clone, so a Buffer arrives as a Uint8Array.
 */
export function offThread<Module extends Exports<Module>>(url: URL, options: ThreadOptions = {}) {
  const queue = queues.get(url.href) ?? pLimit(options.threads ?? THREADS_PER_MODULE);
  queues.set(url.href, queue);
  return async <Name extends keyof Module & string>(name: Name, ...args: Parameters<Module[Name]>) => {
    options.signal?.throwIfAborted();
    const result = queue(() => call(url, name, args, options)) as Promise<Awaited<ReturnType<Module[Name]>>>;
    return options.signal ? unlessAborted(result, options.signal) : result;
  };
}

async function call(url: URL, name: string, args: unknown[], options: ThreadOptions): Promise<unknown> {
  const { signal, timeoutMs = Infinity, memoryMb } = options;
  signal?.throwIfAborted();
  const source = existsSync(url)
    ? { module: url.href }
    : { module: url.href.replace(/\.js$/, ".ts"), jiti: createRequire(import.meta.url).resolve("jiti") };
  const worker = new Worker(new URL(`data:text/javascript,${encodeURIComponent(ENTRY)}`), {
    workerData: { ...source, name, args },
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: memoryMb },
  });
  const replied = new Promise<Reply>((resolve, reject) => {
    worker.on("message", resolve).on("error", reject);
    worker.on("exit", () => reject(new Error("The thread ended without a result.")));
  });
  const reply = await pTimeout(replied, { milliseconds: timeoutMs, signal }).finally(() => worker.terminate());
  if ("value" in reply) return reply.value;
  throw reply.isUserError ? new UserError(reply.error) : new Error(reply.error);
}
