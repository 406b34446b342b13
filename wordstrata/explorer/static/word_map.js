// The Map view. The server derives the key, the selection and the lists from the URL, and this draws them.

import { ANIMATION_DURATION_MS, buildUrl, fetchWithToken, refreshPage, showStatus, updateQueryString } from "./page.js";
import { addGestures, ZOOM_STEP } from "./plot_gestures.js";
import { ScatterPlot } from "./scatter_plot.js";

/**
 * @typedef {object} MapState Its other properties are those of `Highlights`, with arrays in Base64.
 * @property {string} pointsUrl The URL of the `MapPoints`.
 * @property {{at: string, anchor: string, since: string}} fields The resolved arguments.
 * @property {string} colour The colour that the key shows.
 * @property {{run: string, refs: string[]}} timeline The versions of the slider.
 * @property {string} focusHash Identifies the anchor, the word and the selection.
 */

const URL_UPDATE_DELAY_MS = 200;
const SLIDER_DELAY_MS = 120; // The server cannot cancel the steps that a drag passes, so they are not requested.
const STEP_DURATION_MS = 900 + ANIMATION_DURATION_MS;
const MAX_CACHED_MAPS = 8;
const CLEARED_SELECTION = { community: null, category: null, lasso: null, lasso_at: null, lasso_anchor: null, page: null };

const form = document.getElementById("map-form");
const wordList = document.getElementById("word-list");
const slider = document.getElementById("step");
const playButton = document.getElementById("play");
const lassoButton = document.getElementById("lasso");
const canvas = document.querySelector("canvas");
const pointsByUrl = new Map();

/** Exported for the tests and the benchmark. */
export const plot = new ScatterPlot(canvas);

/** @type {MapState} */
let state;
let viewportTimeout;
let sliderTimeout;
let playback = null; // A new object identifies each run of the player.

function decodeArray(ArrayType, base64) {
  return new ArrayType(Uint8Array.fromBase64(base64).buffer);
}

async function loadPoints(url) {
  if (!pointsByUrl.has(url)) {
    const points = await (await fetchWithToken(url)).json();
    const [x, y] = [points.x, points.y].map((base64) => decodeArray(Float32Array, base64));
    if (pointsByUrl.size >= MAX_CACHED_MAPS) pointsByUrl.delete(pointsByUrl.keys().next().value);
    pointsByUrl.set(url, { ...points, x, y, rankedIndices: decodeArray(Uint32Array, points.rankedIndices) });
  }
  return pointsByUrl.get(url);
}

function readKeyStyles() {
  return [...document.querySelectorAll("#key .marker")].map((marker) => {
    const { shape, zIndex } = marker.dataset;
    return { colour: getComputedStyle(marker).backgroundColor, shape, zIndex: Number(zIndex) };
  });
}

/** Draw the state that the server wrote to the page. Returns false if that failed or a later state replaced it. */
async function loadState() {
  const loadedState = (state = JSON.parse(document.getElementById("notices").dataset.state));
  const { fields, timeline, entryIndices, selectionMask } = state;
  [form.at.value, form.anchor.value, form.colour.value] = [fields.at, fields.anchor, state.colour];
  form.word.dataset.suggestionsUrl = `/words?${new URLSearchParams({ at: fields.at })}`;
  slider.max = timeline.refs.length - 1;
  slider.value = timeline.refs.indexOf(fields.at);
  slider.disabled = playButton.disabled = timeline.refs.length < 2;
  const points = await loadPoints(state.pointsUrl).catch(({ message }) => showStatus(message));
  if (!points || loadedState !== state) return false;
  plot.setData(points, {
    ...state,
    styles: readKeyStyles(),
    styleIndices: decodeArray(Uint16Array, entryIndices),
    selectionMask: selectionMask && decodeArray(Uint8Array, selectionMask),
  });
  canvas.ariaBusy = "false";
  return true;
}

/** Return the viewport of the "word", or of the "selection", which without one is the whole map. */
function computeFocus(focus) {
  if (focus === "word") return plot.computeWordFit();
  return plot.computeFit(state.selectionMask ? plot.selectedIndices : undefined);
}

