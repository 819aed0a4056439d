import { expect, test } from "vitest";
import { isReminder } from "../../src/features/notes/reminder.js";

test.each([
  ["to restart the pool at 5pm", true],
  ["to restart the pool at 17:30", true],
  ["in 10 minutes to check the queue", true],
  ["to renew the certificate on Friday", true],
  ["to pay the invoice by March 3rd", true],
  ["that the freeze starts tomorrow", true],
  ["that backups run at 2am", false],
  ["to exclude test accounts", false],
  ["we deploy on Fridays", false],
  ["the pool is capped at 20 connections", false],
])("remember %s: %s", (text, expected) => {
  expect(isReminder(text)).toBe(expected);
});
