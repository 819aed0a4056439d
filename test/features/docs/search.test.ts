import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { readConfig } from "../../../src/config/index.js";
import { pdfText } from "../../../src/features/data/pdf.js";
import { read, search, update } from "../../../src/features/docs/jobs.js";
import { pagesIn } from "../../../src/features/docs/pages.js";
import { pdf } from "../../support/pdf.js";

const BASE = "https://acme.test/docs";

function folderOf(files) {
  const dir = mkdtempSync(join(tmpdir(), "thinkthread-docs-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(join(dir, name, ".."), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  return dir;
}

const index = (dir) => update(readConfig({ THINKTHREAD_KNOWLEDGE_DIR: dir }), ["plum-orchard-77"]);
const MARKDOWN =
  "# Install\n\nIntro.\n\n## Errors\n\n```sh\n# no heading\n```\n\n### Café\n\nOn EACCES, set MAX_SIZE.\n";
const HTML = `<!doctype html><title>Install | Acme</title><nav>EACCES menu</nav><script>EACCES</script>
<main><h1>Install</h1><h2>Errors<a href="#e">¶</a></h2><h3>Caf&eacute;</h3><p>On <b>EACCES</b>, set MAX_SIZE.</p></main>`;

test.each([
  ["a.md", MARKDOWN],
  ["A.MD", `\uFEFF${MARKDOWN.replaceAll("\n", "\r\n")}`],
  ["a.txt", Buffer.from(`\uFEFF${MARKDOWN}`, "utf16le")],
  ["a.md.gz", gzipSync(MARKDOWN)],
  ["a.md", "---\ntitle: Install\n---\nErrors\n------\n### Café\nOn EACCES, set MAX_SIZE."],
  ["a.mdx", `import X from "EACCES";\n\n${MARKDOWN.replace("On EACCES, set MAX_SIZE.", "<Note>$&</Note>")}`],
  ["a.html", HTML],
])("%s gives the passage under its headings", async (name, content) => {
  await index(folderOf({ [name]: content }));
  expect(search("EACCES: permission denied")).toEqual([
    { name, title: "Install", text: "## Errors › Café\nOn EACCES, set MAX_SIZE." },
  ]);
});

test.each([
  ["ERR_NO_MATCH", "It throws errors.ERR_NO_MATCH at times, as some do.", "err no match"],
  ["--save-dev", "Pass --save-dev to it, as some do.", "save dev"],
  ["readFile", "Call fs.readFile(path), as some do.", "read file"],
])("%s ranks above its words", async (query, exact, loose) => {
  await index(folderOf({ "a.md": loose, "b.md": exact }));
  expect(search(query).map(({ name }) => name)).toEqual(["b.md", "a.md"]);
});

test("a passage that many pages repeat is given once", async () => {
  const copies = [..."abcdef"].map((name) => [`${name}.md`, "## Options\nSet the proxy with proxy."]);
  await index(folderOf({ ...Object.fromEntries(copies), "z.md": "A long page that names a proxy once." }));
  expect(search("proxy").map(({ name }) => name)).toEqual(["a.md", "z.md"]);
});

test.each([
  ["guide/My page.md", "", `${BASE}/guide/My%20page`],
  ["guide/README.md", "", `${BASE}/guide/`],
  ["a.pdf", "", `${BASE}/a.pdf`],
  ["a.md", "url: https://other.test/x#y", "https://other.test/x#y"],
  ["a.md", "permalink: /start/", "https://acme.test/start/"],
  ["guide/a.md", "slug: /start", `${BASE}/start`],
  ["guide/a.md", "slug: start", `${BASE}/guide/start`],
  ["a.md", "url: javascript:void(0)", `${BASE}/a`],
])("the address of %s with '%s' is %s", (name, fields, url) => {
  expect(pagesIn(name, `---\n${fields}\n---\nText`, BASE)[0].url).toBe(url);
});

test.each([
  (name) => `# ${name}\nSource: https://acme.test/${name}\n\nAbout ${name}.\n\n# Inner\n\`\`\`\nleft open\n`,
  (name) => `---\ntitle: ${name}\nurl: https://acme.test/${name}\n---\n\n# Inner\nAbout ${name}.\n`,
  (name) => `# [${name}](https://acme.test/${name})\n\n\`\`\`sh\n# comment\n\`\`\`\nAbout ${name}.\n`,
])("an llms-full.txt is split into its pages (%#)", (page) => {
  expect(pagesIn("llms-full.txt", ["one", "two"].map(page).join("\n"))).toEqual(
    ["one", "two"].map((title) => ({
      name: `llms-full.txt#${title}`,
      title,
      url: `https://acme.test/${title}`,
      text: expect.stringContaining(`About ${title}.`),
    })),
  );
});

test("secrets are masked, a bad file costs only itself, and nothing outside is read", async () => {
  const outside = folderOf({ "private.md": "OUTSIDE" });
  const dir = folderOf({
    "db/login.md": "Log in with plum-orchard-77.",
    "bad.md": Buffer.alloc(64),
    "app.js": "OUTSIDE",
  });
  symlinkSync(outside, join(dir, "linked"));
  symlinkSync(dir, join(dir, "db/loop"));
  const report = await index(dir);
  expect(report.summary).toBe("1 page, leaving out 1 other file");
  expect(report.faults.map(({ subject }) => subject)).toEqual(["linked", "bad.md"]);
  expect(JSON.stringify(report)).not.toContain(tmpdir());
  expect([search("OUTSIDE"), search("orchard")]).toEqual([[], []]);
  for (const name of ["db/login.md", "/db/login", "DB\\Login.md#top"])
    expect(read(name).text).toBe("Log in with [masked].");
  for (const name of ["linked/private.md", join(outside, "private.md")])
    expect(() => read(name)).toThrow("no such page");

  writeFileSync(join(dir, "db/login.md"), "Use single sign-on.");
  await index(dir);
  expect(search("sign-on")).toMatchObject([{ name: "db/login.md" }]);
});

test("a PDF gives its text, or says why it has none", async () => {
  expect(await pdfText(pdf("Refunds take 5 days"))).toBe("## Page 1\n\nRefunds take 5 days");
  await expect(pdfText(pdf(""))).rejects.toThrow("may be a scan");
  await expect(pdfText(Buffer.from("%PDF-1.4\n"))).rejects.toThrow("damaged");
});
