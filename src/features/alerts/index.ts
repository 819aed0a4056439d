import type { ItemOf } from "../../agent/timeline.js";
import type { Feature } from "../../bot/feature.js";
import type { Content, ViewContext } from "../../chat/view/context.js";
import { plural } from "../../util/text.js";
import { HOUR_MS } from "../../util/time.js";
import { eraseAlerts, eraseAlertsOf, forgetOldAlerts } from "./history.js";
import { eraseRecentRuns } from "./investigate.js";
import { receiveAlert } from "./receive.js";
import { alertSenders } from "./senders.js";

// Alerts that other bots post in a channel. Each starts a run under itself, and a storm of one is one investigation.

function repeatsContent(_view: ViewContext, { count, links }: ItemOf<"repeats">): Content {
  const linked = links.map((link, index) => `[${count - links.length + index + 1}](${link})`).join(" ");
  return {
    parts: [{ type: "markdown", text: `🔁 This alert has come ${plural(count, "more time")}. ${linked}`.trim() }],
  };
}

export const alerts: Feature = {
  views: { repeats: repeatsContent },
  settings: { alerts: alertSenders },
  unaddressed: { takes: ({ isBot }) => isBot, isOn: ({ alerts }) => alerts.length > 0, receive: receiveAlert },
  timers: (services) => [{ everyMs: HOUR_MS, what: "Forgetting old alerts", run: () => forgetOldAlerts(services) }],
  erase: async (channel) => void (await Promise.all([eraseRecentRuns(channel), eraseAlerts(channel)])),
  eraseThreads: eraseAlertsOf,
};
