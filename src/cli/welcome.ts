import { select } from "@clack/prompts";
import type { Config } from "../config/index.js";
import { whatIsMissing } from "../models/index.js";
import { UserError } from "../util/errors.js";
import { answerTo, Cancelled, hasTerminal } from "./setup/dialogue.js";

const CHOICES = [
  { value: "demo", label: "Watch the demo", hint: "no key, account or network" },
  { value: "init", label: "Set it up", hint: "asks for each token, and checks it" },
  { value: "quit", label: "Quit" },
];

/** What `start` does when nothing is configured. */
export async function welcome(config: Config): Promise<void> {
  if (!hasTerminal()) return explain(config);
  const message = "thinkthread has no API key or chat token yet. What would you like to do?";
  const choice = await answerTo<string>((signal) => select({ message, options: CHOICES, signal })).catch((error) => {
    if (!(error instanceof Cancelled)) throw error;
  });
  if (choice === "demo") await (await import("./demo.js")).demo({});
  if (choice === "init") await (await import("./init.js")).init({});
}

function explain(config: Config): never {
  const missing = whatIsMissing(config, config.model);
  throw new UserError(`${missing} "npx thinkthread init" sets it all up, and "npx thinkthread demo" needs no key.`);
}
