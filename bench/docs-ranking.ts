// How often search_docs gives a right page, on npm's own docs. Each line of docs-questions.tsv has the pages that
// answer a question, a tab, and the question. The questions and their pages are model-labelled.
import { readFileSync } from "node:fs";
import { readConfig } from "../src/config/index.js";
import { search, update } from "../src/features/docs/jobs.js";

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('Give the folder of npm\'s docs, such as "$(npm root -g)/npm/docs/content".');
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
