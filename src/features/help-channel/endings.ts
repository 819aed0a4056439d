// The two ways in which a question leaves the bot's hands: it is solved, or it is handed to the channel's helpers.

import { Recorded } from "../../agent/run-tool.js";
import type { HelpState } from "../../agent/state.js";
import { isHelper } from "../../bot/access.js";
import type { ButtonPress, FeatureTool } from "../../bot/feature.js";
import type { Services } from "../../bot/services.js";
import { appendEvent } from "../../bot/threads.js";
import { personOf } from "../../commands/command.js";
import type { HandOff } from "../../domain/events.js";
import type { ChannelData } from "../../store/channel.js";
import { UserError } from "../../util/errors.js";
import { oneLine } from "../../util/text.js";
import { NO_HELPERS, topicOf } from "./views.js";

const SUMMARY_LENGTH = 400;
const ALREADY_CALLED = "The helpers have already been called to this thread.";

export async function pressSolved(press: ButtonPress): Promise<undefined> {
  const { log, request } = press;
  await requireAskerOrHelper(press, "mark it solved");
  const event = { type: "solved", by: personOf(request) } as const;
  if (!(await appendEvent(request.services, log.id, `solved:${log.state.run?.id}`, event)))
    throw new UserError("That has already been marked solved.");
}

export async function pressAskPerson(press: ButtonPress): Promise<undefined> {
  const { log, request } = press;
  const { services, channel } = request;
  const help = await requireAskerOrHelper(press, "call the helpers to it");
  if (help.handOff) throw new UserError(ALREADY_CALLED);
  const event = { ...(await handOffIn(services, channel, topicOf(help))), by: personOf(request) };
  const hasHelpers = event.pings.length > 0;
  if (!(await appendEvent(services, log.id, hasHelpers ? "handoff" : "handoff:nobody", event)))
    throw new UserError(hasHelpers ? ALREADY_CALLED : NO_HELPERS);
}

async function requireAskerOrHelper({ log, request }: ButtonPress, what: string): Promise<HelpState> {
  const { services, channel, author } = request;
  const { help } = log.state;
  if (!help) throw new UserError("I no longer have that question. Ask it again.");
  const asker = help.question.author;
  if (author.id === asker.id || (await isHelper(services, channel, author))) return help;
  throw new UserError(`This is ${asker.name}'s question, so only they or a helper can ${what}.`);
}

async function handOffIn({ secrets }: Services, channel: ChannelData, summary: string): Promise<HandOff> {
  const pings = new Set((await channel.settings()).helpers.map(({ id }) => id));
  return { type: "handed_off", summary: oneLine(secrets.mask(summary), SUMMARY_LENGTH), pings: [...pings] };
}

export const HAND_OFF_GUIDE =
  "This is a help channel, where people ask without mentioning you. If what you can look up does not answer a " +
  "question, if it needs something that only staff can do, or if the asker wants a person, call hand_off and do not " +
  "guess. Writing a helper's name notifies nobody.";

export const handOff: FeatureTool<{ summary: string }> = {
  name: "hand_off",
  description: "Calls this channel's helpers, who are people, to this thread. It notifies them once for each thread.",
  input_schema: {
    type: "object",
    properties: {
      summary: {
        type: "string",
        pattern: "\\S",
        description: "For the helpers, in one or two plain sentences: what is needed, and what has been tried.",
      },
    },
    required: ["summary"],
  },
  traits: { echoesInput: true },
  isForHelp: true,
  async execute({ summary }, _context, { services, channel, log }) {
    const { help } = log.state;
    if (!help) throw new Error("Not handed off: nobody has asked for help in this thread.");
    if (help.handOff) return `${ALREADY_CALLED} They were not notified again.`;
    const record = await handOffIn(services, channel, summary);
    const result =
      record.pings.length > 0
        ? "The helpers have been called. Say so briefly. From now on you will answer here only when mentioned."
        : "Nobody was called, because this channel has no helpers. The thread now says how to set them.";
    return new Recorded(result, record);
  },
};
