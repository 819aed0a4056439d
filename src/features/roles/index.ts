// Who runs a channel, and which commands are kept for them. bot/access.ts applies both.

import type { Feature, Setting } from "../../bot/feature.js";
import { setTo } from "../../commands/command.js";
import { listOf } from "../../commands/parse.js";
import { addPeople, addsPeople, parsePeople } from "../../commands/people.js";
import type { Person } from "../../domain/identity.js";
import { UserError } from "../../util/errors.js";
import { clip } from "../../util/text.js";

const OPEN_TO_ALL = ["stop", "help"];

const owners: Setting<Person[]> = {
  usage: "<@people or @roles>",
  default: () => [],
  show: (people) => people.map(({ name }) => name).join(", ") || "none",
  parse: (text, { mentions }) => setTo(parsePeople(text, mentions)),
  layOver: addPeople,
  widens: (before, after) => addsPeople(before.owners, after.owners),
};

const restrict: Setting<string[]> = {
  usage: "<commands>",
  default: () => [],
  show: (names) => names.join(", ") || "none",
  parse(text, { commands }) {
    const names = listOf(text.toLowerCase())
      .filter((word) => word !== "and")
      .map((word) => word.replace(/^\//, ""));
    const choices = commands.filter((name) => !OPEN_TO_ALL.includes(name));
    const wrong = names.find((name) => !choices.includes(name));
    if (wrong === undefined) return setTo([...new Set(names)]);
    if (OPEN_TO_ALL.includes(wrong)) throw new UserError(`${wrong} cannot be restricted, because everyone needs it.`);
    throw new UserError(`There is no command "${clip(wrong, 40)}". Name some of: ${choices.join(", ")}.`);
  },
  layOver: (inherited, own) => [...new Set([...inherited, ...own])],
};

export const roles: Feature = { settings: { owners, restrict } };
