"""The state in a page's query string, and the links that carry it to other pages.

All views share one set of arguments, and each ignores those that it does not use. `buildUrl` in
static/page.js applies the same rules to state that changes after the page has loaded.
"""

from collections.abc import Mapping
from urllib.parse import urlencode

from flask import request, url_for
from markupsafe import Markup

from wordstrata.graphstore.versions import Version

TRANSIENT_ARGUMENTS = (
    "query", "text", "parameters", "go",
    "explain_word", "explain_word2", "explain_at", "explain_before",
)  # fmt: skip
"""The arguments that a link has only if it sets them."""

RUN_INDEPENDENT_ARGUMENTS = ("word", "marks", "compare")
"""The arguments that a link to another run keeps."""


class PageState:
    """The query-string arguments of one request.

    Parameters
    ----------
    arguments
        The arguments. `token` is dropped, as is any whose value is empty or only whitespace.
    """

    def __init__(self, arguments: Mapping[str, str]) -> None:
        self.arguments = {
            name: value for name, value in arguments.items() if value.strip() and name != "token"
        }

    @property
    def linked_run(self) -> str | None:
        """The `run` argument of this page's links."""
        return self.arguments.get("run")

    def build_url(self, view: str, /, **overrides: object) -> str:
        """Build the URL of a view that has this page's state.

        Parameters
        ----------
        view
            The view's name, such as `word`.
        **overrides
            The arguments to change. None removes one. With another `run`, only the
            `RUN_INDEPENDENT_ARGUMENTS` of this page are kept.

        Returns
        -------
        str
            The path and the query string.
        """
        state: dict[str, object] = {
            name: value for name, value in self.arguments.items() if name not in TRANSIENT_ARGUMENTS
        }
        if state.get("run") not in (None, self.linked_run):
            state.pop("step", None)  # It is an index into the steps of that other run.
        state["run"] = self.linked_run
        if overrides.get("run", self.linked_run) != self.linked_run:
            state = {name: state.get(name) for name in RUN_INDEPENDENT_ARGUMENTS}
        query_string = urlencode(
            {name: value for name, value in (state | overrides).items() if value not in (None, "")},
            safe="/@",
        )
        return url_for(f"{view}.show_page") + (f"?{query_string}" if query_string else "")

    def build_link(self, view: str, /, **overrides: object) -> Markup:
        """Return the attributes of a link to `build_url(view, **overrides)`."""
        url = self.build_url(view, **overrides)
        return Markup('href="{}" data-overrides="{}"').format(url, " ".join(overrides))

    def build_word_link(self, word: str, version: Version) -> Markup:
        """Return the attributes of a link to the Word view of `word`, at the step of `version`."""
        return self.build_link("word", run=version.run, word=word, at=version.ref, step=None)

    def build_explain_link(
        self, word: str, word2: str, at: str, before: str | None = None
    ) -> Markup:
        """Build a link that opens the explanation panel on the current page.

        Parameters
        ----------
        word, word2, at, before
            As for `Workspace.explain`.

        Returns
        -------
        Markup
            The link's attributes.
        """
        attributes = self.build_link(
            request.blueprint or "word",
            explain_word=word,
            explain_word2=word2,
            explain_at=at,
            explain_before=before,
        )
        return attributes + Markup(' data-explain aria-haspopup="dialog"')
