// Splits an answer into sentences, each with its figures and what it cites.

import { citationsIn, withoutCitations } from "../../domain/labels.js";
import { type Figure, figuresIn } from "./figures.js";
import { isOwnWork, reportedPart } from "./reported.js";

export interface Sentence {
  /** The calls and steps that it cites. */
  labels: string[];
  /** Those that it presents as read from a result. */
  figures: Figure[];
  /** Its words say that something was worked out, as "in total" and "fewer" do. */
  isWorkedOut: boolean;
}

const WORKED_OUT =
  /\b(?:about|roughly|works? out|comes? to|that(?: is|['’]s| means)|implie[sd]|total\w*|sum|combined|together|overall|average\w*|avg|mean|per|each|apiece|more|fewer|less|(?:high|low|fast|slow|long|short|larg|small|bigg|cheap)er|up|down|by|differ\w+|gap|delta|changed?|increased?|decreased?|gr[eo]w\w*|gain\w*|drop\w*|fell|rose|los[ts]|sav\w+|add\w*|extra|ahead|behind|short|(?:over|under|above|below)(?! \W?\d)|remain\w*|left|leav\w+|rest|other|free|headroom|net|spread|worth|profit|overage|so far|across|in all|an? (?:second|minute|hour|day|week|month|year))\b|[+−Δ=~≈]|(?<!\w)-\d|\/(?:s|sec|min|h|hour|day|mo|month)\b/i;

/** A code span is left out, unless it holds only a citation or a figure. */
const PLAIN_CODE = /^(?:\[[^\]]*\]|\$?\d[\d,.]* ?(?:%|[a-z]{1,3})?)$/i;
const LINK = /\]\([^)\s]{0,2000}\)|\bhttps?:\/\/[^\s|]+|<[@#!][^>\s]{1,80}>/g;
const LIST_MARKER = /^[\s>#•+-]*(?:\d{1,3}[.)]\s)?|(?<=\s)\(?\d{1,2}\)(?= \p{L})/gu;
const ABBREVIATION = /\b(approx|ca|vs|avg|est|incl|e\.g|i\.e|jan|feb|mar|apr|aug|sept?|oct|nov|dec)\.(?= )/gi;
/** A citation after a full stop belongs to the sentence before it, unless it starts one, as in "[T1] shows". */
const LATE_CITATION = /([.!?])((?: ?\[[TS]\d[^\]]{0,80}\]){1,20})(?=\s*$|\s+[^\s\p{Ll}[])/gu;
const SENTENCE_END = /(?<=[.!?]["”)]?)\s+|(?<=。)/;

export function sentencesIn(markdown: string): Sentence[] {
  const prose = markdown
    .split(/```|~~~/)
    .filter((_, index) => index % 2 === 0)
    .join("\n")
    .replace(/`([^`\n]*)`/g, (_, code: string) => (PLAIN_CODE.test(code) ? code : "…"))
    .replace(LINK, "…")
    .replace(/~~[^~\n]*~~/g, "…")
    .replace(/\*|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu, "");
  let headings: string[] | undefined;
  return prose.split("\n").flatMap((line) => {
    if (!line.trimStart().startsWith("|")) {
      headings = undefined;
      return splitLine(line).map((sentence) =>
        sentenceOf(sentence, figuresIn(reportedPart(withoutCitations(sentence)))),
      );
    }
    const cells = line.split("|").map((cell) => withoutCitations(cell).trim());
    headings ??= cells;
    const figures = cells.flatMap((cell, column) => {
      const heading = headings?.[column] ?? "";
      return isOwnWork(heading.slice(0, 80)) ? [] : figuresIn(reportedPart(cell), heading);
    });
    return sentenceOf(line, figures, headings.map((heading) => heading.slice(0, 80)).join(" "));
  });
}

const splitLine = (line: string) =>
  line.replace(LIST_MARKER, "").replace(ABBREVIATION, "$1").replace(LATE_CITATION, "$2$1").split(SENTENCE_END);

const sentenceOf = (text: string, figures: Figure[], headings = ""): Sentence => ({
  labels: citationsIn(text),
  figures,
  isWorkedOut: WORKED_OUT.test(text) || WORKED_OUT.test(headings),
});
