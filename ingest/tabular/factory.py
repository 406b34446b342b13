"""Open any tabular source as an `InputTable`."""

import os

from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.tabular.base import InputTable
from wordstrata.ingest.tabular.column_options import ColumnOptions
from wordstrata.ingest.tabular.object_table import convert_to_table
from wordstrata.ingest.tabular.parquet import open_parquet_table
from wordstrata.ingest.tabular.row_reader import TEXT_TABLE_SUFFIXES
from wordstrata.ingest.tabular.text_table import TextTable

ALL_TABLE_SUFFIXES = (*TEXT_TABLE_SUFFIXES, ".parquet")


def open_table(
    source: object, column_options: ColumnOptions, encoding: str, *, split_on_spaces: bool = True
) -> InputTable:
    """Read the first rows of a source, and infer its structure.

    Parameters
    ----------
    source
        The path of a delimited, .xlsx or .parquet file, or a DataFrame, dict or iterable of rows.
    column_options
        The options, which select a workbook's sheet and identify a text table's header.
    encoding
        The encoding of a text file.
    split_on_spaces
        Whether spaces separate the cells of a text file that has no other delimiter.

    Returns
    -------
    InputTable
        The table, whose rows can be read once.

    Raises
    ------
    InputError
        If the source is unreadable or empty.
    """
    if not isinstance(source, str | os.PathLike):
        return convert_to_table(source)
    file = InputFile.from_path(source, encoding)
    if file.suffix == ".parquet":
        return open_parquet_table(file)
    return TextTable.from_file(
        file,
        split_on_spaces=split_on_spaces,
        sheet=column_options.sheet,
        expected_headings=column_options.list_expected_headings(),
    )
