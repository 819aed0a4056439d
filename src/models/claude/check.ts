// Tests the key and a model, and asks the Models API whether that model is being retired.
import type { ToolSpec } from "../../domain/tool.js";
import { aboutModel, type ModelCheck, type Probe, runProbe } from "../check.js";
import { CHOOSE_MODEL } from "../faults.js";
import type { Endpoint } from "./client.js";

const LOOKUP_TIMEOUT_MS = 10_000;

export async function checkAccess(
  endpoint: Endpoint,
  model: string,
  tools: ToolSpec[],
  send: Probe["send"],
): Promise<ModelCheck[]> {
  const { name: vendor, keyName } = endpoint;
  const probe: Probe = { vendor, keyName, model, tools, send, describe: (error) => endpoint.describe(error, model) };
  const info = await endpoint.lookUp?.(model, LOOKUP_TIMEOUT_MS).catch(() => undefined);
  if (info?.lifecycle === "retired") return aboutModel(probe, false, `Retired. ${CHOOSE_MODEL}`);
  if (info?.lifecycle !== "deprecated") return runProbe(probe);
  const when = info.retires_at ? `on ${info.retires_at.slice(0, 10)}` : "at a date not yet set";
  return runProbe(probe, `Deprecated: it retires ${when}. ${CHOOSE_MODEL}`);
}
