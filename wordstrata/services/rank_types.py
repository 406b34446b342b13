"""Register the result types and the broadcast functions that a rank can receive under torchrun."""

from typing import Any

import pandas as pd

# A worker rank creates no learner, so these imports register the `broadcast_call` functions.
import wordstrata.embedding.hmsge.optimiser
import wordstrata.embedding.neighbours.search  # noqa: F401
from wordstrata.embedding.codec import register_class, register_codec
from wordstrata.embedding.hmsge.settings import HMSGE, GraphSettings
from wordstrata.results.training import Run, Tuned


def register_result_types() -> None:
    """Add the results of `train`, `resume` and `tune` to the codec's allow-list."""
    register_codec(pd.DataFrame, _get_frame_state, _restore_frame)
    for result_type in (Run, Tuned, HMSGE, GraphSettings):
        register_class(result_type)


def _get_frame_state(frame: pd.DataFrame) -> list[Any]:
    """Return the columns and attrs. The index is omitted: it is a RangeIndex in every result."""
    columns = [[name, str(column.dtype), column.tolist()] for name, column in frame.items()]
    return [columns, frame.attrs]


def _restore_frame(state: list[Any]) -> pd.DataFrame:
    columns, attributes = state
    frame = pd.DataFrame({name: pd.Series(values, dtype=dtype) for name, dtype, values in columns})
    frame.attrs.update(attributes)
    return frame
