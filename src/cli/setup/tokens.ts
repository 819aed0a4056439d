// The tokens that `init` asks for: where to get each one, and how it is checked.

import { assertTokenKind } from "../../chat/slack/errors.js";
import { slackAppLink, slackManifest } from "../../chat/slack/manifest.js";
import { type Config, readConfig } from "../../config/index.js";
import type { Diagnosis } from "../../domain/diagnosis.js";
import { COMMANDS } from "../../runtime/features.js";
import { messageOf, UserError } from "../../util/errors.js";
import { fault, passed, tryDiscord, trySlack } from "./checks.js";

/** A variable that `init` can write. */
export interface AskedVariable {
  name: string;
  /** Its flag, in camel case. */
  option:
    | "model"
    | "admins"
    | "anthropicKey"
    | "openaiUrl"
    | "openaiKey"
    | "awsRegion"
    | "bedrockKey"
    | "vertexRegion"
    | "vertexProject"
    | "vertexKeyFile"
    | "foundryResource"
    | "foundryKey"
    | "slackBotToken"
    | "slackAppToken"
    | "discordToken";
  label: string;
  /** It is no secret, so it is shown as it is typed. */
  isPlain?: boolean;
}

export type GivenValues = Map<AskedVariable, string>;

export const byName = (values: GivenValues) =>
  Object.fromEntries([...values].map(([{ name }, value]) => [name, value]));

export interface Token extends AskedVariable {
  /** The first finding is about the token itself. */
  tryIt(config: Config): Promise<Diagnosis[]>;
}

export interface TokenService {
  name: string;
  /** Instructions for getting its tokens. */
  guide: string;
  tokens: Token[];
}

export const SERVICES: TokenService[] = [
  {
    name: "Slack",
    guide: [
      "This link creates the Slack app, with its scopes and commands filled in:",
      slackAppLink(slackManifest(COMMANDS)),
      "Install the app, and copy the bot token from OAuth & Permissions.",
      "Then, under Basic Information, generate an app-level token with connections:write.",
    ].join("\n"),
    tokens: [
      {
        name: "SLACK_BOT_TOKEN",
        option: "slackBotToken",
        label: "Slack bot token (xoxb-...)",
        tryIt: (config) => trySlack(config, "checkBot"),
      },
      {
        name: "SLACK_APP_TOKEN",
        option: "slackAppToken",
        label: "Slack app-level token (xapp-...)",
        tryIt: (config) => trySlack(config, "checkTransport"),
      },
    ],
  },
  {
    name: "Discord",
    guide: [
      "Make a Discord application at https://discord.com/developers/applications",
      "Under Bot, turn on Message Content Intent, then press Reset Token and copy the token.",
      "To keep the bot private, set Installation > Install Link to None, then turn off Public Bot under Bot.",
    ].join("\n"),
    tokens: [{ name: "DISCORD_TOKEN", option: "discordToken", label: "Discord bot token", tryIt: tryDiscord }],
  },
];

export const flagOf = ({ option }: AskedVariable) => `--${option.replace(/[A-Z]/g, "-$&").toLowerCase()}`;

/** Takes off what is often copied along: the variable's name, quotes, a header's scheme and invisible characters. */
export const tidyToken = (pasted: string) =>
  pasted
    .replace(/\p{Cf}/gu, "")
    .trim()
    .replace(/^(export\s+)?[A-Z_]+_(KEY|TOKEN|BEDROCK)\s*=\s*/, "")
    .replace(/^["'`“‘](.*)["'`”’]$/, "$1")
    .replace(/^(Bot|Bearer)\s+/, "");

/** A token in the wrong place is caught here, before one service is sent another's secret. */
function assertBelongs({ name }: AskedVariable, value: string): void {
  if (name === "SLACK_BOT_TOKEN" || name === "SLACK_APP_TOKEN") assertTokenKind(name, value);
  else if (/^(xox[a-z]|xapp)-/.test(value)) throw new UserError(`That is a Slack token. Give ${name} its own.`);
  else if (name !== "ANTHROPIC_API_KEY" && value.startsWith("sk-ant-"))
    throw new UserError(`That is a Claude API key. Give ${name} its own.`);
}

/** Without `tryIt`, only the values' form is checked. */
export async function checkValues(values: GivenValues, { env }: Config, tryIt?: Token["tryIt"]): Promise<Diagnosis[]> {
  const names = Object.keys(byName(values)).join(", ");
  try {
    for (const [field, value] of values) assertBelongs(field, value);
    const config = readConfig({ ...env, ...byName(values) });
    if (tryIt) return await tryIt(config);
    return names ? [passed(names, "Taken without being tried.")] : [];
  } catch (error) {
    return [fault(names, messageOf(error))];
  }
}
