"""The backup file format: a zip of `store.json`, and of each version's JSON and .npy files."""

import io
import json
import tokenize
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from wordstrata.core.constants import EditKind
from wordstrata.core.errors import InputError, StoreError
from wordstrata.core.filesystem import FileKind, list_zip_members
from wordstrata.core.records import Edges, Graph, VersionContent
from wordstrata.core.text import escape_control_characters, format_truncated_list
from wordstrata.core.user_weights import UserWeight, hash_user_weights
from wordstrata.graphstore.archive_validation import validate_content, validate_history
from wordstrata.graphstore.checked_zip import MANIFEST_NAME, CheckedZip, write_checked_zip
from wordstrata.graphstore.contents import collect_arrays, load_given_edges
from wordstrata.graphstore.hashes import hash_components
from wordstrata.graphstore.migrations import STORE_FORMAT
from wordstrata.graphstore.serialization import decode_typed_json, encode_typed_json
from wordstrata.graphstore.versions import extract_metrics

type HistoryNode = dict[str, Any]
"""A node's `key`, `labels` and `properties`, and its `links` to other nodes by their key."""

_INDEX_NAME = "store.json"
_FIRST_FORMAT_WITH_MANIFEST = 6
_MAX_CAUSE_LENGTH = 200
_PARSING_ERRORS = (
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,  # From the header of a .npy file, as is SyntaxError.
    SyntaxError,
    OSError,  # A damaged offset makes a seek fail.
    EOFError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RuntimeError,
)

BACKUP_FILE = FileKind("a backup", lambda path: _INDEX_NAME in list_zip_members(path))
"""Recognises an existing backup, which a new one may replace."""


def index_versions(nodes: list[HistoryNode]) -> dict[str, dict[str, Any]]:
    """Return the properties of each version among `nodes`, by reference and oldest first."""
    versions = [node["properties"] for node in nodes if "GraphVersion" in node["labels"]]
    versions.sort(key=lambda properties: properties["id"])
    return {properties["ref"]: properties for properties in versions}


def write_archive(
    stream: IO[bytes], nodes: list[HistoryNode], contents: Iterable[VersionContent]
) -> list[str]:
    """Write a backup.

    Parameters
    ----------
    stream
        The output stream.
    nodes
        The history.
    contents
        The content of each version among `nodes`, oldest first.

    Returns
    -------
    list of str
        The versions whose content differs from their hashes. They are recorded in the backup, so
        that a restore can distinguish a change in place from damage to the file.

    Raises
    ------
    StoreError
        If a version's content is invalid, so that the backup could not be restored.
    """
    modified_refs = []
    with write_checked_zip(stream) as add_member:

        def add_json(name: str, value: Any) -> None:
            add_member(name, json.dumps(value).encode(), compress=True)

        for (ref, properties), content in zip(index_versions(nodes).items(), contents, strict=True):
            try:
                validate_content(content, properties)
            except ValueError as error:
                raise StoreError(f"Cannot write a backup that can be restored: {error}.") from None
            if not _has_expected_hashes(content, properties):
                modified_refs.append(ref)
            add_json(f"{ref}/words.json", content.graph.words)
            add_json(f"{ref}/edits.json", list(content.graph.edits.items()))
            if content.graph.user_weights:
                add_json(f"{ref}/user_weights.json", list(content.graph.user_weights.items()))
            if content.details:
                add_json(f"{ref}/details.json", encode_typed_json(content.details))
            for name, array in collect_arrays(content).items():
                np.save(buffer := io.BytesIO(), array)
                add_member(f"{ref}/{name}.npy", buffer.getvalue())
        add_json(
            _INDEX_NAME,
            {"format": STORE_FORMAT, "nodes": encode_typed_json(nodes), "modified": modified_refs},
        )
    return modified_refs


