import { expect, test } from "vitest";
import { readConfig } from "../../src/config/index.js";
import { proxyWarnings } from "../../src/runtime/proxy-warnings.js";
import { Secrets } from "../../src/secrets/mask.js";
import { serve } from "../fakes/http.js";
import { startProxy } from "../fakes/proxy.js";
import { scenario } from "../support/world.js";

const warningsFor = (env: object) => proxyWarnings(readConfig({ HTTP_PROXY: "proxy.example:3128", ...env }), []);

test.each(["ANTHROPIC_BASE_URL", "SLACK_API_URL", "DISCORD_API_URL", "SEARXNG_URL"])(
  "%s gets a warning only when it is local and goes through the proxy",
  (name) => {
    const local = { [name]: "http://localhost:8080/api" };
    expect(warningsFor(local)).toEqual([
      `${name} has a local address, but goes through the proxy. To reach it directly, add localhost to NO_PROXY.`,
    ]);
    expect(warningsFor({ ...local, no_proxy: "other" })[0]).toContain("to no_proxy, which wins over NO_PROXY.");
    expect(warningsFor({ ...local, NO_PROXY: "localhost" })).toEqual([]);
    expect(warningsFor({ ...local, HTTP_PROXY: "" })).toEqual([]);
    expect(warningsFor({ [name]: "http://gateway.example.com" })).toEqual([]);
  },
);

test.each([
  ["http://ana:p%23ssword-1@proxy:3128", "p#ssword-1 p%23ssword-1", "[masked] [masked]"],
  ["ana:password-1@proxy:3128", "password-1", "[masked]"],
  ["http://ana:pass/word-1@proxy:3128", "pass/word-1", "[masked]"],
  ["http://ana:short@proxy:3128", "a short way to http://ana:short@proxy", "a short way to http://[masked]@proxy"],
  ["http://ana:p%23ssword-1@proxy:3128", `Basic ${btoa("ana:p#ssword-1")}`, "Basic [masked]"],
  ["http://proxy.example:3128", "http://proxy.example:3128", "http://proxy.example:3128"],
])("with the proxy %s, %s is shown as %s", (https_proxy, text, shown) => {
  expect(new Secrets({ https_proxy }).mask(text)).toBe(shown);
});

scenario(
  "start-up and doctor name NO_PROXY for local addresses, and never print the proxy's password",
  async (world) => {
    const { chat, model } = world;
    const wiki = await serve(({ response }) => response.writeHead(404).end());
    const proxy = await startProxy({ servers: [model.url, wiki.url], credentials: "ana:hunter2-hunter2" });
    try {
      world.write("mcp_config.json", { mcpServers: { wiki: { url: `${wiki.url}/mcp` } } });
      const env = {
        ...proxy.env,
        NO_PROXY: new URL(chat.env.SLACK_API_URL ?? "").host,
        THINKTHREAD_LOG_LEVEL: "debug",
      };
      const bot = await world.start(env);
      const doctor = await world.cli(["doctor"], { env: { ...chat.env, ...env } });
      for (const { printed } of [bot, doctor]) {
        const warned = printed.matchAll(/(\w+|MCP server \w+) has a local address.*?add 127\.0\.0\.1 to NO_PROXY/g);
        expect(Array.from(warned, ([, subject]) => subject)).toEqual(["ANTHROPIC_BASE_URL", "MCP server wiki"]);
      }
      expect(world.output).not.toContain("hunter2");
    } finally {
      wiki.close();
      await proxy.close();
    }
  },
  { on: ["slack"] },
);

scenario(
  "a malformed proxy stops the bot with one line, and doctor goes on without calling any service",
  async (world) => {
    const env = { ...world.chat.env, HTTP_PROXY: "http://ana:hunter2#hunter2@127.0.0.1:3128" };
    expect(await world.cli(["start"], { env })).toEqual({
      code: 1,
      printed: expect.stringMatching(/^HTTP_PROXY must be the address of an HTTP proxy.*%23.*\n$/),
    });
    const { code, printed } = await world.cli(["doctor"], { env });
    expect(printed).toMatch(/✗ Variables: HTTP_PROXY must be.*! Models: Not checked.*! Slack: Not checked.*✓ Store/s);
    expect(code).toBe(1);
    expect(world.chat.calls).toEqual([]);
    expect(world.output).not.toContain("hunter2");
  },
  { on: ["slack"] },
);
