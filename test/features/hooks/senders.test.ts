import { expect, test } from "vitest";
import { changeBy, NEW_INCIDENT } from "../../../src/features/hooks/incident.js";
import { readDelivery, SENDERS, type SenderKind } from "../../../src/features/hooks/senders/index.js";
import {
  alert,
  deployment,
  group,
  hmac,
  minute,
  PROOFS,
  pagerDuty,
  SECRET,
  type Sent,
  sentryAlert,
  sentryIssue,
  sentryMetric,
  workflowRun,
} from "./payloads.js";

const KINDS = Object.keys(SENDERS) as SenderKind[];

const requestOf = ({ body, headers = {} }: Sent, query = "") => ({
  headers,
  query,
  body: Buffer.from(typeof body === "string" ? body : JSON.stringify(body)),
});
const read = (kind: SenderKind, sent: Sent, query = "") => readDelivery(kind, requestOf(sent, query), [SECRET]);
const accepts = (kind: SenderKind, body: string, headers: Sent["headers"]) =>
  SENDERS[kind].verify(requestOf({ body, headers }), SECRET, 1_000_000);

test.each(KINDS)("%s takes its own proof, and no other", (kind) => {
  const body = '{ "a":  "é" }';
  expect(accepts(kind, body, PROOFS[kind](body))).toBe(true);
  expect(accepts(kind, body, PROOFS[kind](body, `${SECRET}x`))).toBe(false);
  expect(accepts(kind, body, {})).toBe(false);
  expect(accepts(kind, '{"a":"é"}', PROOFS[kind](body))).toBe(kind === "alertmanager");
  expect(accepts(kind, body, PROOFS.alertmanager(body))).toBe(kind === "alertmanager" || kind === "grafana");
});

test("a basic password is a proof, and so is a signed time that is recent", () => {
  const basic = (login: string) => ({ authorization: `Basic ${Buffer.from(login).toString("base64")}` });
  expect(accepts("alertmanager", "{}", basic(`anyone:${SECRET}`))).toBe(true);
  expect(accepts("alertmanager", "{}", basic(`${SECRET}:wrong`))).toBe(false);
  const timed = (signed: number, given = signed) => ({
    "x-grafana-alerting-signature": hmac(`${signed}:{}`),
    "x-grafana-alerting-timestamp": String(given),
  });
  expect([timed(990), timed(600), timed(600, 990)].map((headers) => accepts("grafana", "{}", headers))).toEqual([
    true,
    false,
    false,
  ]);
});

const [a, b, aEnded, bEnded] = [alert("a"), alert("b", 1), alert("a", 0, 8), alert("b", 1, 9)];
const fromFork = { head_repository: { full_name: "stranger/shop" } };

