// The team: it acts out the story, and decides on whatever the bot puts to it. It never asks anything twice.
import type { SeenMessages } from "../../src/runtime/intake/seen.js";
import type { Chat } from "./chat.js";
import { Dice } from "./dice.js";
import type { Act, Correction, Story } from "./story.js";

export class People {
  /** Each time that someone pressed Approve or typed it, with the id of the request's button. */
  readonly approvals: { button?: string; by: string }[] = [];
  readonly #corrections: Correction[];
  readonly #toDo: Map<string, Act[]>;
  readonly #dice: Dice;
  /** Spares the store a read for each of these at every tick. */
  readonly #heard = new Set<object>();

  constructor(
    private readonly story: Story,
    private readonly chat: Chat,
    private readonly seen: SeenMessages,
  ) {
    this.#toDo = new Map(story.threads.map(({ acts }, index) => [`t${index}`, [...acts]]));
    this.#corrections = [...(story.team?.corrections ?? [])];
    this.#dice = new Dice(`people ${story.seed}`);
  }

  get threads(): string[] {
    return [...this.#toDo.keys()];
  }

  /** The texts in a thread that no bot has dealt with yet. */
  async unheard(thread: string): Promise<string[]> {
    const texts: string[] = [];
    for (const message of this.chat.said) {
      if (message.place.thread !== thread || this.#heard.has(message)) continue;
      if (await this.seen.has(message)) this.#heard.add(message);
      else texts.push(message.text);
    }
    return texts;
  }

  /** Does what is due by this time. Gives false once there is nothing left to do or to wait for. */
  async act(time: number): Promise<boolean> {
    const { chat } = this;
    let isBusy = false;
    for (const [thread, acts] of this.#toDo) {
      const unheard = await this.unheard(thread);
      const labels = chat.replies(thread).flatMap(({ buttons }) => buttons.map(({ label }) => label));
      isBusy ||= acts.length + unheard.length > 0 || labels.includes("Approve") || labels.includes("Retry");
      const does = acts[0] && acts[0].at <= time ? acts.shift()?.does : undefined;
      if (does === "ask") chat.say(thread, `question(${thread}.${chat.said.length})`);
      else if (does === "say stop") chat.say(thread, "stop");
      else if (does === "press stop") chat.press(thread, "Stop");
      else if (labels.includes("Retry")) chat.press(thread, "Retry");
      else if (!labels.includes("Approve") || this.#dice.oneIn(2)) continue;
      else if (this.story.team) this.#respondAsTeam(thread, unheard.length === 0);
      else if (this.#dice.oneIn(4)) chat.press(thread, "Deny");
      else this.approvals.push({ button: chat.press(thread, "Approve"), by: "ana" });
    }
    return isBusy;
  }

  /** People wait to be heard before they type again. A correction and a decision may come at the same moment. */
  #respondAsTeam(thread: string, mayType: boolean): void {
    const { chat } = this;
    const dice = this.#dice;
    const isApprove = ({ label }: { label: string }) => label === "Approve";
    const request = chat.replies(thread).find(({ buttons }) => buttons.some(isApprove));
    const [label] = request?.text.match(/T\d+/) ?? [];
    const by = dice.pick("ana", "ben", "chen", "dev");
    const isTyped = mayType && dice.oneIn(3);
    const correct = () => mayType && dice.oneIn(4) && this.#correct(thread);

    correct();
    if (dice.oneIn(10)) {
      if (isTyped) chat.say(thread, `deny ${label} not now`, by);
      else chat.press(thread, "Deny", by);
    } else {
      this.approvals.push({ button: request?.buttons.find(isApprove)?.id, by });
      if (isTyped) chat.say(thread, `approve ${label}`, by);
      else chat.press(thread, "Approve", by);
    }
    correct();
  }

  #correct(thread: string): void {
    const { chat } = this;
    const correction = this.#corrections.shift();
    const question = chat.said.find(({ id }) => id === thread);
    const mark = `(${thread}.${chat.said.length})`;
    if (correction === "steer") chat.say(thread, `question${mark}`, "ben");
    if (correction === "edit" && question) chat.edit(question, `rewritten${mark}`);
    if (correction === "dispute") chat.say(thread, "dispute T1 that was staging", "ben");
    if (correction === "overrule") chat.say(thread, "overrule T1 it was production", "chen");
  }
}
