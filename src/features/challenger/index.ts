import type { ThreadLog } from "../../agent/log.js";
import { awaitsApproval } from "../../agent/run.js";
import type { ButtonPress, Command, CommandRequest, Feature } from "../../bot/feature.js";
import { storedAuthor } from "../../bot/runs.js";
import { appendEvent } from "../../bot/threads.js";
import { placeFor, setTo, threadOf } from "../../commands/command.js";
import { addsModel, parseModelId } from "../../commands/settings.js";
import { UserError } from "../../util/errors.js";
import { challengeContent } from "./views.js";

// A second model looks for faults in a thread's reasoning. Its loop is in agent/challenge/.

const challenge: Command = {
  name: "challenge",
  args: "",
  summary: "Has a second model look for faults in this thread's reasoning",
  topic: "check",
  run: async (_args, request) => askForChallenge(await threadOf(request, "challenge"), request),
};

async function pressChallenge({ log, subject, request }: ButtonPress): Promise<undefined> {
  const call = log.state.calls[Number(subject)];
  if (!call || !awaitsApproval(call))
    throw new UserError('That request is no longer waiting. "challenge" works at any time.');
  return askForChallenge(log, request);
}

async function askForChallenge(log: ThreadLog, request: CommandRequest): Promise<undefined> {
  const { activeChallenge, labelled, chain } = log.state;
  if (activeChallenge)
    throw new UserError(`The challenge that ${activeChallenge.run.asker.name} asked for is still going on.`);
  if (labelled.size + chain.steps.length === 0)
    throw new UserError("This thread has no calls or steps yet, so there is nothing to challenge.");
  const { verbosity } = await request.channel.settings();
  await appendEvent(request.services, log.id, `challenge:${request.id}`, {
    type: "challenge_asked",
    by: storedAuthor(request.author, request.place.channel),
    place: placeFor(request, log),
    // A challenger's calls are shown even where the agent's are not, because its objections cite them.
    verbosity: verbosity === "quiet" ? "compact" : verbosity,
  });
}

export const challenger: Feature = {
  commands: [challenge],
  buttons: { challenge: pressChallenge },
  settings: {
    challenger: {
      usage: "<model id>",
      show: (model) => model ?? "the thread's own model, afresh",
      parse: (text, context) => setTo(parseModelId(text, context)),
      widens: addsModel,
    },
  },
  views: { challenge: challengeContent },
};
