/** Limits how many jobs run at once. A free place goes to the waiting channel that has the fewest. */
export function inTurns(places: number, placesPerChannel = places) {
  const running: string[] = [];
  const waiting = new Map<string, (() => void)[]>();
  const heldBy = ([channel]: [string, unknown]) => running.filter((holder) => holder === channel).length;

  function startNext(): void {
    const [first] = [...waiting].sort((one, other) => heldBy(one) - heldBy(other));
    if (!first || running.length >= places || heldBy(first) >= placesPerChannel) return;
    const [channel, [start, ...rest]] = first;
    // Deleting and adding it again moves the channel to the end of the queue.
    waiting.delete(channel);
    if (rest.length > 0) waiting.set(channel, rest);
    running.push(channel);
    start?.();
  }

  return async <Result>(channel: string, job: () => Promise<Result>): Promise<Result> => {
    await new Promise<void>((start) => {
      waiting.set(channel, [...(waiting.get(channel) ?? []), start]);
      startNext();
    });
    try {
      return await job();
    } finally {
      running.splice(running.indexOf(channel), 1);
      startNext();
    }
  };
}
