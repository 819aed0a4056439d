// Finds the policy file, and reads its text.

import { existsSync, readdirSync } from "node:fs";
import { lstat, readFile, stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import type { Config } from "../../config/index.js";
import { decodeText } from "../../util/decode.js";
import { UserError } from "../../util/errors.js";
import { whyUnreadable } from "../../util/folder.js";
import { withPlainLines } from "../../util/front-matter.js";
import { MB } from "../../util/text.js";

const LARGEST_MB = 2;
/** What people and their editors make of "thinkthread.yaml". */
const LOOKALIKE = /^\.?think[-_ ]?threads?(\.config)?\.(ya?ml|yam|ymal)(\.(txt|ya?ml))?\s*$/i;

const isNamedByOperator = ({ env }: Config) => Boolean(env.THINKTHREAD_CONFIG?.trim());

/** A file that was surely meant as the policy, but would not be read. */
export function findLookalike(config: Config): string | undefined {
  if (isNamedByOperator(config)) return undefined;
  const names = namesIn(dirname(config.policyFile));
  const expected = basename(config.policyFile);
  // Where the file system ignores case, Thinkthread.yaml is the file itself.
  const ignoresCase = !names.includes(expected) && existsSync(config.policyFile);
  return names.find((name) => LOOKALIKE.test(name) && (ignoresCase ? name.toLowerCase() : name) !== expected);
}

/** A service's user may have no right to list its working folder. */
function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

const exists = (path: string) =>
  lstat(path).then(
    () => true,
    (error) => error.code !== "ENOENT",
  );

/** Gives nothing if there is no file, and none was asked for. Its errors are shown in chat, so they hold no host path. */
export async function readPolicyText(config: Config): Promise<string | undefined> {
  const path = config.policyFile;
  const name = basename(path);
  const lookalike = findLookalike(config);
  if (lookalike) {
    throw new UserError(
      `${lookalike} would not be read, because the file must be named ${name}. Rename it, or name it in THINKTHREAD_CONFIG.`,
    );
  }
  if (!(await exists(path))) {
    if (isNamedByOperator(config)) throw new UserError(`THINKTHREAD_CONFIG names ${name}, which does not exist.`);
    return undefined;
  }
  const cannotRead = (error: unknown): never => {
    throw new UserError(`${name}: ${whyUnreadable(error)}`);
  };
  const info = await stat(path).catch(cannotRead);
  if (!info.isFile())
    throw new UserError(`${name} is not a file. Docker makes a folder when it mounts a missing file.`);
  if (info.size > LARGEST_MB * MB) throw new UserError(`${name} is over the limit of ${LARGEST_MB} MB.`);
  const text = decodeText(await readFile(path).catch(cannotRead));
  if (text === undefined) throw new UserError(`${name} is not text. Save it as plain text, in UTF-8.`);
  // Text copied from a web page has no-break spaces, which YAML would take for letters.
  return withPlainLines(text).replace(/^[ \u00A0]*(-|[\w<]+:)?[ \u00A0]*/gm, (start) =>
    start.replaceAll("\u00A0", " "),
  );
}

/** Differs whenever the file does. */
export const fingerprint = ({ policyFile }: Config) =>
  stat(policyFile).then(({ size, mtimeMs, ctimeMs }) => `${size} ${mtimeMs} ${ctimeMs}`, whyUnreadable);
