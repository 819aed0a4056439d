import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parseEnvFile } from "../../src/config/env-file.js";
import { serve } from "../fakes/http.js";
import { until } from "../support/until.js";
import { BIN, scenario, type World } from "../support/world.js";

const KEY = "sk-ant-the-right-key";
const claude = { apiKey: KEY };

const read = (world: World, path: string) => readFileSync(join(world.dir, path));
const saved = (world: World) => parseEnvFile(read(world, ".env"), ".env");
const chatVariables = (world: World, ending: string) =>
  Object.fromEntries(Object.entries(world.chat.env).filter(([name]) => name.endsWith(ending)));
const withNoTokens = (world: World) => ({ ANTHROPIC_API_KEY: "", ...chatVariables(world, "_URL") });
const flagsFor = (tokens: object) =>
  Object.entries(tokens).flatMap(([name, value]) => [`--${name.toLowerCase().replaceAll("_", "-")}`, value]);

scenario(
  "init writes nothing after a bad flag, and a private .env after good ones",
  async (world) => {
    const env = withNoTokens(world);
    const tokens = chatVariables(world, "_TOKEN");
    const stale = Object.fromEntries(Object.entries(tokens).map(([name, value]) => [name, `${value}-stale`]));
    const refused = await world.cli(["init", "--anthropic-key", KEY, ...flagsFor(stale)], { env });
    expect(refused.printed).toMatch(/OAuth & Permissions|Reset Token/);
    expect(refused.printed).toMatch(/Nothing was written\. Correct --(slack-bot|discord)-token/);
    expect([refused.code, existsSync(join(world.dir, ".env"))]).toEqual([1, false]);

    execFileSync("git", ["init", "--quiet"], { cwd: world.dir, env: { PATH: process.env.PATH, HOME: world.dir } });
    const first = await world.cli(["init", "--anthropic-key", ` "${KEY}" `, ...flagsFor(tokens)], { env });
    expect(first.code).toBe(0);
    expect(first.printed).toContain("Not ignored by git");
    if (world.chat.platform === "discord") expect(first.printed).toMatch(/oauth2\/authorize[\s\S]*manifest_json=/);
    expect(saved(world)).toEqual({ ANTHROPIC_API_KEY: KEY, ...tokens });
    expect(statSync(join(world.dir, ".env")).mode & 0o777).toBe(0o600);
    expect(world.output).not.toMatch(/sk-ant-|fake-(discord-)?token/);
  },
  { claude },
);

scenario(
  "init writes the example servers and a tool that runs, and overwrites nothing",
  async (world) => {
    const env = withNoTokens(world);
    await world.cli(["init", "--anthropic-key", KEY], { env });
    expect(read(world, "mcp_config.json")).toEqual(readFileSync(new URL("../../mcp_config.json", import.meta.url)));
    const sample = await world.cli(["tools", "run", "days_between", '{"from":"2026-01-01","to":"2026-03-01"}']);
    expect(sample.printed).toBe('{"days":59}\n');

    const [, schema = ""] = /\$schema=(.*)/.exec(String(read(world, "thinkthread.yaml"))) ?? [];
    expect(JSON.parse(String(read(world, schema))).title).toBe("thinkthread.yaml");

    world.write("thinkthread.yaml", "dms: off");
    const files = [".env", "thinkthread.yaml", "mcp_config.json", "tools/days_between.ts"];
    world.write("mcp_config.json", "{}");
    world.write("tools/days_between.ts", "// mine");
    const before = files.map((path) => read(world, path));
    const second = await world.cli(["init", "--anthropic-key", "sk-ant-some-other-key"], { env });
    expect(files.map((path) => read(world, path))).toEqual(before);
    expect(second.printed).toMatch(/ANTHROPIC_API_KEY: Already in \.env[\s\S]*--anthropic-key: Not used/);
    expect(second.printed).not.toContain("Not ignored");
    expect(world.output).not.toContain("sk-ant-");
  },
  { on: ["slack"], claude },
);

