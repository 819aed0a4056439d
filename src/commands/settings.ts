// The settings that belong to no feature: how each is shown, and how it is set.

import type { CommandRequest, Feature, SettingChange } from "../bot/feature.js";
import { download } from "../bot/platform.js";
import { VERBOSITIES } from "../domain/events.js";
import { EFFORTS } from "../domain/model.js";
import { isNamedIn, matchesPattern, permits, type ToolFilter } from "../domain/settings.js";
import { decodeLarge, largeMasks } from "../secrets/large.js";
import { UserError } from "../util/errors.js";
import { clip, formatNumber } from "../util/text.js";
import { whyNotAbbreviation } from "../util/time.js";
import { setTo } from "./command.js";
import { listOf } from "./parse.js";

const MAX_INSTRUCTIONS = 100_000;

export const CORE_SETTINGS: Feature["settings"] = {
  model: {
    usage: "<model id>",
    default: (config) => config.model,
    show: (model, isDefault) => `${model}${isDefault ? " (default)" : ""}`,
    parse: (text, request) => setTo(parseModelId(text, request)),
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
    parse: async (text, request) => setTo(await readInstructions(text, request)),
  },
  tools: {
    usage: "allow <names> | deny <names> | on <names> | all",
    choices: ["allow", "deny", "on", "all"],
    show(filter) {
      const lists = [
        filter?.allow.length && `only ${filter.allow.join(", ")}`,
        filter?.deny.length && `not ${filter.deny.join(", ")}`,
      ];
      const think = permits(filter, "think") && isNamedIn(filter, "think") ? "; think is offered to every model" : "";
      return `${lists.filter(Boolean).join("; ") || "all"}${think}`;
    },
    parse: parseToolFilter,
  },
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

export function parseModelId(text: string, { services }: CommandRequest): string {
  if (!/^[\w.:/@-]{1,200}$/.test(text)) throw new UserError("A model's id is one word, such as claude-sonnet-5-6.");
  const model = /^claude-/i.test(text) ? text.toLowerCase() : text;
  const why = services.model.whyUnusable?.(model);
  if (why) throw new UserError(why);
  return model;
}

function oneOf<Choice extends string>(name: string, choices: readonly Choice[], value: string): Choice {
  const choice = choices.find((candidate) => candidate === value.toLowerCase());
  if (choice) return choice;
  throw new UserError(`${name} must be one of: ${choices.join(", ")}.`);
}

async function readInstructions(typed: string, { attachments, services, place }: CommandRequest): Promise<string> {
  const texts = [typed];
  for (const attachment of attachments) {
    const text = await decodeLarge(await download(services, place.channel, attachment));
    if (!text?.trim())
      throw new UserError(`${attachment.name} holds no text that I can read. Attach a .md or .txt file.`);
    texts.push(text);
  }
  const instructions = (await largeMasks(services.secrets).text(texts.join("\n\n")))
    .replace(/\r\n?/g, "\n")
    .trim()
    .toWellFormed();
  if (instructions.length <= MAX_INSTRUCTIONS) return instructions;
  throw new UserError(
    `Instructions can run to ${formatNumber(MAX_INSTRUCTIONS)} characters, and these have ${formatNumber(instructions.length)}.`,
  );
}

async function parseToolFilter(
  value: string,
  { services, channel }: CommandRequest,
): Promise<SettingChange<ToolFilter | undefined>> {
  const [first = "", ...names] = listOf(value);
  const verb = first.toLowerCase().replace(/:$/, "");
  if (verb === "all" && names.length === 0) return () => undefined;
  if (!["allow", "deny", "off", "on"].includes(verb) || names.length === 0) {
    throw new UserError(
      'Use "config tools deny <names>" to switch tools off, "on <names>" to switch them back on, "allow <names>" to allow only those, or "all". A * matches anything, as in mcp_github_*.',
    );
  }
  const { tools: known } = await services.toolbox.inventory(channel.channel);
  const unknown = names.find(
    (name) => !name.includes("*") && !known.some(({ spec }) => matchesPattern(spec.name, name)),
  );
  if (unknown && verb !== "on")
    throw new UserError(`There is no tool ${clip(unknown, 80)} here, so nothing changed. "tools" lists them.`);

  return ({ allow, deny, on = [] } = { allow: [], deny: [] }) => {
    const withoutNames = (list: string[]) => list.filter((entry) => !names.some((name) => matchesPattern(entry, name)));
    const withNames = (list: string[]) => [...new Set([...list, ...names])];
    if (verb === "allow") return { allow: names, deny: withoutNames(deny) };
    if (verb === "on")
      return { allow: allow.length > 0 ? withNames(allow) : [], deny: withoutNames(deny), on: withNames(on) };
    return { allow, deny: withNames(deny), on: withoutNames(on) };
  };
}
