/** The id without a provider's prefix, date or version: `us.anthropic.claude-haiku-4-5-20251001-v1:0` is `claude-haiku-4-5`. */
export function canonicalId(model: string): string {
  const gpt = /(?<=^|[/:])gpt-[^/:]+?(?=(-\d{4}-\d\d-\d\d)?$)/.exec(model.toLowerCase());
  if (gpt) return gpt[0];
  return model
    .toLowerCase()
    .replace(/^.*[./:](?=claude-)/, "")
    .replace(/([-@]\d{8})?(-v\d+(:\d+)?|[-@]latest)?$/, "")
    .replace(/(?<=\d)\.(?=\d)/g, "-");
}

export const isClaude = (model: string) => canonicalId(model).startsWith("claude-");

/** Such as 4.5 for `claude-haiku-4-5`. An alias has none. */
export function claudeVersion(model: string): number | undefined {
  const [, major, minor = "0"] = /^claude-[a-z]+-(\d+)(?:-(\d))?$/.exec(canonicalId(model)) ?? [];
  return major ? Number(`${major}.${minor}`) : undefined;
}
