import { expect, test } from "vitest";
import { queryTermsOf, rankTexts, termsOf } from "../../src/util/search.js";

const TEXTS = [
  "The connection pool was exhausted after we deployed checkout.",
  "npm fails with EACCES: permission denied, mkdir '/usr/lib'",
  "ERR_PNPM_NO_MATCHING_VERSION on install",
  "pnpm: no version is matching, err",
  "Call fs.readFileSync on the api-gateway at 10.0.0.12",
  "The gateway of the api is at 12.0.0.10",
  "データベースの接続が切れました",
  "数据库连接池已满",
  "결제가 실패했습니다",
  "Le café de Zürich",
  "Ask IT for the HTTPServer logs",
];

test.each([
  ["deploying exhausts connections", 0],
  ['what\'s behind "checkout" AND (pool* -', 0],
  ["eacces", 1],
  ["ＥＡＣＣＥＳ", 1],
  ["err_pnpm_no_matching_version", 2],
  ["readfilesync", 4],
  ["read file", 4],
  ["api-gateway", 4],
  ["10.0.0.12", 4],
  ["12.0.0.10", 5],
  ["接続", 6],
  ["连接池", 7],
  ["池", 7],
  ["결제", 8],
  ["zurich CAFE", 9],
  ["IT", 10],
  ["http server", 10],
  ["what is it?", undefined],
  ["*** ()", undefined],
])("%s finds text %s first", (query, position) => {
  expect(rankTexts(TEXTS, query, 10)[0]).toBe(position);
});

test("a rare word counts for more than a common one, and a tie goes to the later text", () => {
  expect(rankTexts(["disk full", "disk slow", "cache warm", "disk busy"], "disk cache", 2)).toEqual([2, 3, 1, 0]);
});

test("a very long word is cut alike in a text and a query", () => {
  const word = "a1".repeat(50_000);
  expect(termsOf(word)).toEqual([word.slice(0, 64)]);
  expect(queryTermsOf(`${word} ${word}`)).toEqual(termsOf(word));
});
