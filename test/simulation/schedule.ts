// Plays one story against the real bot, crashing it and starting another on the same store until the story is over.

import { ThreadLog } from "../../src/agent/log.js";
import type { Approval } from "../../src/agent/run.js";
import type { Config } from "../../src/config/index.js";
import { decodeEntry } from "../../src/domain/format.js";
import { threadId } from "../../src/domain/identity.js";
import { Bot } from "../../src/runtime/bot.js";
import { SeenMessages } from "../../src/runtime/intake/seen.js";
import { Secrets } from "../../src/secrets/mask.js";
import type { Backend } from "../../src/store/backend.js";
import { localCoordinator } from "../../src/store/coordinator.js";
import { Ledger } from "../../src/store/spend.js";
import { Store } from "../../src/store/store.js";
import { silentLogger } from "../../src/util/logger.js";
import { Cast } from "./cast.js";
import { Chat, channelOf, PLATFORM } from "./chat.js";
import { Clock } from "./clock.js";
import { Life } from "./life.js";
import { Outages } from "./outages.js";
import { People } from "./people.js";
import { brokenPromises, type Inheritance, isMeantFor } from "./promises.js";
import { SECRET, type Story } from "./story.js";

const TICK_MS = 200;
const DOWN_TICKS = 3;
const LONGEST_STORY_MS = 1_800_000;

export interface Result {
  broken: string[];
  /** Where each process crashed. */
  crashes: string[];
  /** How many crash points the last process passed. */
  points: number;
  /** The ways in which calls, requests and runs ended. */
  endings: string[];
  /** Each thread's log and replies, for a person to read. */
  trace: string[];
}

/** Such as "2 approvers", or "edited" for a request that an edit withdrew. */
function approvalEnding(approval?: Approval) {
  if (approval?.decision === "approved") return `${approval.signers.length} approvers`;
  return approval?.decision === "withdrawn" ? approval.why?.split(" ")[0] : undefined;
}

export class Schedule {
  readonly #clock = new Clock();
  readonly #lives = new Map<Life, Map<string, Inheritance>>();
  readonly #broken: string[] = [];
  readonly #store: Store;
  readonly #chat: Chat;
  readonly #cast: Cast;
  readonly #people: People;
  readonly #outages: Outages;
  #bot?: Bot;

  /** `crashPoints` holds, for each process but the last, how many crash points it gets past. */
  constructor(
    private readonly config: Config,
    private readonly backend: Backend,
    private readonly story: Story,
    private readonly crashPoints: number[],
  ) {
    this.#store = new Store(backend);
    this.#outages = new Outages(story, this.#clock);
    this.#chat = new Chat(story, this.#clock);
    this.#cast = new Cast(story, this.#clock);
    this.#people = new People(story, this.#chat, new SeenMessages(this.#store));
  }

  async play(): Promise<Result> {
    const { backend } = this;
    for (const name of await backend.collections("")) await backend.drop(name);
    for (const thread of await backend.threads({})) await backend.erase(thread);
    await this.#clock.rule(() => this.#perform());
    return this.#judge();
  }

  async #perform(): Promise<void> {
    const clock = this.#clock;
    let life = await this.#boot();
    await clock.pass(TICK_MS);
    // This also makes the channel one that the bot knows, and so catches up on.
    const { verbosity, team } = this.story;
    for (const thread of ["setup0", "setup1"]) {
      this.#chat.say(thread, `config verbosity ${verbosity}`);
      if (team)
        this.#chat.say(thread, `config approvals deploy ${team.rule.needed} ${team.rule.others ? "others" : ""}`);
    }
    await clock.pass(1000);
    life.crashAfter(this.crashPoints[0]);
    const began = clock.elapsed;
    this.#outages.began = began;
    const { stopAtPoint, outageAfterStop, sigtermAt } = this.story;
    const first = life;
    life.onPoint = (point) => {
      if (point !== stopAtPoint) return;
      if (outageAfterStop) this.#outages.begin(outageAfterStop, 3000);
      this.#chat.say("t0", "stop");
    };
    let isTerminating = false;
    if (sigtermAt !== undefined)
      void clock.sleep(sigtermAt).then(async () => {
        isTerminating = true;
        await this.#bot?.stop();
        first.crashedAt ??= "SIGTERM";
      });
    const act = () => this.#people.act(clock.elapsed - began);

