// Folds events into a thread's state. It accepts them in any order: one that no longer applies changes nothing.

import type { Entry } from "../../domain/events.js";
import type { ThreadState } from "../state.js";
import { onApprovalAsked, onDecided } from "./approvals.js";
import { onCallFinished, onCallStarted, onInnerCallFinished, onQuestionAnswered, onQuestionAsked } from "./calls.js";
import { onChallengeAsked, onChallengeBegan, onChallengeFailed, onChallengeReplied } from "./challenge.js";
import { onDisputed, onOverruled } from "./disputes.js";
import { onBoardAsked } from "./findings.js";
import { onHandedOff, onHelperSpoke, onSolved } from "./help.js";
import { onInherited } from "./inheritance.js";
import { onBriefed, onEdited, onGathered, onMessage, onNotice } from "./messages.js";
import { onFellBack, onModelChosen } from "./models.js";
import { onReminderEnded } from "./reminders.js";
import { onExtraCost, onHealed, onMediaRemoved, onReasoningRefused, onReplied } from "./replies.js";
import { onHalted, onResumed } from "./runs.js";
import { onStopped } from "./stops.js";
import { onAlertUpdated, onTriggered } from "./triggers.js";

export function fold(state: ThreadState, entry: Entry): void {
  if (entry.type === "inherited" && state.clock === 0) for (const past of entry.entries) fold(state, past);
  state.clock++;
  switch (entry.type) {
    case "message":
      return onMessage(state, entry);
    case "triggered":
      return onTriggered(state, entry);
    case "alert_updated":
      return onAlertUpdated(state, entry);
    case "reminder_ended":
      return onReminderEnded(state, entry);
    case "handed_off":
      return onHandedOff(state, entry);
    case "helper_spoke":
      return onHelperSpoke(state, entry);
    case "solved":
      return onSolved(state, entry);
    case "edited":
      return onEdited(state, entry);
    case "gathered":
      return onGathered(state, entry);
    case "briefed":
      return onBriefed(state, entry);
    case "replied":
      return onReplied(state, entry);
    case "abandoned":
    case "searched":
      return onExtraCost(state, entry);
    case "healed":
      return onHealed(state, entry);
    case "media_removed":
      return onMediaRemoved(state, entry);
    case "reasoning_refused":
      return onReasoningRefused(state);
    case "call_started":
      return onCallStarted(state, entry);
    case "call_finished":
      return onCallFinished(state, entry);
    case "inner_call_finished":
      return onInnerCallFinished(state, entry);
    case "approval_asked":
      return onApprovalAsked(state, entry);
    case "decided":
      return onDecided(state, entry);
    case "question_asked":
      return onQuestionAsked(state, entry);
    case "question_answered":
      return onQuestionAnswered(state, entry);
    case "stopped":
      return onStopped(state, entry);
    case "halted":
      return onHalted(state, entry);
    case "resumed":
      return onResumed(state, entry);
    case "disputed":
      return onDisputed(state, entry);
    case "overruled":
      return onOverruled(state, entry);
    case "model_chosen":
      return onModelChosen(state, entry);
    case "fell_back":
      return onFellBack(state, entry);
    case "challenge_asked":
      return onChallengeAsked(state, entry);
    case "challenge_began":
      return onChallengeBegan(state, entry);
    case "challenge_replied":
      return onChallengeReplied(state, entry);
    case "challenge_failed":
      return onChallengeFailed(state, entry);
    case "board_asked":
      return onBoardAsked(state, entry);
    case "inherited":
      return onInherited(state, entry);
    case "notice":
      return onNotice(state, entry);
    default:
      // A new type of event does not compile until it has a case above.
      entry satisfies never;
      throw new Error(`This thread holds an event of an unknown type, "${Object(entry).type}". Upgrade to open it.`);
  }
}