function formatCoordinate(coordinate) {
  return Number(coordinate.toFixed(Math.ceil(Math.log10(plot.scale))));
}

/** Write the viewport to the URL, with the hash of the state for which the user chose it. */
function storeViewport() {
  clearTimeout(viewportTimeout);
  if (!plot.points) return;
  const { zoom, x, y } = plot.viewport;
  const parts = [Number(zoom.toPrecision(4)), formatCoordinate(x), formatCoordinate(y), state.focusHash];
  updateQueryString({ zoom: parts.join("_") });
}

/** Return the viewport in the URL, unless it is malformed or another view has since changed the word. */
function parseViewport() {
  const parts = new URLSearchParams(location.search).get("zoom")?.split("_") ?? [];
  const [zoom, x, y] = parts.map(Number);
  const isCurrent = (parts[3] ?? state.focusHash) === state.focusHash;
  return isCurrent && [zoom, x, y].every(Number.isFinite) ? { zoom, x, y } : null;
}

/**
 * Change the URL's arguments, and show the result without a navigation.
 * @param {import("./page.js").Parameters} parameters
 * @param {{focus?: "word" | "selection", push?: boolean}} [options] `focus` moves the viewport.
 * @returns {Promise<boolean>} False if the request failed or a later one replaced it.
 */
async function updateMap(parameters, { focus, push = true } = {}) {
  storeViewport();
  canvas.ariaBusy = "true";
  const [{ scrollTop }, listText] = [wordList.querySelector("ol"), wordList.textContent];
  const hadFocus = document.activeElement !== document.body;
  // Without `at`, a bookmark would show whichever version is the latest when it is opened.
  const at = new URLSearchParams(location.search).get("at") || state.fields.at;
  if (!(await refreshPage({ at, ...parameters }, { push }))) return false;
  if (wordList.textContent === listText) wordList.querySelector("ol").scrollTop = scrollTop;
  if (hadFocus && document.activeElement === document.body) wordList.focus({ preventScroll: true });
  if ("word" in parameters) form.word.value = parameters.word ?? "";
  if (!(await loadState())) return false;
  if (focus) plot.setViewport(computeFocus(focus), { animate: true });
  storeViewport();
  return true;
}

/** Show one version of the timeline, on the same layout and with the same baseline. */
function showStep(index, options) {
  const { fields, timeline } = state;
  return updateMap({ ...fields, at: timeline.refs[index], run: timeline.run, step: null }, options);
}

function setPlayback(newPlayback) {
  playback = newPlayback;
  playButton.textContent = playback ? "Pause" : "Play";
}

/** Play the remaining steps, or all of them from the last one. They share one history entry. */
async function playTimeline() {
  const ownPlayback = {};
  setPlayback(ownPlayback);
  const stepCount = state.timeline.refs.length;
  const firstIndex = (slider.valueAsNumber + 1) % stepCount;
  for (let index = firstIndex; index < stepCount && playback === ownPlayback; index++) {
    if (!(await showStep(index, { push: index === firstIndex }))) break;
    if (index === stepCount - 1 || playback !== ownPlayback) break;
    // The server computes the next step while this one is displayed. `showStep` reports any failure.
    fetchWithToken(buildUrl("/map", { at: state.timeline.refs[index + 1] })).catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, STEP_DURATION_MS));
  }
  if (playback === ownPlayback) setPlayback(null);
}

function selectPolygon(pixelVertices, focus) {
  lassoButton.ariaPressed = "false";
  const lasso = pixelVertices.flatMap(([x, y]) => plot.convertToMap(x, y).map(formatCoordinate)).join("_");
  const { at, anchor } = state.fields;
  updateMap({ ...CLEARED_SELECTION, lasso, lasso_at: at, lasso_anchor: anchor }, { focus });
}

function activateWord(index) {
  if (index < 0) return;
  if (index !== state.wordIndex) return updateMap({ word: plot.points.words[index] });
  storeViewport();
  document.getElementById("open-word").click();
}

