import fc from "fast-check";
import { expect, test } from "vitest";
import { listOf, parseCommandLine, unquote } from "../../src/commands/parse.js";

const SEEDED = { seed: 5, numRuns: 500 };

test.each([
  ["STATUS!", "status", ""],
  [": /think\u00A0Usage.", "usage", ""],
  ["/tools", "tools", ""],
  ["Please, stop\u202F!", "stop", ""],
  ["cancel", "stop", ""],
  ["stop the deploy", "stop", "the deploy"],
  ["\u200F\u2067help\u2069\u200F", "help", ""],
  ["Config\u00A0effort\u00A0\u00A0“High”.", "config", 'effort "High"'],
  ["\u200B ", "", ""],
])("%j is read as %j with %j", (typed, name, args) => {
  expect(parseCommandLine(typed)).toMatchObject({ name, args, isQuestion: false });
});

test.each(["status?", "status ?!", "status？", "status؟\u200F"])("%j is a question", (typed) => {
  expect(parseCommandLine(typed).isQuestion).toBe(true);
});

test("quotes come off only when one pair wraps everything", () => {
  expect(["“a b”", "‘a’", "`a`", '"a" or "b"', '"'].map(unquote)).toEqual(["a b", "a", "a", '"a" or "b"', '"']);
  expect(listOf("“a”,\u00A0b ,, `c`")).toEqual(["a", "b", "c"]);
});

test("any text parses, to a name of one word", () => {
  const property = fc.property(fc.string({ unit: "binary" }), (typed) => {
    const { name, text } = parseCommandLine(typed);
    expect(name).not.toMatch(/\s/);
    expect(typed).toContain(text);
  });
  fc.assert(property, SEEDED);
});

test("a person's own words come through exactly, whatever the case and spaces around the command", () => {
  const space = fc.string({ unit: fc.constantFrom(" ", "\u00A0", "\u202F", "\t", "\n"), minLength: 1 });
  const word = fc.oneof(
    fc.constantFrom("שלום", "می\u200Cخواهم", "👩‍👩‍👧", "“so”", "?", "."),
    fc.string({ unit: "grapheme" }),
  );
  const words = fc.array(word).map((all) => `(${all.join(" ")}).`);
  const property = fc.property(fc.mixedCase(fc.constant("dispute")), space, words, (name, gap, text) => {
    expect(parseCommandLine(gap + name + gap + text + gap)).toMatchObject({ name: "dispute", text });
  });
  fc.assert(property, SEEDED);
});

test.each([" ", ".", "\u200B", ",", "“", "! "])("a megabyte of %j parses", (unit) => {
  const run = unit.repeat(2 ** 20);
  expect(parseCommandLine(`ask a${run}b`)).toMatchObject({ name: "ask", text: expect.stringMatching(/b$/) });
});

test.each([
  ...["*STOP*", "**STOP**", "`stop`", "```stop```", "_stop_", "stop 🛑", "🛑 stop", "stop :octagonal_sign:", "stop…"],
  ...[
    "stop stop stop",
    "STOP!!! STOP!!!",
    "stoppp",
    "stopstop",
    "stop it",
    "no, wait, stop that now",
    "ｓｔｏｐ",
    "cancel pls",
  ],
])("%s is a stop", (text) => {
  expect(parseCommandLine(text)).toMatchObject({ name: "stop", args: "", isQuestion: false });
});

test.each(["stop?", "don't stop", "stop it in eu", "stop 2", "cancel it", "~stop~", "please", "🛑", "nonstop"])(
  "%s is not a stop",
  (text) => {
    expect(parseCommandLine(text)).not.toMatchObject({ name: "stop", args: "", isQuestion: false });
  },
);

test.each([
  ...["*config effort high*", "**config** effort **high**", "_*config effort high*_.", "“config effort high”"],
  ...["`/think config effort high`", "```\nconfig effort high\n```", "```sh\nconfig\u00A0effort `high`\n```"],
  ...["**config effort** _high_", "‘config effort high’", "__config effort high__"],
])("the formatting in %j does not matter", (typed) => {
  expect(parseCommandLine(typed)).toMatchObject({ name: "config", args: "effort high" });
});

test.each([
  ["```text\nstop\n```", "stop", ""],
  ["`/think stop`", "stop", ""],
  ["“stop”", "stop", ""],
  ["*schedule kpis 0 9 * * **", "schedule", "kpis 0 9 * * *"],
  ["tools deny *github*", "tools", "deny *github*"],
  ['run *kpis* q="a _b_ c"', "run", 'kpis q="a _b_ c"'],
  ["~purge~", "~purge~", ""],
])("%j keeps only the marks that mean something", (typed, name, args) => {
  expect(parseCommandLine(typed)).toMatchObject({ name, args });
});
