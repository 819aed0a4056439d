// Draws the graph as an SVG. Dagre places the nodes and routes the edges.

import { createRequire } from "node:module";
import type { EdgeLabel, GraphLabel, NodeLabel, Point } from "@dagrejs/dagre";
import { clip, oneLine, plural } from "../../util/text.js";
import { escapeHtml, type Graph, type GraphEdge, type GraphNode } from "./document.js";

const require = createRequire(import.meta.url);

const WIDTH = 210;
const HEIGHT = 64;
const SCREEN_WIDTH = 1300;
const PADDING = 10;
/** How many characters of usual width fit on a line. */
const LINE = 29;
const CORNERS = { call: 2, action: 2, step: 12, answer: 12, dispute: 20 };

export const GRAPH_STYLE = `
.frame { margin-inline: calc(50% - 47vw); overflow-x: auto; }
.graph { display: block; margin: auto; font-size: 12px; }
.edge path { fill: none; stroke: var(--tone); stroke-width: 1.3; }
.edge.good path { stroke: var(--faint); }
.edge.bad path, .edge.doubt path { stroke-width: 2.2; }
.edge polygon { fill: var(--tone); } .edge.good polygon { fill: var(--faint); }
.contradicts path, .disputes path { stroke-dasharray: 5 4; } .revised path { stroke-dasharray: 1 4; }
.node { text-decoration: none; }
.node rect { fill: var(--card); stroke: var(--tone); stroke-width: 1.2; }
.node .tint { fill: var(--tone); fill-opacity: .16; } .node.good .tint, .node.neutral .tint { fill-opacity: 0; }
.node.action rect, .node.answer rect { stroke-width: 2.5; }
.node:hover rect, .node:focus rect { stroke-width: 3.5; }
.node.dispute rect { stroke-dasharray: 5 4; }
.node text { fill: var(--ink); }
.node .label { font-weight: 700; }
.node .word { fill: var(--tone); font-weight: 600; text-anchor: end; }
`;

const EDGE_LEGEND: Record<GraphEdge["kind"], string> = {
  rests: "A solid arrow leads to what rests on its source. Red has fallen, and amber is in doubt or fell with it.",
  disputes: "A dashed box is a dispute.",
  contradicts: "A dashed arrow between steps leads to the one that is contradicted.",
  revised: "A dotted arrow leads to a step's next version.",
};

export function graphHtml(graph: Graph): string {
  const { edges, unlinkedCalls, isCut } = graph;
  const legend = [
    "T is a call and S is a step. Actions and answers have a thick border. Select a box for its details.",
    ...Object.entries(EDGE_LEGEND).map(([name, text]) => edges.some(({ kind }) => kind === name) && text),
    unlinkedCalls > 0 && `Not drawn: ${plural(unlinkedCalls, "read")} that nothing rests on.`,
    isCut && "This thread is too large to draw whole. The sections below have all of it.",
  ];
  return `<p class="small">${legend.filter(Boolean).join(" ")}</p>\n<div class="frame">${graphSvg(graph)}</div>`;
}

function layOut({ nodes, edges }: Graph, rankdir: "TB" | "LR") {
  const dagre: typeof import("@dagrejs/dagre") = require("@dagrejs/dagre");
  const layout = new dagre.Graph<GraphLabel, NodeLabel, EdgeLabel>();
  layout.setGraph({ rankdir, nodesep: 18, edgesep: 14, ranksep: rankdir === "TB" ? 44 : 70, marginx: 4, marginy: 4 });
  const idOf = (node: GraphNode) => `n${nodes.indexOf(node)}`;
  for (const node of nodes) layout.setNode(idOf(node), { width: WIDTH, height: HEIGHT });
  // Two edges between the same nodes share a route. A dispute is weighted so that it sits next to its target.
  for (const { from, to, kind } of edges) layout.setEdge(idOf(from), idOf(to), { weight: kind === "disputes" ? 4 : 1 });
  dagre.layout(layout);
  const { width = 0, height = 0 } = layout.graph();
  const routeOf = ({ from, to }: GraphEdge) => {
    const bends = layout.edge(idOf(from), idOf(to)).points?.slice(1, -1) ?? [];
    const endAt = (node: GraphNode, bend?: Point) => (bend ? [portOf(layout.node(idOf(node)), bend, rankdir)] : []);
    return [...endAt(from, bends[0]), ...bends, ...endAt(to, bends.at(-1))];
  };
  const drawn = [
    ...edges.map((edge) => arrow(edge, routeOf(edge))),
    ...nodes.map((node) => box(node, layout.node(idOf(node)))),
  ];
  return { width, height, drawn };
}

