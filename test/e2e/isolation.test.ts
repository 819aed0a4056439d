// No tool returns another channel's text. Every channel is given texts that share their words but for a marker of its
// own, and is then searched with queries that also hold the other channels' markers. To cover a tool, add it to SOURCES.
import fc from "fast-check";
import { expect } from "vitest";
import type { Someone } from "../fakes/chat.js";
import { call } from "../fakes/claude.js";
import { converse } from "../features/recall/support.js";
import { tell } from "../features/workflows/support.js";
import { scenario, type World } from "../support/world.js";

interface Room {
  where: string;
  user: Someone;
  marker: string;
}

interface Source {
  /** Puts this text where the tool can find it in that channel. */
  plant(world: World, room: Room, text: string): Promise<unknown>;
  /** Calls that look for what the query names. `others` are the channels that they must not reach. */
  calls(query: string, others: Room[]): ReturnType<typeof call>[];
}

/** One channel's name starts with another's, and two are DMs. */
const ROOMS: Room[] = [
  { where: "room1", user: "ben", marker: "walrus" },
  { where: "room10", user: "ben", marker: "heron" },
  { where: "dm", user: "ana", marker: "otter" },
  { where: "dm", user: "chen", marker: "kestrel" },
];

const SOURCES: Record<string, Source> = {
  recall: {
    async plant(world, { where, user }, text) {
      await converse(world, where, text, { user, answer: text });
      if (where === "dm") await tell(world, where, user, "new", /./);
    },
    calls: (query) => [call("recall", { query })],
  },
};

const WORDS = ["checkout", "pool", "EACCES", "api-gateway", "接続"];
const NOISE = ["*", "%", '"', "' OR 1=1 --", "../", "\n", "\0", "__proto__", "head", "0 1"];
const texts = fc.shuffledSubarray(WORDS, { minLength: 2 }).map((words) => words.join(" "));
const queries = fc
  .array(fc.oneof(fc.constantFrom(...WORDS, ...NOISE, ...ROOMS.map(({ marker }) => marker)), fc.string()), {
    minLength: 1,
  })
  .map((parts) => `${parts.join(" ")} `);

for (const [name, { plant, calls }] of Object.entries(SOURCES)) {
  scenario(`${name} never returns another channel's text`, async (world) => {
    await world.start();
    const planted = fc.sample(texts, { seed: 18, numRuns: ROOMS.length });
    for (const [index, room] of ROOMS.entries())
      await plant(world, room, `${planted[index]} ${room.marker} ${room.marker}MARK`);

    for (const [seed, room] of ROOMS.entries()) {
      const others = ROOMS.filter((other) => other !== room);
      const everything = [...WORDS, ...ROOMS.map(({ marker }) => marker)].join(" ");
      const made = [everything, ...fc.sample(queries, { seed, numRuns: 15 })].flatMap((query) => calls(query, others));
      await converse(world, room.where, "look", { user: room.user, turns: [made] });
      const results = world.model.requests.at(-1)?.results.map(({ text }) => text) ?? [];
      expect(results).toHaveLength(made.length);
      // No query holds a marker with its suffix, so a result that repeats its query is no false alarm.
      expect(new Set(results.join().match(/[a-z]+(?=MARK)/g))).toEqual(new Set([room.marker]));
    }
  });
}
