// What a thread shows, in order. The fold writes it and the view reads it.

import type { FigureMark, HandOff, NoticeEvent } from "../domain/events.js";
import type { Person, Place } from "../domain/identity.js";
import type { Approval, Call, Dispute, Halt, PendingQuestion, Reminder, ReminderEnding, Rework, Run } from "./run.js";

export type ItemBody =
  | { kind: "thought"; run: Run; thinking: string; text: string; calls: Call[] }
  | { kind: "call"; run: Run; call: Call }
  | { kind: "receipt"; run: Run; author: Person; isEdit?: boolean }
  | { kind: "approval"; call: Call; approval: Approval }
  | { kind: "question"; pending: PendingQuestion }
  | {
      kind: "answer";
      run: Run;
      text: string;
      citations: Map<string, string | undefined>;
      marks: FigureMark[];
      reworks: Rework[] /** No more of its pages are posted. */;
      isStopped?: boolean;
    }
  | { kind: "dispute"; dispute: Dispute }
  | { kind: "repeats"; count: number; links: string[] }
  /** The start of a challenge and its end, by the challenge's position in the thread. */
  | { kind: "challenge"; position: number; isEnd?: boolean }
  /** Without `ending`, it says that the reminder has been set. */
  | { kind: "reminder"; reminder: Reminder; ending?: ReminderEnding }
  | { kind: "handOff"; handOff: HandOff }
  | { kind: "board" }
  | { kind: "halt"; run: Run; halt: Halt }
  | { kind: "stop"; by: Person }
  | ({ kind: "notice"; at?: number } & Pick<
      NoticeEvent,
      "message" | "parts" | "buttons" | "files" | "pings" | "replyTo"
    >);

/** Something that the thread shows. Ids are stored in receipts, so they never change. */
export type Item = ItemBody & { id: string; place: Place; changedAt: number; isInherited?: boolean };

export type ItemOf<Kind extends Item["kind"]> = Extract<Item, { kind: Kind }>;

export class Timeline {
  readonly items: Item[] = [];
  /** The id under which the next turn's thought will show. */
  draftId = "";
  /** The id of the board that is kept current. */
  boardId = "";
  /** For each step, the call that recorded its current version. */
  readonly stepCalls = new Map<string, Call>();
  readonly #byId = new Map<string, Item>();

  constructor(private readonly clock: () => number) {}

  get(id: string): Item | undefined {
    return this.#byId.get(id);
  }

  /** Adds an item, or marks as changed the one that has this id. */
  show(id: string, place: Place, body: ItemBody): void {
    if (this.#byId.has(id)) return this.touch(id);
    const item = { ...body, id, place, changedAt: this.clock() };
    this.items.push(item);
    this.#byId.set(id, item);
  }

  /** Marks an item as changed, so that it is drawn again. */
  touch(id: string): void {
    const item = this.#byId.get(id);
    if (item) item.changedAt = this.clock();
  }
}