/** It reads from top to bottom, unless that is wider than a screen and left to right is narrower. */
function graphSvg(graph: Graph): string {
  const down = layOut(graph, "TB");
  const across = down.width > SCREEN_WIDTH ? layOut(graph, "LR") : down;
  const { width, height, drawn } = across.width < down.width ? across : down;
  const size = `width="${Math.ceil(width)}" height="${Math.ceil(height)}"`;
  return `<svg class="graph" ${size} role="group" aria-label="What rests on what">\n${drawn.join("\n")}\n</svg>`;
}

/** Dagre aims an edge at a box's centre, so it may cut behind the boxes beside it. This ends it on the side that faces `bend`. */
function portOf({ x = 0, y = 0 }: NodeLabel, bend: Point, rankdir: "TB" | "LR"): Point {
  const toward = (centre: number, target: number, most: number) =>
    centre + Math.max(-most, Math.min(most, target - centre));
  return rankdir === "TB"
    ? { x: toward(x, bend.x, WIDTH / 4), y: toward(y, bend.y, HEIGHT / 2) }
    : { x: toward(x, bend.x, WIDTH / 2), y: toward(y, bend.y, HEIGHT / 4) };
}

const spell = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;
const between = (one: Point, other: Point) => ({ x: (one.x + other.x) / 2, y: (one.y + other.y) / 2 });

/** An edge takes the colour of its source, so that a fall can be followed across the graph. */
function arrow({ from, kind }: GraphEdge, points: Point[]): string {
  const [start, bend, end] = [points[0], points.at(-2), points.at(-1)];
  if (!start || !bend || !end) return "";
  const curves = points.slice(1, -1).map((point, index) => {
    return `Q${spell(point)} ${spell(between(point, points[index + 2] ?? end))}`;
  });
  const degrees = Math.round((Math.atan2(end.y - bend.y, end.x - bend.x) * 180) / Math.PI);
  const tone = kind === "revised" ? "neutral" : kind === "contradicts" ? "bad" : from.status.tone;
  return [
    `<g class="edge ${kind} ${tone}"><path d="M${spell(start)}${curves.join("")}L${spell(end)}"/>`,
    `<polygon points="0,0 -9,-4 -9,4" transform="translate(${spell(end)}) rotate(${degrees})"/></g>`,
  ].join("");
}

function box({ kind, title, gist, status, anchor }: GraphNode, { x = 0, y = 0 }: NodeLabel): string {
  const corner = spell({ x: x - WIDTH / 2, y: y - HEIGHT / 2 });
  const shape = `width="${WIDTH}" height="${HEIGHT}" rx="${CORNERS[kind]}"`;
  const inner = WIDTH - 2 * PADDING;
  const lines = twoLines(gist).map((line, index) => `<text y="${37 + index * 16}">${escapeHtml(line)}</text>`);
  return [
    `<a href="#${anchor}" class="node ${kind} ${status.tone}"><title>${escapeHtml(oneLine(`${title}: ${gist}`, 300))}</title>`,
    `<g transform="translate(${corner})"><rect ${shape}/><rect ${shape} class="tint"/>`,
    // The nested svg clips text whose characters are wider than usual, such as Chinese.
    `<svg x="${PADDING}" width="${inner}" height="${HEIGHT}">`,
    `<text y="19" class="label">${escapeHtml(oneLine(title, LINE - 3 - status.word.length))}</text>`,
    `<text x="${inner}" y="19" class="word">${status.word}</text>${lines.join("")}</svg></g></a>`,
  ].join("");
}

function twoLines(text: string): string[] {
  const flat = oneLine(text, 3 * LINE);
  if (flat.length <= LINE) return [flat];
  const space = flat.lastIndexOf(" ", LINE);
  return space > 0 ? [flat.slice(0, space), clip(flat.slice(space + 1), LINE)] : [clip(flat, LINE)];
}
