import { z } from "zod";
import type { AlertReport, AlertSender } from "../report.js";
import { id, joined, listed, optional, text, time } from "./fields.js";
import { headerOf, isSigned } from "./proofs.js";

const reference = optional(z.object({ summary: text }));

const envelope = z.object({
  event: z.object({ id, event_type: z.string(), occurred_at: time, agent: reference, data: z.unknown() }),
});

const incidentSchema = z.object({
  id,
  number: text,
  title: text,
  status: text,
  urgency: text,
  html_url: text,
  priority: reference,
  service: reference,
  assignees: z.array(reference).catch([]),
});

const noteSchema = z.object({ incident: z.object({ id, summary: text }), content: text, message: text });

const KINDS = new Map<string, AlertReport["kind"]>([
  ["incident.triggered", "firing"],
  ["incident.reopened", "firing"],
  ["incident.resolved", "resolved"],
  ["incident.acknowledged", "update"],
  ["incident.unacknowledged", "update"],
  ["incident.escalated", "update"],
  ["incident.reassigned", "update"],
  ["incident.delegated", "update"],
  ["incident.priority_updated", "update"],
  ["incident.annotated", "note"],
  ["incident.status_update_published", "note"],
]);

function read(payload: unknown): AlertReport | undefined {
  const { event_type: type, occurred_at: at, agent, data, id } = envelope.parse(payload).event;
  const kind = KINDS.get(type);
  if (!kind) return undefined;
  const by = agent?.summary ? ` by ${agent.summary}` : "";
  if (kind === "note") {
    const { incident, content, message } = noteSchema.parse(data);
    const news = `Note${by}: ${content || message}`;
    return { incident: incident.id, kind, title: incident.summary, evidence: { id, at, news } };
  }
  const incident = incidentSchema.parse(data);
  const { number, urgency, priority, service } = incident;
  const assignees = joined(", ", ...incident.assignees.map((assignee) => assignee?.summary));
  const summary = joined(
    " · ",
    priority?.summary,
    urgency && `${urgency} urgency`,
    assignees && `assigned to ${assignees}`,
  );
  const change = type.slice("incident.".length).replace("_", " ");
  return {
    incident: incident.id,
    kind,
    title: joined(" · ", incident.title || "Incident", service?.summary),
    state: kind === "update" && incident.status === "acknowledged" ? "Acknowledged" : undefined,
    summary,
    url: incident.html_url,
    details: listed({ "Incident number": number, "Incident id": incident.id }),
    endedAt: at,
    evidence: { id, at, news: joined("\n", `Incident ${change}${by}.`, kind !== "resolved" && summary) },
  };
}

export const pagerduty: AlertSender = {
  name: "PagerDuty",
  proof: "a signature in X-PagerDuty-Signature",
  // There are several signatures while a secret is being rotated.
  verify: (request, secret) =>
    isSigned(headerOf(request, "x-pagerduty-signature").split(","), "v1=", secret, request.body),
  read,
  setup: (url, variable) => [
    "In PagerDuty, add a generic webhook (v3):",
    `- Webhook URL: \`${url}\``,
    "- Events: all of those that start with `incident`",
    `PagerDuty then shows a secret, which is the value for \`${variable}\`.`,
  ],
};
