// The clouds that sell Claude, and the package that each needs.

export const CLOUD_SDKS = {
  bedrock: "@anthropic-ai/bedrock-sdk",
  vertex: "@anthropic-ai/vertex-sdk",
  foundry: "@anthropic-ai/foundry-sdk",
};
