"""The declaration with which a reader enters the format registry."""

from collections.abc import Callable
from dataclasses import dataclass

from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter


@dataclass(frozen=True, kw_only=True)
class SourceFormat[S]:
    """A reader of sources of type `S`, with the rules that select it.

    Attributes
    ----------
    description
        A noun phrase for error messages, such as "a .npy file".
    read_source
        Reads a source into a modality, or raises `InputError`.
    suffixes
        The lower-case file suffixes that select this format, whatever the content.
    detect_source
        Returns whether a source that no suffix identifies has this format.
    accepted_options
        The names from `ReadOptions.list_specified_options` that have an effect on this format.
    """

    description: str
    read_source: Callable[[S, RowFilter, ReadOptions], ReadResult]
    suffixes: tuple[str, ...] = ()
    detect_source: Callable[[S, RowFilter, ReadOptions], bool] | None = None
    accepted_options: tuple[str, ...] = ()
