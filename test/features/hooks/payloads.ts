// Deliveries as each sender makes them.
import { createHmac } from "node:crypto";

export const SECRET = "hook-secret-0123456789";

const START = Date.parse("2026-12-01T02:00:00Z");
export const minute = (count: number) => new Date(START + count * 60_000).toISOString();

export const hmac = (body: string, secret = SECRET) => createHmac("sha256", secret).update(body).digest("hex");

export const PROOFS = {
  alertmanager: (_body: string, secret = SECRET) => ({ authorization: `Bearer ${secret}` }),
  grafana: (body: string, secret = SECRET) => ({ "x-grafana-alerting-signature": hmac(body, secret) }),
  pagerduty: (body: string, secret = SECRET) => ({
    "x-pagerduty-signature": `v1=${hmac(body, "an older secret")}, v1=${hmac(body, secret)}`,
  }),
  sentry: (body: string, secret = SECRET) => ({ "sentry-hook-signature": hmac(body, secret) }),
  github: (body: string, secret = SECRET) => ({ "x-hub-signature-256": `sha256=${hmac(body, secret)}` }),
};

export interface Sent {
  body: unknown;
  headers?: Record<string, string>;
}

/** It has ended if `to` is given. Both times are minutes. */
export const alert = (instance: string, from = 0, to?: number, labels = {}) => ({
  status: to === undefined ? "firing" : "resolved",
  labels: { instance, ...labels },
  startsAt: minute(from),
  endsAt: to === undefined ? "0001-01-01T00:00:00Z" : minute(to),
  generatorURL: "https://metrics.example/graph?g0.expr=rate(x)",
  fingerprint: `f-${instance}`,
});

export function group(alerts: ReturnType<typeof alert>[], { name = "P99HIGH", summary = "p99 is 4.2 s" } = {}): Sent {
  const common = { alertname: name, service: "checkout" };
  return {
    body: {
      version: "4",
      groupKey: `{}:{alertname="${name}"}`,
      status: alerts.some(({ status }) => status === "firing") ? "firing" : "resolved",
      groupLabels: { alertname: name },
      commonLabels: common,
      commonAnnotations: { summary },
      alerts: alerts.map((each) => ({ ...each, labels: { ...common, ...each.labels }, annotations: { summary } })),
    },
  };
}

export function pagerDuty(type: string, at: number): Sent {
  const incident = { id: "PGR0VU2", type: "incident", title: "Checkout is slow", status: type, urgency: "high" };
  const note = { id: "N1", type: "incident_note", content: "Rolling back", incident: { id: incident.id } };
  const data = type === "annotated" ? note : { ...incident, service: { summary: "Shop" }, priority: null };
  const event = { id: `${type}${at}`, event_type: `incident.${type}`, occurred_at: minute(at), data };
  return { body: { event: { ...event, agent: { summary: "Chen" } } } };
}

export function sentryAlert(at: number): Sent {
  const frame = { filename: "cart.js", function: "total", lineno: 7, vars: { card: "ENDUSER" } };
  const event = {
    event_id: `e${at}`,
    issue_id: "117",
    title: "TypeError: no price",
    datetime: minute(at),
    exception: { values: [{ type: "TypeError", value: "no price", stacktrace: { frames: [frame] } }] },
    request: { url: "https://shop.example/ENDUSER", cookies: "ENDUSER" },
    user: { ip_address: "203.0.113.9", email: "ENDUSER@example.com" },
    tags: [
      ["user", "ip:203.0.113.9"],
      ["environment", "production"],
    ],
  };
  const body = { action: "triggered", data: { triggered_rule: "Errors", event } };
  return { body, headers: { "sentry-hook-resource": "event_alert" } };
}

export const sentryIssue = (action: string, lastSeen: number): Sent => ({
  body: { action, data: { issue: { id: 117, title: "TypeError: no price", lastSeen: minute(lastSeen) } } },
  headers: { "sentry-hook-resource": "issue" },
});

export function sentryMetric(action: string): Sent {
  const metric_alert = { id: "4", date_started: minute(0), date_closed: action === "resolved" ? minute(9) : null };
  const description_title = `${action[0].toUpperCase()}${action.slice(1)}: Too many errors`;
  const data = { metric_alert, description_title, description_text: "900 in 10 minutes" };
  return { body: { action, data }, headers: { "sentry-hook-resource": "metric_alert" } };
}

const repository = { full_name: "acme/shop" };

export function workflowRun(conclusion: string, id: number, more = {}): Sent {
  const run = { id, workflow_id: 5, run_attempt: 1, name: "CI", head_branch: "main", head_repository: repository };
  return {
    body: {
      action: "completed",
      repository,
      workflow_run: { ...run, conclusion, run_started_at: minute(id), ...more },
    },
    headers: { "x-github-event": "workflow_run" },
  };
}

export function deployment(state: string, id: number): Sent {
  const deployment_status = { id, state, environment: "production", created_at: minute(id) };
  return {
    body: { action: "created", repository, deployment: { id, ref: "v2" }, deployment_status },
    headers: { "x-github-event": "deployment_status" },
  };
}

/** Posts to a hook on this machine. A body that is a string is sent as it is. */
export async function deliver(port: number, name: string, kind: keyof typeof PROOFS, sent: Sent) {
  const body = typeof sent.body === "string" ? sent.body : JSON.stringify(sent.body);
  const headers = { "content-type": "application/json", ...PROOFS[kind](body), ...sent.headers };
  const response = await fetch(`http://127.0.0.1:${port}/hooks/${name}`, { method: "POST", headers, body });
  return { status: response.status, text: await response.text() };
}

export const hookEnv = (port: number) => ({
  THINKTHREAD_HOST: "127.0.0.1",
  THINKTHREAD_PORT: String(port),
  THINKTHREAD_HOOK_PROD_SECRET: SECRET,
});
