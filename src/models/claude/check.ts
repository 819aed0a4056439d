// Tests the key and a model, and asks the Models API whether that model is being retired.
import type Anthropic from "@anthropic-ai/sdk";
import type { ToolSpec } from "../../domain/tool.js";
import { aboutModel, type ModelCheck, type Probe, runProbe } from "../check.js";
import { CHOOSE_MODEL } from "../faults.js";
import { describeFailure } from "./faults.js";

const LOOKUP_TIMEOUT_MS = 10_000;

export async function checkAccess(
  client: Anthropic,
  model: string,
  tools: ToolSpec[],
  send: Probe["send"],
): Promise<ModelCheck[]> {
  const probe: Probe = { vendor: "Claude", model, tools, send, describe: (error) => describeFailure(error, model) };
  const info = await client.models.retrieve(model, {}, { timeout: LOOKUP_TIMEOUT_MS }).catch(() => undefined);
  if (info?.lifecycle === "retired") return aboutModel(probe, false, `Retired. ${CHOOSE_MODEL}`);
  if (info?.lifecycle !== "deprecated") return runProbe(probe);
  const when = info.retires_at ? `on ${info.retires_at.slice(0, 10)}` : "at a date not yet set";
  return runProbe(probe, `Deprecated: it retires ${when}. ${CHOOSE_MODEL}`);
}
