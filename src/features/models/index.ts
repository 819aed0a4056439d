import type { ThreadState } from "../../agent/state.js";
import type { Command, Feature } from "../../bot/feature.js";
import { appendEvent } from "../../bot/threads.js";
import { requireThread, say, setTo } from "../../commands/command.js";
import { listOf, unquote } from "../../commands/parse.js";
import { addsModel, parseModelId } from "../../commands/settings.js";
import type { Settings } from "../../domain/settings.js";
import { modelChoices } from "../../domain/settings.js";
import { UserError } from "../../util/errors.js";

// Which model works on a thread. Nothing goes to a model that the channel's settings do not name.

const DEFAULT = "default";

/** The settings may have changed since the thread chose a model or fell back, so both are checked each time. */
export function modelFor(
  settings: Settings,
  { activeRun, chosenModel }: Pick<ThreadState, "activeRun" | "chosenModel">,
): string {
  if (activeRun?.fallback && activeRun.fallback === settings.fallback) return activeRun.fallback;
  return modelChoices(settings).find((choice) => choice === chosenModel) ?? settings.model;
}

const findChoice = (settings: Settings, typed: string) =>
  modelChoices(settings).find((choice) => choice.toLowerCase() === unquote(typed).toLowerCase());

/** A model that the channel does not allow must get a refusal, while "use staging" is a note to the agent. */
const LOOKS_LIKE_A_MODEL = /^(default$|claude-|gpt-|(openai|bedrock|vertex|foundry):)\S*$/i;

const use: Command = {
  name: "use",
  args: "<model>|default",
  summary: "Chooses this thread's model from its next turn",
  topic: "ask",
  example: "use claude-sonnet-5-6",
  matches: async (args, { channel }) =>
    LOOKS_LIKE_A_MODEL.test(unquote(args)) || findChoice(await channel.settings(), args) !== undefined,
  suggest: async ({ channel }) => [DEFAULT, ...modelChoices(await channel.settings())],
  async run(args, request) {
    const { services, channel, author, id } = request;
    const thread = requireThread(request, `use ${args || DEFAULT}`);
    const settings = await channel.settings();
    const isDefault = unquote(args).toLowerCase() === DEFAULT;
    const model = isDefault ? undefined : findChoice(settings, args);
    if (!model && !isDefault) {
      throw new UserError(
        `This channel allows ${modelChoices(settings).join(", ")}. An admin can add others with "config models".`,
      );
    }
    await appendEvent(services, thread, `model:${id}`, { type: "model_chosen", model });
    return say(`${author.name} switched this thread to ${model ?? `the channel's model, ${settings.model}`}.`);
  },
};

export const models: Feature = {
  commands: [use],
  settings: {
    models: {
      usage: "<model ids>",
      default: () => [],
      show: (ids) => ids.join(", ") || "only the channel's model",
      parse: (text, context) => setTo([...new Set(listOf(text).map((id) => parseModelId(id, context)))]),
      widens: addsModel,
    },
    fallback: {
      usage: "<model id>",
      show: (model) => model ?? "none",
      parse: (text, context) => setTo(parseModelId(text, context)),
      widens: addsModel,
    },
  },
};
