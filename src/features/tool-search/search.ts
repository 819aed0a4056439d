// Ranks tools by the words of a query, in any language.
import type { Tool } from "../../domain/tool.js";
import { queryTermsOf, termsOf } from "../../util/search.js";

/** Best first. Rare words count for more than common ones, and a word in the name for more than one elsewhere. */
export async function searchTools(tools: Tool[], query: string): Promise<Tool[]> {
  // A list of names asks for those tools, and not for all that mention them.
  const words = new Set(query.split(/[\s,]+/).filter(Boolean));
  const named = tools.filter(({ spec }) => words.has(spec.name));
  if (named.length === words.size && [...words].every((word) => word.includes("_"))) return named;

  const { default: MiniSearch } = await import("minisearch");
  const index = new MiniSearch({ fields: ["name", "description"], tokenize: termsOf });
  index.addAll(tools.map(({ spec: { name, description } }, id) => ({ id, name, description })));
  const hits = index.search(query, { boost: { name: 2 }, tokenize: queryTermsOf });
  return hits.flatMap(({ id }) => tools[id] ?? []);
}