// biome-ignore format: each story reads best as one row
const STORIES: [name: string, kind: SenderKind, sent: Sent[], changes: string][] = [
  ["a group grows, shrinks and ends", "alertmanager", [[a], [a], [a, b], [aEnded, b], [b], [bEnded]].map((alerts) => group(alerts)), "open none update update none end"],
  ["replays after the end", "alertmanager", [[a], [aEnded], [a], [aEnded]].map((alerts) => group(alerts)), "open end none none"],
  ["an old end during a new firing", "grafana", [[a], [aEnded], [alert("a", 9)], [aEnded], [a]].map((alerts) => group(alerts)), "open end open none none"],
  ["an end that overtook its start", "alertmanager", [[aEnded], [a]].map((alerts) => group(alerts)), "none none"],
  ["an end that a later alert overtook", "alertmanager", [[a], [alert("b", 3)], [alert("a", 0, 2)]].map((alerts) => group(alerts)), "open update note"],
  ["a silenced alert comes back", "alertmanager", [[a, b], [aEnded], [b]].map((alerts) => group(alerts)), "open end open"],
  ["an end that was never sent", "alertmanager", [[a], [alert("a", 60)], [a]].map((alerts) => group(alerts)), "open open none"],
  ["an incident's life", "pagerduty", [pagerDuty("triggered", 0), pagerDuty("acknowledged", 1), pagerDuty("annotated", 2), pagerDuty("resolved", 5), pagerDuty("annotated", 6), pagerDuty("reopened", 7)], "open update note end note open"],
  ["late events", "pagerduty", [pagerDuty("triggered", 0), pagerDuty("resolved", 5), pagerDuty("triggered", 0), pagerDuty("acknowledged", 1), pagerDuty("reopened", 3)], "open end none none none"],
  ["an issue's life", "sentry", [sentryAlert(0), sentryAlert(0), sentryAlert(3), sentryIssue("resolved", 2), sentryAlert(1), sentryIssue("unresolved", 8), sentryIssue("ignored", 8)], "open none repeat end none open end"],
  ["a metric alert", "sentry", ["critical", "resolved", "warning"].map(sentryMetric), "open end none"],
  ["runs out of order", "github", [workflowRun("failure", 3), workflowRun("success", 2), workflowRun("timed_out", 4), workflowRun("success", 6), workflowRun("failure", 5)], "open none update end none"],
  ["a run that is tried again", "github", [workflowRun("failure", 1), workflowRun("cancelled", 2), workflowRun("success", 1, { run_attempt: 2, run_started_at: minute(4) })], "open ignored end"],
  ["a fork's branch of the same name", "github", [workflowRun("failure", 1), workflowRun("success", 2, fromFork), workflowRun("failure", 3, fromFork)], "open none open"],
  ["deployments", "github", [deployment("success", 1), deployment("in_progress", 2), deployment("error", 3), deployment("success", 4)], "none ignored open end"],
];

test.each(STORIES)("%s (%s)", (_name, kind, sent, expected) => {
  const incidents = new Map();
  const changes = sent.map((each) => {
    const report = read(kind, each);
    if (!report) return "ignored";
    const { type, incident } = changeBy(report, incidents.get(report.incident) ?? NEW_INCIDENT);
    incidents.set(report.incident, incident);
    return type;
  });
  expect(changes.join(" ")).toBe(expected);
});

test("test events are ignored, and a form or a byte order mark is read", () => {
  expect(read("github", { body: { zen: "Hi" }, headers: { "x-github-event": "ping" } })).toBeUndefined();
  expect(read("pagerduty", { body: { event: { id: "1", event_type: "pagey.ping", data: {} } } })).toBeUndefined();
  expect(
    read("sentry", { ...sentryIssue("created", 0), headers: { "sentry-hook-resource": "comment" } }),
  ).toBeUndefined();
  expect(read("sentry", sentryIssue("created", 0), "rules-only")).toBeUndefined();
  const { body, headers } = workflowRun("failure", 1);
  for (const text of [String(new URLSearchParams({ payload: JSON.stringify(body) })), `\uFEFF${JSON.stringify(body)}`])
    expect(read("github", { body: text, headers })?.title).toBe("CI · acme/shop · main");
});

test.each(KINDS)("%s names what is wrong with a body", (kind) => {
  const { headers } = workflowRun("failure", 1);
  for (const body of ["", '{"cut', `${"[".repeat(50_000)}${"]".repeat(50_000)}`])
    expect(() => read(kind, { body, headers })).toThrow("not valid JSON");
  for (const body of ["null", "[]", "{}"])
    expect(() => read(kind, { body, headers })).toThrow(/is not what \w+ sends \(\w/);
});

test("a Sentry report has the stack, and nothing about the end user", () => {
  const report = read("sentry", sentryAlert(0));
  expect(report?.details).toBe("Rule: Errors\nEnvironment: production\nTypeError: no price\n  at total (cart.js:7)");
  expect(JSON.stringify(report)).not.toMatch(/ENDUSER|203\.0\.113/);
});

test("a secret is masked before its text is shortened, and in a label's name", () => {
  const sent = group([alert(`${"x".repeat(100)}${SECRET}`, 0, undefined, { [SECRET]: "1" })], { summary: SECRET });
  expect(JSON.stringify(read("alertmanager", sent))).not.toContain(SECRET.slice(0, 6));
});

test("a Sentry metric alert's title leaves out its state, which the top message gives", () => {
  expect(read("sentry", sentryMetric("resolved"))?.title).toBe("Too many errors");
});
