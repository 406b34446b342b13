// Node-link diagrams. A container's `data-drawing-source` is the id of an element whose
// `data-drawing` attribute holds a `GraphDrawing` as JSON, or null.

import { showExplanation } from "./explain.js";
import { measureNode, separateNodes, stretchNodes } from "./node_placement.js";
import { ANIMATION_DURATION_MS } from "./page.js";
import cytoscape from "./vendor/cytoscape-3.35.1.js";

/**
 * @typedef {object} GraphNode
 * @property {string} id
 * @property {string} label
 * @property {?string} [sublabel] A further line of the label.
 * @property {string} colour
 * @property {string} [shape] A Cytoscape node shape.
 * @property {number} [x] With `y`, the position in pixels. Without them, the layout is computed.
 * @property {number} [y]
 * @property {boolean} [isCentre] Whether the node is the centre of a neighbourhood.
 * @property {string} [url] The page that a click opens.
 * @property {?string} [thumbnail] A data URL.
 */

/**
 * @typedef {object} EdgeOptions
 * @property {{word: string, word2: string, at: string}} [explain] The pair that a click explains.
 * @property {?("link" | "cut")} [kind] The edit of the pair.
 * @property {string} [label]
 * @property {boolean} [directed] Overrides the drawing's value.
 */

/**
 * @typedef {object} GraphDrawing
 * @property {GraphNode[]} nodes
 * @property {[string, string, ?number, EdgeOptions?][]} edges Each edge's source id, target id and cosine.
 * @property {boolean} [directed]
 */

const PADDING = 8;
const MAX_LINE_LENGTH = 15;
const MAX_LINE_COUNT = 3;
const MIN_LEGIBLE_ZOOM = 0.8;
const MAX_FITTED_ZOOM = 1.15;
const AREA_PER_LABEL_AREA = 5; // A computed layout has this much room for each node and its label.
const MIN_HEIGHT = 220;
const MAX_HEIGHT = 720;
const MAX_ITERATION_COUNT = 400;
const MAX_NODE_PAIR_COUNT = 6e6; // Summed over the iterations of a layout, each of which is quadratic.
const TOTAL_COOLING_FACTOR = 0.018;

/** Move `nodes` to a force-directed layout. It starts from a circle, so that a reload reproduces it. */
function runForceLayout(nodes, degreeByNode) {
  const iterationCount = Math.min(Math.ceil(MAX_NODE_PAIR_COUNT / nodes.length ** 2), MAX_ITERATION_COUNT);
  const getMinDegree = (edge) => Math.min(degreeByNode.get(edge.source()), degreeByNode.get(edge.target()));
  nodes.layout({ name: "circle", fit: false }).run();
  const options = {
    name: "cose",
    animate: false,
    fit: false,
    numIter: iterationCount,
    coolingFactor: TOTAL_COOLING_FACTOR ** (1 / iterationCount),
    idealEdgeLength: 80,
    // This divides an edge's force, so that densely connected nodes do not collapse.
    edgeElasticity: (edge) => 32 * getMinDegree(edge) ** 1.5,
    nodeRepulsion: 40_000,
    componentSpacing: 80,
  };
  nodes.cy().layout(options).run();
}

