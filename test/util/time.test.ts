import { expect, test } from "vitest";
import { whyNotAbbreviation } from "../../src/util/time.js";

test.each([
  ["EST", "America/New_York"],
  ["pt", "America/Los_Angeles"],
  ["BST", "Europe/London"],
  ["IST", "Asia/Kolkata"],
  ["ART", "Use a name"],
])("%s is refused with %s", (text, name) => {
  expect(whyNotAbbreviation(text)).toContain(name);
});

test.each(["UTC", "gmt", "Egypt", "Asia/Beirut"])("%s is no abbreviation to refuse", (text) => {
  expect(whyNotAbbreviation(text)).toBeUndefined();
});
