// Limits on what a run, a person, a channel and the whole bot may spend.

import type { Feature } from "../../bot/feature.js";
import { setTo } from "../../commands/command.js";
import { RENEW_EVERY_MS } from "../../store/reservations.js";
import { UserError } from "../../util/errors.js";
import { formatUsd } from "../../util/text.js";
import { resumePaused } from "./limits.js";
import { usage } from "./usage.js";

export const budget: Feature = {
  commands: [usage],
  timers: (services) => [
    { everyMs: 3000, what: "Resuming paused runs", run: () => resumePaused(services) },
    { everyMs: RENEW_EVERY_MS, what: "Renewing reservations", run: () => services.reservations.renew() },
  ],
  settings: {
    budget: {
      usage: "<dollars a day>",
      default: (config) => config.dailyBudgetUsd,
      show: (usd) => `${formatUsd(usd)} a day`,
      parse(text) {
        const [, amount] = text.match(/^\$? ?(\d{1,9}(?:\.\d+)?|\.\d+) ?(?:\$|usd)?$/i) ?? [];
        if (amount) return setTo(Number(amount));
        throw new UserError("budget must be dollars a day, such as 20 or 7.50.");
      },
      widens: (before, after) => after.budget > before.budget,
    },
  },
};
