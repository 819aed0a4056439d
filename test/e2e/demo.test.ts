import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Scrollback } from "../../src/chat/terminal/scrollback.js";
import { until } from "../support/until.js";
import { BIN } from "../support/world.js";

/** Starts the demo in a folder that is also its HOME, with a temporary folder of its own. */
function startDemo(args: string[], files: Record<string, string> = {}, settings: Record<string, string> = {}) {
  const root = mkdtempSync(join(tmpdir(), "thinkthread-test-"));
  const [cwd, temporary] = [join(root, "cwd"), join(root, "tmp")];
  for (const folder of [join(cwd, "tools"), temporary]) mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const env = { HOME: cwd, TMPDIR: temporary, ...settings };
  const child = spawn(process.execPath, [BIN, "demo", ...args], { cwd, env });
  const before = readdirSync(cwd);
  const run = {
    child,
    printed: "",
    code: once(child, "close").then(([code]) => code),
    read: (name: string) => readFileSync(join(cwd, name), "utf8"),
    leftBehind: () => [...readdirSync(cwd).filter((name) => !before.includes(name)), ...readdirSync(temporary)],
  };
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text) => (run.printed += text));
  onTestFinished(() => {
    child.kill("SIGKILL");
    rmSync(root, { recursive: true, force: true });
  });
  return run;
}

const inOrder = (...parts: string[]) => new RegExp(parts.join(".*"), "s");

test("with no input it plays the whole story, whatever is broken around it, and leaves only the export", async () => {
  const broken = { ".env": "THINKTHREAD_PORT=x", "mcp_config.json": "{", "tools/bad.mjs": "process.exit(9)" };
  const run = startDemo(["--fast"], { ...broken, "thread.html": "mine" }, { THINKTHREAD_MAX_STEPS: "many" });
  run.child.stdin.end();
  expect(await run.code).toBe(0);
  expect(run.printed).toMatch(
    inOrder(
      "model is scripted",
      "🔥 P99HIGH · checkout · 3 alerts",
      "T1 load_skill",
      "Check the database pool",
      "T2 recall",
      'chen disputed it: "those were staging numbers"',
      "T4 restart_pool",
      "Needs 2 approvers",
      "The challenger .* disputes S1",
      "The request to approve T4 is withdrawn",
      "T7 roll_back",
      "Signed by ana",
      "so the demo approves",
      "Approved by ana and you",
      "I rolled it back",
      "Resolved on Tuesday 2026-12-01 02:31",
      "Saved thread-2.html",
      "model was scripted",
      "thinkthread init",
    ),
  );
  expect(run.printed).not.toMatch(/failed|restarted|unsupported|no price|\$(?!0\.00\b)\d/);
  // The withdrawn request is drawn again, and must not take on the evidence of the revised step.
  expect(run.printed).not.toContain("↻ • T5");
  expect(run.leftBehind()).toEqual(["thread-2.html"]);
  expect(run.read("thread.html")).toBe("mine");
  expect(run.read("thread-2.html")).toContain("cut the pool to 5");
});

test("a denial keeps the tool from running and changes the answer, and stray lines decide nothing", async () => {
  const run = startDemo(["--fast"]);
  run.child.stdin.end("what?\r\n\r\n/purge\r\n/deny\r\n/approve\r\n");
  expect(await run.code).toBe(0);
  expect(run.printed).toMatch(inOrder("Denied by you", "The rollback was denied", "Saved"));
  expect(run.printed).not.toMatch(/restarted|is live|Resolved|demo approves/);
});

test("a pipe that stays open and silent does not hang it", async () => {
  const run = startDemo(["--fast"]);
  expect(await run.code).toBe(0);
  expect(run.printed).toMatch(inOrder("so the demo approves", "Saved thread.html"));
});

test("/exit and a signal each end it early, with nothing left behind", async () => {
  const [exited, interrupted] = [startDemo(["--fast"]), startDemo([])];
  exited.child.stdin.end("/exit\n");
  await until("the alert", () => interrupted.printed.includes("An alert comes in"));
  interrupted.child.kill("SIGINT");
  for (const run of [exited, interrupted]) {
    expect(await run.code).toBe(0);
    expect(run.printed).toContain("model was scripted");
    expect(run.printed).not.toMatch(/restarted|is live|Error|failed/);
    expect(run.leftBehind()).toEqual([]);
  }
});

test("a printed page is followed by what joins it, and by each change that is worth a line", () => {
  const printed: string[] = [];
  const transcript = new Scrollback((text) => printed.push(text));
  const edits = {
    steer: ["↪ Using the note.", "↪ Using the note.\n\n╭─ ✅ T1\n╰─"],
    approval: ["╭─ ⏸ T2\n╰─", "╭─ ⏳ T2\n╰─", "╭─ ✅ T2\n╰─"],
    step: ["S1", "S1 · ⚑ stale", "S1 · ⚑ revised later"],
  };
  for (const [ref, texts] of Object.entries(edits)) for (const text of texts) transcript.put(ref, text, false);
  expect(printed).toEqual(["↪ Using the note.", "╭─ ✅ T1\n╰─", "╭─ ⏸ T2\n╰─", "↻ ✅ T2", "S1", "↻ S1 · ⚑ stale"]);
});