/** Fetch all pages of the list from a button's endpoint, and pass the response to `handleResponse`. */
async function exportWords(button, handleResponse) {
  const parameters = new URLSearchParams(location.search);
  parameters.set("at", state.fields.at);
  await fetchWithToken(`${button.dataset.url}?${parameters}`)
    .then(handleResponse)
    .catch(({ message }) => showStatus(message));
}

async function copyText(response) {
  await navigator.clipboard.writeText(await response.text()).catch(() => {
    throw new Error("The browser denied access to the clipboard. Download the CSV file instead.");
  });
  showStatus("Copied.");
}

async function downloadFile(response) {
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: `${state.fields.at.replace(/\W/g, "-")}-words.csv` }).click();
  URL.revokeObjectURL(href);
}

const BUTTON_HANDLERS = {
  lasso: (button) => (button.ariaPressed = button.ariaPressed === "false"),
  "select-visible": () => selectPolygon([[0, 0], [plot.width, 0], [plot.width, plot.height], [0, plot.height]]),
  "zoom-in": () => plot.zoomBy(ZOOM_STEP),
  "zoom-out": () => plot.zoomBy(1 / ZOOM_STEP),
  fit: () => plot.points && plot.setViewport(plot.computeFit(), { animate: true }),
  play: () => (playback ? setPlayback(null) : playTimeline()),
  "copy-words": (button) => exportWords(button, copyText),
  "download-words": (button) => exportWords(button, downloadFile),
};

document.addEventListener("click", (event) => {
  const { target, ctrlKey, metaKey, shiftKey } = event;
  if (target.matches("button")) return BUTTON_HANDLERS[target.id]?.(target);
  const link = target.closest("a");
  if (link) storeViewport(); // The link must not miss a pan whose update is still pending.
  if (!link?.matches("[data-focus]") || ctrlKey || metaKey || shiftKey) return;
  event.preventDefault();
  const { searchParams } = new URL(link.href);
  const parameters = link.dataset.overrides.split(" ").map((name) => [name, searchParams.get(name)]);
  updateMap(Object.fromEntries(parameters), { focus: link.dataset.focus });
});

form.addEventListener("change", ({ target: { name, value } }) => {
  if (name === "word") return;
  setPlayback(null);
  if (name === "at") {
    // The id of a community has no meaning in another graph.
    const isOtherGraph = !state.timeline.refs.includes(value);
    const reset = isOtherGraph && { community: null, run: null };
    updateMap({ at: value, anchor: state.fields.anchor, step: null, page: null, ...reset });
  } else if (name === "anchor") {
    updateMap({ anchor: value }, { focus: "selection" });
  } else {
    updateMap({ [name]: value, category: null, page: null });
  }
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const word = form.word.value.trim();
  updateMap({ ...(word && CLEARED_SELECTION), word }, { focus: "word" });
});
slider.addEventListener("input", () => {
  setPlayback(null);
  clearTimeout(sliderTimeout);
  sliderTimeout = setTimeout(showStep, SLIDER_DELAY_MS, slider.valueAsNumber, { push: false });
});
for (const type of ["pointerover", "focusin"]) {
  wordList.addEventListener(type, ({ target }) => plot.setHoveredWord(Number(target.closest("li")?.dataset.index ?? -1)));
}
for (const type of ["pointerleave", "focusout"]) wordList.addEventListener(type, () => plot.setHoveredWord(-1));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  plot.resetCanvas();
  loadState();
});
addGestures(plot, {
  isLassoActive: () => lassoButton.ariaPressed === "true",
  selectPolygon: (vertices) => selectPolygon(vertices, "selection"),
  activateWord,
});

loadState().then((isLoaded) => {
  if (!isLoaded) return;
  const { wordIndex, selectionMask } = plot.highlights;
  plot.setViewport(parseViewport() ?? computeFocus(wordIndex < 0 || selectionMask?.[wordIndex] ? "selection" : "word"));
});
plot.addEventListener("viewportchange", () => {
  clearTimeout(viewportTimeout);
  viewportTimeout = setTimeout(storeViewport, URL_UPDATE_DELAY_MS);
});
