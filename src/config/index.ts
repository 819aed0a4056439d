import { resolve } from "node:path";
import { UserError } from "../util/errors.js";
import { createNetwork, type Environment, type Network } from "../util/network.js";
import { ACCESS_LISTS, VARIABLES, type Variable } from "./variables.js";

type Values = {
  [Key in keyof typeof VARIABLES]: (typeof VARIABLES)[Key] extends Variable<infer Value> ? Value : never;
};

export interface Config extends Values {
  /** All variables, for `${VAR}` in the MCP config and for finding secrets. */
  env: Environment;
  network: Network;
}

/** Throws a one-line UserError that names the first bad variable. */
export function readConfig(env: Environment): Config {
  const values = Object.fromEntries(
    Object.entries(VARIABLES).map(([key, variable]) => [key, read(variable, env)]),
  ) as Values;
  const { toolsDir, mcpConfig, policyFile, dataDir } = values;
  return {
    ...values,
    env,
    network: createNetwork(env),
    toolsDir: resolve(toolsDir),
    mcpConfig: resolve(mcpConfig),
    policyFile: resolve(policyFile),
    dataDir: resolve(dataDir),
  };
}

function read({ name, parse, fallback }: Variable, env: Environment): unknown {
  // Spaces separate ids, so an access list of only spaces is a mistake, where any other such variable is unset.
  const given = (ACCESS_LISTS.includes(name) ? env[name] : env[name]?.trim()) || fallback;
  const value = given === undefined ? undefined : parse(given);
  if (value instanceof Error) throw new UserError(`${name} ${value.message}.`);
  return value;
}

export const hasChatPlatform = (config: Config) =>
  Boolean(config.slackBotToken ?? config.slackAppToken ?? config.slackSigningSecret ?? config.discordToken);
