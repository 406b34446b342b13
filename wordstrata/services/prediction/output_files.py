"""Write the predictions and their standard errors as CSV files."""

import csv
import io
from contextlib import ExitStack
from typing import IO

lazy import pyarrow
lazy import pyarrow.csv
lazy from pandas import DataFrame

from wordstrata.core.filesystem import FileKind, write_atomically
from wordstrata.core.text import escape_formula
from wordstrata.regression.inputs import iter_blocks
from wordstrata.results.prediction import Prediction

# Other programs quote either every heading or only those that need it, so the ratings themselves
# do not match: here `word` is quoted, and a feature's name is not.
PREDICTION_FILE = FileKind.from_signature(
    "a CSV file of predictions", rb'"word"(,"([^"]|"")*")*,(?![\d.]+[,\r\n])[^"\r\n]'
)


def write_prediction_files(prediction: Prediction) -> None:
    """Write the files that `prediction` names. Neither is replaced before both are written."""
    with ExitStack() as stack:
        for path, table in (
            (prediction.path, prediction.predictions),
            (prediction.uncertainty_path, prediction.uncertainty),
        ):
            if path:
                write_table(stack.enter_context(write_atomically(path)), table)


def write_table(stream: IO[bytes], table: DataFrame) -> None:
    """Write `table` to `stream`, with its index as the column `word` and formulas escaped."""
    header = io.StringIO()
    csv.writer(header).writerow(map(escape_formula, table.columns))
    stream.write(f'"word",{header.getvalue().removesuffix("\r\n")}\n'.encode())
    values = table.to_numpy()
    options = pyarrow.csv.WriteOptions(include_header=False)
    for block in iter_blocks(*values.shape):
        columns = [list(map(escape_formula, table.index[block])), *values[block].T.copy()]
        pyarrow.csv.write_csv(pyarrow.table(columns, [""] * len(columns)), stream, options)
