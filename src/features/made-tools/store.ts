// A channel's made tools as they are stored.

import type { Person } from "../../domain/identity.js";
import type { ChannelData } from "../../store/channel.js";
import type { MadeDefinition } from "./definition.js";

export const COLLECTION = "made-tools";

export interface StoredTool extends MadeDefinition {
  approvedBy: Person[];
  madeAt: number;
  usedAt?: number;
}

/** By `keyOf` its name. */
export const madeIn = (channel: ChannelData) => channel.collection<StoredTool>(COLLECTION);

/** Commands and settings ignore the case of a tool's name. */
export const keyOf = (name: string) => name.toLowerCase();
