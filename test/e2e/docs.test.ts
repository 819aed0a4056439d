import { expect } from "vitest";
import { call, say } from "../fakes/claude.js";
import { scenario } from "../support/world.js";

scenario("docs are searched after a refresh, and citations link to or name their sources", async (world) => {
  const { chat, model } = world;
  world.tool("metrics", 'return "fine";');
  world.tool("seen", "return context.thread.hasSeenUrl('https://mirror.test/setup');");
  model.script(
    [
      call("search_docs", { query: "prefix backup" }),
      call("metrics", { key: "pool" }),
      call("search_docs", { page: "x" }),
    ],
    [call("seen", {})],
    [say("Set a prefix [T1]. Take a backup first![T1] The pool is fine [T2, T3]. Keep `List[T1]`. DONE")],
  );
  await world.start({ THINKTHREAD_KNOWLEDGE_URL: "https://acme.test/docs" });
  chat.slash("ops", "ana", "/think tools");
  await world.says("metrics");
  expect(chat.everything()).not.toContain("search_docs");

  world.write("knowledge/install.md", "# Installing\n\nSet a prefix, as https://mirror.test/setup shows.");
  world.write("knowledge/upgrade (v2).md", "# Upgrading [@everyone]\n\nTake a backup first.");
  chat.slash("ops", "ana", "/think refresh");
  await world.says(/Docs:\W+2 pages/);
  const shown = chat.post("ops", "ben", "@bot how?");
  await world.sees(shown, "DONE");
  expect(world.shown(shown)).toContain("Set a prefix [[T1]](https://acme.test/docs/install).");
  expect(world.shown(shown)).toContain(
    "first! [[T1]](https://acme.test/docs/upgrade%20%28v2%29) The pool is fine [T2, T3].",
  );
  expect(model.requests.at(-1).results.at(-1).text).toContain("true");
  expect(model.requests.at(-1).text).not.toContain(world.dir);

  chat.slash("sales", "ana", "/think config verbosity quiet");
  await world.says("quiet");
  const quiet = chat.post("sales", "ben", "@bot how?");
  await world.sees(quiet, "DONE");
  expect(world.shown(quiet)).toContain("Set a prefix ([Installing](https://acme.test/docs/install)).");
  expect(world.shown(quiet)).toContain("fine (metrics, key: pool; T3: search_docs, page: x). Keep `List[T1]`.");
});
