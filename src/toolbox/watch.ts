// Polls, since fs.watch misses a folder that does not exist yet, a file saved by renaming, and many mounted volumes.
import { codeFilesIn, statOf } from "./tool-files.js";

const POLL_MS = 300;

/** Differs whenever a tool file, a helper or the MCP config does. */
export function snapshot(toolsDir: string, configPath: string): string {
  const lines = [configPath, ...codeFilesIn(toolsDir)].map((path) => {
    const stat = statOf(path);
    return `${path} ${stat?.size} ${stat?.mtimeMs} ${stat?.ctimeMs}`;
  });
  return lines.join("\n");
}

/**
 * Calls `onChange` once `read` differs from `initial` and has held still for one poll. With no `initial`, the first
 * reading counts as a change, since the files may have changed before it. Returns how to stop.
 */
export function watchForChanges(
  read: () => string | Promise<string>,
  initial: string | undefined,
  onChange: () => void,
): () => void {
  let reported = initial;
  let last = initial;
  let isStopped = false;
  const poll = async () => {
    const began = performance.now();
    const now = await read();
    if (isStopped) return;
    if (now === last && now !== reported) {
      reported = now;
      onChange();
    }
    last = now;
    // A folder of thousands of files is read less often, so that watching takes a small share of the time.
    timer = setTimeout(poll, Math.max(POLL_MS, (performance.now() - began) * 4)).unref();
  };
  let timer = setTimeout(poll, POLL_MS).unref();
  return () => {
    isStopped = true;
    clearTimeout(timer);
  };
}
