import type { HelpState } from "../../agent/state.js";
import type { ItemOf } from "../../agent/timeline.js";
import type { Content, ViewContext } from "../../chat/view/context.js";
import type { Button } from "../../domain/content.js";

export const NO_HELPERS =
  'Nobody was called, because this channel has no helpers. An admin can name them with "config helpers" and a mention of each person, role or group, or under "helpers" in thinkthread.yaml.';

/** The question's words, after its title if it is a forum post. */
export function topicOf({ question: { text, quotes = [], attachments } }: HelpState): string {
  const title = quotes.find(({ kind }) => kind === "title")?.text.split("\n")[0];
  const words = text || quotes.find(({ kind }) => kind === "forward")?.text || attachments[0]?.name;
  return [title, words].filter(Boolean).join(": ") || "(no text)";
}

export function helpButtons(
  { state: { help }, button }: ViewContext,
  { kind, run }: ItemOf<"answer" | "halt">,
): Button[] {
  // An answer to something that was asked after Solved has its buttons again.
  if (!help || run.id <= (help.solved?.run ?? 0)) return [];
  const askPerson = help.handOff ? [] : [button("Ask a person", "person")];
  return kind === "answer" ? [button("Solved", "solved", "", "primary"), ...askPerson] : askPerson;
}

export function handOffContent({ state }: ViewContext, { handOff }: ItemOf<"handOff">): Content {
  const { by, summary, pings } = handOff;
  if (pings.length === 0) return { parts: [{ type: "text", text: `⚠️ ${NO_HELPERS}` }] };
  const why = by ? `${by.name} asks for a person` : `${state.help?.question.author.name} needs a person`;
  return {
    parts: [
      { type: "text", text: `🙋 ${why}: ${summary}` },
      { type: "footer", text: "From now on I answer in this thread only when mentioned." },
    ],
    pings,
  };
}
