"""Write the result of `evaluate` as a CSV file or a LaTeX table."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

lazy from pandas import DataFrame

from wordstrata.core.filesystem import FileKind, validate_output_paths, write_atomically, write_csv
from wordstrata.core.text import escape_formula
from wordstrata.ingest.io.input_file import FilePath
from wordstrata.rendering.latex import FILE_HEADER, format_latex_tables
from wordstrata.rendering.score_grid import build_score_grids

_CSV_FILE = FileKind.from_signature("a CSV file of scores", rb'"ref","benchmark","metric",')
_LATEX_FILE = FileKind.from_signature("a LaTeX table of scores", re.escape(FILE_HEADER).encode())


@dataclass(frozen=True)
class ScoreFiles:
    """The validated output paths of one evaluation.

    Attributes
    ----------
    csv_path, latex_path
        The expanded paths, or None for a file that was not requested.
    """

    csv_path: Path | None
    latex_path: Path | None

    @classmethod
    def from_paths(
        cls, *, csv: FilePath | None, latex: FilePath | None, force: bool, inputs: Iterable[object]
    ) -> Self:
        """Validate both paths, so that nothing is scored or written if one is rejected.

        Parameters
        ----------
        csv, latex
            The requested paths, or None.
        force
            Whether to allow replacing a file of another kind, or an input file.
        inputs
            The benchmark arguments: paths, collections of paths, or other objects.

        Returns
        -------
        ScoreFiles
            The writer of the requested files.

        Raises
        ------
        InputError
            If a path cannot be written or may not be replaced, or both paths are the same.
        """
        outputs = {"`csv` (--csv)": (csv, _CSV_FILE), "`latex` (--latex)": (latex, _LATEX_FILE)}
        return cls(*validate_output_paths(outputs, force=force, inputs=[*_flatten_inputs(inputs)]))

    def write_scores(self, scores: DataFrame) -> None:
        """Write `scores`, the result of `evaluate`, to each requested file.

        Raises
        ------
        InputError
            If the operating system reports an error. Neither file is then partly written.
        """
        if self.csv_path:
            rows = (list(map(_format_cell, row.values())) for row in list_score_rows(scores))
            with write_atomically(self.csv_path) as stream:
                write_csv(stream, list(scores.columns), rows)
        if self.latex_path:
            grids = build_score_grids(list_score_rows(scores))
            with write_atomically(self.latex_path) as stream:
                stream.write(format_latex_tables(grids, self.latex_path.stem).encode())


def list_score_rows(scores: DataFrame) -> list[dict[Any, Any]]:
    """Return the rows of `scores` as dictionaries, with None for every missing value."""
    return scores.astype(object).where(scores.notna(), None).to_dict("records")


def _flatten_inputs(inputs: Iterable[object]) -> Iterator[object]:
    """Yield each argument, or its elements if it is a collection. No iterator is consumed."""
    for argument in inputs:
        if isinstance(argument, list | tuple | set):
            yield from argument
        else:
            yield argument


def _format_cell(value: Any) -> Any:
    """Encode a list or a mapping as JSON, and escape text that a spreadsheet would evaluate."""
    if isinstance(value, list | Mapping):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if not isinstance(value, str):
        return value
    # A file name can contain lone surrogates, which UTF-8 cannot encode.
    return escape_formula(value.encode(errors="backslashreplace").decode())
