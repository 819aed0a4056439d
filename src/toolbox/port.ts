import type { Channel } from "../domain/identity.js";
import type { Tool } from "../domain/tool.js";

/** A file, server or tool that did not load. */
export interface Fault {
  /** A file's name, a server's name, or "mcp_config.json". */
  subject: string;
  /** What is wrong, and the fix where there is one. */
  cause: string;
}

export interface ServerStatus {
  name: string;
  description?: string;
  state: "starting" | "ready" | "failed" | "disabled";
  tools: number;
  /** The scheme, host and port of an enabled server that is reached over HTTP. */
  origin?: string;
  /** The channels that its entry keeps it for. Only an inventory with no channel has them. */
  channels?: string[];
}

/** What one channel can use. It is the same object for as long as nothing in it changes. */
export interface Inventory {
  /** Sorted by name, so that requests stay cacheable. Names are unique. */
  tools: readonly Tool[];
  faults: readonly Fault[];
  servers: readonly ServerStatus[];
}

export interface Reloaded {
  added: string[];
  changed: string[];
  removed: string[];
  faults: readonly Fault[];
}

export interface Toolbox {
  /** Called before each model turn, so it must be cheap. Never rejects. With no channel: all that is shared. */
  inventory(channel?: Channel): Promise<Inventory>;
  /** Reads tool files and the MCP config again. Calls in flight finish on what they started with. */
  reload(): Promise<Reloaded>;
  /** Ends the MCP processes and sessions of the channel with this key, and erases their files in the data folder. */
  eraseChannel(key: string): Promise<void>;
  /** Leaves no child process behind. */
  close(): Promise<void>;
}
