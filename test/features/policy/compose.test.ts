import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { temporaryFolder } from "../../support/sqlite.js";

test("compose gives the bot the checkout's policy file if there is one, and fails if it cannot tell", () => {
  const [checkout, cwd] = [temporaryFolder(), temporaryFolder()];
  const [shell, ...args] = parse(readFileSync("compose.yaml", "utf8"))["x-thinkthread"].entrypoint.map((word) =>
    word
      .replaceAll("$$", "$")
      .replace("/checkout", checkout)
      .replace(/node \S+/, ""),
  );
  const start = (...command) => String(execFileSync(shell, [...args, ...command], { cwd, stdio: "pipe" }));
  const file = join(checkout, "thinkthread.yaml");
  writeFileSync(file, "dms: off");
  expect(start("cat", "thinkthread.yaml")).toBe("dms: off");
  rmSync(file);
  expect(start("ls")).toBe("");
  rmSync(checkout, { recursive: true });
  expect(() => start("ls")).toThrow();
});
