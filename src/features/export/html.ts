// Writes a report as one HTML page, which runs no script and makes no request.

import { createHash } from "node:crypto";
import { Parser, Renderer, type Tokens } from "marked";
import { type Block, byDay, type Card, escapeHtml, type Report, type Section, utcClock } from "./document.js";
import { GRAPH_STYLE, graphHtml } from "./graph-svg.js";
import { renderTokens, safeUrl } from "./lex.js";

const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1c2128; --faint: #59636e; --line: #d5dae0;
  --link: #0b5cc4; --good: #17703a; --doubt: #8f5a00; --bad: #c1232f; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1318; --card: #191f27; --ink: #e4e9ef; --faint: #9ba6b2; --line: #343d48;
    --link: #79b8ff; --good: #5fcf80; --doubt: #e8b04a; --bad: #ff8585; }
}
.good { --tone: var(--good); } .doubt { --tone: var(--doubt); } .bad { --tone: var(--bad); } .neutral { --tone: var(--faint); }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 1.5rem 1rem 4rem; max-width: 48rem; background: var(--page); color: var(--ink);
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.5rem; line-height: 1.25; }
h2 { margin: 2rem 0 .5rem; font-size: 1.15rem; }
h3 { margin: 0; color: var(--faint); font-size: .875rem; font-weight: 600; }
h3 b { color: var(--ink); }
h4, p, ul, ol, pre, table, blockquote { margin: .5rem 0; }
a { color: var(--link); }
nav { display: flex; flex-wrap: wrap; gap: .25rem 1rem; }
article { margin: .5rem 0; padding: .75rem 1rem .5rem; overflow: hidden; background: var(--card);
  border: 1px solid var(--line); border-radius: .5rem; scroll-margin: 1rem; }
article:target { outline: 2px solid var(--link); }
.status { float: right; margin-left: .5rem; padding: 0 .5rem; color: var(--tone); border: 1px solid; border-radius: 1rem; }
.text { white-space: pre-wrap; }
.small, .fact, summary { font-size: .875rem; }
.small, .fact b, summary, time { color: var(--faint); }
.warning { padding-left: .75rem; color: var(--doubt); border-left: 3px solid; }
summary { padding: .25rem 0; cursor: pointer; }
code, pre { font: .85rem/1.4 ui-monospace, monospace; }
pre { padding: .5rem .75rem; background: var(--page); border-radius: .25rem; white-space: pre-wrap; }
blockquote { padding-left: .75rem; border-left: 3px solid var(--line); }
table { display: block; overflow-x: auto; border-collapse: collapse; overflow-wrap: normal; }
th, td { padding: .25rem .5rem; border: 1px solid var(--line); }
img { max-width: 100%; }
.moments { padding: 0; list-style: none; font-size: .9rem; }
.moments li { display: grid; grid-template-columns: 4.75rem 1fr; padding: .15rem 0; }
time { font-variant-numeric: tabular-nums; }
${GRAPH_STYLE}`;

const CITED = /\[[TS]\d{1,6}(?:[,;] ?[TS]\d{1,6}){0,50}\]/g;

/** Renders untrusted text as HTML. `labels` are the calls and steps that have a card to link to. */
class TextRenderer extends Renderer {
  constructor(private readonly labels: Set<string>) {
    super();
  }

  /** Literal text, with each citation linked to its card. */
  plain(text: string): string {
    const link = (label: string) => (this.labels.has(label) ? `<a href="#${label}">${label}</a>` : label);
    return escapeHtml(text).replace(CITED, (citation) => citation.replace(/[TS]\d+/g, link));
  }

  markdown(text: string): string {
    const html = renderTokens(text, (tokens) => Parser.parse(tokens, { renderer: this }));
    return html ?? `<p class="text">${this.plain(text)}</p>`;
  }

  override text(token: Tokens.Text | Tokens.Escape): string {
    return "tokens" in token && token.tokens ? this.parser.parseInline(token.tokens) : this.plain(token.text);
  }

  override heading({ tokens }: Tokens.Heading): string {
    return `<h4>${this.parser.parseInline(tokens)}</h4>`;
  }

  override link({ href, text, raw }: Tokens.Link | Tokens.Image): string {
    const url = safeUrl(href);
    return url ? `<a href="${escapeHtml(url)}" rel="noreferrer">${escapeHtml(text || url)}</a>` : escapeHtml(raw);
  }

  /** An image becomes a link, because showing it would send a request to someone's server. */
  override image(token: Tokens.Image): string {
    return this.link(token);
  }
}

const STYLE_HASH = createHash("sha256").update(STYLE).digest("base64");
const POLICY = `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; img-src data:; base-uri 'none'; form-action 'none'`;
/** A code block longer than this starts collapsed. */
const OPEN_LENGTH = 400;

export function toHtml({ title, summary, lead, graph, details }: Report): string {
  const cards = details.flatMap((section) => ("cards" in section ? section.cards : []));
  const renderer = new TextRenderer(new Set(cards.flatMap(({ label }) => label ?? [])));
  const written = (content: Section) => ({ title: content.title, body: sectionBody(renderer, content) });
  const sections = [
    ...lead.map(written),
    ...(graph ? [{ title: "Graph", body: graphHtml(graph) }] : []),
    ...details.map(written),
  ].map((section) => ({ ...section, id: section.title.toLowerCase().replaceAll(" ", "-") }));
  const links = sections.map((section) => `<a href="#${section.id}">${section.title}</a>`);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)}</title>
<style>${STYLE}</style>
</head>
<body>
<header>
<h1 dir="auto">${escapeHtml(title)}</h1>
<p class="small">${escapeHtml(summary)}</p>
${details.length > 0 ? `<nav class="small">${links.join(" ")}</nav>` : ""}
</header>
<main>
${sections.map((section) => `<section id="${section.id}">\n<h2>${section.title}</h2>\n${section.body}\n</section>`).join("\n")}
</main>
</body>
</html>
`;
}

