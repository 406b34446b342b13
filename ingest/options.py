"""The options of `read_modality` that only some source formats accept."""

from collections.abc import Callable
from dataclasses import dataclass, field

from wordstrata.core.errors import InputError
from wordstrata.core.progress import Progress, ignore_progress
from wordstrata.ingest.formats.word_list import WordList
from wordstrata.ingest.tabular.column_options import ColumnOptions


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to interpret a source. `RowFilter` selects its words.

    Attributes
    ----------
    column_options
        The roles of a table's columns.
    row_words
        The word of each row of a NumPy file.
    encoder
        The name or directory of the model that encodes images or words.
    prompt
        The prefix of each encoded text, or None for the model's default.
    revision
        A branch, tag or commit of the model's hub repository.
    prototypes
        Whether to give each listed word the prototype of its ImageNet class.
    glosses
        Whether to encode each listed word with its definition.
    graph
        Whether the source lists the edges of a graph.
    undirected
        Whether each edge of a graph also stands for its reverse.
    resolve_device
        Returns the torch device. It is called only if a model runs, because it imports torch.
    encoding
        The encoding of text files.
    progress
        The progress reporter.

    Raises
    ------
    InputError
        If `prompt` is not a string, or `revision` is not a non-empty string.
    """

    column_options: ColumnOptions = field(default_factory=ColumnOptions)
    row_words: WordList | None = None
    encoder: str | None = None
    prompt: str | None = None
    revision: str | None = None
    prototypes: bool = False
    glosses: bool = False
    graph: bool = False
    undirected: bool = False
    resolve_device: Callable[[], str] = field(default=lambda: "cpu")
    encoding: str = "utf-8"
    progress: Progress = ignore_progress

    def __post_init__(self) -> None:
        if not isinstance(self.prompt, str | None):
            raise InputError(f"`prompt` (--prompt) must be a string, not {self.prompt!r}.")
        if not isinstance(self.revision, str | None) or self.revision == "":
            raise InputError(
                f"`revision` (--revision) must be a branch, tag or commit, not {self.revision!r}."
            )

    def list_specified_options(self) -> list[str]:
        """Return the format-specific options that are set, by their names in `Workspace.ingest`."""
        is_specified = {
            "row_words": self.row_words is not None,
            "prototypes": self.prototypes,
            "glosses": self.glosses,
            "encoder": bool(self.encoder),
            "prompt": self.prompt is not None,
            "revision": self.revision is not None,
            "undirected": self.undirected,
        }
        return [
            *self.column_options.list_specified_options(),
            *(name for name in is_specified if is_specified[name]),
        ]
