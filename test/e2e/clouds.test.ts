// The bot and its commands on vendors other than Claude's own API, with no Claude key.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { parseEnvFile } from "../../src/config/env-file.js";
import { say } from "../fakes/claude.js";
import { CLOUD_SECRET } from "../fakes/cloud.js";
import { cloudVendor, type FakeVendor, openAiVendor } from "../models/support.js";
import { scenario } from "../support/world.js";

const NO_CLAUDE = { ANTHROPIC_API_KEY: "" };

const started: FakeVendor[] = [];
afterAll(() => {
  for (const api of started) api.close();
});

async function answering<Api extends FakeVendor>(starting: Promise<Api>, text = "OK"): Promise<Api> {
  const api = await starting;
  api.script([say(text)]);
  started.push(api);
  return api;
}

scenario(
  "one cloud finishes a run when another is down, and doctor checks every model that is named",
  async (world) => {
    const [bedrock, vertex, foundry] = await Promise.all([
      answering(cloudVendor("bedrock")),
      answering(cloudVendor("vertex"), "Twelve."),
      answering(cloudVendor("foundry")),
    ]);
    const env = { ...NO_CLAUDE, ...bedrock.env, ...vertex.env, ...foundry.env, THINKTHREAD_MODEL: bedrock.model };
    world.write("thinkthread.yaml", `defaults:\n  challenger: ${foundry.model}\n`);
    await world.start(env);
    await world.sees(world.chat.post("ops", "ana", `@bot config fallback ${vertex.model}`), vertex.model);
    // A wait that is longer than the fallback allows ends the retries at once.
    bedrock.script({ status: 503, type: "api_error", headers: { "retry-after": "20" } }, [say("OK")]);
    await world.sees(world.chat.post("ops", "ben", "@bot how many?"), "Twelve.");

    const sound = await world.cli(["doctor"], { env });
    for (const { model } of [bedrock, vertex, foundry]) expect(sound.printed).toContain(`✓ Model ${model}: Answers`);
    expect(sound.code).toBe(0);

    const stale = await world.cli(["doctor"], {
      env: { ...env, CLOUDSDK_AUTH_ACCESS_TOKEN: "stale", ANTHROPIC_FOUNDRY_API_KEY: "stale" },
    });
    expect(stale.printed).toMatch(/✗ Vertex AI credentials: .* is named by config fallback in slack/);
    expect(stale.printed).toMatch(/✗ Foundry API key: .* is named by thinkthread.yaml line 2/);
    expect([stale.code, world.model.requests, bedrock.violations]).toEqual([1, [], []]);
    expect(world.output).not.toContain(CLOUD_SECRET);
  },
  { on: ["slack"] },
);

scenario(
  "init checks another vendor's credentials, the model and the admins before it writes them",
  async (world) => {
    const api = await answering(cloudVendor("mantle"));
    const env = {
      ...NO_CLAUDE,
      THINKTHREAD_ADMINS: "",
      ANTHROPIC_BEDROCK_MANTLE_BASE_URL: api.env.ANTHROPIC_BEDROCK_MANTLE_BASE_URL,
    };
    const good = [
      "--model",
      api.model,
      "--aws-region",
      "eu-west-1",
      "--bedrock-key",
      CLOUD_SECRET,
      "--admins",
      "U01ANA,U02BEN",
    ];
    const init = (...flags: string[]) => world.cli(["init", ...good, ...flags], { env });
    for (const [flag = "", value = "", why = ""] of [
      ["--bedrock-key", "stale-key", "did not accept the credentials"],
      ["--bedrock-key", "sk-ant-for-claude", "That is a Claude API key"],
      ["--admins", "ana", "not a user id"],
      ["--model", "bedrock:", "one word"],
    ]) {
      const { code, printed } = await init(flag, value);
      expect(printed).toMatch(new RegExp(`${why}.*Nothing was written.*${flag}`, "s"));
      expect([code, existsSync(join(world.dir, ".env"))]).toEqual([1, false]);
    }
    api.script({ status: 404, type: "not_found_error", message: "The model does not exist." }, [say("OK")]);
    expect((await init()).printed).toContain("Nothing was written. Correct --model");

    expect((await init("--openai-key", "for-the-fallback")).code).toBe(0);
    expect(parseEnvFile(readFileSync(join(world.dir, ".env")), ".env")).toEqual({
      ...NO_CLAUDE,
      THINKTHREAD_MODEL: api.model,
      AWS_REGION: "eu-west-1",
      AWS_BEARER_TOKEN_BEDROCK: CLOUD_SECRET,
      OPENAI_API_KEY: "for-the-fallback",
      THINKTHREAD_ADMINS: "U01ANA,U02BEN",
    });
    expect(JSON.stringify(api.received)).not.toContain("sk-ant-");
    expect(world.output).not.toMatch(/cannot start|fake-cloud-secret/);
  },
  { on: ["slack"] },
);

scenario(
  "eval runs on any vendor, and init warns of a model that has no price",
  async (world) => {
    world.write("cases.json", { cases: [{ name: "count", question: "How many?", mustSay: ["twelve"] }] });
    const local = await answering(openAiVendor("chat"), "Twelve.");
    const THINKTHREAD_PRICES = JSON.stringify({ [local.model]: { input: 0, output: 0 } });
    for (const api of [local, await answering(cloudVendor("vertex"), "Twelve.")]) {
      const args = ["eval", "cases.json", "--model", api.model, "--trials", "1", "--think", "off", "--json"];
      const { code, printed } = await world.cli(args, { env: { ...NO_CLAUDE, ...api.env, THINKTHREAD_PRICES } });
      expect(printed).toContain('"status": "passed"');
      expect([code, api.requests.length]).toEqual([0, 1]);
    }
    const { code, printed } = await world.cli(["init", "--model", local.model], {
      env: { ...NO_CLAUDE, ...local.env },
    });
    expect([code, printed]).toEqual([0, expect.stringContaining(`! Price of ${local.model}`)]);
  },
  { on: ["slack"] },
);
