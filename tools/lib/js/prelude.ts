/**
 * Runs inside QuickJS before the script, to define its globals. It is a function of `host`, which takes and gives
 * JSON, and it returns the functions that the sandbox calls. The globals are plain properties, so a script may declare
 * its own `result`.
 */
export const PRELUDE = `(host, mayWrite) => {
  const { parse, stringify } = JSON;
  const call = (name, argument, options) => parse(host(stringify({ name, argument, options })));
  const text = (value, usage) => {
    if (typeof value !== "string") throw new TypeError("expected a string, as in " + usage);
    return value;
  };

  const plain = (_key, value) => {
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set || ArrayBuffer.isView(value)) return Array.from(value);
    const isLostInJson = typeof value === "bigint" || value instanceof Error || value instanceof RegExp;
    return isLostInJson || (typeof value === "number" && !isFinite(value)) ? String(value) : value;
  };
  const show = (value) => {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    try {
      return stringify(value, plain);
    } catch (error) {
      return "(cannot be shown: " + error?.message + ")";
    }
  };
  const log = (...values) => void call("print", values.map(show).join(" "));

  JSON.parse = (json, reviver) => {
    if (typeof json !== "string" || !/\\d{16}/.test(json)) return parse(json, reviver);
    // Text that is not JSON gets the usual SyntaxError.
    parse(json);
    return parse(host(stringify({ name: "parseJson", argument: json })), reviver);
  };

  Object.assign(globalThis, {
    console: { log, info: log, warn: log, error: log, debug: log, table: log },
    readFile: (path) => call("readFile", text(path, 'readFile("sales.csv")')),
    listFiles: () => call("listFiles", ""),
    result: (label) => call("result", text(label, 'result("T3")')),
    parseCsv(csv, options) {
      const { columns, rows } = call("parseCsv", text(csv, 'parseCsv(readFile("sales.csv"))'), options);
      if (!columns) return rows;
      for (let at = 0; at < rows.length; at++)
        rows[at] = Object.fromEntries(columns.map((name, index) => [name, rows[at][index] ?? ""]));
      return rows;
    },
  });
  if (mayWrite) {
    const usage = 'writeFile("totals.csv", text)';
    globalThis.writeFile = (path, content) =>
      void host(stringify({ name: "writeFile", argument: text(path, usage), content: text(content, usage) }));
  }

  const waiting = new Map();
  const callTool = (name, input = {}) => {
    // It is made here, so that its stack has the script's line.
    const failure = new Error();
    return new Promise((resolve, reject) => {
      const id = parse(host(stringify({ name: "startCall", argument: name, content: stringify(input, plain) })));
      waiting.set(id, ({ text, error }) =>
        error === undefined ? resolve(text) : reject(Object.assign(failure, { message: error })),
      );
    });
  };
  // Awaiting or printing the object itself must not call a tool.
  const isName = (key) => typeof key === "string" && key !== "then" && key !== "toJSON";
  globalThis.tools = new Proxy({}, { get: (_, key) => (isName(key) ? (input) => callTool(key, input) : undefined) });

  const settleNextCall = () => {
    const ended = waiting.size > 0 && call("nextCall", "");
    if (!ended) return false;
    waiting.get(ended.id)(ended);
    return waiting.delete(ended.id);
  };
  return { show, settleNextCall };
}`;
