// A pannable, zoomable scatter plot of words on a 2D canvas.

import { LabelLayer } from "./label_layer.js";
import { ANIMATION_DURATION_MS } from "./page.js";
import { PointRaster } from "./point_raster.js";

/**
 * @typedef {object} MapPoints
 * @property {string[]} words
 * @property {Float32Array} x With `y`, each word's position, in units of the layout's longer side. NaN hides it.
 * @property {Float32Array} y
 * @property {Uint32Array} rankedIndices The order of labelling. It starts with one word of each community.
 * @property {number} communityCount
 */

/**
 * @typedef {object} Highlights
 * @property {{colour: string, shape: string, zIndex: number}[]} styles A higher `zIndex` is drawn on top.
 * @property {Uint16Array} styleIndices Each word's style.
 * @property {?Uint8Array} selectionMask Whether each word is selected, or null if there is no selection.
 * @property {number} wordIndex The word to mark, or -1.
 * @property {number[]} neighbourIndices Its neighbours.
 * @property {[number, number, number][]} trails The index, and the earlier x and y, of some words.
 */

/** @typedef {{zoom: number, x: number, y: number}} Viewport At a zoom of 1, the shorter side is one map unit. */

const MIN_ZOOM = 0.2;
const MAX_ZOOM = 2000;
const MAX_PIXEL_RATIO = 2;
const OPACITY = 0.9;
const MIN_RADIUS = 0.6; // All lengths are in CSS pixels.
const MAX_RADIUS = 4.5;
const HIT_RADIUS = 10;
const MARK_RADIUS = 7;
const FIT_MARGIN = 30;
const MAP_OUTLIERS = { fraction: 0.001, minDistance: 0 }; // Those that a fit omits: see `computeBounds`.
const SELECTION_OUTLIERS = { fraction: 0.02, minDistance: 0.5 };
const MAX_LABEL_CANDIDATES = 3000;
const MAX_LABEL_ATTEMPTS = 400;
const MAX_LABEL_SPACING = 22;
const SPACING_PER_DENSITY = 2000; // The label spacing at one point per square pixel.
const TILES_PER_SIDE = 32;
const LEHMER_MULTIPLIER = 48271; // With the modulus, the MINSTD random number generator.
const LEHMER_MODULUS = 2 ** 31 - 1;
const THEME_COLOURS = ["text", "muted", "surface", "accent", "unselected"];

function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

/** Return the weight of the start of an animation, which falls from 1 to 0 with a quadratic ease-out. */
function computeStartWeight(startTime) {
  return ANIMATION_DURATION_MS && Math.max(0, 1 - (performance.now() - startTime) / ANIMATION_DURATION_MS) ** 2;
}

/**
 * Return the bounds of the finite `coordinates`, without the outliers: those in the `fraction` at each end that
 * are more than `minDistance` times the extent of the others away from them.
 */
function computeBounds(coordinates, { fraction, minDistance }) {
  const sorted = coordinates.filter(Number.isFinite).sort();
  const endCount = Math.floor(fraction * sorted.length);
  const [lower, upper] = [sorted[endCount], sorted.at(-1 - endCount)];
  const margin = minDistance * (upper - lower);
  return [sorted.find((value) => value >= lower - margin), sorted.findLast((value) => value <= upper + margin)];
}

