import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Setup } from "../agent/deps.js";
import { runTool } from "../agent/run-tool.js";
import { ThreadState } from "../agent/state.js";
import { TimeLimit } from "../agent/time-limit.js";
import type { LoadedFiles } from "../bot/loaded.js";
import type { Config } from "../config/index.js";
import type { Usage } from "../domain/model.js";
import { permits } from "../domain/settings.js";
import type { ToolContext } from "../domain/tool.js";
import { createRouter } from "../models/index.js";
import { createPricing } from "../models/prices.js";
import { channelOpener } from "../runtime/storage.js";
import { openToolbox } from "../runtime/toolbox.js";
import { agentLimits, setupOf } from "../runtime/work/loop-deps.js";
import { largeMasks } from "../secrets/large.js";
import { Secrets } from "../secrets/mask.js";
import { Ledger } from "../store/spend.js";
import { openSqlite } from "../store/sqlite/index.js";
import { Store } from "../store/store.js";
import type { ServerStatus, Toolbox } from "../toolbox/port.js";
import { FIND_TOOLS } from "../toolbox/toolset.js";
import { messageOf, UserError } from "../util/errors.js";
import { parseExactly } from "../util/exact-json.js";
import { silentLogger } from "../util/logger.js";
import { oneLine, plural } from "../util/text.js";
import { terminalStoreDir } from "./chat.js";

const TERMINAL = { platform: "terminal", workspace: "local", id: "terminal", isDirect: true };
const FILES_DIR = "thinkthread-files";

async function withToolbox(
  config: Config,
  use: (toolbox: Toolbox & { loaded: LoadedFiles }, secrets: Secrets) => Promise<void>,
): Promise<void> {
  const secrets = new Secrets(config.env);
  const toolbox = await openToolbox(config, secrets, silentLogger);
  try {
    await use(toolbox, secrets);
  } catch (error) {
    throw error instanceof UserError ? new UserError(secrets.mask(error.message)) : error;
  } finally {
    await toolbox.close();
  }
}

export function listTools(config: Config): Promise<void> {
  return withToolbox(config, async (toolbox, { mask }) => {
    const inventory = await toolbox.inventory();
    const tools = inventory.tools.filter(({ spec }) => spec.name !== FIND_TOOLS);
    for (const source of new Set(tools.map((tool) => tool.source).sort())) {
      const specs = tools.filter((tool) => tool.source === source).map(({ spec }) => spec);
      const width = Math.max(...specs.map(({ name }) => name.length));
      const lines = specs.map(
        ({ name, description }) => `  ${name.padEnd(width)}  ${oneLine(mask(description), Math.max(30, 96 - width))}`,
      );
      console.log(`${source}\n${lines.join("\n")}\n`);
    }
    const unlisted = inventory.servers.filter(
      ({ name, state }) => state !== "failed" && !tools.some(({ source }) => source === `mcp:${name}`),
    );
    if (unlisted.length > 0)
      console.log(`Other servers\n${unlisted.map((server) => `  ${server.name}: ${whyUnlisted(server)}\n`).join("")}`);
    if (inventory.faults.length > 0) console.log("Failed to load");
    for (const { subject, cause } of inventory.faults) console.log(mask(`  ${subject}: ${cause}`));
  });
}

function whyUnlisted({ state, tools }: ServerStatus): string {
  if (state === "disabled") return "switched off in the MCP config";
  if (state === "starting") return "still starting";
  return tools > 0 ? `${plural(tools, "tool")}, only in the channels that it names` : "it offers no tools";
}

