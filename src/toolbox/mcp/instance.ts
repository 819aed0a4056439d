// One running copy of a server: started on demand, started again when it dies, and stopped when idle.
import type { ToolContext } from "../../domain/tool.js";
import { isDefaultPassword } from "../../secrets/harmless.js";
import { unlessAborted } from "../../util/abort.js";
import { messageOf } from "../../util/errors.js";
import { oneLine } from "../../util/text.js";
import type { ServerConfig } from "./config/entry.js";
import type { Connection } from "./connection.js";
import type { ProcessLimit, Slot } from "./process-limit.js";
import { type Listing, type McpOptions, type McpReply, SessionExpiredError } from "./protocol.js";

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 60_000;
/** A server that ran for this long starts its backoff afresh. */
const STABLE_AFTER_MS = 30_000;
const RELIST_DELAY_MS = 100;

interface InstancePolicy {
  /** Whether it restarts by itself after a failure. If not, the next call starts it. */
  restarts: boolean;
  idleMs?: number;
  /** Nothing starts until this resolves. */
  after: Promise<unknown>;
  /** The cap that its process counts toward. */
  limit?: ProcessLimit;
}

export class Instance {
  /** The latest list of tools. It is kept after a crash or an idle stop. */
  listing?: Listing;
  /** What it listed before any call had reached it. */
  firstListing?: Listing;
  /** Why it is down. */
  problem?: string;
  /** Whether any call to it has succeeded. */
  hasWorked = false;
  #connection?: Connection;
  #slot?: Slot;
  #idleSoon?: NodeJS.Immediate;
  #ready?: Promise<Connection>;
  #previousStopped: Promise<unknown>;
  /** The next retry or the idle stop. */
  #timer?: NodeJS.Timeout;
  #relistTimer?: NodeJS.Timeout;
  #relisting: Promise<unknown> = Promise.resolve();
  #failures = 0;
  /** Infinity until it is up. */
  #startedAt = Infinity;
  #calls = 0;
  #isClosed = false;

  constructor(
    private readonly config: ServerConfig,
    private readonly options: McpOptions,
    private readonly policy: InstancePolicy,
  ) {
    this.#previousStopped = policy.after;
  }

  /** Pending while it is not yet known whether the server is frozen. */
  get probe(): Promise<void> | undefined {
    return this.#connection?.probe;
  }

  get isRunning(): boolean {
    return this.#connection !== undefined;
  }

  stopWhenIdleFor(idleMs: number | undefined): void {
    this.policy.idleMs = idleMs;
  }

  /** Resolves when it is up or has failed. */
  async start(): Promise<void> {
    await Promise.allSettled([this.#connect()]);
    this.#stopWhenIdle();
  }

  async request(method: string, params: McpReply, context: ToolContext): Promise<McpReply> {
    const attempt = async () => {
      // A server that may be frozen is sent no new calls, so that they can go to its replacement.
      if (this.probe) await unlessAborted(this.probe, context.signal);
      return (await unlessAborted(this.#connect(), context.signal)).request(method, params, context);
    };
    this.#calls++;
    this.#cancelIdleStop();
    try {
      const reply = await attempt().catch((error) =>
        error instanceof SessionExpiredError ? attempt() : Promise.reject(error),
      );
      this.hasWorked ||= !reply.isError;
      return reply;
    } finally {
      this.#calls--;
      this.#stopWhenIdle();
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#stop();
  }

  #connect(): Promise<Connection> {
    this.#cancelIdleStop();
    this.#ready ??= this.#open();
    return this.#ready;
  }

  async #open(): Promise<Connection> {
    // The last process must be gone first, as it may hold a lock or a port.
    const [{ Connection }] = await Promise.all([import("./connection.js"), this.#previousStopped]);
    const slot = this.#isClosed ? undefined : await this.policy.limit?.take(() => void this.#stop());
    if (this.#isClosed) {
      slot?.release();
      throw new Error(`The MCP server ${this.config.name} has been shut down.`);
    }
    this.#slot = slot;
    this.#startedAt = Infinity;
    const connection: Connection = new Connection(this.config, this.options, {
      onLost: (cause) => this.#fail(connection, cause),
      onListChanged: () => this.#relistSoon(connection),
    });
    this.#connection = connection;
    try {
      await connection.open();
      const listing = connection.list();
      this.#relisting = listing.catch(() => {});
      this.listing = await listing;
      this.firstListing ??= this.listing;
      if (this.#connection !== connection) throw new Error("it stopped as it started");
    } catch (error) {
      this.#fail(connection, messageOf(error));
      throw new Error(`The MCP server ${this.config.name} is not available: ${this.problem ?? messageOf(error)}`);
    }
    this.problem = undefined;
    this.#startedAt = performance.now();
    this.options.logger.debug({ server: this.config.name, tools: this.listing.tools.length }, "MCP server ready");
    this.#stopWhenIdle();
    return connection;
  }

  /** A burst of changes causes one listing. Listings run in order, so an old one cannot overwrite a newer one. */
  #relistSoon(connection: Connection): void {
    const relist = async () => {
      const listing = await connection.list().catch(() => {
        this.options.logger.debug({ server: this.config.name }, "Kept an MCP server's last list of tools");
      });
      if (listing && this.#connection === connection) this.listing = listing;
    };
    this.#relistTimer ??= setTimeout(() => {
      this.#relistTimer = undefined;
      this.#relisting = this.#relisting.then(relist);
    }, RELIST_DELAY_MS).unref();
  }

  #fail(connection: Connection, cause: string): void {
    if (this.#connection !== connection) return;
    void this.#stop(cause);
    const secrets = this.config.secrets.filter((secret) => !isDefaultPassword(secret));
    const problem = oneLine(
      secrets.reduce((text, secret) => text.replaceAll(secret, "[secret]"), cause),
      400,
    );
    if (problem !== this.problem) this.options.logger.warn({ server: this.config.name, problem }, "MCP server is down");
    this.problem = problem;
    if (performance.now() - this.#startedAt > STABLE_AFTER_MS) this.#failures = 0;
    this.#startedAt = Infinity;
    const delay = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LAST_RETRY_MS);
    if (this.policy.restarts) this.#timer = setTimeout(() => this.start(), delay).unref();
  }

  #stopWhenIdle(): void {
    const { idleMs } = this.policy;
    if (this.#calls > 0 || !this.#connection || this.#startedAt === Infinity) return;
    this.#cancelIdleStop();
    // Not at once, because one use of a tool may send several requests in a row.
    this.#idleSoon = setImmediate(() => this.#slot?.idle());
    if (idleMs !== undefined) this.#timer = setTimeout(() => this.#stop(), idleMs).unref();
  }

  #cancelIdleStop(): void {
    clearTimeout(this.#timer);
    clearImmediate(this.#idleSoon);
    this.#slot?.busy();
  }

  #stop(cause?: string): Promise<unknown> {
    const [connection, slot] = [this.#connection, this.#slot];
    this.#cancelIdleStop();
    this.#connection = undefined;
    this.#slot = undefined;
    this.#ready = undefined;
    this.#previousStopped = Promise.allSettled([this.#previousStopped, connection?.close(cause)]).then(slot?.release);
    return this.#previousStopped;
  }
}
