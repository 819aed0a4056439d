// What has been spent, by UTC day, channel and person.

import { randomUUID } from "node:crypto";
import type { Cost, Usage } from "../domain/model.js";
import { DAY_MS, dayOf } from "../util/time.js";
import type { Store } from "./store.js";

export interface Spent {
  usd: number;
  calls: number;
  tokens: number;
  /** Tokens of models with no known price. */
  unpriced: number;
}

export interface Charge extends Cost {
  /** The channel's key. */
  channel: string;
  /** Who asked, as "platform:id". */
  person: string;
  personName: string;
  usage: Usage;
}

/** What one person's questions cost in one channel on one day. */
export interface PersonSpend extends Pick<Charge, "channel" | "person" | "personName" | "usd"> {
  isToday: boolean;
}

const EVERYONE = "*";

export class Ledger {
  #earlier?: { day: string; usd: number };

  constructor(
    private readonly store: Store,
    private readonly now: () => number,
  ) {}

  /** A caller that tries again after an error passes the same `id` each time, so that the call counts once. */
  record(
    { channel, person, personName, usage, usd, isPriceUnknown }: Charge,
    id: string = randomUUID(),
  ): Promise<void> {
    const tokens = usage.input + usage.output + usage.cacheRead + usage.cacheWrite;
    const amounts = {
      [`usd ${EVERYONE}`]: usd,
      [`usd ${channel}`]: usd,
      [`person ${person}`]: usd,
      // The name is part of the key, so that one write stores both.
      [`asker ${channel} ${person} ${personName}`]: usd,
      [`calls ${channel}`]: 1,
      [`tokens ${channel}`]: tokens,
      ...(isPriceUnknown && { [`unpriced ${channel}`]: tokens }),
    };
    return this.store.backend.increment(`spend/${dayOf(this.now())}`, amounts, id);
  }

  /** Dollars so far today for one person, in all channels. */
  async todayFor(person: string): Promise<number> {
    return (await this.#day(0).get(`person ${person}`)) ?? 0;
  }

  /** Dollars in this UTC month before today. Those days no longer change, so they are read once a day. */
  async earlierThisMonth(): Promise<number> {
    const day = dayOf(this.now());
    if (this.#earlier?.day === day) return this.#earlier.usd;
    const days = Array.from({ length: Number(day.slice(-2)) - 1 }, (_, back) =>
      this.#day(back + 1).get(`usd ${EVERYONE}`),
    );
    this.#earlier = { day, usd: (await Promise.all(days)).reduce((sum: number, usd = 0) => sum + usd, 0) };
    return this.#earlier.usd;
  }

  /** Dollars so far today, in one channel or in all. */
  async today(channel = EVERYONE): Promise<number> {
    return (await this.#day(0).get(`usd ${channel}`)) ?? 0;
  }

  /** Each channel's totals over the last `days`, today included. */
  async byChannel(days: number): Promise<Map<string, Spent>> {
    const totals = new Map<string, Spent>();
    for (const [key, amount] of (await this.#lastDays(days)).flat()) {
      const [measure, channel] = key.split(" ") as [keyof Spent | "person" | "asker", string];
      if (channel === EVERYONE || measure === "person" || measure === "asker") continue;
      const spent = totals.get(channel) ?? { usd: 0, calls: 0, tokens: 0, unpriced: 0 };
      spent[measure] += amount;
      totals.set(channel, spent);
    }
    return totals;
  }

  /** Over the last `days`, starting with today. */
  async byPerson(days: number): Promise<PersonSpend[]> {
    return (await this.#lastDays(days)).flatMap((entries, back) =>
      entries.flatMap(([key, usd]) => {
        const [measure, channel = "", person = "", ...name] = key.split(" ");
        return measure === "asker" ? { channel, person, personName: name.join(" "), usd, isToday: back === 0 } : [];
      }),
    );
  }

  #lastDays(days: number) {
    return Promise.all(Array.from({ length: days }, (_, back) => this.#day(back).entries()));
  }

  #day(back: number) {
    return this.store.collection<number>(`spend/${dayOf(this.now() - back * DAY_MS)}`);
  }
}
