// The public API. Tool files import it, so it must stay light.
export type { Person } from "./domain/identity.js";
export type {
  Answer,
  ChannelFiles,
  ChannelStore,
  Field,
  FileInfo,
  JsonSchema,
  Question,
  RichOutput,
  SearchHit,
  ToolContext,
  ToolFile,
  ToolImage,
  ToolOutput,
  ToolTraits,
} from "./domain/tool.js";
export { escapeIfCsv, resultTable } from "./features/data/helpers.js";
export {
  createReasoningTools,
  type ReasoningKit,
  type ReasoningToolSpec,
  toAnthropicTools,
  toBedrockTools,
  toOpenAiTools,
} from "./features/reasoning/kit.js";
export type { ReasoningFiles } from "./features/reasoning/tool.js";
export { defineTool, type ToolDefinition } from "./toolbox/define-tool.js";
export { decodeText } from "./util/decode.js";
