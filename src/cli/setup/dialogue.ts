// Input and output for `init`: prompts on a terminal, and plain lines anywhere else.
import { confirm, isCancel, log, password, select, text } from "@clack/prompts";
import type { Diagnosis } from "../../domain/diagnosis.js";
import { lineOf, markOf } from "./checks.js";

export const hasTerminal = () => Boolean(process.stdin.isTTY && process.stdout.isTTY);

export class Cancelled extends Error {}

/** Throws Cancelled on Ctrl-C, Escape or Ctrl-D. */
export async function answerTo<Value>(prompt: (signal: AbortSignal) => Promise<Value | symbol>): Promise<Value> {
  // Ctrl-D closes the prompt's input without settling it, which leaves the process with nothing to wait for.
  const abandoned = new AbortController();
  const abandon = () => abandoned.abort();
  process.once("beforeExit", abandon);
  const answer = await prompt(abandoned.signal);
  process.off("beforeExit", abandon);
  if (isCancel(answer)) throw new Cancelled();
  return answer as Value;
}

/** Between prompts, as while a token is being tried, Ctrl-C comes as a signal. */
export function unlessInterrupted(work: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const cancel = () => reject(new Cancelled());
    process.once("SIGINT", cancel);
    void work.then(resolve, reject).finally(() => process.off("SIGINT", cancel));
  });
}

export const askSecret = (message: string) => answerTo<string>((signal) => password({ message, signal }));

/** Enter alone gives `suggestion`. */
export const askText = (message: string, suggestion = "") =>
  answerTo<string>((signal) => text({ message, placeholder: suggestion, defaultValue: suggestion, signal }));

export async function askChoice<Choice extends { name: string }>(message: string, choices: Choice[]): Promise<Choice> {
  const options = choices.map(({ name }, value) => ({ value, label: name }));
  return choices[await answerTo<number>((signal) => select({ message, options, signal }))] as Choice;
}

export const askWhether = (message: string) => answerTo<boolean>((signal) => confirm({ message, signal }));

export const tell = (words: string) => (hasTerminal() ? log.message(words) : console.log(words));

export function show(findings: Diagnosis[], mask: (text: string) => string): void {
  for (const finding of findings) {
    const line = lineOf(finding, mask);
    if (hasTerminal()) log[finding.isWarning ? "warn" : finding.ok ? "success" : "error"](line);
    else console.log(`${markOf(finding)} ${line}`);
  }
}
