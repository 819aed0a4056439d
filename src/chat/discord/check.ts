// Checks the Discord settings for `doctor` and `init`, and builds the invite link.
import { type APIApplication, ApplicationFlags, PermissionFlagsBits, PermissionsBitField, Routes } from "discord.js";
import type { Diagnosis } from "../../domain/diagnosis.js";
import { Api, connectionProblem, type DiscordCredentials, isUnauthorized, NO_MESSAGE_CONTENT } from "./api.js";

const MESSAGE_CONTENT = ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;
const PUBLIC =
  "On, so anyone can invite the bot. To turn it off under Bot, first set Installation > Install Link to None.";
const PRIVATE = "Off, so only the app's owner can use the invite link. Leave Installation > Install Link at None.";

/** Checks the set-up without connecting to the gateway. Where something is wrong, `detail` holds the fix. */
export async function checkDiscord(credentials: DiscordCredentials): Promise<Diagnosis[]> {
  try {
    const {
      id,
      name,
      flags,
      bot_public: isPublic,
    } = await new Api(credentials).get<APIApplication>(Routes.currentApplication());
    const canRead = (flags & MESSAGE_CONTENT) !== 0;
    return [
      { subject: "Discord token", ok: true, detail: `Belongs to ${name}.` },
      {
        subject: "Discord Message Content",
        ok: canRead,
        detail: canRead ? "On, so the bot can read threads and alerts." : NO_MESSAGE_CONTENT,
      },
      { subject: "Discord invite link", ok: true, detail: discordInviteLink(id) },
      { subject: "Discord Public Bot", ok: true, detail: isPublic ? PUBLIC : PRIVATE },
    ];
  } catch (error) {
    const detail = connectionProblem(error).message;
    return [{ subject: "Discord token", ok: false, detail, isUnanswered: !isUnauthorized(error) }];
  }
}

const PERMISSIONS = PermissionsBitField.resolve([
  PermissionFlagsBits.ViewChannel,
  PermissionFlagsBits.SendMessages,
  PermissionFlagsBits.SendMessagesInThreads,
  PermissionFlagsBits.CreatePublicThreads,
  PermissionFlagsBits.ReadMessageHistory,
  PermissionFlagsBits.EmbedLinks,
  PermissionFlagsBits.AttachFiles,
]);

/** The link that adds the bot to a server, with the permissions that it needs. */
export function discordInviteLink(applicationId: string): string {
  const query = new URLSearchParams({
    client_id: applicationId,
    scope: "bot applications.commands",
    permissions: String(PERMISSIONS),
  });
  return `https://discord.com/oauth2/authorize?${query}`;
}
