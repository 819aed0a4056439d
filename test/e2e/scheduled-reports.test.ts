import { expect } from "vitest";
import { plain, refusedClick, slash } from "../commands/support.js";
import { call, say } from "../fakes/claude.js";
import { gauge, tell, told } from "../features/workflows/support.js";
import { until } from "../support/until.js";
import { scenario, type World } from "../support/world.js";

const reports = ({ chat }: World) => chat.topLevel().filter(({ text }) => text.includes("scheduled for"));

/** Moves the clock to a slot, and gives the new report's top message once that matches. */
async function report(world: World, time: string, expected: RegExp) {
  const before = reports(world).length;
  world.setClock(`2025-03-03T${time}Z`);
  const top = () => plain(reports(world)[before]?.text ?? "");
  return until(`${expected} at ${time}`, () => expected.test(top()) && top());
}

scenario(
  "a report's top message shows how it went, and its first failure in a row pings the author",
  async (world) => {
    const { chat, model } = world;
    world.setClock("2025-03-03T08:50Z");
    const set = gauge(world, "users", "100");
    await world.start({ THINKTHREAD_QUESTIONS_PER_MINUTE: 1000 });
    model.script([call("users")], [say("Done.")]);
    const { thread } = await tell(world, "ops", "ben", "how many users?", /Done/);
    await tell(world, thread, "ben", "save kpis", /Saved/);
    await slash(world, "ana", "schedule kpis every minute");
    model.script([say("## Users\n\nUp 20% [T1], @everyone.\n\n| a | b |\n|---|---|\n| 1 | 2 |")]);
    expect(await report(world, "09:00", /kpis: complete\s+Users\s+Up 20%, /)).not.toContain("|");

    set("down");
    await report(world, "09:01", /kpis: failed. No result from T1 users/);
    await world.says(/Your schedule kpis .* users is down/);
    await report(world, "09:02", /kpis: failed/);
    expect(await slash(world, "ben", "status")).toContain("failing since Monday 2025-03-03");
    set("100");
    await report(world, "09:03", /kpis: complete/);
    // Going back to a report that failed does not begin a new row.
    await tell(world, reports(world)[1].thread, "ben", "why?", /Up 20%/);
    expect(await slash(world, "ben", "workflows")).not.toContain("⚠️");
    expect(chat.pinged("ana")).toBe(1);
    model.script({ status: 401, type: "authentication_error" });
    await report(world, "09:04", /kpis: failed\. .*ANTHROPIC/);
    await until("the second ping", () => chat.pinged("ana") === 2);

    model.script([say("Report.")]);
    let refusals = 0;
    chat.fault = (payload) => (payload.includes("scheduled for") && ++refusals ? "forbid" : undefined);
    world.setClock("2025-03-03T09:05:01Z");
    const listed = (pattern: RegExp) =>
      until(`${pattern}`, async () => pattern.test(await slash(world, "ben", "workflows")));
    await listed(/next on .*:10 .*was not posted.*(not_in_channel|permission)/is);
    expect(await slash(world, "ben", "status")).toContain("was not posted");
    world.setClock("2025-03-03T09:10:01Z");
    await listed(/next on .*:19 /);
    expect(refusals).toBe(2);

    chat.fault = (payload) =>
      payload.includes("Report.") && !payload.includes("scheduled for") ? "forbid" : undefined;
    await report(world, "09:19", /kpis: complete/);
    await listed(/refused a post in its thread/);
    expect([chat.pinged("ana"), chat.pinged("ben")]).toEqual([2, 0]);
  },
  { on: ["discord"] },
);

scenario(
  "the agent proposes a schedule, which only an admin's click sets, and only once",
  async (world) => {
    const { chat, model } = world;
    world.setClock("2025-03-03T08:50Z");
    gauge(world, "users", "100");
    await world.start();
    const propose = (when: string, more = {}) => call("propose_schedule", { name: "KPIs", when, ...more });
    const question = "How many users are there?";
    model.script(
      [call("users", { key: "eu" })],
      [say("Done.")],
      [propose("weekdays at 9 UTC"), propose("weekdays 9am UTC", { question })],
      [say("Proposed it.")],
    );
    const { thread } = await tell(world, "ops", "ben", "how many users?", /Done/);
    const { shown } = await tell(world, thread, "ben", "do this every weekday at 9", /Proposed it/);
    expect(model.requests.at(-1)?.results[1].text).toContain("9am or 9pm");
    expect(shown).toMatch(/0 9 +1-5.*03-03 09:00 UTC.*03-05 09:00.*How many users are there.*T1 users \{"key":"eu"\}/s);
    expect(await refusedClick(world, thread, /Confirm schedule/, "ben")).toContain("Only an admin");
    expect(await slash(world, "ben", "workflows")).toContain("no saved runs");

    const confirm = await world.button(thread, /Confirm schedule/);
    confirm("ana");
    await world.sees(thread, "Confirmed by ana");
    await until("its button to go", () => !chat.button(thread, /Confirm schedule/));
    model.script([say("Report.")]);
    await report(world, "09:00", /How many users are there.*complete\s+Report/s);
    expect(told(world)).toMatch(/<team_message from="ana"[^>]*>\nHow many users are there\?.*100 for eu/s);
    await slash(world, "ana", "unschedule kpis");
    confirm("ana");
    await world.says("already confirmed");

    // What is confirmed must be what was shown.
    model.script([propose("daily 10am UTC")], [say("Proposed it.")]);
    const again = await tell(world, "ops", "ben", "run the kpis daily at 10", /Proposed it/);
    await tell(world, thread, "ana", "save kpis key=us", /Replaced/);
    expect(await refusedClick(world, again.thread, /Confirm schedule/, "ana")).toContain("no longer the one");
    expect(await slash(world, "ben", "workflows")).not.toContain("next on");
    expect(chat.pinged("ana")).toBe(0);
  },
  { on: ["slack"] },
);
