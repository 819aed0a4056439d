import { expect } from "vitest";
import { slash } from "../commands/support.js";
import { call, say } from "../fakes/claude.js";
import { tell, told } from "../features/workflows/support.js";
import { until } from "../support/until.js";
import { scenario } from "../support/world.js";

scenario("questions and commands are told apart, and the thread shows the whole answer", async (world) => {
  const { chat, model } = world;
  model.script([say("\u001B[32mAnswered\u001B[0m.")]);
  await world.start();
  expect(await slash(world, "ana", "`config verbosity quiet`")).toContain("is now: quiet");
  expect(await slash(world, "ana", "config timezone EST")).toContain("America/New");
  expect(await slash(world, "ana", "config efort high")).toContain("no setting");
  expect(await slash(world, "ana", "stauts")).toContain("no command");
  for (const question of ["why is it slow?", "show me the errors", "status of checkout"]) {
    chat.slash("sales", "chen", `/think ${question}`);
    await until("the question", () =>
      model.requests.some((request) => JSON.stringify(request.body).includes(question)),
    );
  }
  const reminder = await tell(world, "ops", "ben", "remember to restart the pool at 5pm", /Answered/);
  expect(reminder.shown).toMatch(/^Answered\./);
  expect(told(world).includes("America/Los_Angeles, the asker's")).toBe(chat.platform === "slack");

  const rows = Array.from({ length: 900 }, (_, n) => `| host-${n} | ${"up ".repeat(10)}|`);
  const table = ["| Host | State |", "|---|---|", ...rows].join("\n");
  model.script([say(`Hosts:\n\n${table}\n\nAll up.`), call("remember", { text: "All are up." })], [say("Saved it.")]);
  const { thread } = await tell(world, "ops", "ben", "list the hosts", /Saved it/);
  const file = await until("the table", () => chat.files(thread)[0]);
  expect(String(file.bytes)).toBe(`${table}\n`);
  const answer = chat.replies(thread).find((text) => text.includes("Saved it"));
  expect(answer).toMatch(/^Hosts:.*host-4 [^h]*The whole table \(900 rows\) is in `table-1.md`.*All up\./s);
});
