// The Runs view. Its state is the query parameters `compare` and `describe`.

import { refreshPage, updateQueryString } from "./page.js";

const runList = document.getElementById("run-list");
const comparedVersions = document.getElementById("compared-versions");
const description = document.getElementById("description");

runList.scrollTop = runList.querySelector("[aria-current]").offsetTop - runList.clientHeight / 2;

const comparedRefs = new Set(document.getElementById("score-panels").dataset.refs.split(",").filter(Boolean));
comparedVersions?.addEventListener("change", ({ target }) => {
  comparedRefs[target.checked ? "add" : "delete"](target.value);
  // An absent `compare` selects the default versions, so a lone comma stands for none.
  refreshPage({ compare: [...comparedRefs].join(",") || "," }, { push: true });
});

description.addEventListener("toggle", () => {
  if (!description.open) updateQueryString({ describe: null });
  else if (!new URLSearchParams(location.search).has("describe")) refreshPage({ describe: 1 });
});