/** Runs as the terminal's channel, so it shares files and tool data with `thinkthread chat`. */
export function runOneTool(config: Config, name: string, json = "{}"): Promise<void> {
  const given = parseArguments(json);
  return withToolbox(config, async (toolbox, secrets) => {
    const { mask } = secrets;
    const { tools, faults } = await toolbox.inventory(TERMINAL);
    const tool = tools.find(({ spec }) => spec.name === name);
    const failures = faults.map(({ subject, cause }) => `\n${subject} failed to load: ${cause}`).join("");
    if (!tool) throw new UserError(`There is no tool named ${name}. "thinkthread tools" lists them.${failures}`);
    const parsed = await new TimeLimit(tool, agentLimits(config).toolTimeoutMs)
      .run((signal) => tool.parse(given, signal))
      .catch((error) => ({ problem: `they could not be checked (${messageOf(error)})` }));
    if ("problem" in parsed) throw new UserError(`Bad arguments: ${parsed.problem}.`);

    const store = new Store(openSqlite(terminalStoreDir(config), { exclusive: false }));
    const channel = channelOpener({ config, store, secrets, loaded: toolbox.loaded, now: Date.now })(TERMINAL);
    const { context, model, switchedOff } = await setupOf({ config, toolbox }, channel, new ThreadState());
    // "config tools" in the terminal limits only the model there.
    const { inherited, inheritedSources } = await channel.layeredSettings();
    if (switchedOff.has(name) && !permits(inherited.tools, name)) {
      const from = inheritedSources.get("tools")?.join(", then ");
      await store.backend.close();
      throw new UserError(`${name} is switched off in the terminal, whose tools come from ${from}.`);
    }
    const searchWeb = async (query: string, signal: AbortSignal) => {
      const priceOf = createPricing(config.prices, config.vertexRegion);
      const onUsage = (usage: Usage) =>
        new Ledger(store, Date.now).record({
          channel: channel.key,
          person: "terminal",
          personName: "terminal",
          usage,
          ...priceOf(model, usage),
        });
      return createRouter(config, silentLogger).search(model, query, { signal, onUsage });
    };
    const kept = new Map<string, Uint8Array>();
    const limits = agentLimits(config);
    const outcome = await runTool(tool, {
      input: parsed.input,
      stopped: new AbortController().signal,
      limits: { ...limits, resultChars: limits.resultBytes },
      masks: largeMasks(secrets),
      execute: (signal) =>
        tool.execute(parsed.input, {
          ...context,
          ...outsideAnyThread(mask),
          signal,
          searchWeb: (query) => searchWeb(query, signal),
        }),
      async keep(blob, data) {
        kept.set(blob, data);
        return blob;
      },
    });
    await store.backend.close();
    if (outcome.status !== "ok") throw new UserError(outcome.text);
    console.log(outcome.text);
    for (const file of outcome.files ?? []) save(file.name, kept.get(file.blob) ?? "");
  });
}

function parseArguments(json: string): unknown {
  try {
    return parseExactly(json, (digits) => {
      throw new UserError(`${digits} would lose its last digits as a number. Write it as a string: "${digits}".`);
    });
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(
      `The arguments must be JSON, quoted for your shell, as in '{"sku":"A1"}' (${messageOf(error)}).`,
    );
  }
}

function outsideAnyThread(
  mask: (text: string) => string,
): Omit<ToolContext, "signal" | "searchWeb" | keyof Setup["context"]> {
  return {
    user: { id: "terminal", name: "terminal" },
    askers: [{ id: "terminal", name: "terminal" }],
    callId: `terminal/${Date.now()}`,
    progress: (text) => console.error(mask(text)),
    callTool: () => Promise.reject(new Error('Tools call other tools only in a thread. Try it in "thinkthread chat".')),
    ask: async () => ({ action: "decline" }),
    thread: {
      calls: () => [],
      result: () => Promise.reject(new Error("There are no earlier results outside a thread.")),
      hasSeenUrl: async () => true,
    },
  };
}

function save(name: string, data: Uint8Array | string): void {
  const path = join(FILES_DIR, `${Date.now()}-${basename(name)}`);
  mkdirSync(FILES_DIR, { recursive: true });
  writeFileSync(path, data);
  console.error(`Saved ${path}`);
}
