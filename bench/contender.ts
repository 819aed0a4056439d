// The product or the floor, running in a folder of its own against fakes of its own.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startClaude } from "../test/fakes/claude.js";
import { startDiscord } from "../test/fakes/discord.js";
import { startSlack } from "../test/fakes/slack.js";
import { startRedis } from "../test/redis/server.js";
import { launch } from "./process.js";
import { INSTANT, ORDINARY, questioner, type Script } from "./questions.js";

export const PLATFORMS = ["slack", "discord"] as const;
export const CHANNELS = 200;

export interface Setting {
  platform: (typeof PLATFORMS)[number];
  isQuick: boolean;
  /** How many times a timed row is measured. Its figure is their median. */
  rounds: number;
  /** Where the product writes CPU profiles, if it is to. */
  profileDir?: string;
}

export interface Options {
  /** The limits that a measurement has to lift. */
  env?: Record<string, string>;
  /** Off by default. The product paces itself either way. */
  enforceRates?: boolean;
  /** For Node, in the product's process. */
  flags?: string[];
}

export type Contender = Awaited<ReturnType<typeof start>>;
export type Pair<Value> = { floor: Value; product: Value };

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const BIN = resolve(process.env.THINKTHREAD_TEST_BIN ?? here("../dist/src/cli/main.js"));
/** Beside the code, since the system's temporary folder may be in memory, where a commit costs nothing. */
export const OUT = here("out");
const WARM_UP_RUNS = 10;
const ANSWER_WITHIN_MS = 60_000;

export const UNLIMITED = {
  THINKTHREAD_QUESTIONS_PER_MINUTE: "1000000",
  THINKTHREAD_DAILY_BUDGET_USD: "1000000",
  THINKTHREAD_TOTAL_DAILY_BUDGET_USD: "1000000",
  THINKTHREAD_MONTHLY_BUDGET_USD: "1000000",
};

export function scratchFolder(): string {
  mkdirSync(OUT, { recursive: true });
  const folder = mkdtempSync(join(OUT, "scratch-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

async function start(args: string[], { platform, profileDir }: Setting, { env, enforceRates = false }: Options) {
  const home = scratchFolder();
  const model = await startClaude({ benchmark: true });
  const chat = await (platform === "slack" ? startSlack() : startDiscord());
  chat.enforceRates = enforceRates;
  const variables = {
    PATH: process.env.PATH,
    HOME: home,
    ANTHROPIC_API_KEY: "sk-ant-bench-key",
    ANTHROPIC_BASE_URL: model.url,
    THINKTHREAD_TOOLS_DIR: here("tools"),
    ...chat.env,
    ...env,
  };
  const bot = launch(args, home, variables);
  const ask = questioner(chat, model);
  let asked = 0;
  const nextChannel = () => `room${asked++ % CHANNELS}`;
  await bot.ready;
  return {
    ...bot,
    chat,
    model,
    ask,
    nextChannel,
    /** Starts a process that only works. The caller stops it. */
    startWorker: () => launch([BIN, "worker"], home, variables),
    /** Asks in this many channels at once, taking those that have rested longest, and waits for every answer. */
    async askAtOnce(count: number, script: Script) {
      const questions = Array.from({ length: count }, () => ask(nextChannel(), script));
      const answers = Promise.all(questions.map(({ answered }) => answered));
      return { times: await bot.within(ANSWER_WITHIN_MS, "answers", answers), questions };
    },
    async stop() {
      await bot.stop({ isClean: profileDir !== undefined });
      model.close();
      chat.close();
    },
  };
}

export function startProduct(setting: Setting, options: Options = {}) {
  const flags = setting.profileDir ? ["--cpu-prof", `--cpu-prof-dir=${setting.profileDir}`] : [];
  return start([...flags, ...(options.flags ?? []), BIN, "start"], setting, options);
}

/** Lends a bot to `use`, and stops it however that ends. */
export async function using<Result>(starting: Promise<Contender>, use: (bot: Contender) => Promise<Result>) {
  const bot = await starting;
  return use(bot).finally(bot.stop);
}

const requestFiles = new Map<string, string>();

/** The floor's model, thinking settings, system prompt and tools are copied from a request of the product's. */
async function recordRequest(setting: Setting): Promise<string> {
  const file = join(scratchFolder(), "request.json");
  const onRequest: Script["onRequest"] = ({ body, betas }) =>
    writeFileSync(file, JSON.stringify({ ...body, betas, messages: undefined }));
  await using(startProduct({ ...setting, profileDir: undefined }), (bot) =>
    bot.askAtOnce(1, { ...INSTANT, onRequest }),
  );
  return file;
}

export async function startFloor(setting: Setting, options: Options = {}) {
  const file = requestFiles.get(setting.platform) ?? (await recordRequest(setting));
  requestFiles.set(setting.platform, file);
  return start([here("floor.mjs")], setting, { ...options, env: { FLOOR_REQUEST: file } });
}

export async function warmUp(bot: Contender): Promise<void> {
  for (let run = 0; run < WARM_UP_RUNS; run++) await bot.askAtOnce(1, { ...ORDINARY, turnMs: 0 });
}

/** Lends a Redis of its own to `use`, as the variable that points the product at it. */
export async function withRedis<Result>(use: (env: Record<string, string>) => Promise<Result>) {
  const redis = await startRedis();
  return use({ THINKTHREAD_REDIS_URL: redis.url }).finally(redis.close);
}

export function sideBySide<Result>(
  setting: Setting,
  options: Options,
  use: (bots: Pair<Contender>) => Promise<Result>,
) {
  return using(startFloor(setting, options), (floor) =>
    using(startProduct(setting, options), async (product) => {
      for (const bot of [floor, product]) await warmUp(bot);
      return use({ floor, product });
    }),
  );
}

/** Slack lets a workspace make 50 edits a minute, and Discord's 50 requests are back within a second. */
const SLACK_EDIT_MS = 1200;
const SILENCE_MS = { slack: 300, discord: 1100 };

function restedAt({ chat: { calls, platform } }: Contender): number {
  const edits = calls.filter(({ method }) => method === "chat.update");
  const editsBackAt = edits.reduce((backAt, { at }) => Math.max(backAt, at) + SLACK_EDIT_MS, 0);
  return Math.max(editsBackAt, (calls.at(-1)?.at ?? 0) + SILENCE_MS[platform]);
}

/** Waits until a bot has gone silent and the rate buckets that its channels share are full, or for `mostMs`. */
async function rest(bot: Contender, mostMs: number) {
  const deadline = performance.now() + mostMs;
  while (performance.now() < Math.min(deadline, restedAt(bot))) await sleep(50);
}

/** The two take turns at going first. */
export const orderIn = (round: number): (keyof Pair<unknown>)[] =>
  round % 2 ? ["product", "floor"] : ["floor", "product"];

/** Gives each bot's result for each round. Neither works while the other is timed. */
export async function alternate<Result>(
  { isQuick, rounds }: Setting,
  bots: Pair<Contender>,
  measure: (bot: Contender) => Promise<Result>,
): Promise<Pair<Result[]>> {
  const results: Pair<Result[]> = { floor: [], product: [] };
  for (let round = 0; round < rounds; round++) {
    for (const side of orderIn(round)) {
      await Promise.all(Object.values(bots).map((bot) => rest(bot, isQuick ? 1200 : 30_000)));
      results[side].push(await measure(bots[side]));
    }
  }
  return results;
}