scenario(
  "init adds to a .env in its own encoding and line ends, and copies nothing from the environment",
  async (world) => {
    const encodings = [
      (text: string) => Buffer.from(`\uFEFF${text}`),
      (text: string) => Buffer.from(text, "latin1"),
      (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le"),
      (text: string) => Buffer.from(text, "utf16le").swap16(),
    ];
    const args = ["init", "--no-check", "--discord-token", "with#hash$&", "--slack-bot-token", "xoxb-untried"];
    for (const encode of encodings) {
      world.write(".env", encode('DISCORD_TOKEN="" # café\r\nOTHER=1'));
      expect((await world.cli(args)).printed).toContain("ANTHROPIC_API_KEY: Used from the environment");
      const expected = "DISCORD_TOKEN='with#hash$&' # café\r\nOTHER=1\r\nSLACK_BOT_TOKEN=xoxb-untried\r\n";
      expect(read(world, ".env")).toEqual(encode(expected));
    }
    expect(world.output).toContain("cannot start yet, so set SLACK_APP_TOKEN");
    expect(world.model.lookups).toEqual([]);
  },
  { on: ["slack"] },
);

scenario(
  "on a terminal, start offers init, which asks again after a bad token and saves what it has when stopped",
  async (world) => {
    const closed = await serve(() => {});
    closed.close();
    const { SLACK_BOT_TOKEN = "", SLACK_APP_TOKEN = "" } = world.chat.env;
    const urls = { ...withNoTokens(world), ANTHROPIC_BASE_URL: world.model.url, DISCORD_API_URL: closed.url };
    const env = { PATH: process.env.PATH, HOME: world.dir, NODE: process.execPath, BIN, ...urls };

    async function converse(args: string, exchanges: [sees: RegExp, types: string][]) {
      const command = `stty cols 120 rows 40; "$NODE" "$BIN" ${args}`;
      const terminal = spawn("script", ["-qec", command, "/dev/null"], { cwd: world.dir, env });
      const ended = once(terminal, "close");
      terminal.stdout.setEncoding("utf8").on("data", (text) => {
        world.output += text;
      });
      try {
        let from = world.output.length;
        for (const [sees, types] of exchanges) {
          await until(String(sees), () => sees.test(world.output.slice(from)));
          from = world.output.length;
          terminal.stdin.write(types);
        }
        return (await ended)[0];
      } finally {
        terminal.kill();
      }
    }

    const stopped = await converse("start", [
      [/Watch the demo/, "\u001B[B\r"],
      [/Where does the model run/, "\r"],
      [/The model's id/, "\r"],
      [/Claude API key, or Enter/, "sk-ant-the-wrong-key\r"],
      [/did not accept.*or Enter/s, `${KEY}\r`],
      [/Set up Slack\?/, "\r"],
      [/manifest_json=.*Slack bot token/s, `${SLACK_APP_TOKEN}\r`],
      [/swapped.*or Enter/s, `${SLACK_BOT_TOKEN}\r`],
      [/app-level token \(xapp/, `${SLACK_APP_TOKEN}\r`],
      [/Set up Discord\?/, "\u0004"],
    ]);
    const model = { THINKTHREAD_MODEL: "claude-sonnet-5-6", ANTHROPIC_API_KEY: KEY };
    expect([stopped, saved(world)]).toEqual([130, { ...model, SLACK_BOT_TOKEN, SLACK_APP_TOKEN }]);

    const finished = await converse("init", [
      [/Set up Discord\?/, "\r"],
      [/Discord bot token/, "untried-token\r"],
      [/Could not connect.*Keep it unchecked\?/s, "\r"],
      [/admins' user ids/, "ana\r"],
      [/not a user id.*admins' user ids/s, "U0123ABCD, 123456789012345678\r"],
    ]);
    expect([finished, saved(world).DISCORD_TOKEN]).toEqual([0, "untried-token"]);
    expect(saved(world).THINKTHREAD_ADMINS).toBe("U0123ABCD, 123456789012345678");
    expect(world.output).not.toMatch(/sk-ant-|fake-token|untried/);
  },
  // The terminal comes from util-linux's script.
  { on: process.platform === "linux" ? ["slack"] : [], claude },
);
