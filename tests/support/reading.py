"""Call `read_modality` with flat keyword options."""

from dataclasses import fields

from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.registry import read_modality
from wordstrata.ingest.row_filter import RowFilter
from wordstrata.ingest.tabular.column_options import ColumnOptions


def read_source(source, **options):
    """Return the `ReadResult` of `source`.

    `options` are fields of `RowFilter`, `ColumnOptions` and `ReadOptions`.
    """

    def pop_fields(options_class):
        names = [field.name for field in fields(options_class) if field.name in options]
        return options_class(**{name: options.pop(name) for name in names})

    row_filter, column_options = pop_fields(RowFilter), pop_fields(ColumnOptions)
    return read_modality(source, row_filter, ReadOptions(column_options=column_options, **options))


def read_vectors(source, **options):
    """Return each word's vector as a list. `options` are those of `read_source`."""
    modality = read_source(source, **options).modality
    return dict(zip(modality.words, modality.vectors.tolist(), strict=True))
