"""Index a directory that has one subdirectory of images for each word."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.limits import validate_word_count, validate_words
from wordstrata.ingest.row_filter import RowFilter, RowSelector, to_row_numbers

MAX_FILE_BYTES = 500_000_000

_SYSTEM_FILE_NAMES = ("__macosx", "thumbs.db", "desktop.ini", "@eadir")


@dataclass(frozen=True, eq=False)
class ImageIndex:
    """The files of the selected words. They have been hashed, but not decoded.

    Attributes
    ----------
    root
        The directory that contains the words' subdirectories.
    files_by_word
        The files of each word, each with the SHA-256 of its content.
    report
        The words that were dropped or renamed, and the entries that were skipped.
    """

    root: Path
    files_by_word: dict[str, dict[Path, bytes]]
    report: IngestReport

    def compute_hash(self) -> str:
        """Return the SHA-256 of the files' `sha256sum` lines, sorted by their relative paths."""
        hash_by_name = {
            os.fsencode(path.relative_to(self.root).as_posix()): content_hash.hex().encode()
            for files in self.files_by_word.values()
            for path, content_hash in files.items()
        }
        lines = (b"%s  %s\n" % (hash_by_name[name], name) for name in sorted(hash_by_name))
        return hashlib.sha256(b"".join(lines)).hexdigest()


def index_image_directory(root: Path, row_filter: RowFilter) -> ImageIndex:
    """List and hash the files of each word, ignoring hidden entries and system files.

    Parameters
    ----------
    root
        Each of its subdirectories is named after a word, and is searched recursively.
    row_filter
        Selects and renames the words. Subdirectories that get the same word are merged.

    Returns
    -------
    ImageIndex
        It may contain a word without files.

    Raises
    ------
    InputError
        If `root` cannot be listed, has no subdirectory or too many, or a name is not a valid word.
    """
    try:
        entries = sorted(path for path in root.iterdir() if _is_visible(path.name))
    except OSError as error:
        raise InputError(f"Cannot read {root}: {error.strerror}.") from None
    if not (directories := [path for path in entries if path.is_dir()]):
        raise (InputError if entries else EmptySourceError)(
            f"{root} must contain one subdirectory of images for each word, as in cat/1.jpg."
        )
    skipped_paths = [
        (path, "the file is not in a word's directory")
        for path in sorted(set(entries) - set(directories))
    ]
    selector = RowSelector(row_filter)
    indices, words = selector.select_rows([directory.name for directory in directories])
    validate_words(str(root), "subdirectory", to_row_numbers(indices, 1), words)
    validate_word_count(str(root), len(words))
    selection = selector.resolve_words(sorted(set(words)))
    selected_words = set(selection.words)
    files_by_word: dict[str, dict[Path, bytes]] = {}
    for index, word in zip(indices, words, strict=True):
        if word in selected_words:
            hash_by_path, unusable_paths = _hash_files(directories[index])
            files_by_word.setdefault(word, {}).update(hash_by_path)
            skipped_paths += unusable_paths
    skipped = [
        {"item": format_relative_path(path, root), "reason": reason}
        for path, reason in skipped_paths
    ]
    return ImageIndex(root, files_by_word, replace(selection.report, skipped=skipped))


def format_relative_path(path: Path, root: Path) -> str:
    """Return `path` relative to `root`, with forward slashes, as text that Neo4j can store."""
    return sanitize_word(path.relative_to(root).as_posix())


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _SYSTEM_FILE_NAMES


def _hash_files(directory: Path) -> tuple[dict[Path, bytes], list[tuple[Path, str]]]:
    """Return the SHA-256 of each file under `directory`, and each skipped path with the reason."""
    hash_by_path: dict[Path, bytes] = {}
    skipped_paths: list[tuple[Path, str]] = []

    def skip_unreadable_path(error: OSError, path: Path | None = None) -> None:
        reason = f"the path cannot be read: {error.strerror}"
        skipped_paths.append((path or Path(error.filename), reason))

    for parent, directory_names, file_names in os.walk(directory, onerror=skip_unreadable_path):
        directory_names[:] = sorted(filter(_is_visible, directory_names))
        for link in filter(Path.is_symlink, (Path(parent, name) for name in directory_names)):
            skipped_paths.append((link, "the path is a symbolic link to a directory"))
        for path in (Path(parent, name) for name in sorted(filter(_is_visible, file_names))):
            try:
                if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                    with path.open("rb") as stream:
                        hash_by_path[path] = hashlib.file_digest(stream, "sha256").digest()
                else:
                    reason = f"the path is not a regular file of up to {MAX_FILE_BYTES:,} bytes"
                    skipped_paths.append((path, reason))
            except OSError as error:
                skip_unreadable_path(error, path)
    return hash_by_path, skipped_paths