function sectionBody(renderer: TextRenderer, section: Section): string {
  if ("cards" in section) return section.cards.map((content) => card(renderer, content)).join("\n");
  const days = byDay(section.moments).map(({ day, moments }) => {
    const items = moments.map(
      ({ at, isToMinute, text }) =>
        `<li><time>${utcClock(at, isToMinute)}</time> <span>${renderer.plain(text)}</span></li>`,
    );
    return `<article><h3>${day} (UTC)</h3><ol class="moments">\n${items.join("\n")}\n</ol></article>`;
  });
  return days.join("\n");
}

function card(renderer: TextRenderer, { label, heading, status, blocks }: Card): string {
  const badge = status ? ` <span class="status ${status.tone}">${status.word}</span>` : "";
  return [
    label ? `<article id="${label}">` : "<article>",
    `<h3>${label ? `<b>${label}</b> · ` : ""}${renderer.plain(heading)}${badge}</h3>`,
    ...blocks.map((content) => block(renderer, content)),
    "</article>",
  ].join("\n");
}

function block(renderer: TextRenderer, content: Block): string {
  switch (content.type) {
    case "text":
    case "warning":
      return `<p class="${content.type}" dir="auto">${renderer.plain(content.text)}</p>`;
    case "markdown":
      return `<div dir="auto">${renderer.markdown(content.text)}</div>`;
    case "fact":
      return `<p class="fact"><b>${escapeHtml(content.name)}:</b> ${renderer.plain(content.text)}</p>`;
    case "code": {
      const open = content.text.length <= OPEN_LENGTH ? " open" : "";
      return `<details${open}><summary>${content.name}</summary><pre>${escapeHtml(content.text)}</pre></details>`;
    }
    case "image":
      return `<p><img alt="An image that the call returned" src="data:${content.mediaType};base64,${content.base64}"></p>`;
  }
}
