// The JSON Schema of the policy file, for completion in editors. The settings' own parsers decide what is valid.

import type { Feature, Setting } from "../../bot/feature.js";
import { settingsOf } from "../../commands/config.js";
import { CHANNEL_ID, PLATFORM_ID } from "./parse.js";

/** An editor reads 20 as a number and true as a boolean, where the bot reads both as text. */
const SCALAR = ["string", "number", "boolean"];
const SETTINGS = { $ref: "#/definitions/settings" };

const schemaOf = (name: string, { usage, choices, isRepeatable }: Setting<unknown>) => ({
  description: `As in chat: config ${name} ${usage}`,
  type: [...SCALAR, "array", ...(isRepeatable ? ["object"] : [])],
  ...(choices && { examples: choices }),
});

export function policySchema(features: readonly Feature[]) {
  const settings = [...settingsOf(features)].map(([name, setting]) => [name, schemaOf(name, setting)]);
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "thinkthread.yaml",
    type: ["object", "null"],
    additionalProperties: false,
    properties: {
      defaults: { description: "The settings of every channel and DM.", allOf: [SETTINGS] },
      dms: {
        description: 'What DMs change in the defaults, or "off".',
        anyOf: [SETTINGS, { enum: ["off", "on", "no", "yes", false, true] }],
      },
      channels: {
        description: "What each channel changes in the defaults, by its id.",
        type: ["object", "null"],
        patternProperties: { [CHANNEL_ID.source]: SETTINGS, [PLATFORM_ID.source]: SETTINGS },
        additionalProperties: false,
      },
      blocked: {
        description: "The ids of the people, roles and groups that the bot ignores.",
        type: ["array", "string", "number", "null"],
      },
    },
    definitions: {
      settings: { type: ["object", "null"], properties: Object.fromEntries(settings), additionalProperties: false },
    },
  };
}
