import type { ItemOf } from "../../agent/timeline.js";
import type { Feature } from "../../bot/feature.js";
import type { Content, ViewContext } from "../../chat/view/context.js";
import { plural } from "../../util/text.js";
import { eraseRecentRuns } from "./investigate.js";

// Alerts that other bots post in a channel. Each starts a run under itself, and a storm of one is one investigation.

function repeatsContent(_view: ViewContext, { count, links }: ItemOf<"repeats">): Content {
  const linked = links.map((link, index) => `[${count - links.length + index + 1}](${link})`).join(" ");
  return {
    parts: [{ type: "markdown", text: `🔁 This alert has come ${plural(count, "more time")}. ${linked}`.trim() }],
  };
}

export const alerts: Feature = {
  views: { repeats: repeatsContent },
  erase: eraseRecentRuns,
};
