// GitHub marks no end of a failure, so the next success of the same workflow or environment counts as that.
import { z } from "zod";
import { UserError } from "../../../util/errors.js";
import type { AlertReport, AlertSender, HookRequest } from "../report.js";
import { id, joined, listed, optional, text, time } from "./fields.js";
import { headerOf, isSigned } from "./proofs.js";

const repository = z.object({ full_name: z.string() });

const workflowRun = z.object({
  action: text,
  repository,
  workflow_run: z.object({
    id,
    workflow_id: id,
    run_attempt: text,
    run_number: text,
    name: text,
    display_title: text,
    event: text,
    conclusion: text,
    head_branch: text,
    head_sha: text,
    head_repository: optional(repository),
    html_url: text,
    created_at: time,
    run_started_at: time,
    updated_at: time,
  }),
});

const deploymentStatus = z.object({
  repository,
  deployment: z.object({ id: text, ref: text, sha: text, environment: text }),
  deployment_status: z.object({
    id: text,
    state: z.string(),
    environment: text,
    description: text,
    log_url: text,
    target_url: text,
    created_at: time,
  }),
});

const KINDS = new Map<string, AlertReport["kind"]>([
  ["failure", "firing"],
  ["timed_out", "firing"],
  ["startup_failure", "firing"],
  ["error", "firing"],
  ["success", "resolved"],
]);

function readRun(payload: unknown): AlertReport | undefined {
  const { action, repository, workflow_run: run } = workflowRun.parse(payload);
  const kind = KINDS.get(run.conclusion);
  if (action !== "completed" || !kind) return undefined;
  // A fork's branch may have the name of one of the repository's own, and must not end that one's incident.
  const source = run.head_repository?.full_name ?? repository.full_name;
  const branch = source === repository.full_name ? run.head_branch : `${source}:${run.head_branch}`;
  const outcome = `Run ${run.run_number || run.id} ended in ${run.conclusion}.`;
  return {
    incident: `run ${repository.full_name} ${run.workflow_id} ${branch}`,
    kind,
    title: joined(" · ", run.name || "Workflow", repository.full_name, branch),
    summary: joined(" ", outcome, run.display_title),
    url: run.html_url,
    details: listed({ "Run id": run.id, Attempt: run.run_attempt, Commit: run.head_sha, "Started by": run.event }),
    endedAt: run.updated_at,
    evidence: {
      id: `${run.id} ${run.run_attempt} ${kind}`,
      // Runs overlap, and the one that started last has the newest code.
      at: run.run_started_at ?? run.created_at ?? run.updated_at,
      news: joined(" ", outcome, run.html_url),
    },
  };
}

function readDeployment(payload: unknown): AlertReport | undefined {
  const { repository, deployment, deployment_status: status } = deploymentStatus.parse(payload);
  const kind = KINDS.get(status.state);
  if (!kind) return undefined;
  const environment = status.environment || deployment.environment;
  const url = status.log_url || status.target_url;
  const outcome = joined(" ", "The deployment", deployment.ref && `of ${deployment.ref}`, `ended in ${status.state}.`);
  return {
    incident: `deployment ${repository.full_name} ${environment}`,
    kind,
    title: joined(" · ", "Deployment", repository.full_name, environment),
    summary: joined(" ", outcome, status.description),
    url,
    details: listed({ "Deployment id": deployment.id, Commit: deployment.sha }),
    endedAt: status.created_at,
    evidence: { id: `${deployment.id} ${status.id} ${kind}`, at: status.created_at, news: joined(" ", outcome, url) },
  };
}

function read(payload: unknown, request: HookRequest): AlertReport | undefined {
  const event = headerOf(request, "x-github-event");
  if (!event) throw new UserError("The header X-GitHub-Event is missing.");
  if (event === "workflow_run") return readRun(payload);
  return event === "deployment_status" ? readDeployment(payload) : undefined;
}

export const github: AlertSender = {
  name: "GitHub",
  proof: "a signature in X-Hub-Signature-256",
  verify: (request, secret) => isSigned([headerOf(request, "x-hub-signature-256")], "sha256=", secret, request.body),
  read,
  setup: (url, variable) => [
    "In the settings of a repository or organization, add a webhook:",
    `- Payload URL: \`${url}\``,
    "- Content type: `application/json`",
    `- Secret: the value of \`${variable}\``,
    "- Events: Workflow runs, and Deployment statuses",
  ],
};
