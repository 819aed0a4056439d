// Plays an incident in the terminal with the real bot. Only the model, the teammates and the tools' data are made up.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bold, yellow } from "../chat/terminal/style.js";
import { messageOf, UserError } from "../util/errors.js";
import { type DemoBot, startDemoBot } from "./demo/bot.js";
import { alertGroup, TIMES } from "./demo/incident.js";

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

const ANA = { id: "ana", name: "ana", isAdmin: true };
const CHEN = { id: "chen", name: "chen" };

const OPENING = `${bold("thinkthread demo")}: an incident, as your team would see it in Slack or Discord.
The model is scripted, and the alert, ana, chen and the tools' data are made up.
The rest is the real bot. It takes about 35 seconds, and Ctrl-C leaves.`;

const FAREWELL = `That model was scripted: nothing was sent anywhere, and nothing was spent.
To put Claude and your own tools in Slack or Discord, run ${bold("thinkthread init")}.`;

async function play(demoBot: DemoBot): Promise<void> {
  const { terminal, narrate, pause, settled, setClock, deliver } = demoBot;
  const tell = async (text: string) => {
    narrate(text);
    await pause(2000);
  };
  narrate(OPENING);
  await demoBot.hurry(() => prepareChannel(demoBot));
  await pause(3000);

  await tell("An alert comes in by webhook. Nobody has typed anything.");
  setClock(TIMES.fired);
  await deliver("prod", alertGroup("firing"));
  await settled();
  await pause(2000);

  await tell("The request rests on a step (S) and a call (T). chen has a second model check them.");
  await terminal.say(CHEN, "challenge");
  await settled();
  await pause(2000);

  await tell("The restart never ran. The rollback needs two people.");
  await terminal.say(ANA, "approve T7");
  await settled();
  const decision = await askViewer(demoBot);
  await terminal.enter(decision);
  await settled();
  await pause(3000);

  if (decision === "/approve") {
    setClock(TIMES.resolved);
    await deliver("prod", alertGroup("resolved"));
    await settled();
    await pause(2000);
  }

  narrate("The export is one page for a browser, with the graph of steps and calls.");
  await terminal.enter("/export html");
}

/** Sets the channel up as an admin would, and gives it the earlier thread that `recall` finds. */
async function prepareChannel({ configure, sayEarlier, setClock, settled }: DemoBot): Promise<void> {
  setClock(TIMES.earlier);
  for (const line of ["hook add prod alertmanager", "config approvals restart_* 2", "config approvals roll_* 2"])
    await configure(ANA, line);
  await sayEarlier(ANA, "why was checkout slow?");
  await settled();
  await sayEarlier(CHEN, "dispute T1 those were staging numbers");
  await settled();
}

async function askViewer({ viewer, narrate }: DemoBot): Promise<string> {
  narrate(
    `${bold("Your turn.")} Type ${yellow("/approve")} or ${yellow("/deny")}, then Enter. The story follows either.`,
  );
  const decision = await viewer.decide();
  if (!decision) narrate("Input is not a terminal and has no answer to read, so the demo approves.");
  return decision ?? "/approve";
}
