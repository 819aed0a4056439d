// Row 13: search_docs over 10,000 pages, from the model's reply until its next request, and the start with and without
// them. The pages are made of words with the frequencies of real text. Each search's result is checked.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { call, say } from "../../test/fakes/claude.js";
import { type Contender, scratchFolder, startProduct, UNLIMITED, using } from "../contender.js";
import { type Figure, type Measurement, median } from "../figures.js";
import { driver } from "./large-inputs.js";

const ROW = 13;
const PAGES = 10_000;
const TARGET_MS = 100;
const SEARCHES = 20;
const STARTS = 3;
const VOCABULARY = 50_000;

const word = (rank: number) => `w${rank.toString(36)}`;
const errorCode = (page: number) => `ERR_CASE_${page}`;

/** Each page has six sections of 120 words, which is about 3 KB. */
function writePages(count: number): string {
  const folder = scratchFolder();
  let seed = 1;
  const nextWord = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return word(Math.floor(VOCABULARY ** (seed / 2_147_483_647)));
  };
  const words = (length: number) => Array.from({ length }, nextWord).join(" ");
  for (let page = 0; page < count; page++) {
    const sections = Array.from({ length: 6 }, () => `## ${words(3)}\n\n${words(120)}.\n\n`);
    const part = join(folder, `part-${page % 100}`);
    mkdirSync(part, { recursive: true });
    writeFileSync(join(part, `page-${page}.md`), `# ${words(4)}\n\n${sections.join("")}${errorCode(page)}\n`);
  }
  return folder;
}

/** The query has the eight commonest words, which are on every page and so cost the most. */
async function msToSearch(contender: Contender, page: number): Promise<number> {
  const bot = driver(contender);
  const query = `${[1, 2, 3, 4, 5, 6, 7, 8].map(word).join(" ")} ${errorCode(page)}`;
  const requests: { at: number; text: string }[] = [];
  contender.model.script((request) =>
    requests.push(request) === 1 ? [call("search_docs", { query })] : [say("DONE")],
  );
  await bot.sees(bot.post(bot.nextChannel(), "look it up"), "DONE");
  const [asked, answered] = requests;
  if (!asked || !answered?.text.includes(`page-${page}.md`)) throw new Error(`Page ${page} was not found.`);
  return answered.at - asked.at;
}

export const docsRows: Measurement = {
  name: "docs",
  rows: [ROW],
  async run(setting) {
    const count = setting.isQuick ? PAGES / 10 : PAGES;
    const env = { ...UNLIMITED, THINKTHREAD_KNOWLEDGE_DIR: writePages(count) };
    const msToStart = (variables: Record<string, string>) => {
      const began = performance.now();
      return using(startProduct(setting, { env: variables }), async () => performance.now() - began);
    };
    const starts: Record<"without" | "with", number[]> = { without: [], with: [] };
    for (let round = 0; round < STARTS; round++) {
      starts.without.push(await msToStart(UNLIMITED));
      starts.with.push(await msToStart(env));
    }

    return using(startProduct(setting, { env }), async (bot): Promise<Figure[]> => {
      const first = await msToSearch(bot, 0);
      const times: number[] = [];
      for (let search = 1; search <= SEARCHES; search++) times.push(await msToSearch(bot, (search * 487) % count));
      const pages = `${count.toLocaleString("en")} pages`;
      const target = { text: `under ${TARGET_MS}`, isMet: median(times) < TARGET_MS };
      return [
        { row: ROW, measure: `A turn that searches ${pages}, median`, unit: "ms", product: median(times), target },
        { row: ROW, measure: `The slowest of ${SEARCHES}`, unit: "ms", product: Math.max(...times) },
        { row: ROW, measure: "The first, which waits for the index", unit: "s", product: first / 1000 },
        { row: ROW, measure: "Start with no docs", unit: "ms", product: median(starts.without) },
        { row: ROW, measure: `Start with ${pages}`, unit: "ms", product: median(starts.with) },
      ];
    });
  },
};
