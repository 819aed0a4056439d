// What OpenAI's two APIs, and some servers that copy them, refuse. Each function gives the reason, or undefined.
import { objectsIn } from "../http.js";

type Fault = string | undefined;
// biome-ignore lint/suspicious/noExplicitAny: a request is checked here because it may have any shape.
export type Wire = any;

/** Whose rules apply to Chat Completions, beside OpenAI's own. */
export type Dialect = "openai" | "deepseek" | "gemini" | "mistral";

const CLAUDES = ["thinking", "redacted_thinking", "tool_use", "tool_result", "tool_addition", "compaction", "image"];

/** What a model's reasoning is sealed with, so that it is of no use to another. */
export const seal = (model: string, id: string) => Buffer.from(`${model} ${id}`).toString("hex");

function sharedFault(body: Wire, conversation: Wire[], functions: Wire[]): Fault {
  if (!body.stream) return "this fake only streams";
  const foreign = objectsIn(conversation.map(({ thinking_blocks: _liteLlm, ...rest }) => rest)).find(
    (part) => CLAUDES.includes(String(part.type)) || part.opaque,
  );
  if (foreign) return `unknown type ${foreign.type}`;
  if (functions.length > 128) return "tools: array too long";
  if (body.tools?.length === 0 || (body.tool_choice && !body.tools)) return "tools must not be empty";
  if (new Set(functions.map(({ name }) => name)).size < functions.length) return "tools: names must be unique";
  for (const { name, parameters } of functions) {
    if (!/^[\w-]{1,64}$/.test(name)) return `tools: ${name} is not a valid name`;
    if (parameters?.type !== "object" || !parameters.properties) return `tools: ${name}: schema missing properties`;
  }
}

/** `steps` are the calls, the results, and `undefined` for any other message. */
function pairingFault(steps: ({ call?: string; result?: string } | undefined)[], idForm: RegExp): Fault {
  const open = new Set<string>();
  const seen = new Set<string>();
  for (const step of [...steps, undefined]) {
    if (!step && open.size > 0) return "each call needs its result straight after it";
    if (step?.result !== undefined && !open.delete(step.result)) return "a result answers no call";
    if (step?.call === undefined) continue;
    if (seen.has(step.call) || !idForm.test(step.call)) return `the call id ${step.call} is repeated or invalid`;
    open.add(step.call);
    seen.add(step.call);
  }
}

const isJson = (text: string) => {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
};

function messageFault({ role, content, tool_calls: calls }: Wire, index: number): Fault {
  if (!["user", "assistant", "tool", ...(index === 0 ? ["system"] : [])].includes(role)) return `unexpected ${role}`;
  if (role !== "user" && content !== null && typeof content !== "string") return `${role} content must be a string`;
  if (!content?.length && !calls?.length) return "content must not be empty";
  if (calls?.some(({ function: made }: Wire) => !isJson(made.arguments) || !/^[\w-]{1,64}$/.test(made.name)))
    return "a call has a bad name or arguments";
}

export function chatFault(body: Wire, dialect: Dialect): Fault {
  const { messages, tools = [] } = body;
  if (!["user", "tool"].includes(messages.at(-1)?.role)) return "the last message must be the user's or a tool's";
  if (tools.some((tool: Wire) => "strict" in tool.function)) return "unknown key strict";
  const steps = messages.flatMap(({ role, tool_call_id: result, tool_calls: calls = [] }: Wire) =>
    role === "tool" ? [{ result }] : [undefined, ...calls.map(({ id }: Wire) => ({ call: id }))],
  );
  const signatures = objectsIn(messages).flatMap(({ thought_signature }) => thought_signature ?? []);
  const isOwn = (signature: unknown) =>
    [seal(body.model, "call"), "skip_thought_signature_validator"].includes(String(signature));
  if (!signatures.every(isOwn)) return "Corrupted thought signature.";
  return (
    sharedFault(
      body,
      messages,
      tools.map((tool: Wire) => tool.function),
    ) ??
    messages.map(messageFault).find(Boolean) ??
    pairingFault(steps, dialect === "mistral" ? /^[a-zA-Z0-9]{9}$/ : /^.{1,40}$/)
  );
}

/** A client can learn these only by being refused. */
export function dialectFault(body: Wire, dialect: Dialect): Fault {
  const { messages } = body;
  const replies = messages.filter(({ role }: Wire) => role === "assistant");
  if (dialect === "deepseek" && body.tools && replies.some((reply: Wire) => reply.reasoning_content === undefined))
    return "The `reasoning_content` in the thinking mode must be passed back to the API.";
  if (dialect === "gemini" && replies.some((reply: Wire) => reply.tool_calls && !reply.tool_calls[0].extra_content))
    return "Function call is missing a thought_signature in functionCall parts.";
  if (dialect !== "mistral") return undefined;
  if (body.stream_options) return "stream_options: Extra inputs are not permitted";
  if (replies.some((reply: Wire) => "reasoning_content" in reply))
    return "reasoning_content: Extra inputs are not permitted";
  if (messages.some(({ role }: Wire, at: number) => role === "user" && messages[at - 1]?.role === "tool"))
    return "Unexpected role 'user' after role 'tool'";
}

function itemFault(item: Wire, index: number, { input, model }: Wire): Fault {
  if (item.type === "reasoning") {
    if (!item.encrypted_content) return `Item with id '${item.id}' not found.`;
    if (item.encrypted_content !== seal(model, item.id)) return "The encrypted content could not be verified.";
    const next = input[index + 1];
    if (!next?.id) return `Item '${item.id}' of type 'reasoning' was provided without its required following item.`;
  }
  // The fake names an item after the reasoning that it follows.
  const reasoning = /rs_\d+/.exec(item.id ?? "")?.[0];
  if (reasoning && !input.some(({ id }: Wire) => id === reasoning))
    return `Item '${item.id}' was provided without its required 'reasoning' item.`;
  if (item.type === "function_call" && !(isJson(item.arguments) && /^[\w-]{1,64}$/.test(item.name)))
    return "a call has a bad name or arguments";
  if (item.role && !item.content?.length) return "content must not be empty";
  if (item.role === "user" && item.content.some(({ type }: Wire) => !type.startsWith("input_"))) return "bad part";
}

export function responsesFault(body: Wire): Fault {
  const { input, tools = [] } = body;
  if (body.store !== false || body.previous_response_id) return "this request would be stored";
  if (tools.some(({ strict }: Wire) => strict !== false)) return "tools: optional parameters would become required";
  if (body.max_output_tokens < 16) return "max_output_tokens: the minimum is 16";
  const steps = input.map(({ type, call_id }: Wire) =>
    type === "function_call" ? { call: call_id } : type === "function_call_output" ? { result: call_id } : undefined,
  );
  return (
    sharedFault(body, input, tools) ??
    input.map((item: Wire, index: number) => itemFault(item, index, body)).find(Boolean) ??
    pairingFault(steps, /^[\w-]{1,64}$/)
  );
}
