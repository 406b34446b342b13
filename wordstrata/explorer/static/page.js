// Behaviour common to all views: the token, the state in the URL, partial updates and suggestions.

/** The duration of animations in milliseconds, or 0 if the user prefers reduced motion. */
export const ANIMATION_DURATION_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 500;

const TRANSIENT_ARGUMENTS = document.body.dataset.transientArguments.split(" ");
const RUN_INDEPENDENT_ARGUMENTS = document.body.dataset.runIndependentArguments.split(" ");
const STATUS_DURATION_MS = 8000;

/** @typedef {Record<string, string | number | null | undefined>} Parameters An empty value removes its key. */

function setParameters(url, parameters) {
  for (const [name, value] of Object.entries(parameters)) {
    if ((value ?? "") === "") url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url;
}

/**
 * Build a URL that has the page's current state, by the rules of `PageState.build_url`.
 * @param {string} path The path of a view, such as `/word`.
 * @param {Parameters} [overrides]
 * @returns {URL}
 */
export function buildUrl(path, overrides = {}) {
  const { run } = document.body.dataset;
  let state = Object.fromEntries(new URLSearchParams(location.search));
  for (const name of TRANSIENT_ARGUMENTS) delete state[name];
  if (state.run && state.run !== run) delete state.step;
  state.run = run;
  if ("run" in overrides && (overrides.run ?? "") !== run) {
    state = Object.fromEntries(RUN_INDEPENDENT_ARGUMENTS.map((name) => [name, state[name]]));
  }
  return setParameters(new URL(path, location.origin), { ...state, ...overrides });
}

/** Give the page's current state to each link of `PageState.build_link` under `root`. */
export function updateLinks(root = document) {
  for (const link of root.querySelectorAll("a[data-overrides]")) {
    const url = new URL(link.getAttribute("href"), location); // An SVG link's `href` is no string.
    const names = link.dataset.overrides.split(" ").filter(Boolean);
    const overrides = Object.fromEntries(names.map((name) => [name, url.searchParams.get(name)]));
    const { pathname, search } = buildUrl(url.pathname, overrides);
    link.setAttribute("href", pathname + search);
  }
}

/** Return the query string without the explanation panel's parameters, which explain.js restores. */
function serializeViewState() {
  const entries = [...new URLSearchParams(location.search)];
  return JSON.stringify(entries.filter(([name]) => !name.startsWith("explain_")));
}

let displayedViewState = serializeViewState();

/**
 * Write query parameters to the page's URL and to its links. Does not navigate.
 * @param {Parameters} parameters
 * @param {{push?: boolean}} [options] With `push`, a changed URL becomes a new history entry.
 */
export function updateQueryString(parameters, { push = false } = {}) {
  const url = setParameters(new URL(location), parameters);
  if (url.searchParams.toString() === new URLSearchParams(location.search).toString()) return;
  history[push ? "pushState" : "replaceState"](null, "", url);
  displayedViewState = serializeViewState();
  updateLinks();
}

let refreshController;

/**
 * Update the query string, fetch the new URL, and replace each `[data-refreshable]` element's
 * content and data attributes. Aborts any earlier call that is still pending.
 * @param {Parameters} parameters
 * @param {{push?: boolean}} [options] As for `updateQueryString`.
 * @returns {Promise<boolean>} False if the request failed or a later call aborted it.
 */
export async function refreshPage(parameters, options) {
  updateQueryString(parameters, options);
  refreshController?.abort();
  const { signal } = (refreshController = new AbortController());
  document.body.ariaBusy = "true";
  try {
    const response = await fetchWithToken(location, signal);
    applyDocument(new DOMParser().parseFromString(await response.text(), "text/html"));
  } catch {
    if (!signal.aborted) location.reload(); // A full reload displays the error page.
    return false;
  }
  document.body.ariaBusy = "false";
  return true;
}

function applyDocument(newDocument) {
  const focusedId = document.activeElement.id;
  document.title = newDocument.title;
  document.body.dataset.run = newDocument.body.dataset.run;
  for (const element of document.querySelectorAll("[data-refreshable]")) {
    const replacement = newDocument.getElementById(element.id);
    element.replaceChildren(...replacement.childNodes);
    element.hidden = replacement.hidden;
    Object.assign(element.dataset, replacement.dataset);
  }
  updateLinks();
  document.getElementById(focusedId)?.focus({ preventScroll: true });
}

/**
 * Call `fetch` for a URL of the explorer, with the stored token.
 * @param {string | URL | Location} url
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response>} A successful response. Otherwise it rejects with a message for the user.
 */
export async function fetchWithToken(url, signal) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(url, { headers, signal, cache: "no-store" }).catch(() => {
    throw new Error("The explorer does not respond. Start it again with `wordstrata explore`.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

let statusTimeout;

/** Show a message over the page for some seconds. An empty `text` hides the current one. */
export function showStatus(text) {
  const statusElement = document.getElementById("page-status");
  if (statusElement.textContent !== text) statusElement.textContent = text;
  clearTimeout(statusTimeout);
  if (text) statusTimeout = setTimeout(showStatus, STATUS_DURATION_MS, "");
}

/** Move the token from the page to localStorage, and remove it from the URL. */
function storeToken() {
  const tokenElement = document.querySelector("meta[name=token]");
  if (tokenElement) localStorage.setItem("token", tokenElement.content);
  tokenElement?.remove();
  updateQueryString({ token: null });
}

let suggestionController;

async function loadWordSuggestions(input) {
  suggestionController?.abort();
  const { signal } = (suggestionController = new AbortController());
  const url = setParameters(new URL(input.dataset.suggestionsUrl, location), { text: input.value });
  try {
    const words = await (await fetchWithToken(url, signal)).json();
    input.list.replaceChildren(...words.map((word) => new Option(word, word)));
    showStatus("");
  } catch ({ message }) {
    if (signal.aborted) return;
    input.list.replaceChildren();
    showStatus(message);
  }
}

/** Navigate to the form's action with the page's state, less `data-reset`, and the form's fields. */
function submitForm(event) {
  if (event.defaultPrevented) return;
  event.preventDefault();
  const form = event.target;
  const resetEntries = (form.dataset.reset?.split(" ") ?? []).map((name) => [name, null]);
  const overrides = Object.fromEntries([...resetEntries, ...new FormData(form, event.submitter)]);
  location.assign(buildUrl(form.getAttribute("action") ?? location.pathname, overrides));
}

async function copyCommand(button) {
  const commandElement = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(commandElement.textContent);
    showStatus("Copied.");
  } catch {
    getSelection().selectAllChildren(commandElement);
    showStatus("The browser denied access to the clipboard. Copy the selected text.");
  }
}

storeToken();
// After Back, restored form values would disagree with the page that the URL renders.
for (const form of document.forms) form.autocomplete = "off";
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
addEventListener("popstate", () => serializeViewState() !== displayedViewState && location.reload());
addEventListener("submit", submitForm);
addEventListener("input", ({ target }) => target.dataset.suggestionsUrl && loadWordSuggestions(target));
addEventListener("click", ({ target }) => target.matches("[data-copy]") && copyCommand(target));
addEventListener("keydown", ({ key, ctrlKey, metaKey, target }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
});
