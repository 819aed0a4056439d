// The config command, over the settings of all features.
import type { Command, CommandRequest, Feature, Setting } from "../bot/feature.js";
import { escapeMarkdown, inlineCode } from "../chat/markdown/escape.js";
import type { Config } from "../config/index.js";
import type { Settings } from "../domain/settings.js";
import { UserError } from "../util/errors.js";
import { clip, oneLine } from "../util/text.js";
import { sayMarkdown, setTo } from "./command.js";
import { parseCommandLine, splitWord, unquote } from "./parse.js";

const RESET = /^(default|reset|none|clear|unset)$/i;

const settingsOf = (features: readonly Feature[]) =>
  new Map(features.flatMap(({ settings = {} }) => Object.entries(settings as Record<string, Setting<unknown>>)));

export function defaultSettings(features: readonly Feature[], config: Config): Settings {
  const defaults = [...settingsOf(features)].map(([name, setting]) => [name, setting.default?.(config)]);
  return Object.fromEntries(defaults);
}

export const config: Command = {
  name: "config",
  args: "[key [value]]",
  summary: "Shows this channel's settings, or sets one (admins)",
  takesText: true,
  takesFile: true,
  matches: (args, { features }) => args === "" || settingsOf(features).has(parseCommandLine(args).name),
  suggest: ({ features }) =>
    [...settingsOf(features)].flatMap(([name, { choices = [] }]) => [
      name,
      ...choices.map((choice) => `${name} ${choice}`),
    ]),
  async run(typed, request) {
    const { channel, services, features } = request;
    const settings = settingsOf(features);
    // Masked first, since a refusal quotes only the start of a value.
    const text = services.secrets.mask(typed);
    const { name, args } = parseCommandLine(text);
    if (!name) {
      const lines = [...(await describeAll(request))].map(
        ([key, value]) => `- **${key}:** ${escapeMarkdown(oneLine(value, 160))}`,
      );
      return sayMarkdown(...lines, "", "`config <key>` explains one, and `config <key> default` resets it.");
    }

    const setting = settings.get(name);
    if (!setting)
      throw new UserError(`There is no setting "${clip(name, 40)}". There are: ${[...settings.keys()].join(", ")}.`);
    const describe = async () => (await describeAll(request)).get(name) ?? "";
    const note = setting.note?.(channel.channel.platform);
    const notes = note ? [{ type: "footer", text: note } as const] : [];
    if (!args && !(setting.takesFile && request.attachments.length > 0)) {
      return {
        parts: [
          { type: "text", text: `${name}: ${await describe()}` },
          { type: "markdown", text: `To change it: ${inlineCode(`config ${name} ${setting.usage}`)}` },
          ...notes,
        ],
      };
    }

    if (!request.isAdmin) throw new UserError("Only an admin can change this channel's settings.");
    const value = unquote(setting.takesFile ? splitWord(text)[1] : args);
    const change = RESET.test(unquote(args)) ? setTo(undefined) : await setting.parse(value, request);
    await channel.changeSettings((current) => ({ [name]: change(current[name as keyof Settings]) }));
    const { parts } = sayMarkdown(`**${name}** is now: ${escapeMarkdown(oneLine(await describe(), 300))}`);
    return { parts: [...parts, ...notes] };
  },
};

/** Each setting's current value, in words. */
async function describeAll({ channel, features }: CommandRequest): Promise<Map<string, string>> {
  const [current, stored] = await Promise.all([channel.settings(), channel.storedSettings()]);
  return new Map(
    [...settingsOf(features)].map(([name, { show }]) => [
      name,
      show(current[name as keyof Settings], !(name in stored)),
    ]),
  );
}
