// The two ways to run a bot: inside the test's process, which is quick, and as a process of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { loadEnvFile } from "../../src/config/env-file.js";
import { readConfig } from "../../src/config/index.js";
import { assembleBot, type Overrides } from "../../src/runtime/assemble.js";
import { type Buckets, localBuckets, type Rate } from "../../src/store/buckets.js";
import type { Environment } from "../../src/util/network.js";
import { borrowProcess } from "./borrow.js";

const POLL_MS = 100;
const RATE_FACTOR = 100;

export interface RunningBot {
  /** All that it has logged or printed. */
  printed: string;
  /** Lets what is running finish, as SIGTERM does. */
  stop(): Promise<unknown>;
  /** Takes effect before it returns: the bot stores and posts nothing more. */
  crash(): Promise<unknown>;
}

interface Setting {
  dir: string;
  env: Environment;
  onPrint(text: string): void;
}

/** The real rate limiter, refilling so quickly that no test waits for it. A 429's pause is still kept. */
export function quickBuckets(): Buckets {
  const buckets = localBuckets();
  const quick = (rate: Rate) => ({ ...rate, perSecond: rate.perSecond * RATE_FACTOR });
  return {
    take: (rates, reserve) => buckets.take(rates.map(quick), reserve),
    drain: (rate, ms) => buckets.drain(quick(rate), ms),
  };
}

/** Resolves once the bot is listening. `ended` is aborted as it stops or crashes. */
export async function startInProcess(
  { dir, env: given, onPrint }: Setting,
  { ended, sharesEnv, ...overrides }: Overrides & { ended: AbortController; sharesEnv?: boolean },
): Promise<RunningBot> {
  const env = {
    ...given,
    THINKTHREAD_TOOLS_DIR: resolve(dir, given.THINKTHREAD_TOOLS_DIR ?? "tools"),
    THINKTHREAD_MCP_CONFIG: resolve(dir, given.THINKTHREAD_MCP_CONFIG ?? "mcp_config.json"),
    THINKTHREAD_SKILLS_DIR: resolve(dir, given.THINKTHREAD_SKILLS_DIR ?? "skills"),
    THINKTHREAD_KNOWLEDGE_DIR: resolve(dir, given.THINKTHREAD_KNOWLEDGE_DIR ?? "knowledge"),
    THINKTHREAD_DATA_DIR: resolve(dir, given.THINKTHREAD_DATA_DIR ?? "data"),
  };
  loadEnvFile(resolve(dir, ".env"), env);
  const config = { ...readConfig(env), policyFile: resolve(dir, given.THINKTHREAD_CONFIG ?? "thinkthread.yaml") };
  if (sharesEnv) ended.signal.addEventListener("abort", await borrowProcess({ env }));

  const running = {
    printed: "",
    stop: () => bot.stop().finally(() => ended.abort()),
    async crash() {
      if (ended.signal.aborted) return;
      ended.abort();
      // The store closes first, so the shutdown that follows can record nothing. Nothing is posted unless it is recorded.
      await Promise.all([bot.services.store.backend.close(), bot.stop({ drainMs: 0 })]);
    },
  };
  function write(text: string) {
    if (ended.signal.aborted) return;
    running.printed += text;
    onPrint(text);
  }
  const bot = await assembleBot(config, { pollMs: POLL_MS, logStream: { write }, ...overrides }).catch((error) => {
    ended.abort();
    throw error;
  });
  await bot.start().catch((error) => running.crash().then(() => Promise.reject(error)));
  return running;
}

/** Runs the built command in a process group of its own. */
export function spawnCommand(bin: string, args: string[], { dir, env, onPrint }: Setting) {
  const child = spawn(process.execPath, [bin, ...args], { cwd: dir, env, detached: true });
  const closed = once(child, "close");
  const running = Object.assign(child, {
    printed: "",
    closed,
    stop() {
      child.kill("SIGTERM");
      return closed;
    },
    crash() {
      try {
        process.kill(-Number(child.pid), "SIGKILL");
      } catch {
        // It has already gone.
      }
      return closed;
    },
  });
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      running.printed += text;
      onPrint(text);
    });
  }
  return running;
}
