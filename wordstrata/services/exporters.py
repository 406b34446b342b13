"""Export a version to the file formats of other libraries."""

import json
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np
lazy import networkx as nx
lazy import pyarrow
lazy from pyarrow import parquet

from wordstrata.core.errors import InputError
from wordstrata.core.filesystem import (
    FileKind,
    list_zip_members,
    validate_output_path,
    write_atomically,
)
from wordstrata.core.text import format_truncated_list
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.ingest.io.input_file import FilePath, InputFile
from wordstrata.results.administration import Exported
from wordstrata.services.context import ServiceContext
from wordstrata.services.export_objects import build_networkx_graph
from wordstrata.services.export_reader import ExportReader
lazy from wordstrata.ingest.tabular.exported_table import (
    ExportHeader,
    quote_csv_cell,
    read_csv_export_header,
    read_parquet_export_header,
)


@dataclass(frozen=True)
class _WordRestriction:
    """A regular expression for the words that a format cannot hold, and the error message."""

    pattern: str
    message: str


@dataclass(frozen=True)
class _ExportFormat:
    file_kind: FileKind
    write_version: Callable[[ExportReader, IO[bytes]], None]
    restriction: _WordRestriction | None = None


def export_version(context: ServiceContext, ref: str, path: FilePath, *, force: bool) -> Exported:
    """Write a version's vectors or graph to a file.

    Parameters
    ----------
    context
        The workspace's connection.
    ref
        A reference to the version.
    path
        The output file, whose suffix selects the format.
    force
        Whether to allow replacing a file of another kind, or one that the version derives from.

    Returns
    -------
    Exported
        The exact reference, the expanded path, the version's size and its pending edits.

    Raises
    ------
    InputError
        If the suffix is unknown, the format cannot hold a word, or `path` may not be written.
    NotFoundError
        If `ref` is unknown.
    """
    reader = ExportReader.from_reference(context, ref)
    export_format = _FORMAT_BY_SUFFIX.get(Path(path).suffix.lower())
    if export_format is None:
        raise InputError(
            f"Cannot export to {path}: the suffix of `path` must be one of "
            f"{', '.join(_FORMAT_BY_SUFFIX)}."
        )
    if export_format.restriction:
        _validate_words(reader.words, export_format.restriction)
    # An ingested word2vec or .npz file cannot be distinguished from an export by its content.
    output_path = validate_output_path(
        path, export_format.file_kind, force=force, inputs=reader.iter_source_paths()
    )
    with write_atomically(output_path) as stream:
        export_format.write_version(reader, stream)
    version = reader.version
    return Exported(
        ref=version.ref,
        path=output_path,
        words=version.word_count,
        dimensions=version.dimensions,
        pending_edits=[
            {key: edit[key] for key in ("word", "word2", "kind")}
            for edit in reader.edit_records
            if edit["pending"]
        ],
    )


def _validate_words(words: list[str], restriction: _WordRestriction) -> None:
    if invalid_words := list(filter(re.compile(restriction.pattern).search, words)):
        raise InputError(
            f"{restriction.message}, such as {format_truncated_list(invalid_words)}. Export to "
            ".npz instead."
        )


def _build_word2vec_header(reader: VersionReader) -> bytes:
    return f"{len(reader.words)} {reader.version.dimensions}\n".encode()


def _write_text_rows(
    reader: VersionReader, stream: IO[bytes], row_labels: list[str], delimiter: str
) -> None:
    # Nine significant digits round-trip a float32.
    row_format = "%s" + f"{delimiter}%.9g" * reader.version.dimensions + "\n"
    for label, vector in zip(row_labels, reader.read_vectors(), strict=True):
        stream.write((row_format % (label, *vector.tolist())).encode())


def _write_npz(reader: ExportReader, stream: IO[bytes]) -> None:
    arrays: dict[str, Any] = {
        "words": np.array(reader.words, str),
        "vectors": reader.read_vectors(),
    }
    if reader.feature_names:
        arrays["features"] = np.array(reader.feature_names, str)
    if reader.edit_records:
        arrays["edits"] = np.rec.fromrecords(
            [tuple(edit.values()) for edit in reader.edit_records],
            names=list(reader.edit_records[0]),
        )
    np.savez(stream, **arrays)


