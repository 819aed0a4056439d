// Parses files off the bot's thread, within the limits. All the text that it gives is masked.
import type { Services } from "../../bot/services.js";
import { decodeLarge, largeMasks } from "../../secrets/large.js";
import { needsDetector } from "../../util/decode.js";
import { UserError } from "../../util/errors.js";
import { offThread } from "../../util/off-thread.js";
import { MB } from "../../util/text.js";
import { isPacked } from "../data/documents.js";
import { isTableFile } from "../data/tables/index.js";
import { excerpt } from "./excerpt.js";
import type * as jobs from "./jobs.js";

const TIMEOUT_MS = 60_000;
const MEMORY_MB = 1024;

export class FileParser {
  constructor(
    private readonly services: Pick<Services, "config" | "secrets">,
    private readonly signal?: AbortSignal,
  ) {}

  /** All the text of a text file, a DOCX or a PPTX, gzipped or not. Nothing for any other kind of file. */
  async text(file: jobs.NamedBytes): Promise<string | undefined> {
    if (isPacked(file.bytes)) return this.#inThread("fullText", ...this.#context, file).catch(explainLimit);
    const text = await decodeLarge(file.bytes);
    return text && largeMasks(this.services.secrets).text(text);
  }

  async summary(file: jobs.NamedBytes, options: Parameters<typeof jobs.summary>[3]): ReturnType<typeof jobs.summary> {
    if (isPacked(file.bytes) || isTableFile(file.name) || needsDetector(file.bytes))
      return this.#inThread("summary", ...this.#context, file, options).catch(explainLimit);
    const text = await this.text(file);
    return text === undefined ? undefined : { text: excerpt(text, options.length), remarks: [] };
  }

  get #inThread() {
    const options = { signal: this.signal, timeoutMs: TIMEOUT_MS, memoryMb: MEMORY_MB };
    return offThread<typeof jobs>(new URL("./jobs.js", import.meta.url), options);
  }

  get #context() {
    const { config, secrets } = this.services;
    return [secrets.known(), { unpackedBytes: config.maxUnpackedMb * MB, entries: config.maxArchiveEntries }] as const;
  }
}

function explainLimit(error: NodeJS.ErrnoException): never {
  if (error.name === "TimeoutError")
    throw new UserError(`It takes more than ${TIMEOUT_MS / 1000} seconds to read. Attach a part of it.`);
  if (error.code === "ERR_WORKER_OUT_OF_MEMORY")
    throw new UserError(`It takes more than ${MEMORY_MB} MB of memory to read. Attach a part of it.`);
  throw error;
}
