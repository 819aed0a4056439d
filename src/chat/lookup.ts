// Finds channels and people on a platform by id or by name, for `doctor`.

export type Kind = "channel" | "person" | "server";

export interface Found {
  id: string;
  /** Such as "#ops" or "@ana". */
  name: string;
  /** Why its id would have no effect in the bot's configuration. */
  problem?: string;
}

/** A person may also be a role, a group or a bot. Each method rejects if the platform would not say. */
export interface Lookup {
  /** Such as "Slack". */
  platform: string;
  byId(kind: Kind, id: string): Promise<Found | undefined>;
  byName(kind: Kind, name: string): Promise<Found[]>;
}

export const isNamed = (wanted: string, ...names: (string | null | undefined)[]) =>
  names.some((name) => name?.toLowerCase() === wanted.toLowerCase());
