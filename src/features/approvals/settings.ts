// Who approves, what needs no approval, and what needs more than one.

import { isDeepStrictEqual } from "node:util";
import { toolsIn } from "../../bot/channels.js";
import type { CommandRequest, Setting } from "../../bot/feature.js";
import { setTo } from "../../commands/command.js";
import { listOf } from "../../commands/parse.js";
import type { Person } from "../../domain/identity.js";
import type { ApprovalRule, Grant } from "../../domain/settings.js";
import { ASKER, matchesPattern } from "../../domain/settings.js";
import { UserError } from "../../util/errors.js";
import { clip } from "../../util/text.js";

const MOST_APPROVERS = 10;
const MOST_GRANTS = 200;
const REMOVE = /^(remove|revoke)$/i;

export const approvers: Setting<Person[]> = {
  usage: "<@people, @roles or asker>",
  choices: [ASKER],
  default: () => [],
  show: (people) => ["admins", ...people.map(({ name }) => name)].join(", "),
  parse: (text, { mentions }) => setTo(parseApprovers(text, mentions)),
};

export const allowed: Setting<Grant[]> = {
  usage: "add <tool> | remove <tool> | none",
  choices: ["add", "remove", "none"],
  default: () => [],
  show(grants) {
    const names = grants.map((grant) => (typeof grant === "string" ? grant : `${grant.tool} with ${grant.shown}`));
    return names.length > 0 ? `${names.join(", ")} run without asking` : "no tool is always allowed";
  },
  async parse(text, request) {
    const [verb = "", ...names] = listOf(text);
    if (REMOVE.test(verb) && names.length > 0) {
      const toolOf = (grant: Grant) => (typeof grant === "string" ? grant : grant.tool);
      return (grants) => grants.filter((grant) => !names.some((name) => matchesPattern(toolOf(grant), name)));
    }
    if (!/^add$/i.test(verb) || names.length === 0)
      throw new UserError('Write "config allowed add <tool>" or "config allowed remove <tool>".');
    const known = await toolNames(request);
    const tools = names.map((name) => {
      const tool = known.find((candidate) => candidate.toLowerCase() === name.toLowerCase());
      if (tool) return tool;
      throw new UserError(`There is no tool "${clip(name, 60)}". Name each tool in full, as "tools" lists it.`);
    });
    return (grants) => withGrants(grants, tools);
  },
};

export function withGrants(grants: Grant[], added: Grant[]): Grant[] {
  const all = [...grants.filter((grant) => !added.some((other) => isDeepStrictEqual(other, grant))), ...added];
  if (all.length <= MOST_GRANTS) return all;
  throw new UserError(
    `This channel has its limit of ${MOST_GRANTS} allowed calls. "config allowed remove <tool>" makes room.`,
  );
}

export const approvalRules: Setting<ApprovalRule[]> = {
  usage: "<pattern> <n> [others] | remove <pattern> | none",
  choices: ["remove", "none"],
  default: () => [],
  show: (rules) =>
    rules
      .map(({ pattern, needed, others }) => `${pattern} needs ${needed}${others ? " besides those who asked" : ""}`)
      .join(", ") || "no rules, so each tool says whether it asks",
  async parse(text, request) {
    const [first = "", second = "", ...rest] = listOf(text.toLowerCase());
    const without = (rules: ApprovalRule[], pattern: string) => rules.filter((rule) => rule.pattern !== pattern);
    if (REMOVE.test(first) && second && rest.length === 0) {
      return (rules) => {
        if (without(rules, second).length < rules.length) return without(rules, second);
        throw new UserError(`There is no rule for "${clip(second, 60)}". "config approvals" lists them.`);
      };
    }
    const needed = /^\d+$/.test(second) ? Number(second) : 0;
    const others = rest.join() === "others";
    if (needed < 1 || needed > MOST_APPROVERS || (rest.length > 0 && !others) || !/^[\w*-]+$/.test(first)) {
      throw new UserError(
        `Give a tool or a pattern, then 1 to ${MOST_APPROVERS} approvers, as in "config approvals restart_* 2 others".`,
      );
    }
    // A misspelt name would protect nothing, while looking as if it did.
    if (!first.includes("*") && !(await toolNames(request)).some((name) => matchesPattern(name, first)))
      throw new UserError(`There is no tool "${clip(first, 60)}". For one that is yet to come, end its name with *.`);
    return (rules) => [...without(rules, first), { pattern: first, needed, others }];
  },
};

async function toolNames({ services, channel }: CommandRequest): Promise<string[]> {
  const { tools, switchedOff } = await toolsIn(services, channel);
  return [...tools.keys(), ...switchedOff.keys()];
}

function parseApprovers(value: string, mentions: Person[]): Person[] {
  const byLength = mentions.toSorted((one, other) => other.name.length - one.name.length);
  const rest = byLength.reduce((text, { name }) => text.replaceAll(`@${name}`, " "), value);
  const typed = listOf(rest)
    .filter((word) => !/^(and|admins?)$/i.test(word))
    .map((word) => {
      if (word.toLowerCase() === ASKER) return { id: ASKER, name: "whoever asked" };
      if (/^([UWS][A-Z0-9]{6,}|\d{15,})$/.test(word)) return { id: word, name: word };
      throw new UserError(
        `I cannot tell who "${clip(word, 40)}" is. Pick people and roles from the @ menu, or write "asker".`,
      );
    });
  return [...mentions.filter(({ name }) => value.includes(`@${name}`)), ...typed];
}
