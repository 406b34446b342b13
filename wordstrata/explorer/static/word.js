// The Word view: the step slider, and the pairs that are marked to link or cut.

import { redrawGraphs } from "./graph.js";
import { refreshPage, showStatus } from "./page.js";

/** @typedef {["link" | "cut", string, string]} Mark The kind of edit, and the two words. */

/**
 * @typedef {object} MarkEntry
 * @property {Mark} mark The mark in the URL, which no other version's spelling replaces.
 * @property {Mark} resolvedMark The mark in the spelling of the version to edit.
 */

const marksElement = document.getElementById("marks");
const markForm = document.getElementById("mark-form");

/** @type {MarkEntry[]} It is newer than `marksElement` while a refresh is pending. */
let entries;

/** Return whether `entry` has the two words of a mark, in either order and either spelling. */
function hasPair(entry, [, word, word2]) {
  return [entry.mark, entry.resolvedMark].some(
    ([, first, second]) => (first === word && second === word2) || (first === word2 && second === word),
  );
}

function isMarked(mark) {
  return entries.findLast((entry) => hasPair(entry, mark))?.mark[0] === mark[0];
}

/** Read the page's marks, and set the state of the rows' buttons. */
function loadMarks() {
  entries = JSON.parse(marksElement.dataset.entries);
  for (const button of document.querySelectorAll("[data-mark]")) {
    button.ariaPressed = isMarked(JSON.parse(button.dataset.mark));
  }
}

async function refreshView(parameters, options) {
  // Without `run`, a bookmark would show whichever run is the latest when it is opened.
  if (!(await refreshPage({ ...parameters, run: document.body.dataset.run }, options))) return;
  loadMarks();
  redrawGraphs();
  if (document.activeElement === document.body) marksElement.focus({ preventScroll: true });
}

function setEntries(newEntries) {
  const maxCount = Number(marksElement.dataset.maxCount);
  if (newEntries.length > maxCount) return showStatus(`At most ${maxCount} pairs can be marked. Apply these first.`);
  entries = newEntries;
  showStatus(`Marked pairs: ${entries.length}. They are listed under Corrections.`);
  const marks = entries.length ? JSON.stringify(entries.map((entry) => entry.mark)) : null;
  refreshView({ marks }, { push: true });
}

/** Remove the marks of the pair of `oldMark`, and add `newMark` unless it is null. */
function replaceMark(oldMark, newMark) {
  const otherEntries = entries.filter((entry) => !hasPair(entry, oldMark));
  setEntries(newMark ? [...otherEntries, { mark: newMark, resolvedMark: newMark }] : otherEntries);
}

document.addEventListener("click", ({ target: { dataset, id } }) => {
  if (dataset.mark) {
    const mark = JSON.parse(dataset.mark);
    replaceMark(mark, isMarked(mark) ? null : mark);
  } else if (dataset.removedMark) {
    replaceMark(JSON.parse(dataset.removedMark), JSON.parse(dataset.replacement ?? "null"));
  } else if (id === "clear-marks") {
    setEntries([]);
  }
});
markForm.addEventListener("submit", (event) => {
  event.preventDefault();
  const mark = [event.submitter?.value ?? "link", markForm.dataset.word, markForm.partner.value];
  if (!mark[2].trim()) return markForm.partner.focus();
  replaceMark(mark, mark);
  markForm.reset();
});
marksElement.addEventListener("change", ({ target }) => refreshView({ marks_graph: target.value }, { push: true }));
document.querySelector("[type=range]")?.addEventListener("input", ({ target }) => refreshView({ step: target.value }));
loadMarks();
