// What `doctor` and `init` share: a check's result, its time limit, and the checks of credentials against their
// services. Each SDK is imported only when there is a token for it.

import pTimeout from "p-timeout";
import type { Config } from "../../config/index.js";
import type { Diagnosis } from "../../domain/diagnosis.js";
import type { ToolSpec } from "../../domain/tool.js";
import { createRouter, whatIsMissing } from "../../models/index.js";
import { hasPrice, howToPrice } from "../../models/prices.js";
import { routeOf } from "../../models/vendors.js";
import { messageOf } from "../../util/errors.js";
import { silentLogger } from "../../util/logger.js";

const CHECK_WITHIN_SECONDS = 30;

export const passed = (subject: string, detail: string): Diagnosis => ({ subject, ok: true, detail });
export const warning = (subject: string, detail: string): Diagnosis => ({ subject, ok: true, detail, isWarning: true });
export const fault = (subject: string, detail: string): Diagnosis => ({ subject, ok: false, detail });

/** One line. Servers and tool files choose some of its words, so control characters are taken out after masking. */
export function lineOf({ subject, detail }: Diagnosis, mask: (text: string) => string): string {
  return mask(`${subject}: ${detail}`).replace(/[\s\p{Cc}]+/gu, " ");
}

export const markOf = ({ ok, isWarning }: Diagnosis) => (isWarning ? "!" : ok ? "✓" : "✗");

/** Runs a check that may throw or never end. `where` is the variable that holds the address it waits on. */
export async function withTimeLimit(
  subject: string,
  where: string,
  check: () => Promise<Diagnosis[]>,
): Promise<Diagnosis[]> {
  const silence = `No answer in ${CHECK_WITHIN_SECONDS} s. Check the network, and ${where} if it is set.`;
  const fallback = () => [{ ...fault(subject, silence), isUnanswered: true }];
  try {
    return await pTimeout(check(), { milliseconds: CHECK_WITHIN_SECONDS * 1000, fallback });
  } catch (error) {
    return [fault(subject, messageOf(error))];
  }
}

/** Checks the configuration's model. The first finding is about its vendor's credentials. */
export const tryModel = (config: Config, tools: ToolSpec[] = []) =>
  withTimeLimit(`Model ${config.model}`, "the vendor's BASE_URL variable", async () => {
    const { model, prices } = config;
    const missing = whatIsMissing(config, model);
    // If only the vendor's package is missing, the credentials may well be right.
    if (missing) return [{ ...fault("Models", missing), isUnanswered: !routeOf(model).vendor.lacks(config, "") }];
    const findings: Diagnosis[] = await createRouter(config, silentLogger).check(model, tools);
    if (findings.every(({ ok }) => ok) && !hasPrice(prices, model)) {
      const effect = "Not known, so budgets count it at the highest price, unless its server reports the charge.";
      findings.push(warning(`Price of ${model}`, `${effect} To change that, ${howToPrice(model)}`));
    }
    return findings;
  });

export const trySlack = (config: Config, part: "checkBot" | "checkTransport" | "checkSlack") =>
  withTimeLimit("Slack", "SLACK_API_URL", async () => {
    const checks = await import("../../chat/slack/check.js");
    return checks[part]({
      botToken: config.slackBotToken ?? "",
      appToken: config.slackAppToken,
      signingSecret: config.slackSigningSecret,
      apiUrl: config.slackApiUrl,
      network: config.network,
      logger: silentLogger,
    });
  });

export async function tryDiscord({
  discordToken: token,
  discordApiUrl: apiUrl,
  network,
}: Config): Promise<Diagnosis[]> {
  if (!token) return [];
  return withTimeLimit("Discord token", "DISCORD_API_URL", async () => {
    const { checkDiscord } = await import("../../chat/discord/check.js");
    return checkDiscord({ token, apiUrl, network });
  });
}
