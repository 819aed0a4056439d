import { createHash } from "node:crypto";
import fc from "fast-check";
import { parseHTML } from "linkedom";
import { marked } from "marked";
import { describe, expect, test } from "vitest";
import type { Archive } from "../../../src/features/export/archive.js";
import { renderExport } from "../../../src/features/export/formats.js";
import { reportOn } from "../../../src/features/export/report.js";
import { Secrets } from "../../../src/secrets/mask.js";
import { incident, investigation, MARKUP, outage, PLACE, PNG, Thread, unmasked } from "./threads.js";

const SECTIONS = [
  "Question",
  "Status",
  "Current answer",
  "Actions",
  "Timeline",
  "What people said",
  "Findings",
  "Dissent",
  "Decisions",
  "Earlier answers",
  "Evidence",
];

/** The export as a reader's browser would have it. */
function pageOf(archive: Archive, format: "md" | "html") {
  const text = renderExport(archive, format, unmasked);
  const { document } = parseHTML(
    format === "html" ? text : `<html><body>${marked(text, { async: false })}</body></html>`,
  );
  const all = (selector: string) => [...document.querySelectorAll(selector)];
  return {
    text: String(document.body.textContent),
    texts: (selector: string) => all(selector).map((element) => element.textContent),
    values: (selector: string, name: string) => all(selector).map((element) => String(element.getAttribute(name))),
  };
}

