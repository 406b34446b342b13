// Pointer, wheel and keyboard input for a `ScatterPlot`.

const MAX_CLICK_DISTANCE = 4; // Pixels. A longer pointer movement is a drag.
const MIN_VERTEX_DISTANCE = 3; // Pixels.
const MAX_LASSO_VERTICES = 40; // Every link of the page repeats them.
const KEY_PAN_DISTANCE = 60; // Pixels.
const WHEEL_DELTA_PER_E_FOLD = 400; // The scroll distance that zooms by a factor of e.

/** The factor by which a key or a button zooms. */
export const ZOOM_STEP = 1.5;

/** Remove the vertices that change the polygon's area least, by Visvalingam's algorithm. */
function simplifyPolygon(vertices) {
  const remaining = [...vertices];
  const computeArea = ([x, y], index) => {
    const [[previousX, previousY], [nextX, nextY]] = [remaining.at(index - 1), remaining[(index + 1) % remaining.length]];
    return Math.abs((previousX - x) * (nextY - y) - (previousY - y) * (nextX - x));
  };
  while (remaining.length > MAX_LASSO_VERTICES) {
    const areas = remaining.map(computeArea);
    remaining.splice(areas.indexOf(Math.min(...areas)), 1);
  }
  return remaining;
}

/**
 * Make a plot pan, zoom and hover, and report the other gestures.
 * @param {import("./scatter_plot.js").ScatterPlot} plot
 * @param {object} handlers
 * @param {() => boolean} handlers.isLassoActive Whether a drag without Shift draws a lasso.
 * @param {(vertices: [number, number][]) => void} handlers.selectPolygon Receives a lasso, in pixels.
 * @param {(index: number) => void} handlers.activateWord Receives the word that was clicked, or -1.
 */
export function addGestures(plot, { isLassoActive, selectPolygon, activateWord }) {
  const { canvas } = plot;
  const positionByPointer = new Map();
  let dragDistance = 0;

  function setLasso(vertices) {
    plot.lassoVertices = vertices;
    plot.requestFrame();
  }

  function dragPointer(pointerId, x, y) {
    const [previousX, previousY] = positionByPointer.get(pointerId);
    positionByPointer.set(pointerId, [x, y]);
    dragDistance += Math.hypot(x - previousX, y - previousY);
    const otherPointer = [...positionByPointer].find(([id]) => id !== pointerId);
    if (otherPointer) {
      const [otherX, otherY] = otherPointer[1];
      const measureDistance = (fromX, fromY) => Math.max(1, Math.hypot(fromX - otherX, fromY - otherY));
      plot.zoomBy(measureDistance(x, y) / measureDistance(previousX, previousY), otherX, otherY);
    } else if (plot.lassoVertices.length) {
      const [lastX, lastY] = plot.lassoVertices.at(-1);
      if (Math.hypot(x - lastX, y - lastY) >= MIN_VERTEX_DISTANCE) setLasso([...plot.lassoVertices, [x, y]]);
    } else {
      plot.panBy(x - previousX, y - previousY);
    }
  }

  canvas.addEventListener("pointerdown", ({ pointerId, button, shiftKey, offsetX, offsetY }) => {
    if (button !== 0) return;
    canvas.setPointerCapture(pointerId);
    positionByPointer.set(pointerId, [offsetX, offsetY]);
    const isFirstPointer = positionByPointer.size === 1;
    dragDistance = isFirstPointer ? 0 : Infinity;
    setLasso(isFirstPointer && (shiftKey || isLassoActive()) ? [[offsetX, offsetY]] : []);
  });
  canvas.addEventListener("pointermove", ({ pointerId, shiftKey, offsetX, offsetY }) => {
    if (positionByPointer.has(pointerId)) return dragPointer(pointerId, offsetX, offsetY);
    plot.setHoveredWord(plot.findWordAt(offsetX, offsetY));
    canvas.style.cursor = shiftKey || isLassoActive() ? "crosshair" : plot.hoveredIndex < 0 ? "grab" : "pointer";
  });
  canvas.addEventListener("pointerup", ({ pointerId, offsetX, offsetY }) => {
    if (!positionByPointer.has(pointerId)) return;
    if (dragDistance < MAX_CLICK_DISTANCE) activateWord(plot.findWordAt(offsetX, offsetY));
    else if (plot.lassoVertices.length >= 3) selectPolygon(simplifyPolygon(plot.lassoVertices));
  });
  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, ({ pointerId }) => {
      positionByPointer.delete(pointerId);
      setLasso([]);
    });
  }
  canvas.addEventListener("pointerleave", () => plot.setHoveredWord(-1));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    plot.zoomBy(Math.exp(-event.deltaY / WHEEL_DELTA_PER_E_FOLD), event.offsetX, event.offsetY);
  });

  const keyHandlers = {
    ArrowLeft: () => plot.panBy(KEY_PAN_DISTANCE, 0),
    ArrowRight: () => plot.panBy(-KEY_PAN_DISTANCE, 0),
    ArrowUp: () => plot.panBy(0, KEY_PAN_DISTANCE),
    ArrowDown: () => plot.panBy(0, -KEY_PAN_DISTANCE),
    "+": () => plot.zoomBy(ZOOM_STEP),
    "=": () => plot.zoomBy(ZOOM_STEP),
    "-": () => plot.zoomBy(1 / ZOOM_STEP),
    Enter: () => activateWord(plot.highlights?.wordIndex ?? -1),
  };
  canvas.addEventListener("keydown", (event) => {
    if (!(event.key in keyHandlers) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keyHandlers[event.key]();
  });
}
