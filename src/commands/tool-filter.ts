// The `tools` setting: which tools a channel may use.

import type { Setting } from "../bot/feature.js";
import { exceptionsTo, isNamedIn, matchesPattern, permits, type ToolFilter } from "../domain/settings.js";
import { UserError } from "../util/errors.js";
import { clip } from "../util/text.js";
import { listOf } from "./parse.js";

const ALL: ToolFilter = { allow: [], deny: [] };
const VERBS = new Map([
  ["allow", allowOnly],
  ["deny", switchOff],
  ["off", switchOff],
  ["on", switchOn],
]);

export const toolFilter: Setting<ToolFilter | undefined> = {
  usage: "allow <names> | deny <names> | on <names> | all",
  choices: ["allow", "deny", "on", "all"],
  isRepeatable: true,
  whyNotNone: 'Write "deny *" for no tools, or "all" for every tool.',
  show(filter = ALL) {
    const denied = filter.deny.map((entry) => {
      const exceptions = exceptionsTo(filter, entry);
      return exceptions.length > 0 ? `${entry} (except ${exceptions.join(", ")})` : entry;
    });
    const lists = [
      filter.allow.length && `only ${filter.allow.join(", ")}`,
      denied.length && `not ${denied.join(", ")}`,
    ];
    const think = permits(filter, "think") && isNamedIn(filter, "think") ? "; think is offered to every model" : "";
    return `${lists.filter(Boolean).join("; ") || "all"}${think}`;
  },
  async parse(text, { findTool }) {
    const [first = "", ...names] = listOf(text);
    const verb = verbIn(first);
    if (verb === "all" && names.length === 0) return (_current, inherited) => inherited && lifting(inherited);
    const change = VERBS.get(verb);
    // In "allow a deny b", the second verb would be taken for a name, and b would be allowed.
    if (!change || names.length === 0 || names.some((name) => VERBS.has(verbIn(name)))) {
      throw new UserError(
        'Write one of "deny <names>" to switch tools off, "on <names>" to switch them back on, "allow <names>" to allow only those, or "all". A * matches anything, as in mcp_github_*.',
      );
    }
    for (const name of names) {
      const isKnown = /^[\w*-]+$/.test(name) && (name.includes("*") || (await findTool(name)) || verb === "on");
      if (!isKnown) throw new UserError(`There is no tool ${clip(name, 80)} here. "tools" lists them.`);
    }
    return (current = ALL, inherited = ALL) => {
      const lifted = verb === "allow" ? names.filter((name) => isCovered(name, inherited.deny)) : current.lifted;
      const added = verb === "allow" ? names.filter((name) => !isCovered(name, allowed(inherited))) : current.added;
      return { ...change(current, names), ...(lifted?.length && { lifted }), ...(added?.length && { added }) };
    };
  },
  layOver(inherited = ALL, own = ALL) {
    const narrowed = own.allow.length > 0 ? allowedByBoth(inherited, own) : inherited;
    const filter = switchOff(switchOn(narrowed, own.on ?? []), own.deny);
    return { ...filter, exceptions: [...(filter.exceptions ?? []), ...(own.exceptions ?? [])] };
  },
  widens: (before, after) => !isWithin(after.tools ?? ALL, before.tools ?? ALL),
};

/** A pattern that matches the text of another matches every name that the other does. */
const isCovered = (pattern: string, by: string[]) => by.some((other) => matchesPattern(pattern, other));

const allowed = ({ allow }: ToolFilter) => (allow.length > 0 ? allow : ["*"]);

/** Chat's `allow` over the file's, which may have narrowed since. */
function allowedByBoth(inherited: ToolFilter, own: ToolFilter): ToolFilter {
  const granted = [...allowed(inherited), ...(own.added ?? []), ...(own.on ?? [])];
  const kept = own.allow.filter((name) => isCovered(name, granted));
  const allow = [...kept, ...inherited.allow.filter((name) => isCovered(name, own.allow) && !isCovered(name, kept))];
  // An empty list would allow every tool.
  return allow.length > 0 ? { ...allowOnly(inherited, own.lifted ?? []), allow } : switchOff(inherited, ["*"]);
}

/** Whether `filter` surely permits nothing that `outer` does not, even a tool that is yet to come. */
function isWithin(filter: ToolFilter, outer: ToolFilter): boolean {
  const isStillDenied = (denied: string) => {
    const isNoNewException = (name: string) => isCovered(name, exceptionsTo(outer, denied));
    return filter.deny.some((entry) => isSame(entry, denied) && exceptionsTo(filter, entry).every(isNoNewException));
  };
  return (
    allowed(filter).every((name) => isCovered(name, allowed(outer))) &&
    outer.deny.every(isStillDenied) &&
    // Switching a tool on changes nothing while it is on, but would lift a denial that the file gains later.
    (filter.on ?? []).every((name) => outer.on?.includes(name))
  );
}

const verbIn = (word: string) => word.toLowerCase().replace(/:$/, "");
const isSame = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();
const joined = (list: string[], names: string[]) => [...new Set([...list, ...names])];
const without = (list: string[], names: string[]) =>
  list.filter((entry) => !names.some((name) => matchesPattern(entry, name)));

/** Undoes what is inherited now, by name, so that a tool which the file denies later is denied. */
const lifting = ({ allow, deny }: ToolFilter): ToolFilter => ({
  allow: allow.length > 0 ? ["*"] : [],
  ...(allow.length > 0 && { added: ["*"] }),
  deny: [],
  on: deny,
});

/** A denial is lifted only by its own name, since "allow mcp_*" is meant to narrow. */
function allowOnly(filter: ToolFilter, names: string[]): ToolFilter {
  const named = names.filter((name) => !name.includes("*"));
  const deny = filter.deny.filter((entry) => !names.some((name) => isSame(name, entry)));
  return { allow: names, deny, exceptions: withExceptions(filter, deny, named) };
}

function switchOn(filter: ToolFilter, names: string[]): ToolFilter {
  const deny = without(filter.deny, names);
  const allow = filter.allow.length > 0 ? joined(filter.allow, names) : [];
  return { allow, deny, on: joined(filter.on ?? [], names), exceptions: withExceptions(filter, deny, names) };
}

function switchOff({ allow, deny, on = [], exceptions = [] }: ToolFilter, names: string[]): ToolFilter {
  const kept = exceptions.filter(({ to }) => !names.includes(to));
  return { allow, deny: joined(deny, names), on: without(on, names), exceptions: kept };
}

/** Takes the names out of each denied pattern that may match them. */
function withExceptions(filter: ToolFilter, deny: string[], names: string[]): ToolFilter["exceptions"] {
  return deny.flatMap((to) => {
    const overlapping = names.filter((name) => (name.includes("*") ? mayOverlap(name, to) : matchesPattern(name, to)));
    return joined(exceptionsTo(filter, to), overlapping).map((name) => ({ name, to }));
  });
}

/** Two patterns match a name in common unless they begin or end differently. */
function mayOverlap(one: string, other: string): boolean {
  const [a = [], b = []] = [one, other].map((pattern) => pattern.toLowerCase().split("*"));
  const [startA = "", endA = "", startB = "", endB = ""] = [a[0], a.at(-1), b[0], b.at(-1)];
  const startsAlike = startA.startsWith(startB) || startB.startsWith(startA);
  return b.length > 1 && startsAlike && (endA.endsWith(endB) || endB.endsWith(endA));
}