/** A plot of words. It dispatches `viewportchange` after each pan or zoom. A word index of -1 means no word. */
export class ScatterPlot extends EventTarget {
  /** @type {Viewport} */
  viewport = { zoom: 1, x: 0, y: 0 };
  hoveredIndex = -1;
  /** @type {[number, number][]} The lasso that is being drawn, in pixels. */
  lassoVertices = [];
  #viewportAnimation = { startTime: -Infinity };
  #pointAnimation = { startTime: -Infinity };
  #frameRequestId = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    super();
    this.canvas = canvas;
    this.context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
    this.resetCanvas();
    new ResizeObserver(() => this.resetCanvas()).observe(canvas);
  }

  /** Adapt to the canvas's current size and the page's current theme. */
  resetCanvas() {
    const { canvas } = this;
    const [width, height] = [Math.max(1, canvas.clientWidth), Math.max(1, canvas.clientHeight)];
    const pixelRatio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    [canvas.width, canvas.height] = [Math.round(width * pixelRatio), Math.round(height * pixelRatio)];
    this.context.scale(pixelRatio, pixelRatio);
    const pageStyle = getComputedStyle(canvas);
    const theme = Object.fromEntries(THEME_COLOURS.map((name) => [name, pageStyle.getPropertyValue(`--${name}`)]));
    Object.assign(this, { width, height, pixelRatio, theme });
    this.raster = new PointRaster(canvas.width, canvas.height, MAX_RADIUS * pixelRatio + 1);
    this.labels = new LabelLayer(this.context, { width, height, pixelRatio }, theme);
    this.drawFrame();
  }

  /**
   * Display a map. If `points` is another object than before, the words move from their old positions.
   * @param {MapPoints} points
   * @param {Highlights} highlights
   */
  setData(points, highlights) {
    const previous = this.points;
    if (points !== previous) {
      this.screenX = new Float32Array(points.words.length);
      this.screenY = new Float32Array(points.words.length);
      this.hoveredIndex = -1;
      this.drawingOrder = computeDrawingOrder(points);
      const isAnimated = previous && ANIMATION_DURATION_MS;
      const start = isAnimated ? findStartPositions(previous, points) : points;
      this.#pointAnimation = { start, startTime: isAnimated ? performance.now() : -Infinity };
    }
    const { selectionMask } = highlights;
    const selectedIndices = points.rankedIndices.filter((index) => !selectionMask || selectionMask[index]);
    Object.assign(this, { points, highlights, selectedIndices });
    Object.assign(this, groupLayers(points, this.#pointAnimation.start, this.drawingOrder, highlights));
    this.requestFrame();
  }

  /** Schedule a redraw, unless one is pending. */
  requestFrame() {
    this.#frameRequestId ||= requestAnimationFrame(() => {
      this.#frameRequestId = 0;
      this.drawFrame();
    });
  }

  /**
   * @param {Viewport} viewport
   * @param {{animate?: boolean}} [options]
   */
  setViewport({ zoom, x, y }, { animate = false } = {}) {
    this.#viewportAnimation = { start: this.viewport, startTime: animate ? performance.now() : -Infinity };
    this.viewport = { zoom: clamp(zoom, MIN_ZOOM, MAX_ZOOM), x, y };
    this.requestFrame();
    this.dispatchEvent(new Event("viewportchange"));
  }

  /** @returns {number} Pixels per map unit. */
  get scale() {
    return this.viewport.zoom * Math.min(this.width, this.height);
  }

  /** Return the map coordinates of a pixel of the canvas. */
  convertToMap(pixelX, pixelY) {
    const { scale, viewport } = this;
    return [viewport.x + (pixelX - this.width / 2) / scale, viewport.y + (pixelY - this.height / 2) / scale];
  }

  /** Move the map `deltaX` pixels to the right, and `deltaY` down. */
  panBy(deltaX, deltaY) {
    const { zoom, x, y } = this.viewport;
    this.setViewport({ zoom, x: x - deltaX / this.scale, y: y - deltaY / this.scale });
  }

  /** Multiply the zoom by `factor`, keeping one pixel of the canvas fixed. */
  zoomBy(factor, pixelX = this.width / 2, pixelY = this.height / 2) {
    const { zoom, x, y } = this.viewport;
    const [fixedX, fixedY] = this.convertToMap(pixelX, pixelY);
    const ratio = zoom / clamp(zoom * factor, MIN_ZOOM, MAX_ZOOM);
    this.setViewport({ zoom: zoom / ratio, x: fixedX + (x - fixedX) * ratio, y: fixedY + (y - fixedY) * ratio });
  }

  /**
   * Return the viewport that shows some words except outliers, or the current one if none has a position.
   * @param {ArrayLike<number>} [indices] By default, all words.
   * @returns {Viewport}
   */
  computeFit(indices) {
    const [[left, right], [top, bottom]] = [this.points.x, this.points.y].map((coordinates) =>
      indices
        ? computeBounds(Float32Array.from(indices, (index) => coordinates[index]), SELECTION_OUTLIERS)
        : computeBounds(coordinates, MAP_OUTLIERS),
    );
    if (left === undefined) return this.viewport;
    const scale = Math.min((this.width - 2 * FIT_MARGIN) / (right - left), (this.height - 2 * FIT_MARGIN) / (bottom - top));
    const zoom = Math.min(scale / Math.min(this.width, this.height), 2 * this.#detailZoom);
    return { zoom, x: (left + right) / 2, y: (top + bottom) / 2 };
  }

  /** Return the viewport that is centred on the marked word, at a zoom that separates it from its neighbours. */
  computeWordFit() {
    const [x, y] = [this.points.x[this.highlights.wordIndex], this.points.y[this.highlights.wordIndex]];
    return Number.isFinite(x) ? { zoom: Math.max(this.viewport.zoom, this.#detailZoom), x, y } : this.viewport;
  }

  /** Return the index of the word whose label is at a pixel, or else of the nearest within `HIT_RADIUS`. */
  findWordAt(x, y) {
    const { screenX = [], screenY } = this;
    let [nearestIndex, minSquaredDistance] = [-1, HIT_RADIUS ** 2];
    const { wordIndex } = this.highlights ?? {};
    if (Math.hypot(screenX[wordIndex] - x, screenY?.[wordIndex] - y) <= MARK_RADIUS) return wordIndex;
    const labelBox = this.labels.boxes.find(
      ({ left, top, width, height }) => x >= left && x < left + width && y >= top && y < top + height,
    );
    if (labelBox) return labelBox.index;
    for (let index = 0; index < screenX.length; index++) {
      const squaredDistance = (screenX[index] - x) ** 2 + (screenY[index] - y) ** 2;
      if (squaredDistance < minSquaredDistance) [nearestIndex, minSquaredDistance] = [index, squaredDistance];
    }
    return nearestIndex;
  }

  /** Mark and label the word `index`, in addition to `highlights.wordIndex`. */
  setHoveredWord(index) {
    if (index === this.hoveredIndex) return;
    this.hoveredIndex = index;
    this.requestFrame();
  }

  /** Draw the plot now, and schedule the next frame of any animation. */
  drawFrame() {
    this.raster.clear(this.theme.surface);
    if (!this.points) return this.raster.copyTo(this.context);
    const viewportWeight = computeStartWeight(this.#viewportAnimation.startTime);
    const pointWeight = computeStartWeight(this.#pointAnimation.startTime);
    const { viewport } = this;
    const start = viewportWeight ? this.#viewportAnimation.start : viewport;
    const interpolate = (end, begin) => end + viewportWeight * (begin - end);
    const zoom = 1 / interpolate(1 / viewport.zoom, 1 / start.zoom);
    const scale = zoom * Math.min(this.width, this.height);
    const originX = this.width / 2 - scale * interpolate(viewport.x, start.x);
    const originY = this.height / 2 - scale * interpolate(viewport.y, start.y);
    const startPositions = this.#pointAnimation.start;
    projectAxis(this.screenX, this.points.x, startPositions.x, pointWeight, scale, originX);
    projectAxis(this.screenY, this.points.y, startPositions.y, pointWeight, scale, originY);

    const { radius, visibleCount } = this.#drawPoints(zoom, scale, originX, originY, pointWeight);
    this.#drawLines(scale, originX, originY);
    this.#drawLabels(radius, visibleCount);
    if (viewportWeight || pointWeight) this.requestFrame();
  }

  /** The zoom at which the canvas shows a few dozen words. */
  get #detailZoom() {
    return Math.max(1, Math.sqrt(this.points.words.length) / 2);
  }

  /** Return the `radius` of a selected word's marker, and the `visibleCount` of such words. */
  #drawPoints(zoom, scale, originX, originY, startWeight) {
    const { raster, pixelRatio } = this;
    const transform = { scale: scale * pixelRatio, originX: originX * pixelRatio, originY: originY * pixelRatio, startWeight };
    const computeRadius = (count) =>
      clamp(0.26 * Math.min(this.width, this.height) * Math.sqrt(zoom / count), MIN_RADIUS, MAX_RADIUS);
    const unselectedRadius = computeRadius(this.points.words.length);
    const radius = Math.min(computeRadius(this.selectedIndices.length), unselectedRadius + 1);
    const unselectedStyles = this.highlights.styles.map(() => ({ colour: this.theme.unselected, shape: "ellipse" }));
    raster.drawLayer(this.unselectedLayer, { styles: unselectedStyles, opacity: 1, radius: unselectedRadius * pixelRatio }, transform);
    const markers = { styles: this.highlights.styles, opacity: OPACITY, radius: radius * pixelRatio };
    const visibleCount = raster.drawLayer(this.selectedLayer, markers, transform);
    raster.copyTo(this.context);
    return { radius, visibleCount };
  }

  #drawLines(scale, originX, originY) {
    const { context, screenX, screenY, theme } = this;
    const { wordIndex, neighbourIndices, trails } = this.highlights;
    const strokePath = (strokeStyle, lineWidth, addSegments) => {
      Object.assign(context, { strokeStyle, lineWidth });
      context.beginPath();
      addSegments();
      context.stroke();
    };
    const addRing = (index, radius) => {
      context.moveTo(screenX[index] + radius, screenY[index]);
      context.arc(screenX[index], screenY[index], radius, 0, 2 * Math.PI);
    };
    const addLine = (x, y, index) => {
      if (Number.isNaN(x)) return;
      context.moveTo(x, y);
      context.lineTo(screenX[index], screenY[index]);
    };
    strokePath(theme.text, 1, () => {
      for (const [index, x, y] of trails) {
        addLine(originX + scale * x, originY + scale * y, index);
        addRing(index, MAX_RADIUS);
      }
    });
    strokePath(theme.accent, 1, () => {
      for (const index of neighbourIndices) addLine(screenX[wordIndex], screenY[wordIndex], index);
    });
    strokePath(theme.text, 2, () => {
      for (const index of [wordIndex, this.hoveredIndex]) if (index >= 0) addRing(index, MARK_RADIUS);
    });
    strokePath(theme.accent, 2, () => {
      for (const [x, y] of this.lassoVertices) context.lineTo(x, y);
      context.closePath();
    });
  }

  #drawLabels(radius, visibleCount) {
    const { labels, screenX, screenY, hoveredIndex } = this;
    const { words, rankedIndices, communityCount } = this.points;
    const { wordIndex, neighbourIndices, trails, selectionMask } = this.highlights;
    const attemptedIndices = new Set();
    const addLabel = (index, style, offset, spacing = 0) => {
      if (attemptedIndices.has(index) || !labels.containsPoint(screenX[index], screenY[index])) return;
      attemptedIndices.add(index);
      labels.addLabel(index, words[index], screenX[index], screenY[index], { style, offset, spacing });
    };
    labels.clear();
    for (const index of [wordIndex, hoveredIndex]) addLabel(index, "selected", MARK_RADIUS + 1);
    for (const index of attemptedIndices) {
      labels.reserveBox({ left: screenX[index], top: screenY[index], width: 0, height: 0 }, MARK_RADIUS);
    }
    const mostTypicalIndices = rankedIndices.subarray(0, communityCount).filter((index) => selectionMask?.[index] ?? true);
    for (const index of [...neighbourIndices, ...trails.map(([index]) => index), ...mostTypicalIndices]) {
      addLabel(index, "prominent", radius);
    }

    // Where the points are dense, the other labels are sparse, so that they do not hide them.
    const spacing = Math.min((SPACING_PER_DENSITY * visibleCount) / (this.width * this.height), MAX_LABEL_SPACING);
    for (const box of labels.boxes) labels.reserveBox(box, spacing);
    for (const index of this.#listLabelCandidates()) {
      if (attemptedIndices.size >= MAX_LABEL_ATTEMPTS) break;
      if (labels.isFree(screenX[index], screenY[index])) addLabel(index, "normal", radius, spacing);
    }
  }

  /** Return the most typical of the selected words that are on the canvas. */
  #listLabelCandidates() {
    const { selectedIndices, screenX, screenY, width, height } = this;
    const candidates = [];
    for (let rank = 0; rank < selectedIndices.length && candidates.length < MAX_LABEL_CANDIDATES; rank++) {
      const index = selectedIndices[rank];
      if (screenX[index] >= 0 && screenX[index] < width && screenY[index] >= 0 && screenY[index] < height) {
        candidates.push(index);
      }
    }
    return candidates;
  }
}

