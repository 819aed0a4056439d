// Takes a thread's disputes to the notes, workflows and forks that were made from it.

import { disputesOf, keysCovered } from "../../agent/basis.js";
import type { Derived, Projection, ThreadScope } from "../../bot/feature.js";
import type { DisputedEvent } from "../../domain/events.js";

async function madeFrom(scope: ThreadScope): Promise<Derived[]> {
  const lists = await Promise.all(scope.features.map((feature) => feature.madeFrom?.(scope) ?? []));
  return lists.flat();
}

/** What a new dispute of this call or step will reach. */
export async function reachedBy(target: string, scope: ThreadScope): Promise<DisputedEvent["reaches"]> {
  const covered = keysCovered(scope.log.state, target);
  const reached = (await madeFrom(scope)).filter(({ basis }) => basis.keys.some((key) => covered.includes(key)));
  return reached.map(({ name, link }) => ({ name, link }));
}

export const corrections: Projection = {
  // A run may save a note while a dispute is being logged, so the end of a run counts as a change too.
  version: ({ disputes, run }) =>
    disputes.length > 0 ? `${disputes.map(({ overruled }) => Boolean(overruled))} ${run?.endedAt}` : undefined,
  async update(scope) {
    for (const { basis, carry } of await madeFrom(scope)) await carry(disputesOf(scope.log.state, basis.keys));
  },
};
