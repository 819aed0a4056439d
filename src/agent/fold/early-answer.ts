// The model may write its answer, make one last call, and end with "Saved." A quiet or compact thread does not show
// the text beside a call, so that answer has to join the last reply.

import type { Call, Run } from "../run.js";

/** The last call may take a few tries. Text from before these turns is commentary on the work. */
const LAST_TURNS = 3;
/** Commentary is seldom longer, and a compact thread cuts a thought here. */
const LONG_TEXT = 200;
/** The start of a sentence that only says what comes next. */
const ANNOUNCEMENT =
  /^(?:(?:ok|okay|sure|now|first|next|then)\W+)*(?:$|let(?: me|['’]s)|i(?:['’]ll| will| need to|(?:['’]m| am) \w+ing)\b|(?:check|look|sav|not|fetch|search)ing\b|(?:one|just a) (?:moment|sec)|on it\b|got it\b)/i;

const withoutAnnouncements = (text: string) =>
  text
    .split(/(?<=[.!?:])\s+|\n/)
    .filter((sentence) => !ANNOUNCEMENT.test(sentence.trim()))
    .join(" ");

/** Text beside such a call was not waiting for its result. */
const looksNothingUp = ({ started, traits }: Call) => traits.unnumbered === true || started?.readOnly === false;
const savesText = (call: Call) => looksNothingUp(call) && call.traits.echoesInput === true;

/** The answer that the model wrote before its last calls, unless `ending` takes its place. */
export function earlyAnswer({ callTurns = [] }: Run, ending: string): string | undefined {
  const found = callTurns.slice(-LAST_TURNS).findLast((turn) => {
    const said = withoutAnnouncements(turn.text);
    if (!said || ending.includes(turn.text)) return false;
    if (said.length < LONG_TEXT) return turn === callTurns.at(-1) && turn.calls.every(savesText);
    return said.length > ending.length || (turn === callTurns.at(-1) && turn.calls.every(looksNothingUp));
  });
  return found?.text;
}

/** Whether the last turn gave a whole answer and its calls went well, which leaves the model nothing to add. */
export function hasNothingToAdd(run: Run): boolean {
  const last = run.callTurns?.at(-1);
  if (!last || earlyAnswer(run, "") !== last.text) return false;
  return last.calls.every((call) => savesText(call) && call.outcome?.status === "ok");
}
