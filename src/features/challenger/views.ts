import { FILE_DISPUTE } from "../../agent/challenge/objection.js";
import type { Challenge, ThreadState } from "../../agent/state.js";
import type { ItemOf } from "../../agent/timeline.js";
import type { Content, ViewContext } from "../../chat/view/context.js";
import { footerOf } from "../../chat/view/index.js";
import type { Part } from "../../domain/content.js";

// How the start and the end of a challenge read in the thread.

export function challengeContent({ state, button }: ViewContext, { position, isEnd }: ItemOf<"challenge">): Content {
  const challenge = state.challenges[position];
  if (!challenge) return { parts: [] };
  if (isEnd) return { parts: reportOn(state, challenge) };
  const { run, model } = challenge;
  const text = `🔎 ${run.asker.name} asked ${model ?? "a second model"} to look for faults in this thread.`;
  if (run.status !== "active") return { parts: [{ type: "text", text }] };
  return {
    parts: [
      { type: "text", text },
      { type: "footer", text: "Nothing else runs here until it has finished." },
    ],
    buttons: [button("Stop", "stop", run.id)],
  };
}

/** The verdict and the list of what was checked come from the log, and not from what the model says of them. */
function reportOn({ disputes, calls }: ThreadState, { run, model, ending }: Challenge): Part[] {
  const targets = disputes.flatMap(({ filedBy = -1, target }) => (calls[filedBy]?.run === run ? target : []));
  const refused = run.calls.filter(({ name, outcome }) => name === FILE_DISPUTE.name && outcome?.status === "error");
  const found = targets.length > 0 ? `objected to ${targets.join(", ")}` : "filed no objection";
  const unfiled =
    targets.length === 0 && refused.length > 0 ? " It tried to, but without evidence that the bot accepts." : "";
  const own = run.calls.flatMap(({ label, outcome }) => (label && outcome?.status === "ok" ? label : []));
  const checked = `It read this thread's results, steps and answers, and ${own.length > 0 ? `checked with ${own.join(", ")}` : "got no result of its own"}.`;
  const verdict = ending?.isComplete
    ? `🔎 The challenger ${found}.${unfiled} ${checked}`
    : `⚠️ The challenger could not finish, and had ${found}. ${ending?.text}`;
  return [
    { type: "text", text: verdict },
    ...(ending?.isComplete && ending.text ? [{ type: "markdown", text: ending.text } as const] : []),
    { type: "footer", text: footerOf({ ...run, model }, true) },
  ];
}
