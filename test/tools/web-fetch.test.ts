import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, beforeEach, expect, test } from "vitest";
import { paginate } from "../../tools/lib/web/read.js";
import webFetch from "../../tools/web_fetch.js";
import { call, say } from "../fakes/claude.js";
import { serve } from "../fakes/http.js";
import { startSearch } from "../fakes/search.js";
import { until } from "../support/until.js";
import { scenario } from "../support/world.js";
import { configure, run } from "./web-support.js";

const routes = new Map<string, { body: string | Buffer; headers: Record<string, string>; status: number }>();
const requested: string[] = [];
const site = await serve(({ url, response }) => {
  requested.push(url.pathname + url.search);
  const route = routes.get(url.pathname);
  if (route) response.writeHead(route.status, route.headers).end(route.body);
  else response.write("This never ends.");
});
const allowed = { THINKTHREAD_FETCH_ALLOWED_HOSTS: new URL(site.url).host };
beforeEach(() => configure(allowed));
afterAll(site.close);

function publish(body: string | Buffer, type = "text/html", headers = {}, status = 200) {
  const path = `/docs/${routes.size}/page`;
  routes.set(path, { body, status, headers: { ...(type && { "content-type": type }), ...headers } });
  return site.url + path;
}
const redirect = (location: string) => publish("", "", { location }, 302);
const read = (url: string, page?: number) => run(webFetch, { url, ...(page && { page }) });
const prose = (count: number) => "<p>The pool was cut to five, and checkout slowed down at once.</p>".repeat(count);

