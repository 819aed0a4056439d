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
  // This one estimates the rate for new text, so its false marks are left unmended.
  { name: "sixth", atLeast: 150, missedUnder: 0.35, markedUnder: 0.04 },
])(
  "in the $name set, few true answers are marked, and most wrong figures are",
  ({ name, atLeast, missedUnder, markedUnder = 0.02 }) => {
    const cases = casesIn(name);
    const trueOnes = cases.filter(({ isTrue }) => isTrue).length;
    const falselyMarked = cases.flatMap(({ answer, hasFalseMark }) => (hasFalseMark ? answer : []));
    const missed = cases.flatMap(({ answer, isMissed }) => (isMissed ? answer : []));
    expect(cases.length).toBeGreaterThanOrEqual(atLeast);
    expect(falselyMarked.length / trueOnes, falselyMarked.join("\n")).toBeLessThan(markedUnder);
    expect(missed.length / (cases.length - trueOnes), missed.join("\n")).toBeLessThan(missedUnder);
  },
);

test("both ends of a change take the unit that is written once", () => {
  const sentences = sentencesIn("It went from 17 to 19 minutes [T1].");
  const cited = sentences.map((sentence) => ({ ...sentence, calls: ["T1"], given: [] }));
  const marksFor = (result: string) => findMarks(cited, { results: new Map([["T1", result]]), given: [] });
  expect(marksFor("[1020, 1140]")).toEqual([]);
  expect(marksFor("[3333, 1140]")).toEqual([{ figure: "17", calls: ["T1"] }]);
});
