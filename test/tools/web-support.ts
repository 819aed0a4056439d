import { vi } from "vitest";
import type { ToolContext } from "../../src/domain/tool.js";
import { toTool } from "../../src/toolbox/to-tool.js";
import { createNetwork } from "../../src/util/network.js";

/** Replaces every setting of the web tools, so that none comes from the developer's shell. */
export function configure(env: Record<string, string>) {
  const unset = {
    BRAVE_API_KEY: "",
    SEARXNG_URL: "",
    OPEN_METEO_API_KEY: "",
    THINKTHREAD_DUCKDUCKGO_URL: "",
    THINKTHREAD_FETCH_ALLOWED_HOSTS: "",
  };
  for (const [name, value] of Object.entries({ ...unset, ...env })) vi.stubEnv(name, value);
}

/** Calls a tool as the loop does: input is checked first, and a result that is not text becomes JSON. */
export async function run(definition: unknown, input: object, overrides: Partial<ToolContext> = {}): Promise<string> {
  const tool = toTool(definition, "built-in");
  const parsed = tool.parse(input);
  if ("problem" in parsed) throw new Error(parsed.problem);
  const context = { signal: new AbortController().signal, network: createNetwork({}), channel: {}, ...overrides };
  const output = await tool.execute(parsed.input, context as ToolContext);
  return typeof output === "string" ? output : JSON.stringify(output);
}

/** A network that sends every request to one loopback server, and records the host that it was meant for. */
export function divertedTo(server: string) {
  const hosts: string[] = [];
  const divert: typeof fetch = (input, init) => {
    const { host, pathname, search } = new URL(String(input));
    hosts.push(host);
    return fetch(server + pathname + search, init);
  };
  return { hosts, network: { fetch: divert, proxyFor: () => undefined } };
}
