// In a fixture, a blank line starts a new thread. "T1:" gives a result, "Input:" a call's input, and "Person:" what
// someone said. Each ">" line is an answer, with the figures that should be marked in «». "\n" and "\t" are escapes.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { findMarks } from "../../../src/agent/figures/check.js";
import { sentencesIn } from "../../../src/agent/figures/sentences.js";

function casesIn(name: string) {
  const fixture = readFileSync(new URL(`../../fixtures/figures/${name}.txt`, import.meta.url), "utf8");
  return fixture.split("\n\n").flatMap((thread) => {
    const lines = thread.split("\n").map((line) => line.replaceAll("\\n", "\n").replaceAll("\\t", "\t"));
    const after = (prefix: string) =>
      lines.flatMap((line) => (line.startsWith(prefix) ? line.slice(prefix.length) : []));
    const results = new Map(["T1", "T2", "T3"].map((label) => [label, after(`${label}: `).join("")]));
    return after("> ").map((answer) => {
      const wrong = [...answer.matchAll(/«(.*?)»/g)].map(([, figure = ""]) => figure);
      const sentences = sentencesIn(answer.replace(/[«»]/g, ""));
      const cited = sentences.map((sentence) => ({ ...sentence, calls: sentence.labels, given: after("Input: ") }));
      const marked = findMarks(cited, { results, given: after("Person: ") }).map(({ figure }) => figure);
      return {
        answer,
        isTrue: wrong.length === 0,
        hasFalseMark: marked.some((figure) => !wrong.some((each) => each.includes(figure))),
        isMissed: wrong.some((each) => !marked.some((figure) => each.includes(figure))),
      };
    });
  });
}

test.each([
  { name: "first", atLeast: 200, missedUnder: 0.25 },
  { name: "second", atLeast: 150, missedUnder: 0.35 },
  { name: "third", atLeast: 100, missedUnder: 0.35 },
  { name: "fourth", atLeast: 100, missedUnder: 0.35 },
  { name: "fifth", atLeast: 140, missedUnder: 0.35 },
  { name: "sixth", atLeast: 150, missedUnder: 0.35 },
  // This one estimates the rates for new text, so the checker is not tuned against it.
  { name: "seventh", atLeast: 250, missedUnder: 0.35 },
])("in the $name set, few true answers are marked, and most wrong figures are", ({ name, atLeast, missedUnder }) => {
  const cases = casesIn(name);
  const trueOnes = cases.filter(({ isTrue }) => isTrue).length;
  const falselyMarked = cases.flatMap(({ answer, hasFalseMark }) => (hasFalseMark ? answer : []));
  const missed = cases.flatMap(({ answer, isMissed }) => (isMissed ? answer : []));
  expect(cases.length).toBeGreaterThanOrEqual(atLeast);
  expect(falselyMarked.length / trueOnes, falselyMarked.join("\n")).toBeLessThan(0.02);
  expect(missed.length / (cases.length - trueOnes), missed.join("\n")).toBeLessThan(missedUnder);
});

test("both ends of a change take the unit that is written once", () => {
  const sentences = sentencesIn("It went from 17 to 19 minutes [T1].");
  const cited = sentences.map((sentence) => ({ ...sentence, calls: ["T1"], given: [] }));
  const marksFor = (result: string) => findMarks(cited, { results: new Map([["T1", result]]), given: [] });
  expect(marksFor("[1020, 1140]")).toEqual([]);
  expect(marksFor("[3333, 1140]")).toEqual([{ figure: "17", calls: ["T1"] }]);
});

test.each([
  ["Refunds were 9,051 [T1].", ["9,051"]],
  ["Total refunds were $9,051 [T1].", ["$9,051"]],
  ["Refunds rose to 9,051 [T1].", ["9,051"]],
  ["In the last 7 days, refunds were 9,051 [T1].", ["9,051"]],
  ["We had 1,842 signups, but 9,051 refunds [T1].", ["9,051"]],
  ["Refunds were 9,051, which is 77 too many [T1].", ["9,051"]],
  ["Conversion is 47% [T1].", ["47%"]],
  ["We had 1,842 signups, worth $9,051 [T1].", []],
  ["That makes 9,051 [T1].", []],
  ["Signups cost $9,051 each [T1].", []],
  ["The plan allows 9,051 signups [T1].", []],
  ["| Cost per signup | Source |\n|---|---|\n| $9,051 | [T1] |", []],
])("only a figure that is presented as read from the result is marked: %j", (answer, expected) => {
  const cited = sentencesIn(answer).map((sentence) => ({ ...sentence, calls: sentence.labels, given: [] }));
  const results = new Map([["T1", '{"signups":1842,"p99_ms":4213,"rate":0.317}']]);
  expect(findMarks(cited, { results, given: [] }).map(({ figure }) => figure)).toEqual(expected);
});
