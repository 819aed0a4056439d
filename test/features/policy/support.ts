import { settingRules } from "../../../src/commands/config.js";
import { readConfig } from "../../../src/config/index.js";
import { layerSettings, valuesFor } from "../../../src/domain/policy.js";
import { parsePolicy } from "../../../src/features/policy/parse.js";
import { FEATURES } from "../../../src/runtime/features.js";
import { Secrets } from "../../../src/secrets/mask.js";

export const TOOLS = ["salary", "restart", "scale", "mcp_gh_get", "mcp_gh_delete", "mcp_db_delete"];
export const config = readConfig({ ANTHROPIC_API_KEY: "sk-ant-test-key" });
export const rules = settingRules(FEATURES, config);

const tools = TOOLS.map((name) => ({ spec: { name }, source: name.replace(/^mcp_(\w\w).*/, "mcp:$1") }));
const context = {
  config,
  features: FEATURES,
  secrets: new Secrets({ DB_PASSWORD: "hunter2-hunter2" }),
  toolbox: { inventory: async () => ({ tools, faults: [], servers: [] }) },
};

export const parse = (text: string) => parsePolicy(text, "p.yaml", context);

export async function settingsIn(text: string, channel = {}, own = {}) {
  const { policy, mistakes } = await parse(text);
  if (mistakes.length > 0) throw new Error(mistakes.join("\n"));
  const values = valuesFor(policy, { platform: "slack", workspace: "T1", id: "C0123ABCD", ...channel });
  return layerSettings(rules, values, own).settings;
}
