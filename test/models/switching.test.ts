// Any order of models gives each a request that it accepts, with all that was said and only its own reasoning.
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Message, ReplyBlock } from "../../src/domain/model.js";
import { call, compaction, say, think } from "../fakes/claude.js";
import { followUp, tool, user } from "./claude/support.js";
import { claudeVendor, IMAGE, openAiVendor, PDF, routerFor, using } from "./support.js";

const turns = fc.array(
  fc.record({
    vendor: fc.nat(6),
    thinks: fc.boolean(),
    speaks: fc.boolean(),
    calls: fc.nat(2),
    twist: fc.constantFrom("none", "none", "cut", "summary", "media", "steering", "new tools", "odd name"),
  }),
  { minLength: 3, maxLength: 7 },
);

test("any order of switches gives each vendor a valid request", async () => {
  const responses = await using(openAiVendor("responses"));
  const vendors = [
    await using(claudeVendor()),
    responses,
    { api: { ...responses.api, model: "openai:another" }, ...routerFor("openai:another", responses.api.env) },
    ...(await Promise.all(
      (["openai", "deepseek", "gemini", "mistral"] as const).map((dialect) => using(openAiVendor("chat", dialect))),
    )),
  ];
  await fc.assert(
    fc.asyncProperty(turns, async (script) => {
      const messages: Message[] = [user("How many?")];
      let said = ["How many?"];
      let thoughts: { model: string; text: string }[] = [];
      for (const [at, { vendor, thinks, speaks, calls, twist }] of script.entries()) {
        const { api, ask } = vendors[vendor] ?? expect.unreachable();
        const summarises = twist === "summary" && vendor === 0;
        const name = twist === "odd name" && vendor > 2 ? "functions.no such<|tool|>" : "stock";
        const inputs = Array.from({ length: calls }, (_, index) => `input-${at}-${index}`);
        const words = speaks || calls === 0 ? [`words-${at}`] : [];
        const blocks = [
          ...(summarises ? [compaction(`summary-${at}`)] : []),
          ...(thinks ? [think(`thought-${at}`)] : []),
          ...words.map(say),
          ...inputs.map((sku) => call(name, { sku })),
        ];
        api.script(twist === "cut" ? { blocks, stop: "max_tokens", cutJson: 5 } : blocks);
        const reply = await ask({ messages });

        const { text, body } = api.requests.at(-1) ?? expect.unreachable();
        expect(said.filter((part) => !text.includes(part))).toEqual([]);
        expect(thoughts.filter((thought) => thought.model !== api.model && text.includes(thought.text))).toEqual([]);
        if (vendor === 0) {
          expect(thoughts.filter((thought) => thought.model === api.model && !text.includes(thought.text))).toEqual([]);
          const blocksSent: ReplyBlock[] = body.messages.flatMap(({ content }: { content: ReplyBlock[] }) => content);
          const ids = blocksSent.flatMap(({ type, id }) => (type === "tool_use" ? String(id) : []));
          expect(ids.filter((id, index) => !/^[\w-]+$/.test(id) || ids.indexOf(id) < index)).toEqual([]);
          expect(blocksSent.map(({ type }) => type)).not.toContain("reasoning");
        }

        if (summarises) [said, thoughts] = [[`summary-${at}`], []];
        said.push(...words, ...(twist === "cut" ? [] : inputs));
        if (thinks) thoughts.push({ model: api.model, text: `thought-${at}` });
        const [own, next] = followUp(reply);
        if (!own || next?.role !== "user") return expect.unreachable();
        const [first] = next.content;
        if (twist === "media") (first?.type === "tool_result" ? first.content : next.content).push(IMAGE, PDF);
        if (twist === "media") said.push(IMAGE.source.data, PDF.source.data);
        if (twist === "steering") next.content.push({ type: "text", text: `steer-${at}` });
        if (twist === "steering") said.push(`steer-${at}`);
        messages.push(own, next);
        if (twist !== "new tools") continue;
        messages.push({ role: "system", change: { added: [tool(`tool-${at}`)], removed: [], text: `rule-${at}` } });
        said.push(`rule-${at}`, `tool-${at}`);
      }
    }),
    { seed: 19, numRuns: Number(process.env.SWITCHING_RUNS ?? 30) },
  );
});

test("a Claude that takes a budget goes without thinking until another model's tool loop has ended", async () => {
  const other = await using(openAiVendor("chat"));
  const { api, ask } = await using(claudeVendor("claude-haiku-4-5", { budgetOnly: true }));
  other.api.script([call("stock")]);
  const messages = [user("How many?"), ...followUp(await other.ask())];
  api.script([call("stock")], [say("12")]);
  for (let turn = 0; turn < 3; turn++) messages.push(...followUp(await ask({ messages })));
  expect(api.requests.map(({ body }) => body.thinking?.type)).toEqual([undefined, undefined, "enabled"]);
});
