import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { call, say } from "../fakes/claude.js";
import { scenario } from "../support/world.js";

const skill = (description: string) => `---\nname: failover\ndescription: ${description}\n---\nFirst FENCEIT.`;

scenario("skills come and change in a running thread, and give no file from outside their folder", async (world) => {
  const { chat, model } = world;
  const outside = [
    "../broken/SKILL.md",
    join(world.dir, "skills/broken/SKILL.md"),
    "file.md",
    "folder/SKILL.md",
    ".env",
  ];
  const files = [undefined, ".\\references\\hosts.md", ...outside];
  const loads = files.map((file) => call("load_skill", { name: "Failover", file }));
  model.script([say("ONE")], loads, [say("TWO")], [say("THREE")]);
  await world.start({ DB_PASSWORD: "plum-orchard-77" });
  const thread = chat.post("ops", "ben", "@bot hello");
  await world.sees(thread, "ONE");
  expect(JSON.stringify(model.requests[0].body)).not.toMatch(/load_skill|# Skills/);

  world.write("skills/failover/SKILL.md", skill("When PRIMARYDB is down. Use plum-orchard-77."));
  world.write("skills/failover/references/Hosts.md", "The standby is DBTWO.");
  world.write("skills/failover/.env", "OUTSIDE");
  world.write("skills/broken/SKILL.md", "OUTSIDE");
  symlinkSync(join(world.dir, "skills/broken/SKILL.md"), join(world.dir, "skills/failover/file.md"));
  symlinkSync(join(world.dir, "skills/broken"), join(world.dir, "skills/failover/folder"));
  chat.slash("ops", "ana", "/think refresh");
  await world.says(/Skills:\W+1 skill.*broken.*no front matter/s);

  chat.post(thread, "ben", "@bot fail over");
  await world.sees(thread, "TWO");
  const told = JSON.stringify(model.requests[1].body);
  expect(told).toMatch(/one exception.*failover: When PRIMARYDB is down. Use \[masked\]/);
  expect(told).not.toContain("FENCEIT");
  const [text, hosts, ...refused] = model.requests[2].results;
  expect(text.text).toContain("First FENCEIT.\n\nOther files of this skill: references/Hosts.md.");
  expect(hosts.text).toContain("DBTWO");
  expect(refused.map((result) => result.text)).toEqual(outside.map(() => expect.stringContaining("no such file")));
  expect(JSON.stringify(model.requests[2].results)).not.toContain(world.dir);

  world.write("skills/failover/SKILL.md", skill("When REPLICADB lags."));
  rmSync(join(world.dir, "skills/broken"), { recursive: true });
  chat.slash("ops", "ana", "/think refresh");
  await world.says(/(Skills:\W+1 skill.*){2}/s);
  chat.slash("ops", "ben", "/think skills");
  await world.says("When REPLICADB lags.");
  chat.post(thread, "ben", "@bot and now?");
  await world.sees(thread, "THREE");
  expect(JSON.stringify(model.requests.at(-1).body)).toContain("REPLICADB");
});
