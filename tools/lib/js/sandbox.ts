// Runs one script in QuickJS. Its worker thread ends with the script, so most handles need not be freed.
import { isInteger, parse } from "lossless-json";
import {
  newQuickJSWASMModule,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  RELEASE_SYNC,
} from "quickjs-emscripten";
import { type CsvOptions, parseCsv } from "./csv.js";
import { PRELUDE } from "./prelude.js";

export interface Script {
  code: string;
  mayWrite: boolean;
  timeLimitMs: number;
  memoryMb: number;
}

export interface HostRequest {
  name: "readFile" | "writeFile" | "listFiles" | "result" | "startCall" | "nextCall";
  argument: string;
  content?: string;
}

export type EndedCall = { id: number } & ({ text: string } | { error: string });

interface Globals {
  /** Puts one of the script's values into words. */
  show(value: QuickJSHandle): string;
  /** Waits for a tool call to end, and settles its promise. Gives false if none is running. */
  settleNextCall(): boolean;
}

type SandboxRequest =
  | HostRequest
  | { name: "print"; argument: string }
  | { name: "parseJson"; argument: string }
  | { name: "parseCsv"; argument: string; options?: CsvOptions };

// Node has this global, but its types come only with the DOM's.
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => never };

const PAGES_PER_MB = 16;
const INITIAL_MB = 16;
const STACK_BYTES = 512 * 1024;
const MAX_PRINTED = 1_000_000;
const PRINTED_WITH_ERROR = 4000;
/** QuickJS's JS_EVAL_FLAG_ASYNC. It allows a top-level await, and the script gives a promise of `{ value }`. */
const EVAL_ASYNC = 1 << 7;
const EVAL_COMPILE_ONLY = 1 << 5;

export default async function runScript(script: Script, askHost: (request: HostRequest) => unknown): Promise<string> {
  const { vm, isOverTime, offTheClock } = await createVm(script);
  let printed = "";
  const { show, settleNextCall } = installGlobals(vm, script.mayWrite, (request) => {
    if (request.name === "parseCsv") return unescaped(parseCsv(request.argument, request.options));
    if (request.name === "parseJson") return parseJson(request.argument);
    // A script can forge a request, by giving every object a toJSON.
    if (request.name === "writeFile" && !script.mayWrite) throw new Error("This script may not write.");
    if (request.name === "nextCall") return offTheClock(() => askHost(request));
    if (request.name !== "print") return askHost(request);
    if (printed.length <= MAX_PRINTED) printed += `${request.argument}\n`;
    return null;
  });

  try {
    const value = evaluate(vm, script.code, settleNextCall);
    const last = vm.typeof(value) === "undefined" ? "" : show(value);
    const cut = `${printed.slice(0, MAX_PRINTED)}\n[Printing stopped at ${MAX_PRINTED} characters.]\n`;
    return `${printed.length > MAX_PRINTED ? cut : printed}${last}`.trimEnd();
  } catch (error) {
    const cause = error instanceof Error && "cause" in error ? error.cause : error;
    // An interrupt between two promise jobs can surface as any error, or as a promise that stays pending.
    const thrown = isOverTime() ? { ...Object(cause), name: "InternalError", message: "interrupted" } : cause;
    const before = printed && `\nPrinted before that:\n${printed.slice(-PRINTED_WITH_ERROR).trimEnd()}`;
    throw new Error(explain(thrown, script.code) + before);
  }
}

/** Undoes what keeps a cell text in a spreadsheet, so that a file which a script saved reads back the same. */
function unescaped({ columns, rows }: ReturnType<typeof parseCsv>) {
  const plain = (cell: string) => cell.replace(/^="([^"]*)"$|^'(?='*\s*[=+\-@＝＋－＠])/, "$1");
  return { columns: columns?.map(plain), rows: rows.map((row) => row.map(plain)) };
}

