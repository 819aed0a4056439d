// Plays an incident in the terminal with the real bot. Only the model, the teammates and the tools' data are made up.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bold, yellow } from "../chat/terminal/style.js";
import { messageOf, UserError } from "../util/errors.js";
import { type DemoBot, startDemoBot } from "./demo/bot.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

export async function demo({ fast = false }: { fast?: boolean }): Promise<void> {
  const leaving = new AbortController();
  const leave = () => leaving.abort();
  const folder = temporaryFolder();
  for (const signal of SIGNALS) process.on(signal, leave);
  try {
    const demoBot = await startDemoBot({ folder, fast, leaving });
    try {
      await play(demoBot);
    } catch (error) {
      if (!leaving.signal.aborted) throw error;
    } finally {
      await demoBot.close();
    }
    demoBot.narrate(FAREWELL);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    for (const signal of SIGNALS) process.off(signal, leave);
  }
}

function temporaryFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), "thinkthread-demo-"));
  } catch (error) {
    throw new UserError(`The demo needs a temporary folder: ${messageOf(error)}. Set TMPDIR to one you can write to.`);
  }
}

// The terminal is a DM, where an approval is asked for only if the asker could give it.
const BEN = { id: "ben", name: "ben", isAdmin: true };
const CHEN = { id: "chen", name: "chen" };

const OPENING = `${bold("thinkthread demo")}: an incident, as your team would see it in Slack or Discord.
The model is scripted, and ben, chen and the tools' data are made up. The rest
is the real bot. It takes about 30 seconds, and Ctrl-C leaves.`;

const FAREWELL = `That model was scripted: nothing was sent anywhere, and nothing was spent.
To put Claude and your own tools in Slack or Discord, run ${bold("thinkthread init")}.`;

export async function play(demoBot: DemoBot): Promise<void> {
  const { terminal, narrate, pause, settled } = demoBot;
  narrate(OPENING);
  await pause(3000);

  await terminal.say(BEN, "why is checkout slow?");
  await demoBot.midRun(async () => {
    await pause(1500);
    await terminal.say(CHEN, "we rolled that deploy back at 02:10");
  });
  await settled();
  await pause(2000);

  narrate("The request rests on calls (T) and steps (S). Anyone can dispute either.");
  await pause(2000);
  await terminal.say(CHEN, "dispute T3 checkout-1 is only the canary");
  await settled();
  narrate("The dispute withdrew the restart. This request rests on what was found since.");
  await askViewer(demoBot);
  await settled();
  await pause(3000);

  narrate("The board shows where the reasoning stands.");
  await terminal.say(BEN, "board");
  await settled();
  await pause(2000);

  narrate("The export is one page for a browser, with the graph of steps and calls.");
  await terminal.enter("/export html");
}

async function askViewer({ terminal, viewer, narrate }: DemoBot): Promise<void> {
  narrate(
    `${bold("Your turn.")} Type ${yellow("/approve")} or ${yellow("/deny")}, then Enter. The story follows either.`,
  );
  const decision = await viewer.decide();
  if (!decision) narrate("Input is not a terminal and has no answer to read, so the demo approves.");
  await terminal.enter(decision ?? "/approve");
}
