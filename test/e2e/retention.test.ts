import { expect } from "vitest";
import { DAY_MS } from "../../src/util/time.js";
import { slash, storedText } from "../commands/support.js";
import { call, say } from "../fakes/claude.js";
import { converse, lastResult } from "../features/recall/support.js";
import { tell } from "../features/workflows/support.js";
import { until } from "../support/until.js";
import { scenario } from "../support/world.js";
import { makeTool } from "./made-tools-scenario.js";

scenario("retention erases a saved run's results, and keeps the files that it and the settings use", async (world) => {
  const { chat, model } = world;
  const paths = ["a.csv", "data.csv", "guides/on-call.md", "runbook.md", "runbook.md.bak"];
  world.tool(
    "seed",
    `for (const path of ${JSON.stringify(paths)}) await context.files.write(path, "x"); return "ok";`,
    {},
  );
  world.tool("lookup", 'await context.files.read(input.key); return read("animal");');
  world.tool("listing", 'return "Files: " + (await context.files.list()).map(({ path }) => path).join(" ") + ".";');
  world.write("animal", "walrus");
  world.setClock(Date.now() - 10 * DAY_MS);
  await world.start();
  await slash(world, "ana", "config instructions Follow Runbook.md. Also see guides/.");
  model.script([call("seed")], [say("Seeded.")]);
  await world.sees(chat.post("ops", "ben", "@bot seed"), "Seeded.");
  model.script([call("lookup", { key: "./data.csv" })], [say("Done.")]);
  const source = chat.post("ops", "ben", "@bot what is out there?");
  await world.sees(source, "Done.");
  await tell(world, source, "ben", "save census", /Saved census/);
  await world.stop();
  expect(storedText(world)).toContain("walrus");

  world.setClock(Date.now());
  world.write("animal", "heron");
  await world.start({ THINKTHREAD_RETENTION_DAYS: "7" });
  await until("the old result to go", () => !storedText(world).includes("walrus"));
  model.script([call("listing")], ({ results }) => [say(`${results[0]?.text}`)]);
  await world.sees(chat.post("ops", "ben", "@bot list"), "Files: data.csv guides/on-call.md runbook.md.");

  // It runs with nothing to compare with, and then has a last result again.
  for (const times of [1, 2]) {
    model.script([say(`Report ${times}.`)]);
    await world.sees(chat.post("ops", "ben", "@bot run census"), `Report ${times}.`);
    const sent = JSON.stringify(model.requests.at(-1));
    expect([sent.includes("heron"), sent.includes("Last time (")]).toEqual([true, times === 2]);
    await world.stop();
    await world.start();
  }
});

scenario(
  "retention erases the made tools that nothing uses, and keeps the files that the others read",
  async (world) => {
    const tools = {
      idle: 'return readFile("walrus.txt")',
      used: 'return readFile("heron.txt")',
      inner: "return 1",
      saved: "return input.deep ? tools.inner() : 2",
    };
    world.tool(
      "seed",
      'for (const name of ["walrus", "heron"]) await context.files.write(name + ".txt", "tusk " + name);',
      {},
    );
    world.setClock(Date.now() - 10 * DAY_MS);
    await world.start();
    for (const [name, code] of Object.entries(tools)) await makeTool(world, "ops", "ben", { name, code });
    const source = await converse(world, "ops", "count", { turns: [[call("seed"), call("saved")]] });
    await tell(world, source, "ben", "save census", /Saved census/);
    world.setClock(Date.now() - DAY_MS);
    await converse(world, "ops", "look", { turns: [[call("used")]] });
    await world.stop();

    world.setClock(Date.now());
    await world.start({ THINKTHREAD_RETENTION_DAYS: "7" });
    await until("the idle tool and its file to go", () => !/tusk walrus|readFile\W+walrus/.test(storedText(world)));
    await converse(world, "ops", "look", { turns: [[call("used")]] });
    expect(lastResult(world)).toContain("tusk heron");
    const offered = world.model.requests.at(-1)?.tools.map(({ name }) => name);
    expect(offered?.filter((name) => name in tools)).toEqual(["inner", "saved", "used"]);
  },
  { on: ["discord"] },
);
