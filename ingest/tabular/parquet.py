"""Stream a Parquet file as a table of frames."""

from collections.abc import Callable, Iterator

lazy import pandas as pd
lazy import pyarrow
lazy from pyarrow.parquet import FileMetaData, ParquetFile

from wordstrata.core.errors import InputError
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.io.prefetch import prefetch_items
from wordstrata.ingest.limits import MAX_DIMENSIONS
from wordstrata.ingest.tabular.base import SAMPLE_ROW_COUNT
from wordstrata.ingest.tabular.frame import Frame
from wordstrata.ingest.tabular.frame_table import FrameTable
lazy from wordstrata.ingest.tabular.arrow_frame import convert_to_frame

_MAX_BATCH_ROWS = 8_000
_MAX_BATCH_VALUES = 2_000_000


def open_parquet_table(file: InputFile) -> FrameTable:
    """Open `file` as a table, or raise `InputError` if it is corrupt, empty or too wide."""
    return FrameTable.from_frames(str(file), iter_parquet_frames(file), file)


def iter_parquet_frames(file: InputFile) -> Iterator[Frame]:
    """Yield the rows of `file` in batches, or raise `InputError` if it is corrupt or too wide."""
    return prefetch_items(_iter_batches(file, convert_to_frame))


def iter_parquet_dataframes(file: InputFile) -> Iterator[pd.DataFrame]:
    """Yield the batches of `iter_parquet_frames` as DataFrames."""
    return _iter_batches(file, lambda batch, _total_row_count: batch.to_pandas())


def _iter_batches[T](
    file: InputFile, convert_batch: Callable[[pyarrow.RecordBatch, int], T]
) -> Iterator[T]:
    """Yield the result of `convert_batch` for each validated batch and the file's row count."""
    with file.open_seekable() as stream:
        try:
            reader = ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
            if (column_count := len(reader.schema_arrow)) > 2 * MAX_DIMENSIONS:
                raise InputError(
                    f"{file} has {column_count:,} columns. A modality has at most "
                    f"{MAX_DIMENSIONS:,} dimensions."
                )
            for batch in reader.iter_batches(_compute_batch_size(reader.metadata)):
                batch.validate(full=True)  # Only full validation checks that strings are UTF-8.
                yield convert_batch(batch.replace_schema_metadata(), reader.metadata.num_rows)
        except MemoryError:  # Arrow's is also an ArrowException.
            raise
        except (pyarrow.ArrowException, ValueError, OverflowError) as error:
            raise InputError(f"Cannot read {file} as Parquet: {error}") from None


def _compute_batch_size(metadata: FileMetaData) -> int:
    """Limit the number of values in a batch, counting each element of a list."""
    values_per_row = metadata.num_columns
    if metadata.num_row_groups and (row_group := metadata.row_group(0)).num_rows:
        columns = map(row_group.column, range(row_group.num_columns))
        values_per_row = sum(column.num_values for column in columns) // row_group.num_rows
    batch_size: int = _MAX_BATCH_VALUES // max(1, values_per_row)
    return max(SAMPLE_ROW_COUNT, min(batch_size, _MAX_BATCH_ROWS))
