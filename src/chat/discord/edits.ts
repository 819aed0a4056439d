// Tells a change to a message's text from Discord's other updates. A link's preview, a pin and a new thread each send the
// whole message again, with the time of its last edit and no sign of what changed.
import { type APIMessage, LimitedCollection } from "discord.js";
import { CLOCK_SKEW_MS } from "./history.js";

/** An edit is announced at once, or after the time that it takes to resume a connection. */
const LONGEST_DELAY_MS = 5 * 60_000;

export class EditDetector {
  readonly #texts = new LimitedCollection<string, string>({ maxSize: 500 });
  readonly #listeningSince = Date.now() - CLOCK_SKEW_MS;

  remember({ id, content }: APIMessage): void {
    this.#texts.set(id, content);
  }

  knows({ id }: APIMessage): boolean {
    return this.#texts.has(id);
  }

  /** When the text was changed, if this update is the news of that. */
  timeOfEdit(message: APIMessage): number | undefined {
    if (!message.edited_timestamp) return undefined;
    const editedAt = Date.parse(message.edited_timestamp);
    const before = this.#texts.get(message.id);
    this.remember(message);
    const isRecent = editedAt >= Math.max(this.#listeningSince, Date.now() - LONGEST_DELAY_MS);
    return (before === undefined ? isRecent : before !== message.content) ? editedAt : undefined;
  }
}
