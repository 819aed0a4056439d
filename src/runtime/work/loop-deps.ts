// Builds what the loop needs for one thread. It can reach that thread's channel, and no other.

import { basename } from "node:path";
import type { LoopDeps, Setup } from "../../agent/deps.js";
import type { ThreadLog } from "../../agent/log.js";
import { Progress } from "../../agent/progress.js";
import { authorsOf } from "../../agent/run.js";
import type { ThreadState } from "../../agent/state.js";
import { isAdmin, isApprover, namedApprovers, whyRestricted } from "../../bot/access.js";
import type { Services } from "../../bot/services.js";
import type { Config } from "../../config/index.js";
import { currentId } from "../../domain/identity.js";
import { isHelpChannel } from "../../domain/settings.js";
import { budgetDeps } from "../../features/budget/limits.js";
import { modelFor } from "../../features/models/index.js";
import { humanNotes } from "../../features/notes/notes.js";
import { reachedBy } from "../../features/reasoning/corrections.js";
import { reasoningRefusals, thinkingAids } from "../../features/reasoning/offer.js";
import { untilPurged } from "../../features/retention/erase.js";
import { largeMasks } from "../../secrets/large.js";
import type { ChannelData } from "../../store/channel.js";
import { toolsetFor } from "../../toolbox/toolset.js";
import { MB } from "../../util/text.js";
import { FEATURES, GUIDES, inventoryOf, isScoped } from "../features.js";
import { gather } from "./gather.js";
import { timeNotice } from "./time-notice.js";

export const agentLimits = (config: Config) => ({
  maxSteps: config.maxSteps,
  toolTimeoutMs: config.toolTimeoutSeconds * 1000,
  resultChars: config.maxResultChars,
  resultBytes: Math.floor(config.maxResultMb * MB),
  approvalMs: Math.round(config.approvalHours * 3_600_000),
  innerCalls: config.maxScriptCalls,
  innerWaitMs: config.scriptWaitSeconds * 1000,
});

export function loopDepsFor(services: Services, channel: ChannelData, log: ThreadLog, signal: AbortSignal): LoopDeps {
  return {
    log,
    progress: new Progress(),
    signal,
    heardStops: { list: () => services.stops.for(log.id), changed: services.stops.changed },
    model: services.model,
    limits: agentLimits(services.config),
    mask: services.secrets.mask,
    largeMasks: largeMasks(services.secrets),
    priceOf: services.priceOf,
    async setup() {
      // The channel is opened again, since its id may have changed during the run.
      const setup = await setupOf(services, services.channelData(channel.channel), log.state, log.id, signal);
      return { ...setup, context: { ...setup.context, ...untilPurged(services, log.id, setup.context) } };
    },
    execute: (tool, input, context, call, setup) =>
      isScoped(tool)
        ? tool.executeInScope(input, context, { services, channel, log, setup, call })
        : tool.execute(input, context),
    async check(tool, input, call, setup) {
      if (isScoped(tool)) await tool.definition.check?.(input, { services, channel, log, setup, call });
    },
    gather: (message, stopped) => gather(services, channel, log, message, stopped),
    ...budgetDeps(services, channel, log, signal),
    reasoningRefusals: reasoningRefusals(services),
    reachedBy: (target) => reachedBy(target, { services, channel, log, features: FEATURES }),
    humanNotes: () => humanNotes(channel),
    async runBriefing() {
      const run = log.state.activeRun;
      const [time, briefings] = await Promise.all([
        timeNotice(services, channel, run?.asks[0].trigger === "alert" ? undefined : run?.asker),
        Promise.all(FEATURES.flatMap((feature) => feature.briefing?.(channel, log.state, services) ?? [])),
      ]);
      return {
        text: [time, ...briefings.flatMap(({ text }) => text || [])].join("\n"),
        notes: briefings.flatMap(({ notes = [] }) => notes),
      };
    },
    async whyRestricted(tool, run) {
      const command = isScoped(tool) && tool.definition.command;
      return command
        ? whyRestricted(services, services.channelData(channel.channel), command, authorsOf(run))
        : undefined;
    },
    async whyNoApprover(run, { needed, others, admins }, allowable) {
      if (!channel.channel.isDirect) return undefined;
      if (needed > 1 || others)
        return "It needs another person's approval, and nobody else can see this DM. Ask again in a channel.";
      if (admins && !(await isAdmin(services, channel.channel, run.asker)))
        return "Only an admin can approve it, and none can see this DM. Ask again in a channel where one can.";
      if (await isApprover(services, channel, run.asker, run)) return undefined;
      const otherwise = allowable
        ? `, or ask whoever runs me to put "allowed: ${allowable}" under "dms" in ${basename(services.config.policyFile)}`
        : "";
      return `No approver can see this DM. Ask again in a channel where one can${otherwise}.`;
    },
  };
}

export async function setupOf(
  { config, toolbox }: Pick<Services, "config" | "toolbox">,
  data: ChannelData,
  state: ThreadState,
  thread?: string,
  signal?: AbortSignal,
): Promise<Setup> {
  const { channel, key } = data;
  const [settings, inventory] = await Promise.all([data.settings(), inventoryOf(toolbox, data)]);
  const { tools, switchedOff, upFront, onDemand } = toolsetFor(
    inventory,
    settings.tools,
    isHelpChannel(channel, settings),
  );
  const kept = onDemand.filter((name) => state.transcript.offered.has(name));
  const loaded = [...kept, ...state.foundTools].flatMap((name) => tools.get(name)?.spec ?? []);
  return {
    model: modelFor(settings, state),
    fallback: settings.fallback,
    challenger: settings.challenger,
    effort: settings.effort,
    thinkingBudget: settings.thinking,
    instructions: settings.instructions,
    tools,
    switchedOff,
    offered: [...new Set([...upFront, ...loaded])],
    onDemand,
    guides: GUIDES,
    thinkingAids: thinkingAids(tools, settings.tools),
    approvals: {
      allowed: settings.allowed,
      rules: settings.approvals,
      notified: channel.isDirect ? [] : namedApprovers(config, settings),
      admins: channel.isDirect ? [] : config.admins,
    },
    context: {
      channel: {
        key,
        id: currentId(channel),
        platform: channel.platform,
        timezone: settings.timezone,
        sites: settings.sites,
      },
      store: data.toolStore,
      files: data.filesFor(thread, signal),
      network: config.network,
    },
  };
}
