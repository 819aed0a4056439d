// Turns typed lines into messages, commands and clicks, and prints what comes back.

import { randomUUID } from "node:crypto";
import type { Button, OutgoingFile } from "../../domain/content.js";
import type { AttachmentRef, Place } from "../../domain/identity.js";
import { messageOf, UserError } from "../../util/errors.js";
import { formatBytes } from "../../util/text.js";
import type { Click, Form, Inbox, Response, Sender } from "../adapter.js";
import type { Console } from "./console.js";
import { Attachments, saveFile } from "./files.js";
import { renderParts } from "./render.js";
import { bold, dim, red, sanitize, yellow } from "./style.js";

export const PLACE: Place = {
  channel: { platform: "terminal", workspace: "local", id: "terminal", isDirect: true },
  thread: "terminal",
};

/** A line such as "/etc/hosts is empty" is a message. */
const COMMAND = /^\/(?:think\s+)?(([\p{L}\p{N}_-]+)(?:\s+(.*))?)$/su;
const OWN_COMMANDS = ["attach", "exit"];
const OWN_HELP = "Here, /attach <path> adds a file to your next message, and /exit or Ctrl-D leaves.";

/** The ref for the latest response's buttons. A response is never edited, so they are removed when one is pressed. */
const RESPONSE = "response";

/** Sorts by time, and never repeats across restarts. */
const newId = () => `${Date.now()}-${randomUUID().slice(0, 8)}`;

export class Conversation {
  readonly attachments = new Attachments();
  readonly #buttons = new Buttons((name) => this.#commandNames.includes(name));
  inbox: Inbox | undefined;
  #entry: FormEntry | undefined;

  constructor(
    private readonly console: Console,
    private readonly options: { user: Sender; filesDir: string; exit(): void },
  ) {}

  async handle(typed: string): Promise<void> {
    const line = typed.trim();
    const [, command, name = "", args = ""] = COMMAND.exec(line) ?? [];
    try {
      if (line === "/exit") this.options.exit();
      else if (this.#entry) await this.#fill(this.#entry, line);
      else if (command) await this.#run(command, name.toLowerCase(), args);
      else if (line) await this.attachments.sendWith((files) => this.send(this.options.user, line, files));
    } catch (error) {
      this.console.print(red(sanitize(messageOf(error))));
    }
  }

  send(author: Sender, text: string, attachments: AttachmentRef[] = []): Promise<void> {
    const message = { id: newId(), place: PLACE, inThread: false, at: Date.now(), author, text, attachments };
    return this.#listening.message(message);
  }

  async command(text: string, attachments: AttachmentRef[] = []): Promise<void> {
    const command = { id: newId(), place: PLACE, author: this.options.user, text, attachments };
    await this.#respond(await this.#listening.command(command));
  }

  async complete(typed: string): Promise<string[]> {
    const start = typed.slice(1);
    const lines = start.includes(" ")
      ? await this.#listening.complete(PLACE.channel, start).catch(() => [])
      : [...this.#commandNames, ...this.#buttons.names];
    return [...new Set(lines)].filter((line) => line.startsWith(start)).map((line) => `/${line}`);
  }

  /** Whether a running tool waits for the user's answer. */
  get isAsked(): boolean {
    return this.#buttons.newest("decline") !== undefined;
  }

  /** Whether there was a form to cancel. */
  cancelForm(): boolean {
    if (!this.#entry) return false;
    this.#entry = undefined;
    this.console.print(dim("Cancelled."));
    return true;
  }

  /** Registers a message's buttons, and returns its text with their commands below it. */
  withButtons(ref: string, text: string, buttons: Button[]): string {
    const commands = this.#buttons.set(ref, buttons).map((name) => `/${name}`);
    return [text, yellow(commands.join("  "))].filter(Boolean).join("\n");
  }

  dropButtons(ref: string): void {
    this.#buttons.set(ref, []);
  }

  /** Returns the line that says where the file went. */
  async save(file: OutgoingFile): Promise<string> {
    return `📎 Saved ${await saveFile(this.options.filesDir, file)}`;
  }

  get #listening(): Inbox {
    if (!this.inbox) throw new Error("The terminal is not listening yet.");
    return this.inbox;
  }

  get #commandNames(): string[] {
    return [...(this.inbox?.commands ?? []).map(({ name }) => name), ...OWN_COMMANDS];
  }

  async #run(command: string, name: string, args: string): Promise<void> {
    const active = this.#buttons.newest(name);
    if (active && !(args && DECISIONS.includes(name))) {
      if (args)
        throw new UserError(`/${name} takes nothing after it, and applies to the latest message that offers it.`);
      if (active.ref === RESPONSE) this.dropButtons(RESPONSE);
      await this.#click({ button: active.button.id });
    } else if (name === "attach") {
      const file = this.attachments.add(args);
      this.console.print(dim(sanitize(`📎 ${file.name} (${formatBytes(file.size)}) goes with your next message.`)));
    } else {
      await this.attachments.sendWith((files) => this.command(command, files));
      if (name === "help") this.console.print(dim(OWN_HELP));
    }
  }

