// What the model knows of the channel that it is in: where it is, and what people have said there.

import type { Feature } from "../../bot/feature.js";
import { channelBriefing } from "./briefing.js";
import { readChatTool } from "./tool.js";

export const readChat: Feature = { tools: [readChatTool], briefing: channelBriefing };
