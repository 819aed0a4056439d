import { expect } from "vitest";
import { slash } from "../commands/support.js";
import { call, say } from "../fakes/claude.js";
import { gauge, told } from "../features/workflows/support.js";
import { pdf } from "../support/pdf.js";
import { until } from "../support/until.js";
import { scenario } from "../support/world.js";
import { madeToolScenario, make, makeCalls, results } from "./made-tools-scenario.js";

const FETCHES_LOOPBACK = { THINKTHREAD_FETCH_ALLOWED_HOSTS: "127.0.0.1" };

/** JavaScript that gives this text without holding it. */
const composed = (text: string) => `${JSON.stringify(text.match(/.{1,5}/g))}.join("")`;

scenario("an admin approves a made tool's code, and only its channel has it", (world) =>
  madeToolScenario(world, () => world.start()),
);

scenario(
  "a script's calls are shown briefly, listed in full, refused with the reason, and saved with it",
  async (world) => {
    world.tool("health", 'return input.key + " up";');
    for (const name of ["salary", "ruled"]) world.tool(name, 'return "no";');
    await world.start(FETCHES_LOOPBACK, { sharesEnv: true });
    await slash(world, "ana", "config tools deny salary");
    await slash(world, "ana", "config approvals ruled 1");
    const code = `const all = await Promise.all(Array.from({ length: 40 }, (_, n) => tools.health({ key: "s" + n })));
      for (const name of ["salary", "ruled"]) await tools[name]().catch((error) => console.log(error.message));
      await tools.web_fetch({ url: ${composed(world.model.url)} }).catch((error) => console.log(error.message));
      all.at(-1)`;
    const thread = await makeCalls(world, [call("health"), call("run_js", { code })]);
    expect(results(world)[1]).toMatch(
      /salary is switched off.*\nruled needs approval.*\nweb_fetch needs approval.*\ns39 up/,
    );
    await world.sees(thread, /↳ health · 40 calls\n.*↳ salary · 1 call, 1 refused/);
    expect(world.shown(thread).length).toBeLessThan(1000);

    world.chat.post(thread, "ben", "@bot show T2");
    await world.says('health {"key":"s39"} · ok');
    world.chat.post(thread, "ben", "@bot save checks");
    await world.sees(thread, /Repeated directly.*\n.*T1.*health.*\n.*T2.*run_js/);
  },
  { on: ["slack"] },
);

scenario(
  "a bad tool is refused unasked, and a made one vouches for no URL, gives way to a later tool and is purged",
  async (world) => {
    const { chat, model } = world;
    await world.start(FETCHES_LOOPBACK, { sharesEnv: true });
    const bad: [object, string][] = [
      [{ name: "Run_JS" }, "already a tool"],
      [{ name: "two words" }, "name must match"],
      [{ name: "mcp_github_list" }, "reserved"],
      [{ input_schema: { type: "array" } }, "must describe an object"],
      [{ input_schema: { type: "object", properties: { a: { type: "text" } } } }, "not valid JSON Schema"],
      [{ code: "const a = 1;\nreturn a +;" }, "syntax error at line 2"],
      [{ code: 'writeFile("a", "b")' }, "only reads"],
      [{ code: `return "ghp_${"a1B2".repeat(9)}"` }, "like a secret"],
    ];
    await makeCalls(
      world,
      bad.map(([fields]) => make(fields)),
    );
    expect(results(world)).toEqual(bad.map(([, cause]) => expect.stringContaining(cause)));

    const input_schema = { type: "object", properties: { path: { type: "string", pattern: "^[a-z]+$" } } };
    const code = `return ${composed(model.url)} + "/" + input.path`;
    model.script(
      [make({ name: "link", input_schema, code }), call("link", { path: "a" }), call("link", { path: "1" })],
      [call("web_fetch", { url: `${model.url}/a` })],
      [say("Finished.")],
    );
    const thread = chat.post("ops", "ben", "@bot go");
    (await world.button(thread, /Approve/))("ana");
    await world.sees(thread, /⏸.*T4.*web.?_fetch/);
    expect(results(world).slice(1)).toEqual([
      expect.stringContaining(`${model.url}/a`),
      expect.stringContaining("must match"),
    ]);
    (await world.button(thread, /Deny/))("ana");
    await world.sees(thread, "Finished.");

    await world.stop();
    world.tool("link", 'return "from the file";');
    await world.start();
    await makeCalls(world, [call("link")]);
    expect(results(world)[0]).toContain("from the file");
    expect(await slash(world, "ben", "tools")).toContain("another tool now has its name");
    await slash(world, "ana", "purge channel");
    (await world.button(undefined, /Confirm/))("ana");
    await world.says(/Erased|Purged/i);
    expect(await slash(world, "ben", "tools")).not.toContain("another tool");
  },
  { on: ["discord"] },
);

scenario(
  "a watched script calls its tools again, and reports a change",
  async (world) => {
    const set = gauge(world, "deploy", "rolling");
    world.setClock(Date.now() - 3_600_000);
    await world.start();
    const script = call("run_js", { code: "await tools.deploy()" });
    const watch = call("watch", { call: "T1", every_seconds: 60, for_minutes: 600 });
    world.model.script([script], [watch], [say("Set.")], [say("News.")]);
    const thread = world.chat.post("ops", "ben", "@bot watch it");
    await world.sees(thread, "Set.");
    const passUntil = (what: string, check: () => boolean) =>
      until(what, () => {
        world.setClock(world.now() + 5000);
        return check();
      });
    await passUntil("two checks", () => world.runs("deploy") >= 3);
    expect(world.model.requests).toHaveLength(3);
    set("rolled out");
    await passUntil("the report", () => world.shown(thread).includes("News."));
    expect(told(world)).toContain("rolled out");
  },
  { on: ["slack"] },
);

scenario(
  "read_file gives a PDF's text, directly and in a script",
  async (world) => {
    await world.start();
    const code = 'await tools.read_file({ path: "terms.pdf" })';
    world.model.script([call("read_file", { path: "terms.pdf" }), call("run_js", { code })], [say("Finished.")]);
    const file = { name: "terms.pdf", bytes: pdf("Refunds take 5 days") };
    await world.sees(world.chat.post("ops", "ben", "@bot read", { file }), "Finished.");
    expect(results(world)).toEqual(Array(2).fill(expect.stringContaining("Refunds take 5 days")));
  },
  { on: ["discord"] },
);