class Archive(Mapping[str, VersionContent]):
    """A validated backup, which maps references to contents and reads each on access.

    Create it with `open`.

    Attributes
    ----------
    path
        The backup file.
    nodes
        The history.
    modified_refs
        The versions whose content differs from their hashes.
    """

    def __init__(self, path: Path, nodes: list[HistoryNode], modified_refs: list[str]) -> None:
        self.path = path
        self.nodes = nodes
        self.modified_refs = modified_refs
        self._properties_by_ref = index_versions(nodes)

    @classmethod
    def open(cls, path: Path, *, allow_modified: bool = False) -> Self:
        """Read and validate a whole backup.

        Parameters
        ----------
        path
            The backup file.
        allow_modified
            Whether to accept vectors that differ from their hash in a backup without a manifest.

        Returns
        -------
        Archive
            The backup. It holds no open file.

        Raises
        ------
        InputError
            If the file is unreadable or damaged, or has a later format.
        """
        with _open_zip(path) as members:
            members.check_entries()
            index = _read_index(members, path)
            properties_by_ref = index_versions(index["nodes"])
            validate_history(index["nodes"], properties_by_ref)
            modified_refs = []
            for ref, properties in properties_by_ref.items():
                content = _read_content(members, properties)
                validate_content(content, properties)
                if not _has_expected_hashes(content, properties):
                    modified_refs.append(ref)
            unexpected_refs = [ref for ref in modified_refs if ref not in index.get("modified", ())]
            listing = format_truncated_list(unexpected_refs)
            if unexpected_refs and members.has_manifest:
                raise ValueError(f"the content of {listing} differs from its hashes")
        if unexpected_refs and not allow_modified:
            raise InputError(
                f"{path} is damaged: the words or vectors of {listing} differ from their `hash`. "
                "If they were changed in place before the backup, restore it with "
                "`allow_modified=True` (--allow-modified)."
            )
        return cls(path, index["nodes"], modified_refs)

    def __getitem__(self, ref: str) -> VersionContent:
        properties = self._properties_by_ref[ref]
        with _open_zip(self.path) as members:
            return _read_content(members, properties)

    def __iter__(self) -> Iterator[str]:
        return iter(self._properties_by_ref)

    def __len__(self) -> int:
        return len(self._properties_by_ref)


@contextmanager
def _open_zip(path: Path) -> Iterator[CheckedZip]:
    """Yield the members of a backup, and convert any parsing error in the body to InputError."""
    try:
        stream = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with stream, zipfile.ZipFile(stream) as zip_file:
            yield CheckedZip.open(zip_file)
    except MemoryError:
        raise InputError(f"{path} is damaged, or too large for the free memory.") from None
    except _PARSING_ERRORS as error:
        cause = escape_control_characters(str(error))[:_MAX_CAUSE_LENGTH].rstrip(".")
        raise InputError(f"{path} is damaged, or is not a Wordstrata backup: {cause}.") from None


def _read_index(members: CheckedZip, path: Path) -> dict[str, Any]:
    """Read `store.json`, and check its format."""
    index: dict[str, Any] = json.loads(
        members.read_member(_INDEX_NAME), object_hook=decode_typed_json
    )
    if index["format"] > STORE_FORMAT:
        raise InputError(
            f"{path} has format {index['format']}, and this Wordstrata reads format "
            f"{STORE_FORMAT}. Upgrade Wordstrata."
        )
    if index["format"] >= _FIRST_FORMAT_WITH_MANIFEST and not members.has_manifest:
        raise ValueError(f"{MANIFEST_NAME} is missing")
    return index


def _read_content(members: CheckedZip, properties: Mapping[str, Any]) -> VersionContent:
    ref = properties["ref"]

    def read_array(name: str) -> Any:
        return np.load(io.BytesIO(members.read_member(f"{ref}/{name}.npy")), allow_pickle=False)

    def read_json(name: str) -> Any:
        return json.loads(members.read_member(f"{ref}/{name}.json"), object_hook=decode_typed_json)

    checkpoint_prefix = f"{ref}/checkpoint/"
    checkpoint_names = sorted(
        name.removeprefix(checkpoint_prefix).removesuffix(".npy")
        for name in members.names
        if name.startswith(checkpoint_prefix)
    )
    weight_rows = read_json("user_weights") if properties.get("user_weights") else []
    graph = Graph(
        read_json("words"),
        read_array("vectors"),
        communities=read_array("communities"),
        inferred=read_array("inferred"),
        edges=Edges(read_array("targets"), read_array("cosines"), read_array("weights")),
        edits={(word, other): EditKind(kind) for (word, other), kind in read_json("edits")},
        counts=read_array("counts") if f"{ref}/counts.npy" in members.names else None,
        user_weights={
            (word, other): UserWeight(*map(float, values)) for (word, other), values in weight_rows
        },
        given_edges=load_given_edges(read_array) if properties.get("given_edges") else None,
    )
    return VersionContent(
        graph,
        checkpoint={name: read_array(f"checkpoint/{name}") for name in checkpoint_names},
        metrics=extract_metrics(properties),
        details=read_json("details") if f"{ref}/details.json" in members.names else {},
    )


def _has_expected_hashes(content: VersionContent, properties: Mapping[str, Any]) -> bool:
    """Return whether `content` matches every hash among its version's `properties`."""
    actual_hashes = {
        "hash": content.graph.compute_hash(),
        "user_weight_hash": hash_user_weights(content.graph.user_weights),
        **hash_components(content),
    }
    return all(properties.get(name, value) == value for name, value in actual_hashes.items())
