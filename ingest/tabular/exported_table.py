"""Define and recognise the tables that `export` writes, whose column roles need no inference.

Inference would drop a feature called `id` or `Total`, and a last word such as `sum`.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

lazy import pyarrow
lazy from pyarrow import parquet

from wordstrata.core.text import escape_formula, unescape_formula
from wordstrata.ingest.io.input_file import MAX_LINE_LENGTH, InputFile
from wordstrata.ingest.tabular.base import InputTable
from wordstrata.ingest.tabular.column_options import ColumnOptions
from wordstrata.ingest.tabular.frame_table import FrameTable
from wordstrata.ingest.tabular.parquet import iter_parquet_frames
from wordstrata.ingest.tabular.text_table import TextTable, create_number_parser

_WORD_HEADING = "word"
_PARQUET_METADATA_KEY = b"wordstrata.features"
_QUOTED_CELL_REGEX = r'"(?:[^"]|"")*+"'
# Other writers quote either every heading, or only the cells that need it.
_CSV_START_PATTERN = re.compile(
    rf"{_WORD_HEADING}(?:(?P<named>(?:,{_QUOTED_CELL_REGEX})++)|(?P<unnamed>(?:,d\d+)++))\n"
    rf"{_QUOTED_CELL_REGEX}(?:,[-+.e\d]++)++\n"
)


@dataclass(frozen=True)
class ExportHeader:
    """The columns of an exported table: the words, and then each dimension.

    Attributes
    ----------
    dimensions
        The length of each vector.
    feature_names
        The name of each dimension, or None if they are unnamed.
    """

    dimensions: int
    feature_names: list[str] | None

    def list_headings(self) -> list[str]:
        """Return distinct headings. That of the words gains underscores if a feature has it."""
        names = self.feature_names or [f"d{index}" for index in range(self.dimensions)]
        word_heading = _WORD_HEADING
        while word_heading in names:
            word_heading += "_"
        return [word_heading, *names]

    def format_csv_line(self) -> str:
        """Return the first line of a CSV file, in which only feature names are quoted."""
        if not self.feature_names:
            return ",".join(self.list_headings()) + "\n"
        return ",".join([_WORD_HEADING, *map(quote_csv_cell, self.feature_names)]) + "\n"

    def build_parquet_metadata(self) -> dict[bytes, bytes]:
        """Return the schema metadata that identifies a Parquet file as an export."""
        return {_PARQUET_METADATA_KEY: json.dumps(self.feature_names).encode()}


@dataclass(frozen=True, eq=False, kw_only=True)
class ExportedTable(InputTable):
    """A table that `export` wrote.

    Attributes
    ----------
    has_feature_names
        Whether the headings are names, and not the placeholders `d0`, `d1` and so on.
    """

    may_have_summary_rows = False

    has_feature_names: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class _ExportedTextTable(ExportedTable, TextTable):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class _ExportedParquetTable(ExportedTable, FrameTable):
    pass


def quote_csv_cell(text: str) -> str:
    """Return `text` as a quoted CSV cell, which a spreadsheet does not evaluate."""
    return '"' + escape_formula(text).replace('"', '""') + '"'


def read_csv_export_header(file: InputFile) -> ExportHeader | None:
    """Return the header of `file`, or None if it does not start as an exported CSV file does."""
    with file.open() as stream:
        prefix = f"{_WORD_HEADING},".encode()
        if stream.read(len(prefix)) != prefix:
            return None
        text = (prefix + stream.read(2 * MAX_LINE_LENGTH)).decode(file.encoding, "replace")
    if not (match := _CSV_START_PATTERN.match(text)):
        return None
    if match["unnamed"]:
        header = ExportHeader(match["unnamed"].count(","), None)
        return header if text.startswith(header.format_csv_line()) else None
    cells = re.findall(_QUOTED_CELL_REGEX, match["named"])
    names = [unescape_formula(cell[1:-1].replace('""', '"')) for cell in cells]
    return ExportHeader(len(names), names)


def read_parquet_export_header(file: InputFile) -> ExportHeader | None:
    """Return the header of `file`, or None if it is not an export with its original columns."""
    with file.open_seekable() as stream:
        try:
            schema = parquet.read_schema(stream)
            headings: list[str] = schema.names
        except pyarrow.ArrowException, ValueError, OSError:
            return None
    for feature_names in (None, headings[1:]):
        header = ExportHeader(len(headings) - 1, feature_names)
        has_metadata = header.build_parquet_metadata().items() <= (schema.metadata or {}).items()
        if has_metadata and header.list_headings() == headings:
            return header
    return None


def open_exported_table(file: InputFile, column_options: ColumnOptions) -> InputTable | None:
    """Open a file that `export` wrote.

    Parameters
    ----------
    file
        A table file of any format.
    column_options
        The options, of which only `sheet` is used, to reject it.

    Returns
    -------
    InputTable or None
        A table with words in its first column and features in all others, or None if `file` is
        not an export.

    Raises
    ------
    InputError
        If `file` cannot be read.
    """
    if file.suffix == ".csv" and (header := read_csv_export_header(file)):
        table = _ExportedTextTable.from_file(
            file, sheet=column_options.sheet, expected_headings=[_WORD_HEADING]
        )
        if len(table.header) != 1 + header.dimensions:
            return None
        table = replace(table, number_parser=create_number_parser(table.sample_columns[1:], ","))
        return _assign_columns(table, [_WORD_HEADING, *header.list_headings()[1:]], header)
    if file.suffix == ".parquet" and (header := read_parquet_export_header(file)):
        frames = iter_parquet_frames(file)
        parquet_table = _ExportedParquetTable.from_frames(str(file), frames, file)
        return _assign_columns(parquet_table, header.list_headings(), header)
    return None


def _assign_columns(
    table: ExportedTable, headings: Sequence[str], header: ExportHeader
) -> ExportedTable:
    """Return `table` with the roles of an export's columns instead of the inferred ones."""
    columns = list(range(len(headings)))
    return replace(
        table,
        header=list(headings),
        used_columns=columns,
        text_columns=columns[:1],
        numeric_columns=columns[1:],
        id_columns=[],
        index_columns=[],
        vector_length_by_column={},
        has_feature_names=header.feature_names is not None,
    )
