import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readConfig } from "../../src/config/index.js";
import { openSqlite } from "../../src/store/sqlite/index.js";
import { Schedule } from "./schedule.js";
import { crashesOf, type Story } from "./story.js";

/** In memory where the system allows it, since every write waits for an fsync. */
const SCRATCH = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();

/** A SQLite store on which stories are played, one at a time. */
export function openStage() {
  const folder = mkdtempSync(join(SCRATCH, "thinkthread-simulation-"));
  // The clock does not wait for a file to be read, so the bot must not find another's files in its data folder.
  const config = readConfig({ THINKTHREAD_DATA_DIR: folder });
  const backend = openSqlite(folder, { exclusive: true });
  return {
    play: (story: Story, crashPoints = crashesOf(story)) => new Schedule(config, backend, story, crashPoints).play(),
    async close() {
      await backend.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
