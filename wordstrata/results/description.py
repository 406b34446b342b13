"""The result of describing a run."""

from dataclasses import dataclass
from typing import Any

from wordstrata.rendering.html import HtmlReprMixin


@dataclass(frozen=True, kw_only=True)
class Description(HtmlReprMixin):
    """The result of `Workspace.describe`.

    Attributes
    ----------
    ref, hash
        The exact reference of the described version, and the hash of its words and vectors.
    methods
        A paragraph for a paper, on the data, the method, the settings and the software.
    citations
        The references of `methods`, as text.
    bibtex
        The same references, as the text of a .bib file.
    commands
        POSIX shell commands that rebuild the version in an empty workspace, in order.
    sources
        For each file, directory or Python object that was read: the `ref` of the version or the
        name of the run that it went into, and its `parameter`, `kind`, `name`, `sha256` and `size`.
    tuning
        For each run whose settings `tune` chose, by its name: the number of `trials`, the names of
        the `benchmarks`, and the words that were `held_out`.
    notes
        What `commands` needs, and each reason why it may not reproduce `hash`.
    """

    ref: str
    hash: str
    methods: str
    citations: list[str]
    bibtex: str
    commands: list[str]
    sources: list[dict[str, Any]]
    tuning: dict[str, dict[str, Any]]
    notes: list[str]
