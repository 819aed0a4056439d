// What retention needs of workflows: their old results go, and the files that they use stay.
import { stringsIn } from "../../util/json.js";
import { planReplay } from "./replay.js";
import { workflowsOf } from "./store.js";
import type { InChannel, Workflow } from "./workflow.js";

/** The digest in `seen` stays, or a schedule that posts only changes would report one. */
export async function eraseOldResults(scope: InChannel, before: number): Promise<void> {
  const workflows = workflowsOf(scope);
  const isOld = (result: Workflow["last"][number]) => result !== null && result.at < before;
  for (const { name, last } of await workflows.all()) {
    if (!last.some(isOld)) continue;
    await workflows.update(name, (saved) => ({
      ...saved,
      last: saved.last.map((result) => (isOld(result) ? null : result)),
    }));
  }
}

/** A script that lists the files, or works out which to read, may need any of them. */
const MAY_READ_ANY_FILE = /\blistFiles\b|\breadFile\b(?!\(\s*("[^"\\]*"|'[^'\\]*'|`[^`$\\]*`)\s*\))/;

/** All the text in which a channel's workflows, and these other scripts, could name a file. */
export async function fileUsesOf(scope: InChannel, now: number, scripts: string[]) {
  const [workflows, { timezone }] = await Promise.all([workflowsOf(scope).all(), scope.channel.settings()]);
  const inputs = workflows.flatMap((workflow) => {
    // A path may hold a date, which a replay moves.
    const { calls } = planReplay(workflow, { tools: new Map(), now, timezone });
    const all = [...workflow.calls, ...calls, ...workflow.writes, ...workflow.laterWrites, ...(workflow.redone ?? [])];
    return all.flatMap(({ input }) => stringsIn(input));
  });
  inputs.push(...scripts);
  return {
    texts: [...workflows.flatMap(({ question, history }) => [question, ...history.map(({ text }) => text)]), ...inputs],
    mayReadAny: inputs.some((text) => MAY_READ_ANY_FILE.test(text)),
  };
}
