import { expect } from "vitest";
import type { Someone } from "../fakes/chat.js";
import { call, say } from "../fakes/claude.js";
import { until } from "../support/until.js";
import { scenario, type World } from "../support/world.js";

/** The reply to a command in a mention, without Markdown's emphasis and escapes. */
async function byMention({ chat }: World, channel: string, user: Someone, line: string) {
  const thread = chat.post(channel, user, `@bot ${line}`);
  return plain(await until(`a reply to ${line}`, () => chat.replies(thread).join("\n")));
}

async function bySlash({ chat }: World, user: Someone, line: string) {
  const index = chat.asides.length;
  chat.slash("ops", user, line);
  return plain(await until(`a response to ${line}`, () => chat.asides[index]?.text ?? ""));
}

const plain = (markdown: string) => markdown.replace(/[*`\\]/g, "");

scenario("commands work by mention and by slash while the model is down", async (world) => {
  const { chat, model } = world;
  world.tool("lookup", 'return "found";');
  world.write("tools/broken.ts", "export default {");
  model.script({ status: 401, type: "authentication_error" });
  await world.start();

  // Discord needs several messages for the whole list.
  const help = /ask[\s\S]*new[\s\S]*help[\s\S]*status[\s\S]*tools[\s\S]*config/;
  const helpThread = chat.post("ops", "ben", "@bot help");
  await until("the whole list in the thread", () => help.test(chat.replies(helpThread).join("\n")));
  chat.slash("ops", "ben", "/think help");
  await until("the whole list in private", () => help.test(chat.asides.map(({ text }) => text).join("\n")));

  const expected = {
    tools: /lookup[\s\S]*Failed to load[\s\S]*broken\.ts/,
    "tools lookup": /read-only[\s\S]*The lookup tool[\s\S]*"maximum": 7/,
    status: /Model: claude-sonnet-5-6[\s\S]*none in progress/,
    config: /model: claude-sonnet-5-6[\s\S]*verbosity: steps/,
    new: /each thread is its own conversation/,
  };
  for (const [index, [line, reply]] of Object.entries(expected).entries()) {
    expect(await byMention(world, `room${index}`, "ben", line)).toMatch(reply);
    expect(await bySlash(world, "ben", `/think ${line}`)).toMatch(reply);
  }
  expect(await bySlash(world, "ben", "/tools")).toMatch(expected.tools);
  expect(await byMention(world, "room10", "ben", "STATUS!")).toMatch(expected.status);
  expect(await bySlash(world, "ben", "/think tools absent")).toContain('matches "absent"');
  expect(model.requests).toEqual([]);

  model.script([say("An answer.")]);
  await world.sees(chat.post("sales", "ben", "@bot status of the deploy"), "An answer.");
  chat.slash("ops", "ben", "/think ask why is checkout slow?");
  const opened = await until("the opening post", () => chat.topLevel()[0]);
  expect(opened?.text).toContain("ben asked: why is checkout slow?");
  if (opened) await world.sees(opened.thread, "An answer.");
});

scenario("each setting is checked, survives a restart and reaches the model", async (world) => {
  const { chat, model } = world;
  for (const name of ["lookup", "wipe", "other"]) world.tool(name, 'return "done";');
  await world.start();

  expect(await bySlash(world, "ben", "/think config effort low")).toContain("Only an admin");
  const refused = {
    "effort huge": /low, medium, high/,
    "verbosity loud": /steps, compact, quiet/,
    "thinking 12": /1,024/,
    "tools deny absent": /no tool absent/,
    "budget lots": /dollars a day/,
    "timezone Mars": /not a time zone/,
  };
  for (const [line, reply] of Object.entries(refused))
    expect(await bySlash(world, "ana", `/think config ${line}`)).toMatch(reply);
  for (const line of [
    "model claude-opus-5-5",
    "effort HIGH",
    "thinking 8k",
    "verbosity quiet",
    "instructions Answer in “French” & keep it <short>.",
    "tools allow lookup, wipe",
    "tools deny wipe",
    "approvers asker",
    "budget $7.50",
    "timezone europe/berlin",
  ])
    expect(await bySlash(world, "ana", `/think config ${line}`)).toContain("is now");
  await world.stop();

  await world.start();
  expect(await byMention(world, "ops", "ben", "config")).toMatch(
    /claude-opus-5-5[\s\S]*high[\s\S]*8,000[\s\S]*quiet[\s\S]*French[\s\S]*only lookup, wipe; not wipe[\s\S]*Europe\/Berlin[\s\S]*whoever asked[\s\S]*\$7\.50/,
  );
  expect(await byMention(world, "sales", "ben", "config")).not.toMatch(/opus|French|quiet|wipe/);

  model.script([call("wipe"), call("other"), call("lookup")], [say("Bonjour.")]);
  await world.sees(chat.post("ops", "ben", "@bot hello"), "Bonjour.");
  const request = model.requests.at(-1);
  expect(request?.body).toMatchObject({ model: "claude-opus-5-5", output_config: { effort: "high" } });
  expect(request?.text).toContain("Answer in “French” & keep it <short>.");
  expect(request?.tools).not.toContain("wipe");
  expect(world.effects()).toEqual(["start lookup", "end lookup"]);
  expect(await bySlash(world, "ana", "/think config model default")).toContain("claude-sonnet-5-6");
});