  async #click(click: Pick<Click, "button" | "values">): Promise<void> {
    const result = await this.#listening.click({ id: newId(), place: PLACE, author: this.options.user, ...click });
    // The click was accepted, so the message's buttons are removed now, without waiting for the edit.
    if (!result) return this.#buttons.dropMessageOf(click.button);
    if (!("form" in result)) return this.#respond(result);
    this.#entry = new FormEntry(result.form);
    this.console.print(`${bold(sanitize(result.form.title))} ${dim("(/cancel to leave it)")}`);
    await this.#askNext(this.#entry);
  }

  async #fill(entry: FormEntry, line: string): Promise<void> {
    if (line === "/cancel" && this.cancelForm()) return;
    entry.answer(line);
    await this.#askNext(entry);
  }

  async #askNext(entry: FormEntry): Promise<void> {
    if (entry.question) return this.console.print(yellow(sanitize(entry.question)));
    this.#entry = undefined;
    await this.#click({ button: entry.form.id, values: entry.values });
  }

  async #respond(response: Response | undefined): Promise<void> {
    if (!response) return;
    const { parts, buttons = [], files = [] } = response;
    const text = buttons.length > 0 ? this.withButtons(RESPONSE, renderParts(parts), buttons) : renderParts(parts);
    if (text) this.console.print(text);
    for (const file of files) this.console.print(await this.save(file));
  }
}

/** These buttons do what the commands of the same name do. */
const HAS_OWN_COMMAND = /^(?:stop|dispute|challenge)(?:-|$)/;

/** Alone, these press the latest request's button. With a call's label, they are the commands. */
const DECISIONS = ["approve", "deny"];

/** The buttons that can still be pressed. Each is offered as a command named after its label. */
class Buttons {
  /** By the message that carries them, oldest first. */
  readonly #active = new Map<string, Map<string, Button>>();

  constructor(private readonly isCommand: (name: string) => boolean) {}

  get names(): string[] {
    return [...this.#active.values()].flatMap((buttons) => [...buttons.keys()]);
  }

  /** Replaces a message's buttons, and returns their names. */
  set(ref: string, buttons: Button[]): string[] {
    const named = new Map<string, Button>();
    for (const button of buttons) {
      const slug =
        button.label
          .toLowerCase()
          .match(/[\p{L}\p{N}]+/gu)
          ?.join("-") ?? "choose";
      if (HAS_OWN_COMMAND.test(slug)) continue;
      // Typing /purge twice must not confirm it.
      const base = this.isCommand(slug) && !DECISIONS.includes(slug) ? `confirm-${slug}` : slug;
      let name = base;
      for (let count = 2; named.has(name); count++) name = `${base}-${count}`;
      named.set(name, button);
    }
    if (named.size > 0) this.#active.set(ref, named);
    else this.#active.delete(ref);
    return [...named.keys()];
  }

  /** Removes all the buttons of the message that has this one. */
  dropMessageOf(id: string): void {
    for (const [ref, named] of this.#active) {
      if ([...named.values()].some((button) => button.id === id)) this.#active.delete(ref);
    }
  }

  newest(name: string): { ref: string; button: Button } | undefined {
    const [ref, buttons] = [...this.#active].findLast(([, named]) => named.has(name)) ?? [];
    const button = buttons?.get(name);
    return ref !== undefined && button ? { ref, button } : undefined;
  }
}

/** A form being filled in, one line for each field. */
class FormEntry {
  readonly #answers: [name: string, value: string][] = [];

  constructor(readonly form: Form) {}

  get values(): Record<string, string> {
    return Object.fromEntries(this.#answers);
  }

  /** Absent once every field has its answer. */
  get question(): string | undefined {
    const field = this.form.fields[this.#answers.length];
    if (!field) return undefined;
    const blank = field.initial ? `Enter for ${field.initial}` : field.required ? "required" : "Enter to skip";
    return `${field.label} (${[field.hint, blank].filter(Boolean).join("; ")})`;
  }

  /** A required field that is left blank is asked for again. */
  answer(line: string): void {
    const field = this.form.fields[this.#answers.length];
    const value = line || field?.initial || "";
    if (field && (value || !field.required)) this.#answers.push([field.name, value]);
  }
}
