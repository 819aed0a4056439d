// Runs, turns and calls as spans, in OpenTelemetry's GenAI conventions.

import { createHash } from "node:crypto";
import { parseThreadId } from "../../domain/identity.js";
import type { Usage } from "../../domain/model.js";
import { routeOf } from "../../models/vendors.js";
import type { CallEnded, ModelUsed, RunEnded } from "../operations/observations.js";

export interface PlannedSpan {
  traceId: string;
  spanId: string;
  parentId?: string;
  name: string;
  isClient?: boolean;
  from: number;
  to: number;
  attributes: Record<string, string | number | undefined>;
  /** One of a few fixed words, and never an error's text. */
  error?: string;
}

type Described = Pick<PlannedSpan, "name" | "isClient" | "attributes" | "error">;

const hashOf = (text: string, digits: number) => createHash("sha256").update(text).digest("hex").slice(0, digits);

/** The ids are derived from the run, so its spans join up across a wait, a restart and another worker. */
export function spanOf(ended: RunEnded | ModelUsed | CallEnded): PlannedSpan {
  const { part, from, to } = ended;
  const idOf = (kind: string, id: string | number) => hashOf(`${part.key} ${kind} ${id}`, 16);
  const root = idOf("run", part.resumes);
  const parent = ended.kind === "call" && ended.caller ? idOf("call", ended.caller) : root;
  const described = ended.kind === "run" ? agent(ended) : ended.kind === "model" ? chat(ended) : tool(ended);
  return {
    ...described,
    traceId: hashOf(part.key, 32),
    ...(ended.kind === "run" ? { spanId: root } : { spanId: idOf(ended.kind, ended.id), parentId: parent }),
    from,
    // Two machines' clocks may differ.
    to: Math.max(from, to),
    attributes: { ...described.attributes, "gen_ai.conversation.id": part.thread },
  };
}

function agent({ part, status, model, usage, usd, approvalMs }: RunEnded): Described {
  const name = part.isChallenge ? "challenger" : "thinkthread";
  return {
    name: `invoke_agent ${name}`,
    error: ["failure", "parked", "halted"].includes(status) ? status : undefined,
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": name,
      ...(model && modelAttributes(model)),
      ...usageAttributes(usage, usd),
      "thinkthread.platform": parseThreadId(part.thread).platform,
      "thinkthread.run.origin": part.origin,
      "thinkthread.run.status": status,
      "thinkthread.approval.wait_seconds": approvalMs / 1000,
    },
  };
}

const chat = ({ model, usage, usd, failure }: ModelUsed): Described => ({
  name: `chat ${routeOf(model).id}`,
  isClient: true,
  error: failure,
  attributes: { "gen_ai.operation.name": "chat", ...modelAttributes(model), ...usageAttributes(usage, usd) },
});

const tool = ({ tool: name = "(not run)", label, status, approval }: CallEnded): Described => ({
  name: `execute_tool ${name}`,
  error: status === "error" || status === "unknown" ? status : undefined,
  attributes: {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": name,
    "gen_ai.tool.call.id": label,
    "thinkthread.call.status": status,
    "thinkthread.approval.outcome": approval?.outcome,
    "thinkthread.approval.wait_seconds": approval && approval.ms / 1000,
  },
});

function modelAttributes(model: string) {
  const { vendor, id } = routeOf(model);
  return { "gen_ai.provider.name": vendor.provider, "gen_ai.request.model": id };
}

/** In the conventions, input includes what was read from the cache or written to it. */
const usageAttributes = ({ input, output, cacheRead, cacheWrite }: Usage, usd: number) => ({
  "gen_ai.usage.input_tokens": input + cacheRead + cacheWrite,
  "gen_ai.usage.output_tokens": output,
  "gen_ai.usage.cache_read.input_tokens": cacheRead,
  "gen_ai.usage.cache_write.input_tokens": cacheWrite,
  "thinkthread.cost_usd": usd,
});
