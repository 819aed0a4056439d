import { expect } from "vitest";
import { slash } from "../commands/support.js";
import { say } from "../fakes/claude.js";
import { alert, deliver, group, hookEnv } from "../features/hooks/payloads.js";
import { freePort } from "../support/ports.js";
import { until } from "../support/until.js";
import { count } from "../support/world.js";
import { onRedis } from "./cluster.js";

onRedis(
  "two processes that get the same deliveries make one thread, and one finishes what the other began",
  async (world, cluster) => {
    const { chat, model } = world;
    model.script([say("FINDINGS")]);
    const ports = [await freePort(), await freePort()];
    const [first] = await Promise.all(ports.map((port) => cluster.start(hookEnv(port))));
    await slash(world, "ana", "hook add prod alertmanager");
    const tops = (text: string) => chat.topLevel().filter((top) => top.text.includes(text));
    const sendToBoth = (sent) =>
      Promise.all([...ports, ...ports].map((port) => deliver(port, "prod", "alertmanager", sent)));

    for (const alerts of [[alert("a")], [alert("a"), alert("b")], [alert("a", 0, 5), alert("b", 0, 5)], [alert("a")]])
      expect((await sendToBoth(group(alerts))).map(({ status }) => status)).toEqual([202, 202, 202, 202]);
    const { thread } = await until("the end", () => tops("Resolved: P99HIGH")[0]);
    for (const text of ["FINDINGS", "Resolved on"]) await world.sees(thread, text);

    // The first process dies as its post appears, holding the claim and not knowing that the post was made.
    chat.onShown = (text) => void (text.includes("🔥 DISKFULL") && first?.crash());
    await deliver(ports[0], "prod", "alertmanager", group([alert("a")], { name: "DISKFULL" }));
    await world.sees((await until("the top message", () => tops("DISKFULL")[0])).thread, "FINDINGS");

    expect([tops("P99HIGH").length, tops("DISKFULL").length, model.requests.length]).toEqual([1, 1, 2]);
    expect(["Now firing", "Resolved on", "FINDINGS"].map((text) => count(world.shown(thread), text))).toEqual([
      1, 1, 1,
    ]);
  },
);
