// Shows an answer's citations. One whose source has an address is a link. Where calls are hidden, a label would mean
// nothing to a reader, so the source is named in its place.

import type { Call } from "../../agent/run.js";
import type { ItemOf } from "../../agent/timeline.js";
import type { CitedSource } from "../../domain/events.js";
import { isStepLabel, replaceCitations, withoutCitations } from "../../domain/labels.js";
import { rankTexts } from "../../util/search.js";
import { withoutTerminalCodes } from "../../util/terminal-codes.js";
import { oneLine } from "../../util/text.js";
import { escapeMarkdown } from "../markdown/escape.js";
import { cleanAndMask, type ViewContext } from "./context.js";
import { summarise } from "./progress.js";

const NAME_LENGTH = 60;
/** In terms. About that of a page's passages in a search result. */
const TYPICAL_LENGTH = 200;

type NamedSource = Omit<CitedSource, "at">;

export function withSources(view: ViewContext, { run, text, citations, marks }: ItemOf<"answer">): string {
  const show = (words: string) => cleanAndMask(words, withoutTerminalCodes, view.mask);
  // The warnings under the answer go by label, so those labels stay.
  const isWarnedOf = (label: string) => citations.get(label) || marks.some(({ calls }) => calls.includes(label));

  return replaceCitations(text, (labels, before) => {
    const cited = labels.map((label) => {
      const call = citations.has(label) ? view.state.labelled.get(label) : undefined;
      const isHidden = run.verbosity === "quiet" || call?.run.verbosity === "quiet";
      const source = call && sourceFor(call, before);
      return { label, isHidden, source: isHidden ? (source ?? described(view, label, call, show)) : source };
    });
    if (!cited.some(({ isHidden, source }) => source && (isHidden || source.url))) return undefined;
    if (!cited.some(({ isHidden }) => isHidden))
      return cited.map(({ label, source }) => linked(`[${label}]`, source?.url)).join(" ");
    const names = cited.map(({ label, source }) => {
      if (!source) return label;
      const name = escapeMarkdown(oneLine(show(source.title).replace(/[[\]|]/g, " "), NAME_LENGTH));
      return `${isWarnedOf(label) ? `${label}: ` : ""}${linked(name, source.url)}`;
    });
    return `(${[...new Set(names)].join("; ")})`;
  });
}

/** A result may quote several pages. The one meant is taken to be the one that best matches the citing sentence. */
function sourceFor({ outcome }: Call, before: string): NamedSource | undefined {
  const sources = outcome?.sources?.toReversed() ?? [];
  if (!outcome || sources.length < 2) return sources[0];
  const sentence = withoutCitations(before.slice(-400))
    .trimEnd()
    .split(/(?<=[.!?])\s|\n/)
    .at(-1);
  // They are reversed because the later of two equal texts wins, and the result's own order should.
  const texts = sources.map(({ at }, index) => outcome.text.slice(at, sources[index - 1]?.at));
  return sources.at(rankTexts(texts, sentence ?? "", TYPICAL_LENGTH)[0] ?? -1);
}

/** For a step, or a call whose result names no source. */
function described({ state }: ViewContext, label: string, call: Call | undefined, show: (text: string) => string) {
  const thought = isStepLabel(label) && state.chain.step(label)?.current.thought;
  if (thought) return { title: `finding: ${withoutCitations(thought)}` };
  if (!call) return undefined;
  const given: unknown = call.outcome?.status === "ok" && Object(call.input).url;
  const url = typeof given === "string" && show(given) === given ? URL.parse(given) : undefined;
  if (url?.host) return { title: url.host + url.pathname.replace(/\/$/, ""), url: url.href };
  const args = summarise(call.input, show);
  return { title: args ? `${call.name}, ${args}` : call.name };
}

function linked(label: string, address: string | undefined): string {
  const url = address && URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return label;
  const encoded = url.href.replace(/[()|\\`]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  return `[${label}](${encoded})`;
}
