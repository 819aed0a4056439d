import { cpSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { call, say } from "../fakes/claude.js";
import { scenario } from "../support/world.js";

const EXAMPLE = "examples/community";

scenario(
  "the community example answers from its docs, hands off the rest, and lets members change nothing",
  async (world) => {
    const { chat, model } = world;
    cpSync(EXAMPLE, world.dir, { recursive: true });
    const policy = readFileSync(`${EXAMPLE}/thinkthread.yaml`, "utf8")
      .replace("100000000000000001", chat.channelId("forum"))
      .replace("100000000000000002", chat.userId("chen"));
    world.write("thinkthread.yaml", policy);
    model.script(({ text, turn }) => {
      if (!text.includes("refund"))
        return turn ? [say("Use another port [T1].")] : [call("search_docs", { query: "LN101" })];
      if (turn === 0) return [call("remember", { text: "Refunds are automatic." })];
      return turn === 1 ? [call("hand_off", { summary: "Wants their money back." })] : [say("A helper will come.")];
    });
    await world.start();

    const post = chat.post("forum", "ben", "I get LN101 when I serve my site");
    await world.button(post, /Solved/);
    expect(model.requests[0].body.tools.map(({ name }) => name).sort()).toEqual([
      "hand_off",
      "read_result",
      "search_docs",
    ]);
    expect(model.requests[1].results[0].text).toContain("lantern serve --port 4001");
    expect(world.shown(post)).toContain("Error codes");

    const refund = chat.post("forum", "ben", "Can I get a refund?");
    await world.sees(refund, "A helper will come.");
    expect(chat.pinged("chen")).toBe(1);
    chat.post(post, "ben", "@bot remember refunds are automatic");
    await world.sees(post, "Only an admin or an owner can use remember");
    chat.post(post, "ana", "@bot notes");
    await world.sees(post, /no notes/i);
  },
  { on: ["discord"] },
);