function buildStylesheet() {
  const theme = getComputedStyle(document.documentElement);
  const getColour = (name) => theme.getPropertyValue(`--${name}`).trim();
  const buildLineStyle = (name) => ({ "line-color": getColour(name), "target-arrow-color": getColour(name) });
  const textStyle = {
    color: getColour("text"),
    "font-family": "system-ui, sans-serif",
    "text-outline-color": getColour("surface"),
    "text-outline-width": 2,
    "text-events": "yes",
  };
  const styleBySelector = {
    node: {
      ...textStyle,
      "background-color": "data(colour)",
      "border-color": getColour("border-strong"),
      "border-width": 1,
      shape: (node) => node.data("shape") ?? "ellipse",
      width: "data(size)",
      height: "data(size)",
      label: "data(wrappedLabel)",
      "font-size": 13,
      "text-valign": "bottom",
      "text-margin-y": 3,
      "text-wrap": "wrap",
      "line-height": 1.15,
    },
    "node[y < 0], node.label-above": { "text-valign": "top", "text-margin-y": -3 },
    "node[?isCentre]": { "font-weight": "bold" },
    "node[?thumbnail]": {
      "background-image": "data(thumbnail)",
      "background-fit": "cover",
      "border-color": "data(colour)",
      "border-width": 3,
    },
    edge: { ...buildLineStyle("border-strong"), width: "data(width)", "line-opacity": "data(opacity)", "curve-style": "straight" },
    "edge[?directed]": { ...buildLineStyle("muted"), "target-arrow-shape": "triangle" },
    // Curves keep parallel edges apart. Two plain opposite edges coincide, as a double arrow.
    "edge[kind], edge[label], edge:loop": { "curve-style": "bezier", "control-point-step-size": 24 },
    "edge[label]": { ...textStyle, color: getColour("muted"), label: "data(label)", "font-size": 11, "text-rotation": "autorotate" },
    // An edge between two opposite neighbours coincides with the centre's edges, which must receive the click.
    "edge[opacity < 0.5][^kind]": { "z-compound-depth": "bottom" },
    "edge[kind]": { "line-style": "dashed", "line-opacity": 1, width: 2.5, "z-index": 1 },
    "edge[kind = 'link']": buildLineStyle("positive"),
    "edge[kind = 'cut']": { ...buildLineStyle("negative"), "line-dash-pattern": [3, 4] },
    "edge.highlighted": { "line-opacity": 1, "underlay-color": getColour("focus"), "underlay-opacity": 0.35, "underlay-padding": 3 },
  };
  return Object.entries(styleBySelector).map(([selector, style]) => ({ selector, style }));
}

/** Break `label` into lines. A very long one loses its middle, since its end may be a sense tag. */
function wrapLabel(label) {
  const lines = [""];
  for (const part of label.match(new RegExp(`[^\\s_/-]{1,${MAX_LINE_LENGTH}}[\\s_/-]?|.`, "gsu")) ?? []) {
    if (lines.at(-1) && lines.at(-1).length + part.length > MAX_LINE_LENGTH) lines.push("");
    lines[lines.length - 1] += part.replace(/\s/g, " ");
  }
  if (lines.length > MAX_LINE_COUNT) lines.splice(MAX_LINE_COUNT - 2, lines.length - MAX_LINE_COUNT + 1, `${lines[MAX_LINE_COUNT - 2]}…`);
  return lines;
}

/** Convert a `GraphDrawing` to Cytoscape's element definitions. */
function buildElements({ nodes, edges, directed }) {
  const labelById = new Map(nodes.map(({ id, label }) => [id, label]));
  const buildNode = (node) => ({
    ...node,
    id: `node ${node.id}`,
    size: (node.thumbnail ? 40 : 17) * (node.isCentre ? 1.5 : 1),
    wrappedLabel: [...wrapLabel(node.label), node.sublabel].filter(Boolean).join("\n"),
    tooltip: node.label,
  });
  const buildEdge = ([source, target, cosine, { kind, ...options } = {}]) => ({
    directed,
    ...options,
    ...(kind && { kind }),
    source: `node ${source}`,
    target: `node ${target}`,
    width: cosine === null ? 1 : 0.5 + (directed ? 1.5 : 3) * Math.max(cosine, 0),
    opacity: directed ? 0.5 : cosine === null ? 0.3 : 0.9,
    tooltip: [labelById.get(source), labelById.get(target), cosine?.toFixed(4), kind].filter(Boolean).join(" · "),
  });
  return [...nodes.map(buildNode), ...edges.map(buildEdge)].map((data) => ({ data }));
}

/** Fit the drawing to its container. Only one that is too small to read captures scrolling. */
function fitGraph(graph) {
  graph.maxZoom(MAX_FITTED_ZOOM).fit(undefined, PADDING);
  const isZoomable = graph.scratch("hasComputedLayout") === true && graph.zoom() < MIN_LEGIBLE_ZOOM;
  graph.userZoomingEnabled(isZoomable).userPanningEnabled(isZoomable);
  graph.container().classList.toggle("zoomable", isZoomable);
}

