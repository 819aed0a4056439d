// Finds the part of a sentence that presents its figures as read from a result. Only that part is checked, because code
// cannot tell a model's own arithmetic or knowledge from a mistake.

const anyOf = (...patterns: string[]) => new RegExp(patterns.join("|"), "iu");
const words = (list: string) => `\\b(?:${list})\\b`;

/** The sentence gives advice, or draws a conclusion from the one before. */
const OPENS_WITH_OPINION = anyOf(
  "^(?:rais|increas|lower|reduc|cut|bump|set|scal|add|clear|delet|remov|drop|mov|switch|doubl|halv|resiz)(?:e|[tp]?ing)?\\b",
  "^(?:so|thus|hence|therefore|that(?= (?:is|was|makes|gives|puts)|['’]s)|this(?= (?:makes|gives|puts)))\\b",
);

/** What follows is advice, a forecast, a reason or a conclusion. */
const STARTS_OPINION = anyOf(
  words("should|would|could|might|will|if|suggest|recommend\\w*|propose|consider|try|expect|estimate|assum\\w+"),
  words("project(?:ed|s to)|forecast|extrapolat\\w+|annuali[sz]\\w+|on (?:track|pace)"),
  words(
    "at (?:this|that|the current) (?:rate|pace)|(?:raise|bump|set|raising|increasing|lowering|bumping|setting) (?:it|that|this|the)",
  ),
  words("because|meaning|i\\.e|e\\.g"),
  "\\w['’](?:d|ll)\\b",
  "[,;—] ?(?:which|so)\\b",
);

/** An opening phrase, as in "In the last 7 days,", and the words before the first figure after it. */
const UP_TO_A_FIGURE =
  /^(?:(?:in|on|at|after|before|during|since|over|for|as of|last|between) .{1,60}?, )?.*?(?<![\p{L}\d-])(?=\d)/iu;

/** After a figure, this starts a remark on it, unless it only goes on to the next item of a list. */
const STARTS_REMARK = /, (?![$€£]?\d|(?:and|but|while)\b)| \(| ?— ?| [–-] (?!\d)/u;

/** The words say that a figure was calculated, in a way that may take any number of steps. */
const CALCULATED = anyOf(
  words(
    "works? out|(?:comes?|amounts?|adds? up) to|impl(?:y|ies|ied)|means|equivalent|effective\\w*|blended|net|gross",
  ),
  words(
    "per|each|apiece|ratio|times (?:the|as|what)|than(?! \\W?\\d)|differ\\w+|gap|delta|headroom|leav(?:es|ing)|worth of|enough",
  ),
  words(
    "combined|together|between them|so far|excluding|including|counting|without|(?:the|all|these|those) (?:two|three|four|five|six)",
  ),
  "\\bby \\D{0,12}\\d|\\d to 1\\b|[+−Δ≈×÷]",
  // A rate, as in "$1.25 a click" and "340 MB/s".
  "\\d\\S{0,4}(?: (?!in |on |at |of |after |with |for )\\p{L}+)?(?: an? |/)\\p{L}",
  "\\d\\S{0,4}(?: \\p{L}+)? (?:more|fewer|less|extra|(?:high|low|fast|slow|long|short|larg|small|bigg|cheap)er)\\b",
);

/** The words say how things are in general, or are a guess. */
const KNOWN_OR_GUESSED = anyOf(
  words("defaults?|typical\\w*|usual\\w*|normal(?:ly)?|often|general(?:ly)?|common(?:ly)?|standard|industry|benchmark"),
  words("rule of thumb|anything|allows?|supports|requires?|recommends|suggests|advises|considers|up to"),
  words("probabl[ey]|likely|perhaps|maybe|presumably|can"),
);

const before = (text: string, end: RegExp) => text.slice(0, end.exec(text)?.index);

export const isOwnWork = (text: string) => CALCULATED.test(text) || KNOWN_OR_GUESSED.test(text);

export function reportedPart(sentence: string): string {
  if (OPENS_WITH_OPINION.test(sentence)) return "";
  const statement = before(sentence, STARTS_OPINION);
  const lead = UP_TO_A_FIGURE.exec(statement)?.[0] ?? "";
  const claim = lead + before(statement.slice(lead.length), STARTS_REMARK);
  return isOwnWork(claim) ? "" : claim;
}
