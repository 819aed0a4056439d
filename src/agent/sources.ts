// Records which results and files a call really used, so that disputes and workflows can follow them.

import type { Outcome } from "../domain/events.js";
import { asLabel } from "../domain/labels.js";
import type { ToolContext } from "../domain/tool.js";
import { normalisePath } from "../store/files.js";
import type { Call } from "./run.js";
import type { ThreadState } from "./state.js";

type Sources = Pick<Outcome, "read" | "filesRead" | "filesWritten">;

export class SourceTracker {
  readonly #read = new Set<string>();
  readonly #filesRead = new Set<string>();
  readonly #filesWritten = new Set<string>();

  constructor(
    private readonly state: ThreadState,
    private readonly call: Call,
  ) {}

  /** The same context, with its reads and writes recorded here. */
  track(context: ToolContext): ToolContext {
    const { files, thread } = context;
    const tracked =
      <Content>(method: (path: string, options?: { version?: number }) => Promise<Content>): typeof method =>
      async (path, options) => {
        const content = await method(path, options);
        this.#onFileRead(normalisePath(path), options?.version !== undefined);
        return content;
      };
    return {
      ...context,
      thread: {
        ...thread,
        result: async (given) => {
          // A call that failed counts too, since a script can turn its error into a number.
          if (this.state.labelled.get(asLabel(given))?.outcome) this.#read.add(asLabel(given));
          return thread.result(given);
        },
      },
      files: {
        ...files,
        read: tracked((path, options) => files.read(path, options)),
        readText: tracked((path, options) => files.readText(path, options)),
        write: async (path, data) => {
          const file = await files.write(path, data);
          this.#filesWritten.add(file.path);
          return file;
        },
      },
    };
  }

  /** What an inner call read counts as read by its caller. */
  add({ read = [], filesRead = [] }: Sources): void {
    for (const label of read) this.#read.add(label);
    for (const path of filesRead) if (!this.#filesWritten.has(path)) this.#filesRead.add(path);
  }

  /** The fields to add to the call's outcome. */
  record(mask: (text: string) => string): Sources {
    return {
      // An empty list says that the labels in its input were not read.
      ...((this.#read.size > 0 || this.call.traits.readsResults) && { read: [...this.#read] }),
      ...(this.#filesRead.size > 0 && { filesRead: [...this.#filesRead].map((path) => mask(path)) }),
      ...(this.#filesWritten.size > 0 && { filesWritten: [...this.#filesWritten].map((path) => mask(path)) }),
    };
  }

  #onFileRead(path: string, isEarlierVersion: boolean): void {
    if (this.#filesWritten.has(path)) return;
    this.#filesRead.add(path);
    const writers = [...this.state.labelled].filter(([, { outcome }]) => outcome?.filesWritten?.includes(path));
    // Any of them may have written an earlier version.
    for (const [label] of isEarlierVersion ? writers : writers.slice(-1)) this.#read.add(label);
  }
}
