// Row 5: three people each start a thread of 5 turns in one channel. With the product, someone else then follows up in
// each, for 5 more turns; the floor remembers nothing, so it is asked no follow-up. Every request body is compared, as
// it arrived, with the one before it in its thread. It repeats "all but the new turn" if it starts with the whole of
// that one, short of the two brackets that close it.
import type { FakeThread, Someone } from "../../test/fakes/chat.js";
import type { ClaudeRequest } from "../../test/fakes/claude.js";
import { type Contender, startFloor, startProduct, using } from "../contender.js";
import { both, exactly, type Measurement, median, under } from "../figures.js";
import { ORDINARY } from "../questions.js";

const ASKERS: Someone[] = ["ana", "ben", "chen"];
const CLOSING = "]}";

async function converse(bot: Contender, user: Someone, followsUp: boolean): Promise<ClaudeRequest[]> {
  const requests: ClaudeRequest[] = [];
  const onRequest = (request: ClaudeRequest) => requests.push(request);
  async function ask(where: string | FakeThread, asker: Someone) {
    const { thread, answered } = bot.ask(where, { ...ORDINARY, turnMs: 0, user: asker, onRequest });
    await bot.within(60_000, "an answer", answered);
    return thread;
  }
  const thread = await ask("ops", user);
  if (followsUp) await ask(thread, user === "ana" ? "ben" : "ana");
  return requests;
}

function sharedBytes(one: Buffer, other: Buffer): number {
  const differsAt = one.findIndex((byte, index) => byte !== other[index]);
  return differsAt < 0 ? one.length : differsAt;
}

async function observe(bot: Contender, followsUp: boolean) {
  const threads = await Promise.all(ASKERS.map((user) => converse(bot, user, followsUp)));
  const steps = threads.flatMap((requests) =>
    requests.slice(1).map(({ text }, index) => {
      const [last, next] = [Buffer.from(requests[index]?.text ?? ""), Buffer.from(text)];
      const shared = sharedBytes(last, next);
      return { share: shared / next.length, isWhole: shared >= last.length - CLOSING.length };
    }),
  );
  return {
    share: 100 * median(steps.map(({ share }) => share)),
    whole: (100 * steps.filter(({ isWhole }) => isWhole).length) / steps.length,
    bytes: Buffer.byteLength(threads[0]?.[0]?.text ?? ""),
    prompts: new Set(threads.flat().map(({ body }) => JSON.stringify([body.tools, body.system]))).size,
  };
}

export const caching: Measurement = {
  name: "caching",
  rows: [5],
  async run(setting) {
    const seen = {
      floor: await using(startFloor(setting), (bot) => observe(bot, false)),
      product: await using(startProduct(setting), (bot) => observe(bot, true)),
    };
    const of = (field: keyof typeof seen.floor) => both(seen, (each) => each[field]);
    return [
      { row: 5, measure: "Share of a request that repeats the last, median", unit: "%", ...of("share") },
      { row: 5, measure: "Requests that repeat all but the new turn", unit: "%", ...exactly(100, of("whole")) },
      { row: 5, measure: "Versions of tools and system in a channel", unit: "", ...exactly(1, of("prompts")) },
      { row: 5, measure: "Bytes in the request for a one-line question", unit: "", ...under(16_000, of("bytes")) },
    ];
  },
};
