import type { Model } from "../domain/model.js";
import type { ToolSpec } from "../domain/tool.js";
import type { ModelCheck } from "./check.js";

/** What each vendor implements. Its methods are given a model's id without the prefix. */
export interface VendorClient extends Omit<Model, "whyUnusable"> {
  /** Starts any look-up that the first question would otherwise wait for. */
  warm?(model: string): void;
  /** Sends one small request that offers these tools. Never rejects. */
  check(model: string, tools?: ToolSpec[]): Promise<ModelCheck[]>;
}
