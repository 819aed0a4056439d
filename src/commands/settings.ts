// The settings that belong to no feature: how each is shown, and how it is set.

import type { Feature, SettingContext } from "../bot/feature.js";
import { VERBOSITIES } from "../domain/events.js";
import { EFFORTS } from "../domain/model.js";
import type { Settings } from "../domain/settings.js";
import { modelChoices } from "../domain/settings.js";
import { largeMasks } from "../secrets/large.js";
import { UserError } from "../util/errors.js";
import { clip, formatNumber } from "../util/text.js";
import { whyNotAbbreviation } from "../util/time.js";
import { setTo } from "./command.js";
import { toolFilter } from "./tool-filter.js";

const MAX_INSTRUCTIONS = 100_000;

export const CORE_SETTINGS: Feature["settings"] = {
  model: {
    usage: "<model id>",
    default: (config) => config.model,
    show: (model) => model,
    parse: (text, context) => setTo(parseModelId(text, context)),
    widens: addsModel,
  },
  effort: {
    usage: EFFORTS.join("|"),
    choices: EFFORTS,
    show: (effort) => effort ?? "the model's default",
    parse: (text) => setTo(oneOf("effort", EFFORTS, text)),
  },
  thinking: {
    usage: "<tokens>",
    show: (tokens) => (tokens ? `${formatNumber(tokens)} tokens, on models that take a budget` : "default"),
    parse(text) {
      const tokens = Number(text.replace(/[,_ ]|tokens/gi, "").replace(/k$/i, "e3"));
      if (Number.isInteger(tokens) && tokens >= 1024 && tokens <= 120_000) return setTo(tokens);
      throw new UserError("thinking must be a number of tokens from 1,024 to 120,000, such as 8000.");
    },
  },
  verbosity: {
    usage: VERBOSITIES.join("|"),
    choices: VERBOSITIES,
    default: () => "steps",
    show: (verbosity) => verbosity,
    parse: (text) => setTo(oneOf("verbosity", VERBOSITIES, text)),
  },
  instructions: {
    usage: "<text, or an attached file>",
    takesFile: true,
    default: () => "",
    show: (instructions) => instructions || "none",
    parse: async (text, context) => setTo(await readInstructions(text, context)),
  },
  tools: toolFilter,
  timezone: {
    usage: "<Area/City>",
    default: () => "UTC",
    show: (timezone) => timezone,
    parse(text) {
      const refusal = whyNotAbbreviation(text);
      if (refusal) throw new UserError(refusal);
      try {
        const format = new Intl.DateTimeFormat("en", { timeZone: text.replaceAll(" ", "_") });
        return setTo(format.resolvedOptions().timeZone);
      } catch {
        throw new UserError(
          `"${clip(text, 40)}" is not a time zone. Use a name such as Europe/Berlin or America/New_York.`,
        );
      }
    },
  },
};

/** Whether a model could now answer, stand in or challenge, where it could not before. */
export function addsModel(before: Settings, after: Settings): boolean {
  const choices = modelChoices(before);
  const isNew = (model?: string) => model !== undefined && !choices.includes(model);
  const isNewAs = (job: "fallback" | "challenger") => after[job] !== before[job] && isNew(after[job]);
  return modelChoices(after).some(isNew) || isNewAs("fallback") || isNewAs("challenger");
}

export function parseModelId(text: string, { checkModel }: SettingContext): string {
  if (/^(on|off|yes|no|true|false)$/i.test(text)) throw new UserError('Give a model\'s id, or "none".');
  if (!/^[\w.:/@-]{1,200}$/.test(text)) throw new UserError("A model's id is one word, such as claude-sonnet-5-6.");
  const model = /^claude-/i.test(text) ? text.toLowerCase() : text;
  checkModel(model);
  return model;
}

function oneOf<Choice extends string>(name: string, choices: readonly Choice[], value: string): Choice {
  const choice = choices.find((candidate) => candidate === value.toLowerCase());
  if (choice) return choice;
  throw new UserError(`${name} must be one of: ${choices.join(", ")}.`);
}

async function readInstructions(typed: string, { attachedTexts, secrets }: SettingContext): Promise<string> {
  const instructions = (await largeMasks(secrets).text([typed, ...(await attachedTexts())].join("\n\n")))
    .replace(/\r\n?/g, "\n")
    .trim()
    .toWellFormed();
  if (instructions.length <= MAX_INSTRUCTIONS) return instructions;
  throw new UserError(
    `Instructions can run to ${formatNumber(MAX_INSTRUCTIONS)} characters, and these have ${formatNumber(instructions.length)}.`,
  );
}