    while (clock.elapsed < LONGEST_STORY_MS) {
      const isBusy = await act();
      // A story ends only after a pass, when its bot waits on nothing but this clock and so cannot touch the next.
      await clock.pass(TICK_MS, () => life.crashedAt !== undefined);
      if (!life.crashedAt) {
        if (
          isBusy ||
          (await act()) ||
          (isTerminating && life === first) ||
          (await this.backend.due(Number.MAX_SAFE_INTEGER)).length > 0
        )
          continue;
        return;
      }
      clock.clear();
      this.#chat.disconnect();
      for (let tick = 0; tick < DOWN_TICKS; tick++) await clock.pass(TICK_MS).then(act);
      life = await this.#boot(this.crashPoints[this.#lives.size]);
    }
    this.#broken.push("the story never ends");
  }

  async #boot(crashPoint?: number): Promise<Life> {
    const life = new Life(this.#clock);
    const inherited = new Map<string, Inheritance>();
    for (const thread of this.#people.threads) {
      const { length, state } = await this.#open(thread);
      const [run, isStopOwed] = [state.activeRun, (await this.#people.unheard(thread)).includes("stop")];
      // With a sound store and prompt deliveries, catching up finds a stop that was missed before any run goes on.
      const isFound = isStopOwed && this.#outages.met.size === 0 && !this.story.outages?.length && !this.story.isLate;
      const wasMeant = [...this.#chat.stops.values()].some(
        (stop) => stop.thread === thread && run && stop.run === undefined && isMeantFor(stop, run),
      );
      inherited.set(thread, { length, runToStop: isFound && wasMeant ? run?.id : undefined });
    }
    this.#lives.set(life, inherited);
    life.crashAfter(crashPoint);
    const bot = new Bot({
      config: this.config,
      logger: {
        ...silentLogger,
        error: (_, message) => message.includes("outage: ") || this.#broken.push(`the bot logged: ${message}`),
      },
      secrets: new Secrets({ DB_PASSWORD: SECRET }),
      store: new Store(life.over(this.backend, this.#outages)),
      coordinator: localCoordinator(),
      toolbox: this.#cast.toolboxFor(life),
      loaded: { get: () => undefined, reports: async () => [] },
      model: this.#cast.modelFor(life),
      adapters: new Map([[PLATFORM, this.#chat.adapterFor(life)]]),
      now: this.#clock.now,
    });
    this.#bot = bot;
    void bot.start();
    return life;
  }

  async #open(thread: string): Promise<ThreadLog> {
    const { now } = this.#clock;
    const id = threadId(channelOf(thread), thread);
    const log = new ThreadLog(id, this.#store.thread(id, now), now);
    await log.sync();
    return log;
  }

  async #judge(): Promise<Result> {
    const lives = [...this.#lives.keys()];
    const result: Result = {
      broken: [...new Set([...this.#broken, ...this.#cast.invalidRequests, ...this.#chat.broken])],
      crashes: lives.flatMap(({ crashedAt }) => crashedAt ?? []),
      points: lives.at(-1)?.pointsPassed ?? 0,
      endings: [...this.#outages.met],
      trace: [],
    };
    for (const thread of this.#people.threads) {
      const { state, store } = await this.#open(thread);
      const lines = await store.read(0);
      const inherited = (life: Life) => this.#lives.get(life)?.get(thread);
      const evidence = {
        story: this.story,
        crashes: result.crashes.length,
        thread,
        state,
        inherited,
        chat: this.#chat,
        cast: this.#cast,
        people: this.#people,
      };
      for (const promise of brokenPromises({ ...evidence, entries: lines.map(decodeEntry) }))
        result.broken.push(`${thread}: ${promise}`);
      result.endings.push(...state.runs.map(({ status }) => status));
      result.endings.push(...state.calls.flatMap(({ outcome }) => outcome?.status ?? []));
      result.endings.push(...state.calls.flatMap(({ approval }) => approvalEnding(approval) ?? []));
      if (state.disputes.some(({ overruled }) => overruled)) result.endings.push("overruled");
      result.trace.push(...lines, ...this.#chat.replies(thread).map((reply) => JSON.stringify(reply)));
    }
    const spent = await new Ledger(this.#store, this.#clock.now).byChannel(1);
    if ([...spent.values()].reduce((sum, { calls }) => sum + calls, 0) > this.#cast.replies)
      result.broken.push("a reply was paid for twice");
    return result;
  }
}
