// What the bot and the process that runs the user's tool files say to each other.
import type { JsonSchema, Tool, ToolContext } from "../../domain/tool.js";
import type { Environment } from "../../util/network.js";

/** A pipe that the child uses synchronously, so that what it says there arrives even if it then blocks or dies. */
export const STATUS_FD = 4;
/** Nothing is written to this pipe. It closes when the bot is gone, however that happened. */
export const PARENT_FD = 5;

/** Whose code is running: a job's id, the path of the file whose top level set it up, or "" for nobody's. */
export type Owner = string;

/** A line on the status pipe. The bot answers `mayStart` and `calls` with a line of JSON. */
export type StatusLine = [kind: "running" | "mayStart" | "calls", owner: Owner];

export interface ToolFacts extends Pick<Tool, "spec" | "readOnly" | "traits" | "timeoutMs"> {
  needsApproval: boolean | "decides";
  /** The author's schema, if checking it runs no code or regular expression of theirs. The bot then saves a round trip. */
  plainSchema?: JsonSchema;
}

/** `version` differs whenever the tool's code does. */
export type LoadedFile = { facts: ToolFacts; version: string } | { cause: string };

/** A schema can parse to anything, such as a class's instance, so the value stays in the child and this refers to it. */
export interface InputRef {
  /** The job that parsed it. If the bot did, there is none, and `json` is the whole value. */
  id?: string;
  /** As the model wrote it, for a later child to parse again. */
  raw?: unknown;
  /** The parsed value, as JSON. */
  json: string;
}

/** One use of a tool's code. A call is up to three: parsing, the approval check, and the work itself. */
export type JobRequest = { id: string; path: string } & (
  | { action: "parse"; raw: unknown }
  | {
      action: "needsApproval" | "execute";
      input: InputRef;
      context: Pick<ToolContext, "user" | "askers" | "callId" | "channel">;
    }
);

export type JobReply = { value: unknown } | { error: string; outcomeUnknown?: boolean };

export type ContextMethod =
  | `store.${keyof ToolContext["store"]}`
  | `files.${keyof ToolContext["files"]}`
  | `thread.${"result" | "hasSeenUrl"}`
  | "searchWeb"
  | "callTool"
  | "ask";

export interface ChildApi {
  /** `env` names the proxies, and may not be the process's own in an embedded bot. */
  prepare(cacheDir: string, env: Environment): void;
  load(path: string): Promise<LoadedFile>;
  run(request: JobRequest): Promise<JobReply>;
  abort(id: string): void;
  exit(): void;
}

export interface ParentApi {
  useContext(id: string, channelKey: string, method: ContextMethod, args: unknown[]): Promise<unknown>;
  progress(id: string, text: string): void;
  uncaught(message: string, stack?: string): void;
}
