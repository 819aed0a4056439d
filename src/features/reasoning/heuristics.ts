// The three reasoning tools that only match words or return fixed prompts, and record nothing.
import { oneLine } from "../../util/text.js";
import { anyText, between, described, objectSchema, type ReasoningTool, text } from "./tool.js";

// Unlike \b, this knows the letters of every script. An apostrophe or hyphen inside a word does not end it.
const WORD = /[\p{L}\p{M}\p{N}_]+(?:['-][\p{L}\p{M}\p{N}_]+)*/gu;

/** Returns the `phrases` that the text contains as whole words, ignoring case. The phrases must be in lower case. */
function phrasesIn(text: string, phrases: string[]): string[] {
  const words = text.toLowerCase().replaceAll("’", "'").match(WORD) ?? [];
  const spaced = ` ${words.join(" ")} `;
  return phrases.filter((phrase) => spaced.includes(` ${phrase} `));
}

const quoted = (phrases: string[]) => phrases.map((phrase) => `"${phrase}"`).join(", ");

const CERTAINTY = ["clearly", "obviously", "certainly", "definitely", "undoubtedly", "surely", "of course"];

const ABSOLUTES = ["always", "never", "all", "every", "everyone", "none", "nobody", "impossible", "guaranteed"];

const ANGLES = [
  {
    name: "Scientific",
    question: "Which one measurable cause would produce this, and by what mechanism?",
    test: "Change or isolate that cause alone, and see whether the effect follows.",
  },
  {
    name: "Intuitive",
    question: "What did this turn out to be when something like it happened before?",
    test: "Compare it with that case, and look for a detail that does not fit.",
  },
  {
    name: "Contrarian",
    question: "What if the obvious explanation is wrong, the cause runs the other way, or the measurement is at fault?",
    test: "Measure it another way, and look for a case with the effect but not the suspected cause.",
  },
  {
    name: "Systematic",
    question: "Which parts, each harmless alone, could produce this together?",
    test: "List what changed and what feeds back into what, then rule parts out one at a time.",
  },
];

export const generateHypotheses: ReasoningTool<{ observation: string; hypothesis_count: number }> = {
  name: "generate_hypotheses",
  onDemand: true,
  description:
    "A scaffold for competing explanations of an observation: up to four fixed angles (scientific, intuitive, " +
    "contrarian, systematic), each with a question and a way to test the answer. It is a heuristic and does not " +
    "analyze the observation. Add what you then establish to the team's record of findings.",
  input_schema: objectSchema(
    {
      observation: described(text(10_000), "What needs explaining.").schema,
      hypothesis_count: {
        ...described(between("integer", 1, ANGLES.length), "How many angles to return.").schema,
        default: ANGLES.length,
      },
    },
    ["observation"],
  ),
  run({ observation, hypothesis_count }) {
    const angles = ANGLES.slice(0, hypothesis_count).map(
      ({ name, question, test }, index) => `${index + 1}. ${name}: ${question}\n   Test: ${test}`,
    );
    const lines = [
      `Observation: ${oneLine(observation, 300)}`,
      ...angles,
      "This is a scaffold, not evidence. State a hypothesis for each angle, and test before recording one as a finding.",
    ];
    return { text: lines.join("\n") };
  },
};

const SURFACE_CUES = [
  { words: CERTAINTY, assumes: "that it needs no evidence", check: "What shows it?" },
  {
    words: ["must", "mustn't", "should", "shouldn't", "cannot", "can't", "have to", "has to", "need to", "needs to"],
    assumes: "that there is no other way",
    check: "Who or what requires it?",
  },
  { words: ABSOLUTES, assumes: "that there is no exception", check: "Has anyone looked for one?" },
  {
    words: ["assume", "assumes", "assuming", "suppose", "presumably", "given that", "provided that", "if"],
    assumes: "that a stated condition holds",
    check: "Has it been confirmed?",
  },
];

const DEEP_CUES = [
  {
    words: ["because", "therefore", "thus", "hence", "cause", "causes", "caused", "due to", "leads to", "led to"],
    assumes: "that one thing causes the other",
    check: "Could it be chance, or a third cause?",
  },
  {
    words: ["will", "won't", "going to", "expect", "expected", "continue"],
    assumes: "that present conditions last",
    check: "What could change first?",
  },
  {
    words: ["better", "worse", "best", "worst", "faster", "slower", "cheaper", "more", "less"],
    assumes: "a shared baseline and measure",
    check: "Compared with what, and measured how?",
  },
];

const DEEP_QUESTIONS = [
  "Is the source complete and current?",
  "Would everyone involved define its terms in the same way?",
  "Whose point of view is missing?",
];

export const mapAssumptions: ReasoningTool<{ statement: string; depth: "surface" | "deep" }> = {
  name: "map_assumptions",
  onDemand: true,
  description:
    'A scaffold for checking what a statement takes for granted. It is a heuristic that finds whole English words such as "clearly" ' +
    'and "must" and asks a question about each, so it misses whatever the wording does not signal. List the ' +
    "assumptions that matter in the team's record of findings.",
  input_schema: objectSchema(
    {
      statement: described(text(10_000), "The claim to check.").schema,
      depth: {
        type: "string",
        enum: ["surface", "deep"],
        default: "surface",
        description: "deep also looks at causes, forecasts and comparisons, and adds general questions.",
      },
    },
    ["statement"],
  ),
  run({ statement, depth }) {
    const cues = depth === "deep" ? [...SURFACE_CUES, ...DEEP_CUES] : SURFACE_CUES;
    const found = cues.flatMap(({ words, assumes, check }) => {
      const matches = phrasesIn(statement, words);
      return matches.length > 0 ? `- ${quoted(matches)}: assumes ${assumes}. ${check}` : [];
    });
    const lines = [
      found.length > 0 ? "Wording that signals an assumption:" : "No wording signals an assumption.",
      ...found,
      ...(depth === "deep" ? ["Also ask:", ...DEEP_QUESTIONS.map((question) => `- ${question}`)] : []),
      "This is a heuristic that matches words. The statement may assume other things.",
    ];
    return { text: lines.join("\n") };
  },
};

// These weights are rules of thumb, fitted to no data. A `pull` of 0.2 moves the confidence a fifth of the way to 0.5.
const EVEN_ODDS = 0.5;
const EXTREME = { from: 0.9, pull: 0.15 };
const SIGNS = [
  { within: "prediction", words: [...CERTAINTY, ...ABSOLUTES], pull: 0.2, reason: "The wording allows no exception" },
  {
    within: "prediction",
    words: ["will", "won't", "going to", "next", "soon", "eventually", "future"],
    pull: 0.1,
    reason: "It is about the future",
  },
  {
    within: "context",
    words: ["limited", "incomplete", "unknown", "uncertain", "unverified", "untested", "volatile", "no data"],
    pull: 0.2,
    reason: "The context suggests thin evidence",
  },
] as const;
const NARROWEST_MARGIN = 0.05;
const MARGIN_PER_PULL = 0.25;

const shown = (value: number) => Math.min(1, Math.max(0, value)).toFixed(2);

export const calibrateConfidence: ReasoningTool<{ prediction: string; initial_confidence: number; context: string }> = {
  name: "calibrate_confidence",
  onDemand: true,
  description:
    "A scaffold for a second look at a confidence before it goes into the team's record of findings. It is a " +
    "heuristic, not a statistical calibration: fixed rules about English wording move the value toward 0.5. " +
    "Returns the adjusted value, a band and the reasons.",
  input_schema: objectSchema(
    {
      prediction: described(text(10_000), "The claim or forecast.").schema,
      initial_confidence: described(between("number", 0, 1), "How likely you judge it to be.").schema,
      context: { ...described(anyText, "What the judgment is based on.").schema, maxLength: 10_000, default: "" },
    },
    ["prediction", "initial_confidence"],
  ),
  run(input) {
    const initial = input.initial_confidence;
    const doubts: { pull: number; reason: string }[] = SIGNS.flatMap(({ within, words, pull, reason }) => {
      const matches = phrasesIn(input[within], [...words]);
      return matches.length > 0 ? { pull, reason: `${reason} (${quoted(matches)}).` } : [];
    });
    if (Math.max(initial, 1 - initial) >= EXTREME.from)
      doubts.push({
        pull: EXTREME.pull,
        reason: "The value is close to certainty, which leaves no room for surprise.",
      });

    const pull = doubts.reduce((sum, doubt) => sum + doubt.pull, 0);
    const adjusted = initial + (EVEN_ODDS - initial) * pull;
    const margin = NARROWEST_MARGIN + MARGIN_PER_PULL * pull;
    const reasons = doubts.length > 0 ? doubts.map(({ reason }) => reason) : ["No rule applies, so it is unchanged."];
    const lines = [
      `Adjusted confidence: ${shown(adjusted)} (from ${shown(initial)})`,
      `Band: ${shown(adjusted - margin)} to ${shown(adjusted + margin)}`,
      ["Reasons:", ...reasons].join("\n- "),
      "This is a heuristic based on wording. The band is not a statistical interval.",
    ];
    return { text: lines.join("\n") };
  },
};
