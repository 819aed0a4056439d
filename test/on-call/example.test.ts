// Plays examples/on-call with the real Prometheus and Alertmanager. Only its ports are changed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { slash } from "../commands/support.js";
import { call, say } from "../fakes/claude.js";
import { hookEnv, SECRET } from "../features/hooks/payloads.js";
import { freePort } from "../support/ports.js";
import { until } from "../support/until.js";
import { scenario, type World } from "../support/world.js";

const EXAMPLE = "examples/on-call";
/** The folder that the example's get-servers.sh makes. */
const SERVERS = resolve(process.env.ON_CALL_SERVERS ?? "");

/** Gives the function that ends it. */
function launch(world: World, command: string, args: string[]) {
  const child = spawn(command, args, { cwd: world.dir, env: {} });
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => {
      world.output += text;
    });
  const closed = once(child, "close").catch((error) => {
    world.output += `${error.message}. ON_CALL_SERVERS must name the folder that get-servers.sh made.\n`;
  });
  return () => child.kill("SIGKILL") && closed;
}

const textAt = (url: string, method = "GET") =>
  fetch(url, { method }).then(
    (response) => response.text(),
    () => "",
  );

scenario("a bad release is investigated, rolled back with approval, and resolved", async (world) => {
  const { chat, model } = world;
  const [service, bot, prometheus, alertmanager] = await Promise.all([1, 2, 3, 4].map(freePort));
  const ports = { 8000: service, 8080: bot, 9090: prometheus, 9093: alertmanager };
  const [serviceUrl, prometheusUrl] = [service, prometheus].map((port) => `http://127.0.0.1:${port}`);
  for (const file of readdirSync(EXAMPLE, { recursive: true, encoding: "utf8" }).filter((path) => path.includes("."))) {
    const text = readFileSync(join(EXAMPLE, file), "utf8");
    world.write(
      file,
      text.replace(/\b(8000|8080|9090|9093)\b/g, (port) => ports[port]),
    );
  }
  symlinkSync(SERVERS, join(world.dir, "servers"));
  world.write("hook-secret", `${SECRET}\n`);
  world.tool("variables", "return Object.keys(process.env);");

  model.script(
    [
      call("query_metrics", { query: "checkout_pool_size", minutes: 1 }),
      call("query_metrics", { query: "checkout_deployed_at_seconds" }),
      call("query_metrics", { query: "rate(" }),
      call("variables"),
    ],
    [call("roll_back", { version: "v1" })],
    [say("Release v2 cut the pool [T1], so I rolled it back [T5].")],
  );
  await world.spawnBot(hookEnv(bot));
  await slash(world, "ana", "hook add prod alertmanager");

  // The commands are those of the example's page.
  const commands = readFileSync(join(world.dir, "README.md"), "utf8").match(/(?<=^ +)servers\/usr\/bin\/.*/gm) ?? [];
  expect(commands).toHaveLength(2);
  const servers = [
    launch(world, process.execPath, ["service.mjs"]),
    ...commands.map((line) => line.split(" ")).map(([name, ...args]) => launch(world, join(world.dir, name), args)),
  ];
  try {
    const poolSize = () => textAt(`${prometheusUrl}/api/v1/query?query=checkout_pool_size%20offset%203s`);
    await until("Prometheus to scrape the healthy service", async () => (await poolSize()).includes('"50"'));
    expect(await textAt(`${serviceUrl}/deploy/v2`, "POST")).toContain("Deployed v2");

    const top = () => chat.topLevel().find(({ text }) => text.includes("OrdersFailing"));
    const { thread, text } = await until("the alert", top);
    expect(text).toMatch(/🔥 OrdersFailing · checkout\s+[\d.]+% of orders are failing/);
    const approve = await world.button(thread, /^Approve/);
    const [pool, deployed, refused, variables] = model.requests[1]?.results ?? [];
    expect(pool?.text).toMatch(/"value":"50".*"value":"2"/s);
    expect(deployed?.text).toContain('"version":"v2"');
    expect(refused?.text).toContain("Prometheus refused the query");
    expect(variables?.text).toContain("THINKTHREAD_PORT");
    expect(variables?.text).not.toContain("THINKTHREAD_HOOK");
    expect(await textAt(`${serviceUrl}/metrics`)).toContain('version="v2"');

    approve("ana");
    await world.sees(thread, "so I rolled it back");
    expect(await textAt(`${serviceUrl}/metrics`)).toContain('version="v1"');
    await world.sees(thread, "✅ Resolved on");
    await until("the top message to change", () => top()?.text.includes("✅ Resolved"));
    expect(chat.topLevel().filter(({ text }) => text.includes("OrdersFailing"))).toHaveLength(1);
    expect(model.requests).toHaveLength(3);
  } finally {
    await Promise.all(servers.map((stop) => stop()));
  }
});