/** Write the pixel coordinates of one axis to `output`, at `startWeight` of the way back to `start`. */
function projectAxis(output, end, start, startWeight, scale, origin) {
  for (let index = 0; index < output.length; index++) {
    output[index] = origin + scale * (end[index] + startWeight * (start[index] - end[index]));
  }
}

/** Return the `x` and `y` of the words of `points` in `previous`, or their own if they were not drawn there. */
function findStartPositions(previous, points) {
  const hasSameWords = points.words.every((word, index) => word === previous.words[index]);
  const indexByWord = new Map(hasSameWords ? [] : previous.words.map((word, index) => [word, index]));
  const [x, y] = [points.x.slice(), points.y.slice()];
  points.words.forEach((word, index) => {
    const previousIndex = hasSameWords ? index : indexByWord.get(word);
    if (!Number.isFinite(previous.x[previousIndex])) return;
    x[index] = previous.x[previousIndex];
    y[index] = previous.y[previousIndex];
  });
  return { x, y };
}

/**
 * Return all indices by tile of the map, which suits the CPU cache, and in a fixed random order within a tile.
 * Overlapping points then show each style in proportion to its words, and not only the last style.
 */
function computeDrawingOrder({ x, y }) {
  const tiles = Array.from({ length: TILES_PER_SIDE ** 2 }, () => []);
  const findTile = (coordinate) => clamp(TILES_PER_SIDE * (coordinate + 0.5), 0, TILES_PER_SIDE - 1) | 0;
  for (let index = 0, seed = 1; index < x.length; index++) {
    const tile = tiles[TILES_PER_SIDE * findTile(y[index]) + findTile(x[index])];
    seed = (seed * LEHMER_MULTIPLIER) % LEHMER_MODULUS;
    const position = seed % (tile.length + 1); // The inside-out Fisher–Yates shuffle.
    tile.push(tile[position] ?? index);
    tile[position] = index;
  }
  return [].concat(...tiles);
}

