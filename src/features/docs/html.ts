// A page of a docs site as Markdown, without the menus that every page repeats.
import Turndown from "turndown";

const UNSEEN = /^(script|style|noscript|template|svg|iframe|select|button|nav)$/i;

/** Its title and its canonical address become front matter. */
export function htmlAsMarkdown(html: string): string {
  const found: { title?: string; url?: string; main?: string } = {};
  const converter = new Turndown({ headingStyle: "atx", bulletListMarker: "-" });
  // An escape would stand between a reader and an identifier such as MAX_SIZE.
  converter.escape = (text) => text;
  const rule = (name: string, filter: Turndown.Filter, replacement: Turndown.ReplacementFunction) =>
    converter.addRule(name, { filter, replacement });
  const keep = (name: keyof typeof found, value: string | null) => {
    found[name] ??= value?.trim() || undefined;
    return "";
  };

  // A style inside a secret would split it, and hide it from masking.
  rule("style", ["b", "strong", "i", "em"], (text) => text);
  rule("link", "a", (label, link) => {
    const href = link.getAttribute("href") ?? "#";
    return href.startsWith("#") ? label.replace(/^[¶#§\u200B]$/, "") : `[${label.trim()}](${href})`;
  });
  rule("image", "img", (_, image) => image.getAttribute("alt") ?? "");
  rule("code", "pre", (_, pre) => `\n\n\`\`\`\n${pre.textContent?.trimEnd()}\n\`\`\`\n\n`);
  rule("cell", ["td", "th"], (text) => ` ${text.replace(/\s+/g, " ").trim()} |`);
  rule("row", "tr", (cells) => `\n|${cells}\n`);
  rule("title", "title", (text, title) => (title.closest("svg") ? "" : keep("title", text)));
  rule(
    "address",
    (node) => node.nodeName === "LINK" && node.getAttribute("rel") === "canonical",
    (_, link) => keep("url", link.getAttribute("href")),
  );
  rule(
    "main",
    (node) => node.nodeName === "MAIN" || node.getAttribute("role") === "main",
    (text) => keep("main", text),
  );
  rule(
    "unseen",
    (node) => UNSEEN.test(node.nodeName) || /^(navigation|contentinfo)$/.test(node.getAttribute("role") ?? ""),
    () => "",
  );

  const whole = converter.turndown(html);
  const { title = "", url = "", main = whole } = found;
  return `---\ntitle: ${JSON.stringify(title)}\nurl: ${JSON.stringify(url)}\n---\n${main}`;
}