test("an article becomes Markdown, with tables, code and absolute links, and without what readers do not see", async () => {
  const url =
    publish(`<!doctype html><html><head><title>Pools &amp; queues</title><style>p { color: red }</style></head>
    <body><nav><a href="/">MENU</a></nav><article><h2>Sizes</h2>${prose(50)}<script>SECRET</script>
    <p hidden>SECRET</p><p style="display: none">SECRET</p>
    <p><a href="/a_(b)?x=1&amp;y=2">More</a>, <a href="#top">top</a>, pool_size <img alt="a graph" src="data:,x"></p>
    <table><tr><th>Pool</th><th>Size</th></tr><tr><td>a|b</td><td>50</td></tr></table>
    <pre><code class="language-js">size(5);</code></pre></article></body></html>`);
  const text = await read(url);
  expect(text).toMatch(/^Title: Pools & queues\n\n## Sizes/);
  expect(text).toContain(`[More](${site.url}/a_(b)?x=1&y=2), top, pool_size a graph`);
  expect(text).toContain("| Pool | Size |\n| --- | --- |\n| a\\|b | 50  |");
  expect(text).toContain("```js\nsize(5);\n```");
  expect(text).not.toMatch(/MENU|SECRET|color|\/docs\//);
});

test("a listed site is read unasked, but is no way to another host or to a private address", async () => {
  const context = (...sites: string[]) => ({ channel: { sites }, thread: { hasSeenUrl: async () => false } });
  const asks = (url: string) => webFetch.needsApproval({ url }, context("docs.example", "*.wiki.example"));
  for (const url of ["https://DOCS.example./a?b", "docs.example:8443", "https://a.b.wiki.example"])
    expect(await asks(url), url).toBe(false);
  for (const url of ["a.docs.example", "docs.example.test", "mydocs.example", "wiki.example", "a.test/docs.example"])
    expect(await asks(url), url).toBe(true);

  const other = await serve(({ response }) => response.end("ELSEWHERE"));
  const [host, otherHost] = [site, other].map(({ url }) => new URL(url).host);
  const fetchListed = (url: string) => run(webFetch, { url }, context(host));
  configure({ THINKTHREAD_FETCH_ALLOWED_HOSTS: `${host},${otherHost}` });
  expect(await fetchListed(redirect(publish("HERE", "text/plain")))).toContain("HERE");
  await expect(fetchListed(redirect(other.url))).rejects.toThrow("not among this channel's sites");
  other.close();
  configure({});
  await expect(fetchListed(site.url)).rejects.toThrow("private");
});

test("a fragment of HTML is read, and a page with no text says so", async () => {
  const table =
    "<table><tr><th>Steps</th><th>Who</th></tr><tr><td><ul><li>one<li>two</ul></td><td>ana</td></tr></table>";
  const text = await read(publish(`<base href="/v2/">Hello <b>you</b> <a href="next">on</a>${table}<pre>a\n b</pre>`));
  expect(text).toContain(`Hello **you** [on](${site.url}/v2/next)`);
  expect(text).toMatch(/\| Steps \| Who \|\n\| --- \| --- \|\n\| - +one<br>- +two \| ana \|\n\n```\na\n b\n```/);
  expect(await read(publish('<div id="app"></div><script>start()</script>'))).toMatch(/no text.*JavaScript/);
});

test.each([
  ["text/plain", Buffer.from("a <b> *c* é"), "a <b> *c* é"],
  ["application/problem+json", Buffer.from('{"id":9007199254740993}'), '{"id":9007199254740993}'],
  ["text/csv; charset=ISO-8859-1", Buffer.from("caf\xE9 \x805", "latin1"), "café €5"],
  ["text/plain; charset=nonsense", Buffer.from("\x93caf\xE9\x94", "latin1"), "“café”"],
  ["text/plain; charset=utf-8", Buffer.from("\uFEFFwide é", "utf16le"), "wide é"],
  ["text/html", Buffer.from('<meta charset="Shift_JIS"><p>\x93\xFA\x96\x7B', "latin1"), "日本"],
  ["text/html", Buffer.from(`<!--${"-x".repeat(1000)}--><meta charset=koi8-r><p>\xC4\xC1`, "latin1"), "да"],
  ["text/html", Buffer.from('<!-- <meta charset="koi8-r"> --><p>café'), "café"],
  [
    "text/xml",
    Buffer.from('<?xml version="1.0" encoding="koi8-r"?><a>\xC4\xC1</a>', "latin1"),
    '<?xml version="1.0" encoding="koi8-r"?><a>да</a>',
  ],
  ["text/plain", Buffer.from('<b>Write <meta charset="koi8-r">, café'), '<b>Write <meta charset="koi8-r">, café'],
  ["text/plain", Buffer.from("no BOM, café", "utf16le"), "no BOM, café"],
  ["text/plain", Buffer.concat([Buffer.from("größe "), Buffer.of(0xe2), Buffer.from(" ok")]), "größe \uFFFD ok"],
  ["", Buffer.from("<!DOCTYPE html><h1>Untyped</h1>"), "# Untyped"],
])("decodes %j", async (type, bytes, text) => expect(await read(publish(bytes, type))).toBe(text));

test("what cannot be read is named", async () => {
  await expect(read(publish("%PDF-1.7", "application/octet-stream"))).rejects.toThrow(/application\/pdf.*attach/);
  await expect(read(publish("PK", "application/zip"))).rejects.toThrow(/application\/zip/);
  await expect(read(publish(Buffer.alloc(9), ""))).rejects.toThrow(/binary data/);
  await expect(read(publish("Gone", "text/html", {}, 404))).rejects.toThrow(/HTTP 404 Not Found/);
});

test.each([
  ["application/json", '{"error":"No order 9007199254740993"}', ' It said: {"error":"No order 9007199254740993"}'],
  [
    "text/html",
    "<style>p{}</style><h1>Denied</h1><p>Ask <b>IT</b> &amp; wait.<script>x()</script>",
    " It said: Denied Ask IT & wait.",
  ],
  [
    "application/xml",
    '<?xml version="1.0"?><Error><Code>Expired</Code><Message>Too old</Message></Error>',
    " It said: Expired Too old",
  ],
  ["text/plain", `${"word ".repeat(118)}a-key-that-the-cut-would-halve`, ` It said: ${"word ".repeat(118)}…`],
  ["image/png", "PNG", ""],
])("a refusal in %s gives the start of its body as plain text", async (type, body, said) => {
  await expect(read(publish(body, type, {}, 403))).rejects.toHaveProperty(
    "message",
    `Could not fetch from ${new URL(site.url).host}: it answered HTTP 403 Forbidden.${said}`,
  );
});

test("the parts of a streamed React page are put in their places", async () => {
  const html = `<main><!--$?--><template id="B:0"></template><!--$--><p>Loading</p><!--/$--><p>Wait</p><!--/$--><p>After</p></main>
    <div hidden id="S:1"><h1>Plans</h1><template id="P:2"></template></div><div hidden id="S:9">SECRET</div>
    <div hidden id="S:2"><p>The team plan costs 40 a month.</p></div>
    <script>$RS=function(a,b){};$RS("S:2","P:2")</script><script>$RC("B:0","S:1")</script>`;
  expect(await read(publish(html))).toBe("# Plans\n\nThe team plan costs 40 a month.\n\nAfter");
});

test.each([
  [
    "a root that is still loading",
    true,
    `<header>${prose(8)}</header><div id="root">Loading your dashboard, one moment</div>`,
  ],
  ["a few words in any language", true, "<p>読み込み中</p>"],
  ["a request for JavaScript", true, `<noscript>Please enable JavaScript.</noscript>${prose(1)}`],
  ["a part that never arrived", true, `${prose(80)}<!--$?--><template id="B:0"></template><p>Prices</p><!--/$-->`],
  ["a short page", false, prose(1)],
  ["an article about loading", false, `<noscript>Comments need JavaScript.</noscript><h1>Loading</h1>${prose(20)}`],
])("with a script, is %s called a placeholder? %s", async (_, expected, html) => {
  const text = await read(publish(`${html}<script src="/app.js"></script>`));
  expect(/JavaScript.*placeholder/.test(text)).toBe(expected);
});

test("a compression bomb is cut at the size cap", async () => {
  const bomb = Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(2 ** 22, "a"))));
  const text = await read(publish(bomb, "text/plain", { "content-encoding": "gzip" }));
  expect(text).toMatch(/^Only the first 5 MB were read.*Page 1 of 292\./s);
});

