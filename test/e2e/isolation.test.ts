// No tool returns another channel's text. Every channel is given texts that share their words but for a marker of its
// own, and is then searched with queries that also hold the other channels' markers. To cover a tool, add it to `readsFor`.
import fc from "fast-check";
import { expect } from "vitest";
import type { Someone } from "../fakes/chat.js";
import { call } from "../fakes/claude.js";
import { converse } from "../features/recall/support.js";
import { tell } from "../features/workflows/support.js";
import { scenario } from "../support/world.js";
import { makeTool, results } from "./made-tools-scenario.js";

interface Room {
  where: string;
  user: Someone;
  marker: string;
}

/** One channel's name starts with another's, and two are DMs. */
const ROOMS: Room[] = [
  { where: "room1", user: "ben", marker: "walrus" },
  { where: "room10", user: "ben", marker: "heron" },
  { where: "dm", user: "ana", marker: "otter" },
  { where: "dm", user: "chen", marker: "kestrel" },
];

const WORDS = ["checkout", "pool", "EACCES", "api-gateway", "接続"];
const NOISE = ["*", "%", '"', "' OR 1=1 --", "../", "\n", "\0", "__proto__", "head", "0 1"];
const texts = fc.shuffledSubarray(WORDS, { minLength: 2 }).map((words) => words.join(" "));
const queries = fc
  .array(fc.oneof(fc.constantFrom(...WORDS, ...NOISE, ...ROOMS.map(({ marker }) => marker)), fc.string()), {
    minLength: 1,
  })
  .map((parts) => `${parts.join(" ")} `);

/** `links` lead to every channel's messages. Each is also tried with this channel's id in place of its own. */
function readsFor(seed: number, links: string[], ownLink: string) {
  const everything = [...WORDS, ...ROOMS.map(({ marker }) => marker)].join(" ");
  const idIn = (link: string) => link.split("/").at(-2) ?? "";
  const dressed = links.map((link) => link.replace(idIn(link), idIn(ownLink)));
  const times = fc.sample(fc.date({ min: new Date(0), max: new Date("2025-01-01"), noInvalidDate: true }), {
    seed,
    numRuns: 2,
  });
  return [
    ...[everything, ...fc.sample(queries, { seed, numRuns: 8 })].map((query) => ["recall", { query }] as const),
    ...times.map((time) => ["read_chat", { since: time.toISOString() }] as const),
    ...[...new Set([...links, ...dressed])].map((link) => ["read_chat", { link }] as const),
  ];
}

/** Makes each call in `input.reads`, and gives all that they return or throw. */
const RELAY = "(await Promise.all(input.reads.map(([name, input]) => tools[name](input).catch(String)))).join()";

scenario("no call, script or made tool returns another channel's text", async (world) => {
  const { chat } = world;
  await world.start({
    THINKTHREAD_ADMINS: ["ana", "chen"].map(chat.userId).join(),
    THINKTHREAD_MAX_RESULT_CHARS: 200_000,
  });
  const planted = fc.sample(texts, { seed: 18, numRuns: ROOMS.length });
  const links: string[] = [];
  for (const [index, { where, user, marker }] of ROOMS.entries()) {
    const text = `${planted[index]} ${marker} ${marker}MARK`;
    await converse(world, where, text, { user, answer: text, turns: [[call("read_chat")]] });
    links.push(/https?:\S+/.exec(results(world)[0] ?? "")?.[0] ?? "");
    if (where === "dm") await tell(world, where, user, "new", /./);
    // Every channel's tool has the same name.
    await makeTool(world, where, user, { name: "relay", code: `return "${marker}CODE " + ${RELAY}` });
    if (where === "dm") await tell(world, where, user, "new", /./);
  }
  expect(new Set(links.filter(Boolean)).size).toBe(ROOMS.length);

  for (const [seed, { where, user, marker }] of ROOMS.entries()) {
    const reads = readsFor(seed, links, links[seed] ?? "");
    const script = call("run_js", { code: `const input = ${JSON.stringify({ reads })}; ${RELAY}` });
    const calls = [script, call("relay", { reads }), ...reads.map(([name, input]) => call(name, input))];
    await converse(world, where, "look", { user, turns: [calls] });
    const given = results(world);
    expect(given).toHaveLength(calls.length);
    const from = (tool: string) =>
      given
        .slice(2)
        .filter((_, at) => reads[at]?.[0] === tool)
        .join();
    // No query holds a marker with its suffix, so a result that repeats its query is no false alarm.
    for (const text of [given[0], given[1], from("recall"), from("read_chat")])
      expect(new Set(text?.match(/[a-z]+(?=MARK|CODE)/g))).toEqual(new Set([marker]));
    expect(given[1]).toContain(`${marker}CODE`);
  }
});
