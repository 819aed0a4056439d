import { expect, test } from "vitest";
import { likeness, normalise, subjectOf } from "../../../src/features/alerts/compare.js";
import { statusOf } from "../../../src/features/alerts/status.js";

const grafana = (state: string, host: string, value: number) =>
  `**${state}**\n\nValue: A=${value}, C=1\nLabels:\n - alertname = Disk\n - host = ${host}\nSource: https://g.example/alerting/grafana/ab3k9x2mq1/view?orgId=1\n[${state === "Firing" ? "FIRING:1" : "RESOLVED"}] Disk`;

/** Each alert with its end, after the way that its sender words them. */
const PAIRS = [
  [
    "[FIRING:2] P99High checkout (https://am.example/#/alerts?receiver=ops)",
    "[RESOLVED] P99High checkout (https://am.example/#/alerts?receiver=ops)",
  ],
  [
    "[FIRING:1] Down (db1)\nAlerts Firing:\nLabels:\n - alertname = Down",
    "[RESOLVED] Down (db1)\nAlerts Resolved:\nLabels:\n - alertname = Down",
  ],
  [grafana("Firing", "web", 97), grafana("Resolved", "web", 40)],
  [
    "Triggered: CPU high on host:web-1\nCPU was 97%, page someone",
    "Recovered: CPU high on host:web-1\nAll is well again at 12%",
  ],
  ["[P1] [Triggered on {host:db1}] Load", "[P1] [Recovered on {host:db1}] Load"],
  [
    ":red_circle: Checkout is failing\nTriggered: 10:02\nUrgency: High",
    ":large_green_circle: Checkout is failing\nTriggered: 10:02\nUrgency: High\n:white_check_mark: Resolved by Ana | Today at 10:30 AM",
  ],
  ["Incident #12: Checkout is failing\n*Status:* Triggered", "Incident #12: Checkout is failing\n*Status:* Resolved"],
  ["TypeError in cart\nState: New", "TypeError in cart\nAna marked SHOP-4F as resolved"],
  ['🚨 ALARM: "queue-depth" in us-east-1', '✅ OK: "queue-depth" in us-east-1'],
  ["Monitor is DOWN: shop", "Monitor is UP: shop. It was down for 5 minutes."],
  ["** PROBLEM: db1/Disk **", "** RECOVERY: db1/Disk **"],
  ["Problem: High load on db1", "Resolved in 5m 2s: High load on db1"],
  ["checkout latency", "checkout latency is resolved"],
  ["checkout latency\np99 is 4 s", "✅ checkout latency - Resolved\np99 is 0.2 s"],
  ["@oncall\n[FIRING:1] lag", "@oncall\n[RESOLVED] lag"],
  ["[FIRING:1] host could not be resolved", "[RESOLVED] host could not be resolved"],
];

test.each(PAIRS)("%j is ended by %j, and no other alert is", (alert, end) => {
  expect([statusOf(alert) === "resolved", statusOf(end)]).toEqual([false, "resolved"]);
  expect(likeness(subjectOf(alert), subjectOf(end))).toBeGreaterThan(0);
  expect(likeness(subjectOf("[FIRING:1] certificate expires soon"), subjectOf(end))).toBe(0);
});

test.each([
  "Unresolved: disk full",
  "disk full is still unresolved",
  "Not resolved: disk full",
  "disk full is NOT RESOLVED",
  "disk full has not yet been resolved",
  "disk full isn't resolved",
  "api.example.com could not be resolved",
  "disk full\nStatus: not resolved",
  "disk full\nStatus: unresolved",
  "disk full\nResolve\nArchive",
  "disk full\nResolved: 0",
  "disk full\nThis alert is resolved when usage is under 80%",
  "disk full\nLast time it was resolved by a restart",
  "3 firing, 2 resolved",
  "[FIRING:1, RESOLVED:2] disk\n**Resolved**",
  "systemd-resolved is down on db1",
  "Service down: systemd-resolved",
  "Success rate is below 90%",
  "Error rate is up",
  "Recovery job failed",
  "[FIRING:1] breaker\nstate: closed",
])("%j is not resolved", (text) => expect(statusOf(text)).not.toBe("resolved"));

test.each([
  ["[RESOLVED] disk db1", "[FIRING:1] disk db2"],
  ["[RESOLVED] disk\nhost db1 is fine", "[FIRING:1] disk\nhost db2 is full"],
  [grafana("Resolved", "web", 1), grafana("Firing", "mail", 1)],
  ["Resolved", "disk full"],
])("%j does not end %j", (end, alert) => expect(likeness(subjectOf(alert), subjectOf(end))).toBe(0));

test.each([
  ["[FIRING:1] p99 is 900 ms", "[FIRING:12] p99 is 4.2s"],
  ["1 error in 5m, 97% of 1,204.5", "20 errors in 1h30m, 100.0% of -3"],
  ["1 pod is down (3/5), value=1.2e+06 count:3", "2 pods are down (2/5), value=7 count:14"],
  ["900MiB at 12 req/s.", "1.5 GB at 7 req/s."],
  ["since 2026-12-29T10:02:11.5Z", "since 2026-12-30T00:00:00+01:00"],
  ["at Tue, Dec 29, 2026 11:59 AM", "at Wed, Dec 30, 2026 12:01 PM"],
  ["seen just now, incident #41", "seen 5 minutes ago, incident #42"],
  ["trace_id=4bf92f3577b34da6", "trace_id=00f067aa0ba902b7"],
  ["https://pd.example/incidents/Q1ABCDEF?from=1767000000", "https://pd.example/incidents/Q9ZZXYWV?from=1767000300"],
  [
    "https://s.example/i/7/?n=0b0e6a1c-9f3e-4c1d-8a55-0e1f2a3b4c5d",
    "https://s.example/i/8/?n=d2f1c3b4-1111-4c1d-8a55-aaaaaaaaaaa1",
  ],
  ["Image: https://g.example/img/aBcdEfGhijKlmnop.png", "Image: https://g.example/img/x7k2m9q4w1zzpp.png"],
  ["延迟4000毫秒", "延迟4100毫秒"],
  ["node 97% full, _12_ waiting", "node 98% full, _13_ waiting"],
])("%j and %j are one alert", (one, other) => expect(normalise(one)).toBe(normalise(other)));

test.each([
  ["db1", "db2"],
  ["db-1", "db-2"],
  ["db_1", "db_2"],
  ["db.1", "db.2"],
  ["10.0.0.1", "10.0.0.2"],
  ["10.0.0.1", "11.0.0.1"],
  ["10.0.0.1:9100", "10.0.0.1:9200"],
  ["fe80::10:20", "fe80::10:21"],
  ["us-east-1", "us-east-2"],
  ["us-east-1d", "us-east-2d"],
  ["1-db", "2-db"],
  ["p95", "p99"],
  ["4xx", "5xx"],
  ["HTTP 500", "HTTP 404"],
  ["shard 3", "shard 4"],
  ["/dev/sda1", "/dev/sda2"],
  ["/data/1", "/data/2"],
  ["https://g.example/d?var-host=db1", "https://g.example/d?var-host=db2"],
  ["https://10.0.0.1/health", "https://10.0.0.2/health"],
  ["https://shop1.example/", "https://shop2.example/"],
])("%j and %j are two alerts", (one, other) =>
  expect(normalise(`${one} is at 97%`)).not.toBe(normalise(`${other} is at 97%`)),
);
