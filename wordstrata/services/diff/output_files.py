"""Write a diff as a CSV file or an HTML report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from wordstrata.core.filesystem import FileKind, validate_output_paths, write_atomically, write_csv
from wordstrata.core.text import escape_formula
from wordstrata.rendering.html import render_template
lazy from wordstrata.results.diff import Diff

_CSV_FILE = FileKind.from_signature("the CSV file of a diff", rb'"word","change",')
# The reports of earlier releases have no generator, and are recognised by their title.
_REPORT_FILE = FileKind.from_signature(
    "the HTML report of a diff",
    r'\s*<!doctype html>.*(content="wordstrata diff"|<title>[\w/@-]+ → [\w/@-]+</title>)'.encode(),
)


@dataclass(frozen=True)
class DiffFiles:
    """The validated output paths of a diff.

    Attributes
    ----------
    csv_path
        The file for the rows of `Diff.words`, or None.
    html_path
        The file for a self-contained report, or None.
    """

    csv_path: Path | None
    html_path: Path | None

    @classmethod
    def from_arguments(
        cls, csv: object, html: object, *, force: bool, inputs: Sequence[object]
    ) -> Self:
        """Validate `csv` and `html` as `validate_output_paths` does, with `force` and `inputs`."""
        outputs = {"`csv` (--csv)": (csv, _CSV_FILE), "`html` (--html)": (html, _REPORT_FILE)}
        return cls(*validate_output_paths(outputs, force=force, inputs=inputs))

    def write_diff(self, diff: Diff) -> None:
        """Write `diff`. The CSV file has each list in one cell, and its formulas escaped."""
        if self.csv_path:
            with write_atomically(self.csv_path) as stream:
                rows = (list(map(_format_cell, row)) for row in diff.words.itertuples(index=False))
                write_csv(stream, list(diff.words.columns), rows)
        if self.html_path:
            with write_atomically(self.html_path) as stream:
                stream.write(render_template("diff_report.html", diff=diff).encode())


def _format_cell(value: Any) -> Any:
    if isinstance(value, list):
        return ", ".join(map(_format_list_item, value))
    return escape_formula(value) if isinstance(value, str) else value


def _format_list_item(item: str | dict[str, Any]) -> str:
    """Format a neighbour, or an entry of the column `reranked`."""
    if isinstance(item, dict):
        return f"{escape_formula(item['word'])} ({item['before']} to {item['after']})"
    return escape_formula(item)
