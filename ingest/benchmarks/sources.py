"""Resolve an argument that holds paths, benchmark names or Python objects to named sources."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
lazy import pandas as pd

from wordstrata.core.errors import InputError
from wordstrata.ingest.benchmarks.downloads import BenchmarkKind, resolve_benchmark_file
from wordstrata.ingest.benchmarks.rows import is_container
from wordstrata.ingest.io.input_file import FilePath, InputFile, resolve_input_files
from wordstrata.ingest.tabular.headings import WORD_HEADING_PATTERN

type BenchmarkSource = (
    FilePath | pd.DataFrame | pd.Series[Any] | NDArray[Any] | Mapping[Any, Any] | Iterable[Any]
)
type BenchmarkSources = BenchmarkSource | Iterable[BenchmarkSource] | None


@dataclass(frozen=True)
class VersionReference:
    """A string that names no file, and may name a stored version.

    Attributes
    ----------
    ref
        The string.
    """

    ref: str


@dataclass(frozen=True, eq=False)
class NamedSource:
    """One source of judgements.

    Attributes
    ----------
    name
        The benchmark's name: a file's stem, the end of a pattern, or the name of the parameter that
        holds an object.
    description
        The source, as error messages show it.
    content
        An `InputFile`, a `VersionReference`, the object, or a pattern's files by name.
    """

    name: str
    description: str
    content: Any

    def __str__(self) -> str:
        return self.description


def resolve_sources(
    parameter: str, sources: BenchmarkSources, encoding: str, kind: BenchmarkKind | None = None
) -> list[NamedSource]:
    """Split an argument into its sources, and download those that are given by name.

    Parameters
    ----------
    parameter
        The argument's name. Objects are named `parameter`, `parameter_2` and so on, unless they
        have `attrs["name"]`.
    sources
        One source, or an iterable of sources. An iterable of rows is one source.
    encoding
        The text encoding of the files that are given by path.
    kind
        The kind of the published benchmarks that may be given by name. If it is None, a string
        that has no dot and names no file is a `VersionReference`. One with `*` is a pattern.

    Returns
    -------
    list of NamedSource
        The sources in order, with each file only once. Files with equal stems are named by their
        paths below their common directory.

    Raises
    ------
    InputError
        If a source has an unsupported type, a file cannot be read, or a download fails.
    """
    source_by_key: dict[InputFile | str | int, NamedSource] = {}
    object_count = 0
    for source in _split_sources(sources):
        if kind is None and _is_pattern(source):
            source_by_key[str(source)] = _resolve_pattern(str(source), encoding)
        elif kind is None and _is_reference(source):
            source_by_key[source] = NamedSource(source, repr(source), VersionReference(source))
        elif isinstance(source, str | os.PathLike):
            if kind is None:
                [file] = resolve_input_files(source, encoding)
            else:
                file = resolve_benchmark_file(kind, source, encoding)
            source_by_key[file] = NamedSource(file.content_path.stem, str(file), file)
        elif is_container(source):
            object_count += 1
            name = parameter if object_count == 1 else f"{parameter}_{object_count}"
            name = str(getattr(source, "attrs", {}).get("name", name))
            description = f"The {type(source).__name__} `{name}`"
            source_by_key[object_count] = NamedSource(name, description, source)
        else:
            raise InputError(
                f"`{parameter}` must be a path, a DataFrame, a Series, an array, a mapping or an "
                f"iterable of rows, not {source!r:.60}."
            )
    named_sources = list(source_by_key.values())
    return [_qualify_duplicate_name(source, named_sources) for source in named_sources]


def is_labelled_matrix(source: object) -> bool:
    """Return whether `source` is a pair `(words, matrix)`."""
    match source:
        case (words, matrix) if is_container(words) and is_container(matrix):
            return (
                not isinstance(words, Mapping | pd.DataFrame)
                and all(isinstance(word, str) for word in words)
                and not any(isinstance(value, str) for value in matrix)
            )
    return False


def _is_pattern(source: object) -> bool:
    return isinstance(source, str | Path) and "*" in str(source) and not Path(source).exists()


def _resolve_pattern(pattern: str, encoding: str) -> NamedSource:
    """Return the files that match `pattern` as one source, keyed by their names or paths."""
    pattern_path = Path(pattern).expanduser()
    root = Path(pattern_path.anchor)
    if not (paths := sorted(root.glob(str(pattern_path.relative_to(root))))):
        raise InputError(f"No file matches the pattern {pattern!r}.")
    stems = [path.stem for path in paths]
    keys = stems if len(set(stems)) == len(stems) else list(map(str, paths))
    files = dict(zip(keys, resolve_input_files(paths, encoding), strict=True))
    # Only the directory above the first wildcard distinguishes `V1/sub-*` from `IT/sub-*`.
    wildcard_index = next(index for index, part in enumerate(pattern_path.parts) if "*" in part)
    directories = pattern_path.parts[max(wildcard_index - 1, 0) : -1]
    name = Path(*directories, pattern_path.stem).as_posix()
    return NamedSource(name, f"The pattern {pattern!r}", files)


def _qualify_duplicate_name(source: NamedSource, sources: list[NamedSource]) -> NamedSource:
    """Name a file by its relative path, if another file in `sources` has the same name."""
    directories = [
        Path(str(other.content)).absolute().parent
        for other in sources
        if other.name == source.name and isinstance(other.content, InputFile)
    ]
    if len(directories) < 2 or not isinstance(source.content, InputFile):
        return source
    path = Path(str(source.content)).absolute().relative_to(os.path.commonpath(directories))
    needs_suffix = len(set(directories)) < len(directories)
    return replace(source, name=(path if needs_suffix else path.parent / source.name).as_posix())


def _is_reference(source: object) -> bool:
    return isinstance(source, str) and "." not in source and not Path(source).expanduser().is_file()


def _split_sources(sources: Any) -> list[Any]:
    if sources is None:
        return []
    if not is_container(sources) or isinstance(sources, Mapping) or hasattr(sources, "shape"):
        return [sources]
    # An iterator is consumed here, because its first element may have to be inspected.
    items = [list(item) if hasattr(item, "__next__") else item for item in sources]
    is_one_source = is_labelled_matrix(items) or _are_records(items)
    return items if not items or (any(map(_is_source, items)) and not is_one_source) else [items]


def _is_source(item: object) -> bool:
    """Distinguish a source from a row, which contains at least one scalar."""
    if isinstance(item, str | os.PathLike | Mapping | pd.DataFrame | pd.Series):
        return True
    return is_container(item) and all(map(is_container, item))


def _are_records(items: list[Any]) -> bool:
    """Distinguish mappings from headings to cells from mappings that are whole sources."""
    if not items or not all(isinstance(item, Mapping) for item in items):
        return False
    headings, cells = list(map(str, items[0])), list(items[0].values())
    return any(isinstance(cell, str) for cell in cells) and (
        len(headings) <= len(items)
        or not all(isinstance(cell, str) for cell in cells)
        or any(map(WORD_HEADING_PATTERN.fullmatch, headings[:3]))
    )
