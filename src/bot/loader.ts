// How a feature reads the operator's files: at the start, on `refresh`, and as they change under `--watch`.

import type { Config } from "../config/index.js";
import type { Secrets } from "../secrets/mask.js";
import type { Fault, Toolbox } from "../toolbox/port.js";
import type { Feature } from "./feature.js";

export interface Loader<Value = unknown> {
  /** Heads its lines in `refresh` and `doctor`, as in "Skills". */
  subject: string;
  /** Whether a failure of its first load ends the start. */
  isRequired?: boolean;
  /**
   * Gives nothing when there are no such files. The start waits for it, so slow work belongs in `report`. If it throws,
   * the previous value stays, and the error is reported.
   */
  load(context: LoadContext, previous: Value | undefined): Promise<Value | undefined>;
  /** Asked after each load, and for the first one only once the bot has started. */
  report(value: Value): LoadReport | Promise<LoadReport>;
  /** Differs whenever the files do. */
  fingerprint(config: Config): Promise<string>;
  /** Is given a value that another has replaced, and the last one when the bot stops. */
  close?(value: Value): Promise<void>;
}

export interface LoadContext {
  config: Config;
  secrets: Secrets;
  features: readonly Feature[];
  /** Its tools have been loaded. */
  toolbox: Pick<Toolbox, "inventory">;
}

/** It is shown in chat, so it holds no host path. */
export interface LoadReport {
  /** Such as "3 skills". */
  summary: string;
  faults: readonly Fault[];
}

export type NamedReport = LoadReport & Pick<Loader, "subject">;

/** What this process has loaded. */
export interface LoadedFiles {
  get<Value>(loader: Loader<Value>): Value | undefined;
  /** One for each loader that has files. Never rejects. */
  reports(): Promise<NamedReport[]>;
}
