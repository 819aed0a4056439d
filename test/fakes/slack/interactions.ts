// What people do besides writing: slash commands, clicks and forms.
import type { Someone } from "../chat.js";
import { objectsIn } from "../http.js";
import type { Events } from "./events.js";
import { encode, ofType, textIn, type View } from "./rules.js";
import { BOT, channelId, ONCALL_GROUP, PEOPLE, TEAM, userId, type Workspace } from "./workspace.js";

export interface Clickable {
  channel: string;
  ts: string;
  thread_ts?: string;
  blocks?: unknown[];
}

const MENTION = new RegExp(`@(bot|${PEOPLE.join("|")})\\b`, "g");

/** Typed text as Slack sends it. */
export const markUp = (text: string) =>
  encode(text)
    .replace(/@oncall\b/g, `<!subteam^${ONCALL_GROUP}|@oncall>`)
    .replace(MENTION, (_, name: Someone | "bot") => `<@${name === "bot" ? BOT.user : userId(name)}>`);

export function interactions(workspace: Workspace, events: Events, origin: () => string) {
  const triggers = new Map<string, { user: Someone; at: number }>();
  const views = new Map<Someone, View>();
  const actor = (user: Someone) => ({ team: { id: TEAM }, user: { id: userId(user), name: user, team_id: TEAM } });

  function begin(channel: string, user: Someone) {
    const id = workspace.nextId("trigger-");
    triggers.set(id, { user, at: performance.now() });
    return { trigger_id: id, response_url: `${origin()}/respond/${channel}/${id}` };
  }

  return {
    slash(where: string, user: Someone, line: string) {
      const [command = "", ...words] = line.split(" ");
      const channel = channelId(where, user);
      const who = { team_id: TEAM, channel_id: channel, user_id: userId(user), user_name: user };
      events.push("slash_commands", { command, text: markUp(words.join(" ")), ...who, ...begin(channel, user) });
    },

    buttonIn(messages: Clickable[], label: RegExp) {
      for (const { channel, ts, thread_ts, blocks } of messages.toReversed()) {
        const button = ofType(blocks, "button").find(({ text }) => label.test(textIn(text)));
        if (!button) continue;
        return (user: Someone) =>
          events.push("interactive", {
            type: "block_actions",
            ...actor(user),
            ...begin(channel, user),
            channel: { id: channel },
            container: { type: "message", channel_id: channel, message_ts: ts, thread_ts },
            actions: [{ ...button, block_id: "actions", action_ts: workspace.nextTs() }],
          });
      }
    },

    openView(id: string, view: View) {
      const trigger = triggers.get(id);
      if (!trigger || performance.now() - trigger.at > 3000) return false;
      triggers.delete(id);
      views.set(trigger.user, view);
      return true;
    },

    form(user: Someone) {
      const view = views.get(user);
      if (!view) return undefined;
      return (...typed: string[]) => {
        const inputs = ofType(view.blocks, "input").map(({ block_id: block, element }, index) => {
          const action = String(objectsIn(element)[0]?.action_id);
          return [block, { [action]: { type: "plain_text_input", value: typed[index] || null } }];
        });
        events.push("interactive", {
          type: "view_submission",
          ...actor(user),
          trigger_id: workspace.nextId("trigger-"),
          view: { ...view, id: workspace.nextId("V"), state: { values: Object.fromEntries(inputs) } },
        });
      };
    },
  };
}