test("long content is paged, and a #fragment opens at its page", async () => {
  const url = publish(`${prose(400)}<h2 id="später">Later</h2>${prose(400)}`);
  const text = await read(`${url}#später`);
  expect(text).toContain("## Later");
  expect(text).toMatch(/\[Page 2 of 3\. .*same url and page: 3\.\]$/);
  expect(text.length).toBeLessThan(20_000);
  await expect(read(publish("short", "text/plain"), 2)).rejects.toThrow("The last is page 1");
});

test("pages lose nothing and split no character", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", " ", "\n", "😀"), maxLength: 200, size: "max" });
  const holds = (text: string) => {
    const pages = paginate(text, 9);
    return pages.join("") === text && pages.every((page) => page.length <= 9 && page.isWellFormed());
  };
  fc.assert(fc.property(texts, holds), { seed: 1 });
});

test("every redirect is checked, and a loop ends", async () => {
  let requests = 0;
  const other = await serve(({ response }) => response.end(String(++requests)));
  await expect(read(other.url)).rejects.toThrow(/^Refused/);
  await expect(read(redirect(redirect(other.url)))).rejects.toThrow(/redirected elsewhere. Refused/);
  await expect(read(redirect("data:,x"))).rejects.toThrow(/only http and https/);
  await expect(read(redirect("page"))).rejects.toThrow(/more than 10 times/);
  expect(requests).toBe(0);
  other.close();
  const moved = publish("Here.", "text/plain");
  expect(await read(redirect(moved))).toBe(`Redirected to: ${moved}\n\nHere.`);
});

test("stop ends a download", async () => {
  const stop = new AbortController();
  const ended = expect(run(webFetch, { url: `${site.url}/endless` }, { signal: stop.signal })).rejects.toThrow(
    "Stopped.",
  );
  await until("the request", () => requested.includes("/endless"));
  stop.abort(new Error("Stopped."));
  await ended;
});

scenario(
  "a found URL is paged unasked, a refused one fails unasked, and a composed one waits for approval",
  async (world) => {
    const url = publish(prose(400));
    const search = await startSearch([url]);
    world.model.script(
      [call("web_search", { query: "pools" })],
      [call("web_fetch", { url })],
      [call("web_fetch", { url, page: 2 }), call("web_fetch", { url: `${search.url}/private` })],
      [call("web_fetch", { url: `${url}?data=1` })],
      [say("All read.")],
    );
    await world.start({ ...search.env, ...allowed }, { sharesEnv: true });
    const thread = world.chat.post("ops", "ana", "@bot read about pools");
    const approve = await world.button(thread, /Approve/);
    const results = world.model.requests.at(-1)?.results.map(({ text }) => text);
    expect(results).toEqual(
      [url, "Page 1 of 2", "Page 2 of 2", "Refused"].map((part) => expect.stringContaining(part)),
    );
    expect(requested.join()).not.toContain("data=1");
    approve("ana");
    await world.sees(thread, "All read.");
    expect(requested.join()).toContain("data=1");
    search.close();
  },
  { on: ["slack"] },
);