/** An integer that a number would round, such as a 64-bit id, becomes a string of its digits. */
function parseJson(json: string): unknown {
  return parse(json, null, {
    parseNumber: (digits) => (isInteger(digits) && !Number.isSafeInteger(Number(digits)) ? digits : Number(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

async function createVm({ memoryMb, timeLimitMs }: Script) {
  // QuickJS's own memory limit miscounts in WebAssembly. The size of the memory itself cannot be exceeded.
  const wasmMemory = new WebAssembly.Memory({ initial: INITIAL_MB * PAGES_PER_MB, maximum: memoryMb * PAGES_PER_MB });
  const quickJs = await newQuickJSWASMModule(newVariant(RELEASE_SYNC, { wasmMemory }));
  let deadline = performance.now() + timeLimitMs;
  const isOverTime = () => performance.now() > deadline;
  const vm = quickJs.newRuntime({ maxStackSizeBytes: STACK_BYTES, interruptHandler: isOverTime }).newContext();
  function offTheClock(wait: () => unknown): unknown {
    const began = performance.now();
    const value = wait();
    deadline += performance.now() - began;
    return value;
  }
  return { vm, isOverTime, offTheClock };
}

function installGlobals(vm: QuickJSContext, mayWrite: boolean, answer: (request: SandboxRequest) => unknown): Globals {
  const host = vm.newFunction("host", (request) => {
    const reply = JSON.stringify(answer(JSON.parse(vm.getString(request))));
    // newString does not check that its allocation succeeded, so we first allocate as much in a way that can throw.
    if (reply.length > 1024) {
      const room = vm.evalCode(`void new ArrayBuffer(${Buffer.byteLength(reply) + 2 * reply.length})`);
      if (room.error) return room;
      room.dispose();
    }
    return vm.newString(reply);
  });
  const globals = vm
    .callFunction(vm.evalCode(PRELUDE, "prelude.js").unwrap(), vm.undefined, host, mayWrite ? vm.true : vm.false)
    .unwrap();
  return {
    show: (value) => vm.getString(vm.callMethod(globals, "show", [value]).unwrap()),
    settleNextCall: () => vm.dump(vm.callMethod(globals, "settleNextCall").unwrap()),
  };
}

function evaluate(vm: QuickJSContext, code: string, settleNextCall: () => boolean): QuickJSHandle {
  const { error } = vm.evalCode(code, SCRIPT_NAME, EVAL_ASYNC | EVAL_COMPILE_ONLY);
  const returns = error && /return not in a function/.test(vm.dump(error).message);
  // The function opens on the script's first line, which keeps the line numbers in errors true.
  const source = returns ? `(async () => {${code}\n})()` : code;
  const completion = settle(vm, vm.evalCode(source, SCRIPT_NAME, EVAL_ASYNC).unwrap(), settleNextCall);
  return settle(vm, vm.getProp(completion, "value"), settleNextCall);
}

/** The value of a promise, or any other value as it is. */
function settle(vm: QuickJSContext, handle: QuickJSHandle, settleNextCall: () => boolean): QuickJSHandle {
  do vm.runtime.executePendingJobs().unwrap();
  while (vm.getPromiseState(handle).type === "pending" && settleNextCall());
  const state = vm.getPromiseState(handle);
  if (state.type === "pending") throw new Error("The script awaits a promise that nothing will resolve.");
  if (state.type === "rejected") throw new Error("The script failed.", { cause: vm.dump(state.error) });
  return state.value;
}

const SCRIPT_NAME = "script.js";

const HINTS: [RegExp, string][] = [
  [/^InternalError: out of memory/, "It reached the memory limit. Keep less data at a time."],
  [/^InternalError: interrupted/, "It reached the time limit. Look for an endless loop, or do less in one call."],
  [/stack overflow|call stack size/, "The recursion is too deep. Use a loop."],
  [
    /'?\b(require|fetch|process|setTimeout|Intl|Buffer)'? is not defined|could not load module/,
    "There is only standard JavaScript here, with readFile, writeFile, listFiles, result, parseCsv and tools.",
  ],
  [/\bresult is not initialized/, "Your variable hides the function result(). Give it another name."],
];

/** `thrown` is a copy of the value: an error arrives as a plain object. */
export function explain(thrown: unknown, code: string): string {
  // QuickJS throws null when it has no memory left to make an error with.
  if (thrown === null) return explain({ name: "InternalError", message: "out of memory" }, code);
  const { name = "Error", message, stack }: Partial<Error> = Object(thrown);
  const summary = message === undefined ? `Uncaught ${JSON.stringify(thrown)}` : `${name}: ${message}`;
  const line = Number(String(stack).split(`${SCRIPT_NAME}:`)[1]?.match(/^\d+/));
  const source = code.split("\n")[line - 1]?.trim().slice(0, 200);
  const hint = HINTS.find(([pattern]) => pattern.test(summary))?.[1];
  return [summary.slice(0, 2000), source && `At line ${line}: ${source}`, hint].filter(Boolean).join("\n");
}
