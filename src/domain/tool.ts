// What a tool is: to its author (ToolContext) and to the loop (Tool).
import type { Network } from "../util/network.js";
import type { Person } from "./identity.js";

export type JsonSchema = Record<string, unknown>;

/** What the model is told about a tool. */
export interface ToolSpec {
  name: string;
  description: string;
  input_schema: JsonSchema;
}

export interface ToolFile {
  name: string;
  data: Uint8Array | string;
  mediaType?: string;
}

export interface ToolImage {
  /** Bytes, or base64. PNG, JPEG, GIF and WebP reach the model. */
  data: Uint8Array | string;
  mediaType?: string;
  name?: string;
}

/** Images go to the model and the thread; files go to the thread alone. */
export interface RichOutput {
  text?: string;
  images?: ToolImage[];
  files?: ToolFile[];
}

/** Text, a RichOutput, or any other value, which is sent as JSON. To fail, throw: the model reads the message. */
export type ToolOutput = RichOutput | string | number | boolean | object | null | undefined;

/** JSON values that belong to one channel and outlive restarts. */
export interface ChannelStore {
  get<Value = unknown>(key: string): Promise<Value | undefined>;
  set(key: string, value: unknown): Promise<void>;
  delete(key: string): Promise<void>;
  keys(): Promise<string[]>;
}

export interface FileInfo {
  path: string;
  size: number;
  /** Milliseconds since the epoch. */
  modified: number;
}

/** One channel's files, kept in the store. Each method throws on an absolute path or one that climbs out. */
export interface ChannelFiles {
  /** Throws when there is no such file. With `version`, reads one that was replaced or deleted; 1 is the first. */
  read(path: string, options?: { version?: number }): Promise<Uint8Array>;
  /** Also reads legacy encodings, DOCX, PPTX, PDF and gzip. Throws when the file is missing or has no text. */
  readText(path: string, options?: { version?: number }): Promise<string>;
  /** Throws when the channel would go over its quota. `earlierVersion` is what it replaced, if there was room to keep that. */
  write(path: string, data: Uint8Array | string): Promise<FileInfo & { earlierVersion?: number }>;
  /** Gives the number of the version under which it is kept, or nothing if there was no such file. */
  delete(path: string): Promise<number | undefined>;
  list(): Promise<FileInfo[]>;
}

export interface Field {
  name: string;
  label: string;
  required?: boolean;
  /** Shown with the field, such as the values it accepts. */
  hint?: string;
  initial?: string;
}

/** Something that a running tool asks the people in its thread. With no fields it is a yes or a no. */
export interface Question {
  message: string;
  fields: Field[];
}

export type Answer = { action: "accept"; values: Record<string, string> } | { action: "decline" | "cancel" };

export interface SearchHit {
  title: string;
  url: string;
  /** May be empty. */
  snippet: string;
}

export interface ToolContext {
  /** Aborts on stop and on timeout. */
  signal: AbortSignal;
  /** Who asked. */
  user: Person;
  /** Everyone who asked or steered in this run so far, starting with `user`. */
  askers: Person[];
  /**
   * Unique to this call and the same if it is repeated after a crash, so it serves as an idempotency key. If another
   * tool made the call, it is that tool's, then ">" and more.
   */
  callId: string;
  /** `key` is unique across platforms and workspaces; `timezone` and `sites` are the channel's settings. */
  channel: { key: string; id: string; platform: string; timezone: string; sites?: readonly string[] };
  /** Shows a short status line under the call while it runs. */
  progress(text: string): void;
  store: ChannelStore;
  files: ChannelFiles;
  /** `fetch` goes through the proxy that the bot's variables name. `proxyFor` gives that proxy, for other clients. */
  network: Pick<Network, "fetch" | "proxyFor">;
  /**
   * Searches with Claude's server-side search, and counts the cost in the channel's spend. Gives nothing when the
   * model's endpoint has no such search, and throws with the cause when a search fails.
   */
  searchWeb(query: string): Promise<SearchHit[] | undefined>;
  /**
   * Calls another tool, and gives the whole text of its result. Throws with the reason if the call fails, or if the tool
   * is switched off, may write or needs approval. This call's timer is paused meanwhile.
   */
  callTool(name: string, input?: unknown): Promise<string>;
  thread: {
    /** The labels ("T1") of this thread's finished calls. */
    calls(): string[];
    /** The whole result of one of them, however much was cut for the model. Throws for a failure, unless that was cut too. */
    result(label: string): Promise<string>;
    /** Whether a person wrote this URL or approved it for this tool in this run, or a result brought it in. */
    hasSeenUrl(url: string): Promise<boolean>;
  };
  /** Asks in the thread and waits, with the call's timer paused. */
  ask(question: Pick<Question, "message"> & Partial<Question>): Promise<Answer>;
}

/** What a tool tells the loop about itself. Each call is logged with these, so changing a tool never changes history. */
export interface ToolTraits {
  /** It only thinks or takes notes. Its calls get no number, run despite steering, and are repeated after a crash. */
  unnumbered?: boolean;
  /** Its result can repeat text that the model wrote, so a URL in that result does not count as seen. */
  echoesInput?: boolean;
  /** It reads earlier results. The argument holds one label, a script that calls `result("T3")`, or an SQL query. */
  readsResults?: { argument: string; form: "label" | "script" | "query" };
  /**
   * Some calls of this read-only tool write a file, and count as writes: those that give a path in the argument, or
   * whose script names `writeFile`.
   */
  writesFile?: { argument: string; form: "path" | "script" };
}

/** Only the tool itself can use `input`. Others may write it as JSON. */
export type ParsedInput = { input: unknown } | { problem: string };

/** A loaded tool, whatever its source. */
export interface Tool {
  /** The name and schema here are ones that Claude accepts. */
  spec: ToolSpec;
  /** "built-in", "local", "made", or "mcp:<server>". */
  source: string;
  /** What its MCP server says about how to use its tools. The same for each tool of that server. */
  serverInstructions?: string;
  readOnly: boolean;
  /** The prompt only names it, until the model asks for it. */
  onDemand?: boolean;
  traits?: ToolTraits;
  /** Every call waits for an admin, whatever the channel allows. The argument that holds code is shown as code. */
  needsAdmin?: { codeArgument?: string };
  /** It exists only in a help channel. */
  isForHelp?: boolean;
  /** Replaces the default time limit. */
  timeoutMs?: number;
  /** Checks input against the author's own schema. A problem reads like "days must be 1 to 7". */
  parse(input: unknown, signal?: AbortSignal): ParsedInput | Promise<ParsedInput>;
  /** Takes what `parse` returned. */
  needsApproval(input: unknown, context: ToolContext): boolean | Promise<boolean>;
  /** Takes what `parse` returned. */
  execute(input: unknown, context: ToolContext): ToolOutput | Promise<ToolOutput>;
  /**
   * Only for a tool that shares another process. For the work that was given this signal: whether a write has begun,
   * and how long other tools have held it up.
   */
  statusOf?(signal: AbortSignal): { started: boolean; delayedMs: number } | undefined;
}

/** Whether this call of the tool changes nothing. Ask this, and not `readOnly`, wherever there is a call. */
export function isRead(tool: Pick<Tool, "readOnly" | "traits"> | undefined, { input }: { input: unknown }): boolean {
  if (!tool?.readOnly) return false;
  const { writesFile } = tool.traits ?? {};
  const value: unknown = writesFile && Object(input)[writesFile.argument];
  return writesFile?.form === "script" ? !/\bwriteFile\b/.test(String(value)) : !value;
}
