// The clouds that sell Claude: the package that each needs, and the variables that hold its credentials.
import type { Environment } from "../util/network.js";
import { findPackage } from "../util/optional-package.js";

export const CLOUD_SDKS = {
  bedrock: "@anthropic-ai/bedrock-sdk",
  vertex: "@anthropic-ai/vertex-sdk",
  foundry: "@anthropic-ai/foundry-sdk",
};

const ONLY_FOR_MODELS = /^(AWS_BEARER_TOKEN_BEDROCK$|ANTHROPIC_(BEDROCK|VERTEX|FOUNDRY)_)/i;
const AWS_SIGN_IN = /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|WEB_IDENTITY_TOKEN_FILE|CONTAINER_\w+)$/i;
const GOOGLE_SIGN_IN = /^(GOOGLE_APPLICATION_CREDENTIALS|CLOUDSDK_AUTH_ACCESS_TOKEN)$/i;

/**
 * Whether the bot could sign in to a cloud with this variable. AWS's and Google's variables serve all of their
 * products, so until the bot is set up for that cloud they can only be meant for a tool.
 */
export function isCloudCredential(name: string, env: Environment): boolean {
  if (AWS_SIGN_IN.test(name)) {
    const signsRequests = (env.AWS_REGION || env.AWS_DEFAULT_REGION) && !env.AWS_BEARER_TOKEN_BEDROCK?.trim();
    return Boolean(signsRequests && findPackage(CLOUD_SDKS.bedrock));
  }
  return GOOGLE_SIGN_IN.test(name) ? Boolean(env.CLOUD_ML_REGION) : ONLY_FOR_MODELS.test(name);
}
