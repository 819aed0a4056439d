import { APIError } from "@anthropic-ai/sdk";
import { expect, it } from "vitest";
import { claudeTerms, describeFailure } from "../../../src/models/claude/faults.js";
import { refusedFeature } from "../../../src/models/claude/features.js";

/** The words alone would point at thinking. */
function failureOf(error_code: string) {
  const error = { type: "invalid_request_error", message: "signature", details: { error_code } };
  return describeFailure(
    APIError.generate(400, { type: "error", error }, undefined, new Headers()),
    claudeTerms("model"),
  );
}

it.each([
  ["image_dimensions_too_large", { fault: "bad_media" }],
  ["media_processing_failed", { fault: "bad_media" }],
  ["document_text_limit_exceeded", { fault: "bad_media" }],
  ["request_json_values_limit_exceeded", { fault: "too_long" }],
  ["compaction_unavailable", { isTransient: true }],
])("reads %s before the words", (code, expected) => {
  expect(failureOf(code)).toMatchObject(expected);
});

it.each(["tool_reference_unresolved", "tool_name_conflict"])("blames inline tools for %s", (name) => {
  const { fault, refusal = "", code } = failureOf(name);
  const blamed = refusedFeature(refusal, code, new Set(["unsignedThinking", "inlineTools"]));
  expect([fault, blamed]).toEqual(["rejected", "inlineTools"]);
});
