// The Slack app's definition, generated from the command table.

import { clip } from "../../util/text.js";
import type { CommandInfo } from "../adapter.js";

/** Each bot scope, with what it is for. */
export const SCOPES = {
  "app_mentions:read": "hear mentions",
  "assistant:write": "show Slack's own status and Stop button",
  "channels:history": "read threads and alerts in public channels",
  "channels:read": "know channels' names and topics",
  "chat:write": "reply",
  commands: "take slash commands",
  "files:read": "read attachments",
  "files:write": "send files",
  "groups:history": "read threads and alerts in private channels",
  "groups:read": "know a private channel's name, or keep its settings when its id changes",
  "im:history": "hear DMs",
  "mpim:history": "read threads in group DMs",
  "usergroups:read": "accept a user group wherever a person can be named",
  "users:read": "tell members from guests",
};

/** The bot still works without these scopes. */
export const OPTIONAL_SCOPES = ["assistant:write", "channels:read", "groups:read", "usergroups:read"];

const EVENTS = [
  "agent_session_stopped",
  "app_mention",
  "app_uninstalled",
  "channel_id_changed",
  "message.channels",
  "message.groups",
  "message.im",
  "message.mpim",
  "tokens_revoked",
];

const DESCRIPTION = "Claude thinks, calls tools and thinks again, in a thread your team can steer.";

/** With `requestUrl`, the public address of /slack/events, the app uses signed HTTP in place of Socket Mode. */
export function slackManifest(commands: CommandInfo[], { requestUrl }: { requestUrl?: string } = {}) {
  const endpoint = requestUrl ? { request_url: requestUrl } : {};
  const slash = (command: string, description: string, hint: string) => ({
    command,
    description: clip(description, 100),
    ...(hint && { usage_hint: clip(hint, 1000) }),
    should_escape: true,
    ...(requestUrl && { url: requestUrl }),
  });
  const tools = commands.filter(({ name }) => name === "tools");
  return {
    display_information: { name: "thinkthread", description: DESCRIPTION },
    features: {
      agent_view: { agent_description: DESCRIPTION },
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
      bot_user: { display_name: "thinkthread", always_online: true },
      slash_commands: [
        slash("/think", "Ask a question or give a command", commands.map(({ name }) => name).join(" | ")),
        ...tools.map(({ summary, args }) => slash("/tools", summary, args)),
      ],
    },
    oauth_config: { scopes: { bot: Object.keys(SCOPES) } },
    settings: {
      event_subscriptions: { ...endpoint, bot_events: EVENTS },
      interactivity: { is_enabled: true, ...endpoint },
      socket_mode_enabled: !requestUrl,
      org_deploy_enabled: false,
      token_rotation_enabled: false,
    },
  };
}

/** Opens Slack's "Create an app" dialog with the manifest filled in. */
export const slackAppLink = (manifest: object) =>
  `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(manifest))}`;
