// The bot reads a channel's past with its own permissions, so it must not do that for someone who may not.

import type { Run } from "../agent/run.js";
import { UserError } from "../util/errors.js";
import { callPlatform } from "./platform.js";
import type { Services } from "./services.js";

/** Throws unless everyone who asked for the run or steered it may read the channel's earlier messages. */
export async function requireHistoryAccess(services: Services, { asks, place }: Run, signal: AbortSignal) {
  const { channel } = place;
  const adapter = services.adapters.get(channel.platform);
  if (!adapter?.mayReadHistory || channel.isDirect) return;
  // An alert's sender is no reader, and an admin chose to have its alerts looked into here.
  const people = new Map(asks.flatMap(({ author, trigger }) => (trigger === "alert" ? [] : [[author.id, author]])));
  for (const person of people.values()) {
    const check = async () => adapter.mayReadHistory?.(channel, person);
    if (!(await callPlatform(services, "read", { channel }, check, { signal })))
      throw new UserError(
        `${person.name} may not read this channel's history, so you cannot read it for them. They need the permission to read message history here.`,
      );
  }
}
