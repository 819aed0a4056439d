import type { Kind } from "../../chat/lookup.js";
import { UserError } from "../../util/errors.js";

/** A channel, person or server that the operator has named, by its id or in error by its name. */
export interface Reference {
  kind: Kind;
  text: string;
  /** Such as "thinkthread.yaml line 3". */
  where: string;
}

/** A fault on one line of the file. */
export class Mistake extends UserError {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

/** Whether one letter was added, left out, changed or swapped with the next. */
export function isOneSlipFrom(typed: string, meant: string): boolean {
  const [a, b] = [typed.toLowerCase(), meant.toLowerCase()];
  if (a === b) return false;
  let same = 0;
  while (a[same] === b[same]) same++;
  const restsMatch = (inA: number, inB: number) => a.slice(same + inA) === b.slice(same + inB);
  const isSwap = a[same] === b[same + 1] && a[same + 1] === b[same] && restsMatch(2, 2);
  return isSwap || restsMatch(1, 1) || restsMatch(1, 0) || restsMatch(0, 1);
}
