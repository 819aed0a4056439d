import { dayOf } from "../../util/time.js";

// The content of a report, before it is written as Markdown or HTML. Only a `markdown` block holds markup.
export type Block =
  | { type: "text" | "markdown" | "warning"; text: string }
  | { type: "fact" | "code"; name: string; text: string }
  | { type: "image"; mediaType: string; base64: string };

export interface Status {
  word: string;
  tone: "good" | "doubt" | "bad" | "neutral";
}

export interface Card {
  /** "T3" or "S2", for a card that can be cited. */
  label?: string;
  heading: string;
  status?: Status;
  blocks: Block[];
}

export interface Moment {
  at: number;
  /** Its seconds are not known. */
  isToMinute?: boolean;
  text: string;
}

export type Section = { title: string; cards: Card[] } | { title: string; moments: Moment[] };

export interface GraphNode {
  kind: "call" | "action" | "step" | "answer" | "dispute";
  title: string;
  gist: string;
  status: Status;
  /** The id of the card or section that has its details. */
  anchor: string;
}

export interface GraphEdge {
  from: GraphNode;
  to: GraphNode;
  /** For "rests", it is `to` that rests on `from`. */
  kind: "rests" | "disputes" | "contradicts" | "revised";
}

export interface Graph {
  nodes: GraphNode[];
  edges: GraphEdge[];
  /** How many reads are left out because nothing rests on them. */
  unlinkedCalls: number;
  /** More is left out, because it would be too large. */
  isCut: boolean;
}

export interface Report {
  title: string;
  summary: string;
  /** What a reader needs first. The graph goes between these and the details. */
  lead: Section[];
  graph?: Graph;
  details: Section[];
}

export const utcClock = (at: number, isToMinute = false) => new Date(at).toISOString().slice(-13, isToMinute ? -8 : -5);
export const utc = (at: number, isToMinute = false) => `${dayOf(at)} ${utcClock(at, isToMinute)} UTC`;

export const escapeHtml = (text: string) => text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);

/** A named fact as a list of one block, or an empty list if there is no text. */
export const fact = (name: string, text?: string): Block[] => (text ? [{ type: "fact", name, text }] : []);

/** Groups consecutive moments by their day. */
export function byDay(moments: Moment[]): { day: string; moments: Moment[] }[] {
  const days: ReturnType<typeof byDay> = [];
  for (const moment of moments) {
    const day = dayOf(moment.at);
    if (days.at(-1)?.day !== day) days.push({ day, moments: [] });
    days.at(-1)?.moments.push(moment);
  }
  return days;
}
