// Reads the people, roles and groups in a setting's value.

import type { Person } from "../domain/identity.js";
import { idsOf } from "../domain/identity.js";
import { UserError } from "../util/errors.js";
import { clip } from "../util/text.js";
import { listOf } from "./parse.js";

/** Slack's ids of people and groups, and Discord's ids. Only Slack's shortest ids can be all letters. */
export const PERSON_ID = /^([UWS]([A-Z]{8}|(?=[A-Z]*\d)[A-Z\d]{6,})|\d{15,20})$/;

/** A name stands where an id must. `doctor` looks it up. */
export class NotAnId extends UserError {
  constructor(
    readonly word: string,
    message: string,
  ) {
    super(message);
  }
}

/** Takes mentions and ids. `keywords` are other words that the setting knows, in lower case, and whom each adds. */
export function parsePeople(text: string, mentions: Person[], keywords: Record<string, Person[]> = {}): Person[] {
  const byLength = mentions.toSorted((one, other) => other.name.length - one.name.length);
  const rest = byLength.reduce((left, { name }) => left.replaceAll(`@${name}`, " "), text);
  const known = new Map(Object.entries({ and: [], ...keywords }));
  const typed = listOf(rest).flatMap((word) => {
    const people = PERSON_ID.test(word) ? [{ id: word, name: word }] : known.get(word.toLowerCase());
    if (people) return people;
    throw new NotAnId(
      word,
      `I cannot tell who "${clip(word, 40)}" is. Give the id of a person or a role, or in chat pick one from the @ menu.`,
    );
  });
  return [...mentions.filter(({ name }) => text.includes(`@${name}`)), ...typed];
}

/** The `layOver` of a list of people: chat adds to those that the file names. */
export const addPeople = (inherited: Person[], own: Person[]) => [
  ...inherited.filter(({ id }) => !own.some((person) => person.id === id)),
  ...own,
];

export const addsPeople = (before: Person[], after: Person[]) => after.some(({ id }) => !idsOf(before).includes(id));
