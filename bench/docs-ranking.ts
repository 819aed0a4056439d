// How often search_docs gives a right page, on the docs that undici ships. Each line of docs-questions.tsv has the pages that
// answer a question, a tab, and the question. The questions and their pages are model-labelled.
import { readFileSync } from "node:fs";
import { readConfig } from "../src/config/index.js";
import { search, update } from "../src/features/docs/jobs.js";

const folder = "node_modules/undici/docs/docs";
const { summary } = await update(readConfig({ THINKTHREAD_KNOWLEDGE_DIR: folder }), []);

const lines = readFileSync(new URL("docs-questions.tsv", import.meta.url), "utf8")
  .trim()
  .split("\n");
const places = lines.map((line) => {
  const [pages = "", question = ""] = line.split("\t");
  const place = search(question).findIndex(({ name }) => pages.split(" ").includes(name)) + 1;
  if (place === 0) console.log(`Missed: ${question}`);
  return place;
});
const within = (most: number) => places.filter((place) => place > 0 && place <= most).length;
console.log(
  `${summary}. Of ${lines.length} questions, a right page is first for ${within(1)}, and in the first five for ${within(5)}.`,
);
