"""A source of per-word features with its reader options, which needs no workspace."""

from dataclasses import KW_ONLY, dataclass
from functools import partial

from wordstrata.core.progress import Progress, ignore_progress
from wordstrata.ingest.formats.aliases import AliasSource, read_aliases
from wordstrata.ingest.formats.word_list import WordList, read_word_list
from wordstrata.ingest.io.input_file import FilePath
from wordstrata.ingest.options import ReadOptions
from wordstrata.ingest.registry import read_modality
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter
from wordstrata.ingest.tabular.column_options import (
    AttributeColumns,
    ColumnKey,
    ColumnKeys,
    ColumnOptions,
)
lazy from wordstrata.embedding.devices import resolve_device_type


@dataclass(frozen=True, eq=False)
class Source:
    """Anything that `Workspace.ingest` reads, with the options that it is read with.

    The functions that need no workspace accept one wherever they accept a source, as in
    `Source("vectors.npy", row_words="words.txt")`.

    Attributes
    ----------
    data
        The `source` of `Workspace.ingest`.
    words, limit, aliases, keep_first, average, sum, row_words
        The selection and naming of rows, as for `Workspace.ingest`.
    word_column, columns, feature_column, value_column, attributes, sheet
        The roles of a table's columns, as for `Workspace.ingest`.
    prototypes, glosses, encoder, prompt, revision
        The pretrained model that computes the features, as for `Workspace.ingest`.
    graph, undirected
        Whether the source lists edges, and whether each also stands for its reverse.
    encoding
        The encoding of the source's text files.
    """

    data: object
    _: KW_ONLY
    words: WordList | None = None
    limit: int | None = None
    aliases: AliasSource | None = None
    keep_first: bool = False
    average: bool = False
    sum: bool = False
    row_words: WordList | None = None
    word_column: ColumnKey | None = None
    columns: ColumnKeys | None = None
    feature_column: ColumnKey | None = None
    value_column: ColumnKey | None = None
    attributes: AttributeColumns | None = None
    sheet: str | None = None
    prototypes: bool = False
    glosses: bool = False
    encoder: FilePath | None = None
    prompt: str | None = None
    revision: str | None = None
    graph: bool = False
    undirected: bool = False
    encoding: str = "utf-8"

    def build_row_filter(self) -> RowFilter:
        """Read `words` and `aliases`, and return the filter that selects the source's rows."""
        word_list = None if self.words is None else read_word_list(self.words, self.encoding)
        return RowFilter(
            selected_words=word_list.words if word_list else None,
            fallback_words=word_list.fallback_words if word_list else None,
            aliases=read_aliases(self.aliases, self.encoding),
            limit=self.limit,
            keep_first=self.keep_first,
            average=self.average,
            sum=self.sum,
        )

    def build_read_options(self, device: str, progress: Progress) -> ReadOptions:
        """Return the format-specific options. A model runs on `device`, and reports `progress`."""
        return ReadOptions(
            column_options=ColumnOptions(
                word_column=self.word_column,
                columns=self.columns,
                feature_column=self.feature_column,
                value_column=self.value_column,
                attributes=self.attributes,
                sheet=self.sheet,
            ),
            row_words=self.row_words,
            encoder=None if self.encoder is None else str(self.encoder),
            prompt=self.prompt,
            revision=self.revision,
            prototypes=bool(self.prototypes),
            glosses=bool(self.glosses),
            graph=bool(self.graph),
            undirected=bool(self.undirected),
            resolve_device=partial(resolve_device_type, device),
            encoding=self.encoding,
            progress=progress,
        )


def read_source(
    source: object,
    *,
    device: str = "auto",
    encoding: str = "utf-8",
    progress: Progress = ignore_progress,
) -> ReadResult:
    """Read a source as `Workspace.ingest` does, without storing it.

    Parameters
    ----------
    source
        A `Source`, or anything that `Workspace.ingest` reads without options.
    device
        Where a pretrained model runs: "auto", "cpu" or "cuda".
    encoding
        The encoding of text files, unless `source` is a `Source`, which has its own.
    progress
        The receiver of progress reports.

    Returns
    -------
    ReadResult
        The modality, its metadata and the reader's report.

    Raises
    ------
    InputError
        If the source is invalid or ambiguous, or an option does not apply to it.
    """
    if not isinstance(source, Source):
        source = Source(source, encoding=encoding)
    row_filter = source.build_row_filter()
    return read_modality(source.data, row_filter, source.build_read_options(device, progress))