describe.each(["md", "html"] as const)("%s", (format) => {
  const expectInert = (page: ReturnType<typeof pageOf>) => {
    expect(page.texts("h1")).toHaveLength(1);
    expect(page.texts("h2").filter((title) => title !== "Graph")).toEqual(SECTIONS);
    expect(page.texts("script, i, body style, [onerror]")).toEqual([]);
    expect(page.values("img", "src")).toEqual(format === "html" ? [`data:image/png;base64,${PNG}`] : []);
    expect(page.values("a", "href").filter((href) => !/^(#|https?:|mailto:)/.test(href))).toEqual([]);
  };

  test("a report says what was found, decided and disputed, by whom and when", () => {
    const { text } = pageOf(incident(), format);
    for (const expected of [
      "ana · 2026-03-01 23:59:00 UTC",
      "2026-03-02 (UTC)",
      "Unsupported: [S2] is stale; [T2] was denied; [T9] is missing.",
      "[S1] was revised; [S2] was not revised",
      "Version 1: The pool is exhausted · 70% confident",
      "9 of 5,000 characters",
      "bo denied [T2] rollback",
      "bo let the run go past its budget",
      "bo stopped the run",
      "chen disputed [T1], saying: That is staging",
      "[S4] contradicts [S3]",
    ])
      expect(text).toContain(expected);
    expect(text).not.toContain("latecomer");
  });

  test("an alert's thread gives the alert, and each action with all who decided", () => {
    const page = pageOf(outage(), format);
    expect(page.texts("h1")).toEqual(["P99HIGH: checkout p99 is 2.4 s"]);
    for (const expected of [
      "Repeated: 1 time",
      "grafana updated the alert: Resolved",
      "Decision: Withdrawn when chen disputed T2 (signed by ana, 1 of 2)",
      "Decision: Denied by bo: Scaling hides the cause",
      "Decision: Approved by ana and bo",
      '{"to":"v41","region":"eu"}',
      "ana approved [T8] rollback (1 of 2)",
      "Overruled by ana at 2026-03-02 00:02:25 UTC: The deploy log agrees",
    ])
      expect(page.text).toContain(expected);
  });

  test("side talk is shown at its own time, and a bot's first message is the alert", () => {
    const thread = new Thread()
      .askAfter(
        [
          ["pager (a bot)", "2026-03-01T23:40Z", "DISK FULL\ndb-1"],
          ["bo", "2026-03-01T23:45Z", `Again?${MARKUP}`],
        ],
        "Why?",
      )
      .answer("Logs.")
      .askAfter([["ci (a bot)", "2026-03-01T23:59Z", "Deployed"]], "Still?");
    const page = pageOf(thread, format);
    expect(page.texts("h1")).toEqual(["DISK FULL"]);
    expect(page.texts("script")).toEqual([]);
    expect(page.texts("li").map((text) => text.split(": ")[0])).toEqual([
      "23:40 pager (a bot) raised the alert",
      "23:45 bo said",
      "23:59:00 ana wrote",
      "23:59:10 Answered",
      "23:59 ci (a bot) said",
      "23:59:15 ana wrote",
    ]);
  });

  test("an imported action says so, even after a fork", () => {
    const thread = outage();
    for (const origin of ["import", "fork"] as const)
      thread.add({ type: "inherited", origin, by: { id: "U9", name: "eve" }, place: PLACE, entries: [] });
    expect(pageOf(thread, format).text.match(/This comes from an imported file/g)).toHaveLength(3);
  });

  test("a plain question stays plain", () => {
    const page = pageOf(new Thread().ask("Time in Tokyo?").answer("It is 9."), format);
    expect(page.texts("h2")).toEqual(["Question", "Answer"]);
    expect(page.texts("svg, nav")).toEqual([]);
  });

  test("an answer keeps its lists, tables and code", () => {
    const answer = "# Plan\n\n3. **a**\n   - `b[0]`\n\n| x |\n|---|\n| y |\n\n```sh\nls <dir>\n```\n\n[T1]: kept";
    const page = pageOf(new Thread().ask("How?").answer(answer), format);
    expect(page.texts("ol strong, ol ul code, td, pre").map((text) => text.trim())).toEqual([
      "a",
      "b[0]",
      "y",
      "ls <dir>",
    ]);
    expect(page.text).toContain("[T1]: kept");
  });

  test("markup in every field stays text", () => {
    const page = pageOf(incident(MARKUP), format);
    expectInert(page);
    expect(page.text).toContain('<script>alert(1)</script><img src=x onerror="alert(1)">');
  });

  test("no mixture of markup gets through", () => {
    const pieces = [
      "<i>",
      "<",
      "i>",
      "\\",
      "`",
      "```",
      "~~~",
      "![a]",
      "!",
      "[a]",
      "[",
      "]",
      "(",
      ")",
      "(javascript:x)",
    ];
    pieces.push(
      "https://a.bc",
      "www.a.bc",
      "\n",
      "\r",
      "\n\n",
      "# ",
      "## ",
      "===",
      "---",
      "- ",
      "> ",
      "    ",
      "**",
      "|",
      ": ",
      "a",
    );
    const mixture = fc.array(fc.constantFrom(...pieces), { maxLength: 14, size: "max" });
    fc.assert(
      fc.property(mixture, (parts) => expectInert(pageOf(incident(parts.join("")), format))),
      { seed: 4, numRuns: 100 },
    );
  });

  test("an answer nested too deep to parse is shown as written", () => {
    expect(renderExport(new Thread().ask("?").answer(`${">".repeat(9000)} deep`), format, unmasked)).toContain("deep");
  });
});

test.each(["md", "html", "json"] as const)("%s holds no part of a secret, wherever it is cut", (format) => {
  const secret = "Zq9_<*hunter2*>&Zq9";
  const { mask } = new Secrets({ DB_PASSWORD: secret });
  for (const padding of [0, 25, 70, 130, 1985]) {
    expect(renderExport(incident(" ".padEnd(padding, "x") + secret), format, mask)).not.toContain("Zq9");
  }
});

test("the page's policy allows its own style and nothing from outside", () => {
  const page = pageOf(incident(), "html");
  const hash = createHash("sha256").update(page.texts("style").join("")).digest("base64");
  expect(page.values("[http-equiv=Content-Security-Policy]", "content")).toEqual([
    `default-src 'none'; style-src 'sha256-${hash}'; img-src data:; base-uri 'none'; form-action 'none'`,
  ]);
});

test("the graph links each node to its details, and gives its status in words", () => {
  const page = pageOf(investigation(), "html");
  const targets = page.values(".node", "href");
  expect(targets).toHaveLength(62);
  expect(page.values("[id]", "id").map((id) => `#${id}`)).toEqual(expect.arrayContaining(targets));
  expect(page.texts('[href="#T20"] .word, [href="#S20"] .word, [href="#T22"] .word')).toEqual([
    "disputed",
    "failed",
    "stale",
  ]);
  expect(page.texts(".edge.contradicts")).toHaveLength(3);
});

test("the graph shows a fall from a dispute to the approval that it withdrew", () => {
  const { graph } = reportOn(outage(), unmasked);
  const fallen = graph?.edges.filter(({ from, kind }) => kind !== "revised" && /bad|doubt/.test(from.status.tone));
  expect(fallen?.map(({ from, to }) => `${from.title} > ${to.title} (${to.status.word})`).sort()).toEqual([
    "S1, version 1 > S2 (stale)",
    "S2 > T4 restart_pool (withdrawn)",
    "T2 query_metrics > T3 run_js (stale)",
    "T3 run_js > S1, version 1 (replaced)",
    "chen > T2 query_metrics (disputed)",
  ]);
});

test("an image that is not a raster is left out, whatever it claims to be", () => {
  const source = { type: "base64", media_type: "image/png", data: btoa("<svg onload='x'/>") } as const;
  const thread = new Thread().ask("Draw").call("draw", {}, { images: [{ type: "image", source }] });
  expect(pageOf(thread, "html").texts("img")).toEqual([]);
});
