// The explanation panel. Its state is the query parameters that start with `explain_`.

import { fetchWithToken, updateLinks, updateQueryString } from "./page.js";

const FIELDS = ["word", "word2", "at", "before"];

const panel = document.getElementById("explanation");
const content = document.getElementById("explanation-content");
let requestController;

/**
 * Open the panel for a pair of words, as a new history entry. An empty object closes it.
 * @param {{word?: string, word2?: string, at?: string, before?: ?string}} pair As for `explain`.
 */
export function showExplanation(pair) {
  const parameters = Object.fromEntries(FIELDS.map((field) => [`explain_${field}`, pair[field]]));
  updateQueryString(parameters, { push: true });
  return loadPanel();
}

/** Return the non-empty `explain_` parameters of a URL, without that prefix. */
function parsePair(url) {
  const parameters = new URL(url).searchParams;
  const entries = FIELDS.map((field) => [field, parameters.get(`explain_${field}`)]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

function showMessage(className, textContent) {
  content.replaceChildren(Object.assign(document.createElement("p"), { className, textContent }));
}

/** Open, update or close the panel, so that it agrees with the page's URL. */
async function loadPanel() {
  const pair = parsePair(location);
  requestController?.abort();
  if (!pair.word) return panel.close();

  const { signal } = (requestController = new AbortController());
  if (!panel.open) showMessage("muted", "Loading…");
  panel.show();
  panel.focus({ preventScroll: true });
  content.ariaBusy = "true";
  try {
    const response = await fetchWithToken(`/explain?${new URLSearchParams(pair)}`, signal);
    content.innerHTML = await response.text(); // The server's template escapes every value.
  } catch ({ message }) {
    if (signal.aborted) return;
    showMessage("error", message);
  }
  updateLinks(content);
  content.ariaBusy = "false";
  panel.scrollTop = 0;
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-explain]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showExplanation(parsePair(new URL(link.getAttribute("href"), location)));
});
document.getElementById("close-explanation").addEventListener("click", () => showExplanation({}));
addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && panel.open) showExplanation({});
});
addEventListener("popstate", loadPanel);
loadPanel();
