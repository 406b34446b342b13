"""Read a feature table: wide, with one row per word, or long, with one per word and feature."""

from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

from wordstrata.core.ingest_report import RoleReport
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.formats.attributes import AttributeCollector, select_word_rows
from wordstrata.ingest.formats.base import SourceFormat
from wordstrata.ingest.formats.long_table import LongTableBuilder, get_feature_names
from wordstrata.ingest.formats.text_layout import is_lone_header, is_table_file
from wordstrata.ingest.formats.wide_table import WideTableBuilder
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.modality_builder import DuplicateWordError
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter, RowSelector
from wordstrata.ingest.tabular.base import InputTable, RowBatch
from wordstrata.ingest.tabular.column_options import COLUMN_OPTION_NAMES, ColumnOptions
from wordstrata.ingest.tabular.exported_table import open_exported_table
from wordstrata.ingest.tabular.factory import ALL_TABLE_SUFFIXES, open_table
from wordstrata.ingest.tabular.table_layout import (
    TableLayout,
    resolve_layout,
    validate_wide_reading,
)


class _FirstRow(NamedTuple):
    word: str
    feature: str | None
    values: Any


def read_feature_table(
    table: InputTable, column_options: ColumnOptions, row_filter: RowFilter
) -> ReadResult:
    """Read a wide or long table as a modality.

    Parameters
    ----------
    table
        The table, whose rows are consumed.
    column_options
        The column roles that the user specified.
    row_filter
        Which words to read.

    Returns
    -------
    ReadResult
        The modality, with the table's feature names and word attributes.

    Raises
    ------
    InputError
        If the column roles cannot be determined, or a selected row is invalid.
    """
    merges_rows = row_filter.combines_rows or row_filter.keep_first
    layout = resolve_layout(table, column_options, merges_rows=merges_rows)
    selector = RowSelector(row_filter)
    word_column, name_columns = layout.word_column, layout.feature_name_columns
    assigned_columns = {word_column, *name_columns, *layout.value_columns}
    candidate_columns = [column for column in table.text_columns if column not in assigned_columns]
    collector = AttributeCollector.from_table(
        table, column_options, candidate_columns, is_requested=False
    )
    builder: LongTableBuilder | WideTableBuilder
    if name_columns:
        builder = LongTableBuilder(
            table.name, name_columns, selector, has_values=bool(layout.value_columns)
        )
        batches = table.iter_batches(word_column, layout.value_columns)
    else:
        builder = WideTableBuilder(
            table, layout.value_columns, selector, excludes_totals=column_options.columns is None
        )
        batches = table.iter_batches(
            word_column, layout.value_columns, selector.get_remaining_row_count
        )
    first_row: _FirstRow | None = None
    skipped_rows: list[dict[str, str]] = []
    for batch in batches:
        row_indices, words = select_word_rows(batch, word_column, selector, skipped_rows)
        collector.add_batch(batch, row_indices, words)
        builder.add_batch(batch, row_indices, words)
        if words and first_row is None:
            first_row = _read_first_row(batch, row_indices[0], layout)
    try:
        result = builder.build_result()
    except DuplicateWordError:
        validate_wide_reading(table, column_options, layout)
        raise
    assert first_row is not None
    dropped_columns = builder.dropped_columns if isinstance(builder, WideTableBuilder) else []
    roles = _describe_roles(table, layout, first_row, dropped_columns) | collector.describe_roles()
    unused_columns = collector.describe_unused_columns(assigned_columns.difference(dropped_columns))
    report = replace(
        result.report,
        ignored=[*table.ignored_rows, *unused_columns, *result.report.ignored],
        skipped=[*skipped_rows, *result.report.skipped],
        **RoleReport.from_roles(roles, result.report.missing_cells).get_role_fields(),
    )
    return replace(
        result, report=report, attributes=collector.build_attributes(result.modality.words)
    )


def _read_first_row(batch: RowBatch, row_index: int, layout: TableLayout) -> _FirstRow:
    name_columns = layout.feature_name_columns
    return _FirstRow(
        batch.get_text_cells(layout.word_column)[row_index],
        (get_feature_names(batch, name_columns)[row_index] or None) if name_columns else None,
        batch.parse_features([row_index])[0].copy() if layout.value_columns else [],
    )


def _describe_roles(
    table: InputTable, layout: TableLayout, first_row: _FirstRow, dropped_columns: list[int]
) -> dict[str, tuple[str, Any]]:
    """Return the columns of each role, and its value in the first selected row."""
    roles: dict[str, tuple[str, Any]] = {
        "word": (table.describe_column(layout.word_column), first_row.word)
    }
    if layout.feature_name_columns:
        roles["feature"] = table.describe_columns(layout.feature_name_columns), first_row.feature
        if layout.value_columns:
            roles["value"] = table.describe_columns(layout.value_columns), first_row.values[0]
        return roles
    is_retained = [column not in dropped_columns for column in layout.value_columns]
    values = list(compress(first_row.values, is_retained)) if dropped_columns else first_row.values
    roles["features"] = (
        table.describe_columns([*compress(layout.value_columns, is_retained)]),
        values,
    )
    return roles


def _read_table_file(file: InputFile, row_filter: RowFilter, options: ReadOptions) -> ReadResult:
    table = open_exported_table(file, options.column_options) or open_table(
        str(file), options.column_options, file.encoding
    )
    if (
        not table.has_header
        and options.column_options.feature_column is None
        and len(table.get_sample(0)) == 1
        and is_lone_header([table.get_sample(column)[0] for column in range(len(table.header))])
    ):
        raise EmptySourceError(f"{file} has a header, and no rows below it.")
    return read_feature_table(table, options.column_options, row_filter)


TABLE_FORMAT = SourceFormat(
    description="a table file",
    read_source=_read_table_file,
    suffixes=ALL_TABLE_SUFFIXES,
    detect_source=is_table_file,
    accepted_options=COLUMN_OPTION_NAMES,
)
