// SQL over the channel's tables and the thread's results.
import type { Feature } from "../../bot/feature.js";
import { sqlTool } from "./sql/tool.js";

export const data: Feature = { tools: [sqlTool] };
