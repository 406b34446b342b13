// Move the nodes of a Cytoscape graph so that they fill an area and their labels do not overlap.

const GAP = 3;
const MIN_NODE_DISTANCE = 48; // A shorter edge would be hard to see and to click.
const SEARCH_STEP = 5;
const MAX_DISTORTION = 2.5;

/** Return the rectangle around a node and its label, relative to the node's position. */
export function measureNode(node) {
  const { x, y } = node.position();
  const { x1, x2, y1, y2, w, h } = node.boundingBox({ includeOverlays: false });
  return { left: x1 - x, right: x2 - x, top: y1 - y, bottom: y2 - y, width: w, height: h };
}

/** Scale the positions of `nodes` to `width` by `height` pixels, with a bounded distortion. */
export function stretchNodes(nodes, width, height) {
  const { x1, y1, x2, y2 } = measurePositions(nodes);
  const [xScale, yScale] = [width / (x2 - x1 || 1), height / (y2 - y1 || 1)];
  const maxScale = MAX_DISTORTION * Math.min(xScale, yScale);
  nodes.positions((node) => ({
    x: width / 2 + (node.position("x") - (x1 + x2) / 2) * Math.min(xScale, maxScale),
    y: height / 2 + (node.position("y") - (y1 + y2) / 2) * Math.min(yScale, maxScale),
  }));
}

function measurePositions(nodes) {
  const [xs, ys] = ["x", "y"].map((axis) => nodes.map((node) => node.position(axis)));
  return { x1: Math.min(...xs), y1: Math.min(...ys), x2: Math.max(...xs), y2: Math.max(...ys) };
}

/** Yield `origin`, and then the points of ever larger circles around it. */
function* iterateCandidates(origin) {
  yield origin;
  for (let radius = SEARCH_STEP; ; radius += SEARCH_STEP) {
    const pointCount = Math.min(Math.ceil((2 * Math.PI * radius) / SEARCH_STEP), 48);
    for (let index = 0; index < pointCount; index++) {
      const angle = (2 * Math.PI * index) / pointCount;
      yield { x: origin.x + radius * Math.cos(angle), y: origin.y + radius * Math.sin(angle) };
    }
  }
}

function hasCollision(box, other) {
  const hasOverlap = box.x1 < other.x2 && other.x1 < box.x2 && box.y1 < other.y2 && other.y1 < box.y2;
  return hasOverlap || (box.x - other.x) ** 2 + (box.y - other.y) ** 2 < MIN_NODE_DISTANCE ** 2;
}

/**
 * Move each node in turn to the nearest position at which it overlaps no earlier node or label.
 * @param {object} nodes A Cytoscape collection.
 * @param {(position: object, start: object) => boolean} isAllowed Whether a node may move from
 *   `start` to `position`. The allowed region must be unbounded.
 */
export function separateNodes(nodes, isAllowed) {
  const occupiedBoxes = [];
  const extents = nodes.map(measureNode); // A measurement after a move would recompute the edges.
  for (const [index, node] of [...nodes].entries()) {
    const { left, right, top, bottom } = extents[index];
    const start = { ...node.position() };
    for (const { x, y } of iterateCandidates(start)) {
      const box = { x, y, x1: x + left, x2: x + right + GAP, y1: y + top, y2: y + bottom + GAP };
      if (!isAllowed({ x, y }, start) || occupiedBoxes.some((other) => hasCollision(box, other))) continue;
      occupiedBoxes.push(box);
      break;
    }
  }
  nodes.positions((_, index) => ({ x: occupiedBoxes[index].x, y: occupiedBoxes[index].y }));
}
