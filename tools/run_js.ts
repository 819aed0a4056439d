import { defineTool, escapeIfCsv } from "thinkthread";
import { noteOnEarlier, noteOnMasking } from "./lib/files.js";
import type { HostRequest, Script } from "./lib/js/sandbox.js";
import { queueFor, ToolCalls } from "./lib/js/tool-calls.js";
import { runInWorker } from "./lib/worker.js";

const TIME_LIMIT_MS = 20_000;
const MEMORY_MB = 256;
/** The sandbox stops itself and says where, unless it is stuck in one long built-in call. Then its thread is ended. */
const GRACE_MS = 5000;
const MAX_WRITES = 100;
const NO_OUTPUT = "The script ran, but it printed nothing and gave no value. Use console.log or return.";

/** How a result ends when it was too large to keep. A script that counts its lines would never show that. */
const ONLY_ITS_START = /\[The result was [^;]+; only its first .+ is kept\.\]$/;

export default defineTool<{ code: string }>({
  name: "run_js",
  description: `Run JavaScript to calculate exactly, or to search, count and total files and results of any length. \
You get what it prints with console.log, and its last expression or what it returns. \
Limits: ${TIME_LIMIT_MS / 1000} s and ${MEMORY_MB} MB; no network, imports, timers or Intl; nothing is kept between calls. \
JSON.parse gives an integer past 2^53 as a string, so that it keeps its digits. \
These globals need no await:
readFile(path): the text of one of this channel's files.
writeFile(path, text): saves one.
listFiles(): [{path, size, modified}].
result("T3"): the whole text of an earlier call's result, even one that was cut.
parseCsv(text, {header?, delimiter?}): an object for each row, keyed by the header line, or arrays if header is false. \
It detects commas, semicolons and tabs, and skips blank rows and a title above the header. A total, units or second header row comes as data, so look at both ends. \
Every value is a string, so convert numbers yourself.
await tools.<name>(input): calls a read-only tool that needs no approval, and gives its whole result as text, or throws. \
Use it, with Promise.all, in place of many like calls.`,
  input_schema: {
    type: "object",
    properties: { code: { type: "string", minLength: 1, description: "A script. Top-level return and await work." } },
    required: ["code"],
  },
  readOnly: true,
  traits: {
    echoesInput: true,
    readsResults: { argument: "code", form: "script" },
    writesFile: { argument: "code", form: "script" },
  },
  async execute({ code }, { files, thread, signal, channel, callId, callTool }) {
    // The bot counts the call as a write only if its script names the function, so no other script may have it.
    const mayWrite = /\bwriteFile\b/.test(code);
    const script: Script = { code, mayWrite, timeLimitMs: TIME_LIMIT_MS, memoryMb: MEMORY_MB };
    const saved: string[] = [];
    async function writeFile(path: string, text: string) {
      if (saved.length === MAX_WRITES) throw new Error(`A script may write ${MAX_WRITES} times.`);
      if (/\.xlsx\s*$/i.test(path)) throw new Error("A workbook is not text. Make one with sql and its save_as.");
      const content = await escapeIfCsv(path, text);
      signal.throwIfAborted();
      const { size, earlierVersion, ...file } = await files.write(path, content);
      const earlier = earlierVersion === undefined ? "" : noteOnEarlier(earlierVersion);
      saved.push(`Saved ${file.path} (${size} bytes).${earlier}${await noteOnMasking(files, path, content)}`);
      return null;
    }
    const partial = new Set<string>();
    function noteIfPartial(what: string, text: string) {
      if (ONLY_ITS_START.test(text.slice(-200))) partial.add(what);
      return text;
    }
    const mayCallTools = /\btools\b/.test(code);
    const calls = new ToolCalls(async (name, input) => {
      if (!mayCallTools) throw new Error("Write it as tools.<name>(input).");
      return noteIfPartial(`the result of ${name}`, await callTool(name, input));
    });
    const printed = await runInWorker<string>(new URL("./lib/js/sandbox.js", import.meta.url), script, {
      signal,
      channel: channel.key,
      queue: mayCallTools ? queueFor(callId) : undefined,
      timeoutMs: TIME_LIMIT_MS + GRACE_MS,
      async answer({ name, argument, content = "" }: HostRequest) {
        if (name === "writeFile") return writeFile(argument, content);
        if (name === "readFile") return files.readText(argument);
        if (name === "startCall") return calls.start(String(argument), JSON.parse(content || "null"));
        if (name === "nextCall") return calls.next();
        return name === "result" ? noteIfPartial(argument, await thread.result(argument)) : files.list();
      },
    }).catch((error: Error) => {
      // The files stay, so the model must hear of them.
      throw saved.length > 0 ? new Error([error.message, ...saved].join("\n")) : error;
    });
    const output = [printed, ...saved].filter(Boolean).join("\n") || NO_OUTPUT;
    if (partial.size === 0) return output;
    return `Only the start of ${[...partial].join(" and ")} was kept, so a count or total of it is too low. Fetch it in smaller parts.\n${output}`;
  },
});
