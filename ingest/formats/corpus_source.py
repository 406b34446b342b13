"""Resolve the `corpus` argument, which is either files or an iterable of text, to text blocks."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

lazy import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.ingest.io import input_file
from wordstrata.ingest.io.input_file import FilePaths, InputFile, resolve_input_files

type CorpusInput = FilePaths | Iterable[str] | Iterable[Iterable[str]]
"""Paths, lines or token lists. A Series or a one-column DataFrame counts as its values."""

_SAMPLE_ITEM_COUNT = 100
_MAX_PATH_LENGTH = 4_096
_PATH_PATTERN = re.compile(r"\S+|(~|\.{0,2}|[A-Za-z]:)[/\\].*|.*\w\.[A-Za-z]\w{0,4}")
"""Matches one line that has no space, starts at a directory, or ends in a file suffix."""
_INVALID_CHARACTER_PATTERN = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True, eq=False)
class CorpusSource:
    """The text of a corpus.

    Attributes
    ----------
    files
        The files that contain the text. Empty if it is a Python object.
    lines
        The lines of a Python object, which can be read only once.
    """

    files: Sequence[InputFile] = ()
    lines: Iterable[str] = ()

    @property
    def paths(self) -> list[str]:
        """The absolute path of each file."""
        return [str(Path(str(file)).absolute()) for file in self.files]

    @property
    def encoding(self) -> str:
        """The encoding of the files."""
        return self.files[0].encoding if self.files else "utf-8"

    def iter_text_blocks(self) -> Iterator[str]:
        """Yield the text in blocks that end between words, with a newline after each file."""
        for file in self.files:
            yield from file.iter_text_blocks()
            yield "\n"
        yield from _join_lines(self.lines)


def resolve_corpus(corpus: CorpusInput, encoding: str) -> CorpusSource:
    """Determine whether `corpus` lists files or contains text, from its first items.

    Strings are paths if one of them names a file, or if all have the form of a path. A mistyped
    path is therefore an error, and never a line of text.

    Parameters
    ----------
    corpus
        The argument of `Workspace.train` or `Workspace.resume`.
    encoding
        The encoding of the files.

    Returns
    -------
    CorpusSource
        The source, which consumes an iterable lazily.

    Raises
    ------
    InputError
        If `corpus` is empty or has an unsupported type, or one of its files cannot be read.
    """
    if isinstance(corpus, str | os.PathLike):
        return CorpusSource(_resolve_files([corpus], encoding))
    items = _iter_items(corpus)
    sample = list(islice(items, 1))
    if not sample:
        raise InputError(
            "`corpus` is empty. If it is a generator or an open file that was already read, "
            "create it again."
        )
    if isinstance(sample[0], str | os.PathLike):
        sample += islice(items, _SAMPLE_ITEM_COUNT - 1)
        if _are_paths(sample):
            return CorpusSource(_resolve_files([*sample, *items], encoding))
    if isinstance(corpus, set | frozenset):
        raise InputError("`corpus` is a set, whose order varies between processes. Pass a list.")
    return CorpusSource(lines=_iter_lines(chain(sample, items)))


def _iter_items(corpus: Any) -> Iterator[Any]:
    if hasattr(corpus, "columns"):
        if len(corpus.columns) != 1:
            raise InputError(
                f"`corpus` is a DataFrame with the columns {list(corpus.columns)!r:.200}. Pass "
                "only the column of text."
            )
        corpus = corpus[corpus.columns[0]]
    if not isinstance(corpus, Iterable) or isinstance(corpus, bytes | Mapping):
        raise InputError(
            f"`corpus` has the unsupported type {type(corpus).__name__}. Pass paths, or an "
            "iterable of lines or of token lists."
        )
    return iter(corpus)


def _are_paths(items: list[Any]) -> bool:
    if any(isinstance(item, os.PathLike) for item in items):
        return True
    strings = [item for item in items if isinstance(item, str) and item]
    return bool(strings) and (
        all(
            len(string) < _MAX_PATH_LENGTH and _PATH_PATTERN.fullmatch(string) for string in strings
        )
        or any(map(os.path.isfile, map(os.path.expanduser, filter(str.isprintable, strings))))
    )


def _resolve_files(paths: list[Any], encoding: str) -> list[InputFile]:
    for path in paths:
        if isinstance(path, str) and ("\n" in path or "\0" in path or len(path) > _MAX_PATH_LENGTH):
            raise InputError(
                f"`corpus` was read as paths, but contains {path[:40]!r}. Pass text as a list of "
                "lines that end in newlines, or of token lists."
            )
    return resolve_input_files(paths, encoding)


def _iter_lines(items: Iterable[Any]) -> Iterator[str]:
    """Convert each item to the line that a file would have. A missing value is an empty line."""
    for item_number, item in enumerate(items, 1):
        if isinstance(item, str):
            line = item
        elif isinstance(item, Iterable) and not isinstance(item, bytes | Mapping | set | frozenset):
            tokens = list(item)
            try:
                line = " ".join(tokens)
            except TypeError:
                raise _create_item_error(item_number, tokens) from None
        elif pd.isna(item):
            continue
        else:
            raise _create_item_error(item_number, item)
        if ("\0" in line or not line.isascii()) and _INVALID_CHARACTER_PATTERN.search(line):
            raise InputError(f"Item {item_number:,} of `corpus` contains NUL or a lone surrogate.")
        yield line.removeprefix("\ufeff") if item_number == 1 else line


def _create_item_error(item_number: int, item: object) -> InputError:
    return InputError(
        f"Item {item_number:,} of `corpus` is {item!r:.60}, but must be a string or a list of "
        "strings."
    )


def _join_lines(lines: Iterable[str]) -> Iterator[str]:
    """Yield blocks of about `TEXT_BLOCK_SIZE` characters, with universal newlines."""
    block_size, remaining_lines = input_file.TEXT_BLOCK_SIZE, iter(lines)
    block_pattern = re.compile(rf".{{1,{2 * block_size}}}[^ \t\n]*", re.DOTALL)
    while True:
        batch, character_count = [], 0
        for line in remaining_lines:
            batch.append(line)
            character_count += len(line) + 1
            if character_count >= block_size:
                break
        if not batch:
            return
        text = "\n".join([*batch, ""]).replace("\r", "\n")
        yield from (match[0] for match in block_pattern.finditer(text))