function createGraph(container) {
  const graph = cytoscape({ container, style: buildStylesheet(), autounselectify: true, boxSelectionEnabled: false });
  graph.on("tap", "node[url]", ({ target }) => location.assign(target.data("url")));
  graph.on("tap", "edge[explain]", ({ target }) => showExplanation(target.data("explain")));
  graph.on("mouseover mouseout", "node, edge", ({ type, target }) => {
    const isHovered = type === "mouseover";
    container.style.cursor = isHovered && (target.data("url") || target.data("explain")) ? "pointer" : "";
    container.title = isHovered ? target.data("tooltip") : "";
    (target.isNode() ? target.connectedEdges() : target).toggleClass("highlighted", isHovered);
  });
  graph.on("resize", () => graph.batching() || fitGraph(graph));
  return graph;
}

/** Put each label above its node if most of the node's edges lead downwards. */
function placeLabels(graph) {
  const balanceByNode = new Map(graph.nodes().map((node) => [node, 0]));
  for (const edge of graph.edges()) {
    const [source, target] = [edge.source(), edge.target()];
    const direction = Math.sign(target.position("y") - source.position("y"));
    balanceByNode.set(source, balanceByNode.get(source) + direction);
    balanceByNode.set(target, balanceByNode.get(target) - direction);
  }
  graph.nodes((node) => balanceByNode.get(node) > 0).addClass("label-above");
}

/** Compute a force-directed layout, and give the container the height that the labels need. */
function computeLayout(graph) {
  const nodes = graph.nodes();
  const boxes = nodes.map(measureNode);
  const area = AREA_PER_LABEL_AREA * boxes.reduce((total, box) => total + box.width * box.height, 0);
  const containerWidth = graph.container().clientWidth;
  const height = Math.min(Math.max(area / containerWidth, 1.1 * Math.sqrt(area), MIN_HEIGHT), MAX_HEIGHT);
  graph.container().style.height = `${height}px`;

  // A drawing that needs more area than the container has is laid out larger, and then zoomed out.
  const scale = Math.max(Math.sqrt(area / 2 / (containerWidth * height)), 1);
  const maxX = Math.max(scale * Math.min(containerWidth, 2.5 * height) - Math.max(...boxes.map((box) => box.width)) - 2 * PADDING, 1);
  const maxY = scale * height - Math.max(...boxes.map((box) => box.height)) - 2 * PADDING;
  const degreeByNode = new Map(nodes.map((node) => [node, node.degree()]));
  graph.batch(() => {
    graph.resize(); // The layout packs disconnected components into the container's aspect ratio.
    runForceLayout(nodes, degreeByNode);
    stretchNodes(nodes, maxX, maxY);
    placeLabels(graph);
  });
  const nodesByDegree = nodes.sort((first, second) => degreeByNode.get(second) - degreeByNode.get(first));
  separateNodes(nodesByDegree, ({ x }) => x > -1 && x < maxX + 1);
}

/** Apply the drawing's own positions. A node whose label would overlap moves away from the origin. */
function applyPositions(nodes) {
  nodes.positions((node) => ({ x: node.data("x"), y: node.data("y") }));
  separateNodes(nodes, ({ x, y }, start) => Math.hypot(x, y) >= Math.hypot(start.x, start.y));
}

function drawGraph(graph) {
  const sourceElement = document.getElementById(graph.container().dataset.drawingSource);
  const drawing = JSON.parse(sourceElement.dataset.drawing);
  const previousPositions = new Map(graph.nodes().map((node) => [node.id(), { ...node.position() }]));
  graph.elements().stop().remove();
  if (!drawing) return;

  const nodes = graph.add(buildElements(drawing)).nodes();
  const hasPositions = "x" in drawing.nodes[0];
  if (hasPositions) applyPositions(nodes);
  else computeLayout(graph);
  graph.scratch("hasComputedLayout", !hasPositions);
  fitGraph(graph);
  if (!ANIMATION_DURATION_MS) return;

  // Animate the nodes of the previous drawing from their old positions.
  for (const node of nodes.filter((candidate) => previousPositions.has(candidate.id()))) {
    const position = { ...node.position() };
    node.position(previousPositions.get(node.id())).animate({ position }, { duration: ANIMATION_DURATION_MS / 2 });
  }
}

const graphs = [...document.querySelectorAll("[data-drawing-source]")].map(createGraph);

/** Draw every graph of the page from the current `data-drawing` of its source element. */
export function redrawGraphs() {
  graphs.forEach(drawGraph);
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const graph of graphs) graph.style(buildStylesheet());
});
redrawGraphs();