/**
 * Return the `selectedLayer` and the `unselectedLayer`, with their words by `zIndex` and then in `drawingOrder`.
 * A layer has its own copy of its coordinates, because reading them by index misses the CPU cache.
 */
function groupLayers(points, start, drawingOrder, { styles, styleIndices, selectionMask }) {
  const zIndices = [...new Set(styles.map(({ zIndex }) => zIndex))].sort((left, right) => left - right);
  const [indexGroups, unselectedIndices] = [zIndices.map(() => []), []];
  const groupByStyle = styles.map(({ zIndex }) => indexGroups[zIndices.indexOf(zIndex)]);
  for (const index of drawingOrder) {
    (!selectionMask || selectionMask[index] ? groupByStyle[styleIndices[index]] : unselectedIndices).push(index);
  }
  const gatherLayer = (indices) => {
    const paths = new Float32Array(4 * indices.length);
    [points.x, points.y, start.x, start.y].forEach((coordinates, column) => {
      for (let row = 0; row < indices.length; row++) paths[4 * row + column] = coordinates[indices[row]];
    });
    return { paths, styleIndices: new Uint16Array(indices.map((index) => styleIndices[index])) };
  };
  return { selectedLayer: gatherLayer([].concat(...indexGroups)), unselectedLayer: gatherLayer(unselectedIndices) };
}
