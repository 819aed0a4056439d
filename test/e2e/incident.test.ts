// One incident from its webhook to its end, with every feature that an on-call engineer meets on the way.
import { expect } from "vitest";
import { plain, slash } from "../commands/support.js";
import { call, say, think } from "../fakes/claude.js";
import { alert, deliver, group, hookEnv } from "../features/hooks/payloads.js";
import { freePort } from "../support/ports.js";
import { until } from "../support/until.js";
import { scenario } from "../support/world.js";
import { step } from "./investigation.js";

const RUNBOOK = "---\nname: checkout-latency\ndescription: When checkout is slow.\n---\nCheck the pool, then deploys.";
const METRICS = {
  pool_in_use: "pool_in_use{host=staging-1} 20 of 20",
  prod: "pool_in_use{env=prod} 5 of 5",
  p99: "p99 4.2 s",
};

scenario("an incident goes from a webhook, through a challenge and two approvals, to its end", async (world) => {
  const { chat, model } = world;
  const port = await freePort();
  const hosts = ["web-1", "web-2", "web-3"];
  const send = (end?: number) => deliver(port, "prod", "alertmanager", group(hosts.map((host) => alert(host, 0, end))));
  world.write("skills/checkout-latency/SKILL.md", RUNBOOK);
  world.tool("query_metrics", `return ${JSON.stringify(METRICS)}[input.key];`);
  world.tool("deploys", 'return "01:58 v42 sets pool_size 50 -> 5";');
  for (const name of ["restart_pool", "roll_back"]) world.tool(name, 'return "done";', {});
  await world.start({ ...hookEnv(port), THINKTHREAD_QUESTIONS_PER_MINUTE: 100 });
  const approvers = `config approvers ${chat.userId("ana")} ${chat.userId("chen")}`;
  for (const line of [
    "hook add prod alertmanager",
    approvers,
    "config approvals restart_* 2",
    "config approvals roll_* 2",
  ])
    await slash(world, "ana", line);

  const earlier = [[say("The checkout pool was full, which raised the p99.")]];
  const agent = [
    [
      think("There is a runbook for this, and it may have happened before."),
      call("load_skill", { name: "checkout-latency" }),
      call("recall", { query: "checkout p99" }),
      call("query_metrics", { key: "pool_in_use" }),
    ],
    [step(1, "The pool is exhausted", { evidence: ["[T3]"] })],
    [say("Restarting the pool should help [S1]."), call("restart_pool", { key: "checkout" })],
    [call("query_metrics", { key: "prod" }), call("deploys")],
    [step(1, "The 01:58 deploy cut the pool to 5", { evidence: ["[T5]", "[T6]"] })],
    [say("Rolling back [S1]."), call("roll_back", { key: "v42" })],
    [call("query_metrics", { key: "p99" }), call("watch", { call: "T8", every_seconds: 60, for_minutes: 30 })],
    [say("The 01:58 deploy cut the pool to 5 [T6]. Rolled back [T7]. I am watching the p99.")],
  ];
  const challenger = [
    [call("file_dispute", { target: "S1", reason: "[T3] is from the staging host." })],
    [say("I checked where each figure comes from.")],
  ];
  model.script(({ text }) => {
    const script = text.includes("You are the challenger") ? challenger : earlier.length > 0 ? earlier : agent;
    return script.shift() ?? [say("unscripted")];
  });
  await world.sees(chat.post("ops", "ben", "@bot why was checkout slow?"), "pool was full");

  await send();
  const top = () => chat.topLevel().find(({ text }) => text.includes("P99HIGH"));
  const { thread, text } = await until("the alert", top);
  expect(text).toContain("🔥 P99HIGH · checkout · 3 alerts");
  await world.button(thread, /^Approve/);
  chat.post(thread, "chen", "@bot challenge");
  await world.sees(thread, /Withdrawn, because[\s\S]*T7.*roll.?_back/);
  for (const person of ["ana", "chen"] as const) chat.post(thread, person, "@bot approve T7");
  await world.sees(thread, /T9.*watch/);
  chat.post(thread, "chen", "@bot approve T9");
  await world.sees(thread, "I am watching the p99");
  const asked = model.requests.length;
  await send(31);
  await world.sees(thread, "Resolved on");
  await until("the top message to change", () => top()?.text.startsWith("✅ Resolved: P99HIGH"));

  const story = [
    "There is a runbook",
    "T1 load_skill",
    "T2 recall",
    "T4 restart_pool",
    "Withdrawn, because the challenger",
    "disputes S1",
    "objected to S1",
    "T6 deploys",
    "on an earlier version of S1",
    "Approved by (ana and chen|chen and ana)",
    "Watch 1 is set for chen",
    "Rolled back",
    "Resolved on Tuesday 2026-12-01 02:31 UTC",
  ];
  expect(plain(world.shown(thread))).toMatch(new RegExp(story.join(".*"), "s"));
  expect(world.shown(thread)).not.toContain("Filing an objection");
  expect(model.requests[2]?.text).toMatch(/Check the pool, then deploys.*The checkout pool was full/);
  expect([world.runs("restart_pool"), world.runs("roll_back"), model.requests.length]).toEqual([0, 1, asked]);
});
