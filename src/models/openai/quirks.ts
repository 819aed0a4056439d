// Servers that speak OpenAI's API differ in what they take, and cannot be asked. So a quirk is learnt from a refusal.

const NO = "(not|n't) (support|accept|allow)|unsupported|only supported";

/** Each quirk, and the refusal that reveals it. The first that fits is tried first. */
const REFUSALS = [
  ["needsReasoningField", /^(?=.*reasoning_content).*(must be|missing|required)/is],
  ["needsSignatures", /missing.{0,20}thought.?signature|thought.?signature.{0,20}(missing|required)/i],
  ["needsEffortNone", /tools.*effort|effort.*tools/is],
  ["needsReplyAfterResults", /role .?user.? after role .?tool|roles must alternate/i],
  ["needsMaxCompletionTokens", /max_completion_tokens/],
  ["refusesReasoningBack", /reasoning_(content|details|text)|thinking_blocks|extra_content|messages.{0,60}reasoning/i],
  ["refusesSummary", /reasoning.summar/i],
  ["refusesHighestEfforts", /effort|think|\bxhigh\b/i],
  ["refusesEffort", /effort|not support thinking/i],
  ["refusesReasoning", new RegExp(`^(?=.*(reasoning|encrypted content)).*(${NO})`, "is")],
  ["refusesUsageOption", /stream_options|include_usage/],
  ["refusesToolChoice", /tool.choice/i],
  [
    "refusesImages",
    /(not|n't) (support|accept) (image|vision|multi.?modal)(?! (format|type))|(image inputs?|images|vision|image_url) (is |are )?(not |only )supported|support image input|not a multimodal|unknown variant .image_url|missing data required for image/i,
  ],
  [
    "refusesPdfs",
    /invalid message format|unknown (variant|part type).{0,4}file|(unsupported|invalid).{0,20}content.{0,8}type|(not|n't) support (file|pdf|document)|(file|pdf|document)(s| inputs?| content)? (is |are )?not supported|(invalid|unsupported) value: .file/i,
  ],
] as const;

export type Quirk = (typeof REFUSALS)[number][0];

/** The quirks that one request allows for. */
export class Quirks {
  readonly #asked = new Set<Quirk>();

  constructor(readonly known: ReadonlySet<Quirk>) {}

  /** Ask only where the answer changes the request: a quirk that was not asked about cannot explain a refusal. */
  has(quirk: Quirk): boolean {
    this.#asked.add(quirk);
    return this.known.has(quirk);
  }

  revealedBy(refusal: string): Quirk | undefined {
    return REFUSALS.find(
      ([quirk, words]) => this.#asked.has(quirk) && !this.known.has(quirk) && words.test(refusal),
    )?.[0];
  }
}

/** What a model's id gives away, which saves a refused request. */
export function quirksOfId(model: string): Quirk[] {
  if (/deepseek/i.test(model)) return ["needsReasoningField"];
  return /^(models\/|google\/)?gemini/i.test(model) ? ["needsSignatures"] : [];
}