def _write_word2vec_text(reader: VersionReader, stream: IO[bytes]) -> None:
    stream.write(_build_word2vec_header(reader))
    _write_text_rows(reader, stream, reader.words, " ")


def _write_word2vec_binary(reader: VersionReader, stream: IO[bytes]) -> None:
    stream.write(_build_word2vec_header(reader))
    for word, vector in zip(reader.words, reader.read_vectors().astype("<f4"), strict=True):
        stream.write(b"%s %s\n" % (word.encode(), vector.tobytes()))


def _write_csv(reader: ExportReader, stream: IO[bytes]) -> None:
    header = ExportHeader(reader.version.dimensions, reader.feature_names)
    stream.write(header.format_csv_line().encode())
    _write_text_rows(reader, stream, list(map(quote_csv_cell, reader.words)), ",")


def _write_parquet(reader: ExportReader, stream: IO[bytes]) -> None:
    header = ExportHeader(reader.version.dimensions, reader.feature_names)
    columns = [reader.words, *reader.read_vectors().T.copy()]
    metadata = header.build_parquet_metadata()
    if reader.edit_records:
        metadata[b"wordstrata.edits"] = json.dumps(reader.edit_records).encode()
    table = pyarrow.table(columns, header.list_headings(), metadata=metadata)
    parquet.write_table(table, stream, use_dictionary=False)


def _write_graphml(reader: ExportReader, stream: IO[bytes]) -> None:
    network = build_networkx_graph(reader)
    if reader.edit_records:
        network.graph["edits"] = json.dumps(reader.edit_records)  # GraphML has only scalars.
    nx.write_graphml(network, stream, named_key_ids=True)


def _is_npz_export(path: Path) -> bool:
    members = set(list_zip_members(path))
    if members - {"features.npy", "edits.npy"} != {"vectors.npy", "words.npy"}:
        return False
    try:
        with np.load(path) as arrays:
            return ("features" not in arrays or arrays["features"].dtype.kind == "U") and (
                "edits" not in arrays or "pending" in (arrays["edits"].dtype.names or ())
            )
    except ValueError, BadZipFile, zlib.error:
        return False


def _is_csv_export(path: Path) -> bool:
    return _UNNAMED_CSV_FILE.matches(path) or bool(read_csv_export_header(InputFile(path)))


def _is_parquet_export(path: Path) -> bool:
    if read_parquet_export_header(InputFile(path)):
        return True
    try:  # Earlier releases wrote no metadata.
        return bool(parquet.read_schema(path).names[:2] == ["word", "d0"])
    except pyarrow.ArrowException:
        return False


_UNNAMED_CSV_FILE = FileKind.from_signature("an exported CSV file of vectors", rb"word,d0[,\n]")
_WORD2VEC_FILE = FileKind.from_signature("a word2vec file", rb"\d+ \d+\n[^ \n]+ ")
_WORD2VEC_RESTRICTION = _WordRestriction("[ \t]", "A word2vec file cannot hold words with spaces")
_FORMAT_BY_SUFFIX = {
    ".npz": _ExportFormat(FileKind("an exported .npz file", _is_npz_export), _write_npz),
    ".vec": _ExportFormat(_WORD2VEC_FILE, _write_word2vec_text, _WORD2VEC_RESTRICTION),
    ".bin": _ExportFormat(_WORD2VEC_FILE, _write_word2vec_binary, _WORD2VEC_RESTRICTION),
    ".csv": _ExportFormat(
        replace(_UNNAMED_CSV_FILE, matches=_is_csv_export),
        _write_csv,
        _WordRestriction(
            "^[ \t]|[ \t]$", "A CSV file cannot hold words that begin or end with a space"
        ),
    ),
    ".parquet": _ExportFormat(
        FileKind("an exported Parquet file", _is_parquet_export), _write_parquet
    ),
    ".graphml": _ExportFormat(
        FileKind.from_signature("an exported GraphML file", rb"<\?xml.*<graphml.*community_label"),
        _write_graphml,
        _WordRestriction(
            "[\0-\x08\x0b-\x1f\ufffe\uffff]", "XML cannot hold words with control characters"
        ),
    ),
}
