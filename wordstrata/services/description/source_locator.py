"""Choose the path by which a rebuild command names a recorded source."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from wordstrata.graphstore.provenance import SourceKind, SourceRecord
from wordstrata.services.ingestion.source_recorder import (
    abbreviate_absolute_path,
    abbreviate_home,
    find_regular_file,
    hash_file,
    is_directory,
)


class SourceLocator:
    """Compares recorded sources with the files on this machine, and hashes each file once.

    Parameters
    ----------
    is_relative
        Whether paths are relative to the working directory. Otherwise they are absolute.

    Attributes
    ----------
    notes
        A sentence for each source that is absent or has changed.
    """

    def __init__(self, *, is_relative: bool = False) -> None:
        self.notes: list[str] = []
        self._is_relative = is_relative
        self._hash_file = cache(hash_file)
        self._hash_by_absent_path: dict[str, str | None] = {}

    def find_path(self, source: SourceRecord) -> str | None:
        """Find a source where it was read, or else in the working directory.

        Parameters
        ----------
        source
            Its record.

        Returns
        -------
        str or None
            Its path, as a command's argument. If it is absent, the path at which it was read. None
            for a Python object, an unknown source, or a file that now has other content.
        """
        if source.kind == SourceKind.BENCHMARK:
            return source.path
        if not source.location:
            return None
        for path in (source.location, source.path, source.name):
            if self._has_content(path, source):
                return self.format_path(path)
        if (
            find_regular_file(source.location)
            or self._hash_by_absent_path.setdefault(source.location, source.sha256) != source.sha256
        ):
            self.notes.append(f"The file {source.name} has changed since it was read.")
            return None
        path = self.format_path(source.location)
        self.notes.append(
            f"{source.name} was not found at {path}. Copy it there, or run `describe` in the "
            "directory that contains it."
        )
        return path

    def find_unhashed_path(self, path: str) -> str:
        """Return the argument for a corpus file from before format 7, whose hash is unknown."""
        if find_regular_file(path):
            return self.format_path(path)
        # An absent path can be in another user's home directory.
        name = PurePosixPath(path).name
        self.notes.append(f"{name} was not found. The commands need it in the working directory.")
        return format_path_argument(name)

    def format_path(self, path: str | os.PathLike[str]) -> str:
        """Return `path` as a command's argument: relative, or absolute with `~` for the home."""
        location = abbreviate_absolute_path(path)
        # From outside the home directory, a relative path into it would contain its name.
        enters_home = location.startswith("~") and not abbreviate_home(Path.cwd()).startswith("~")
        if self._is_relative and not enters_home:
            with suppress(ValueError):  # On Windows, it can be on another drive.
                relative_path = os.path.relpath(Path(location).expanduser())
                return format_path_argument(Path(relative_path).as_posix())
        return location

    def _has_content(self, path: str, source: SourceRecord) -> bool:
        if source.kind == SourceKind.DIRECTORY:
            return is_directory(path)
        file = find_regular_file(path)
        return bool(
            file and file.stat().st_size == source.size and self._hash_file(file) == source.sha256
        )


def format_path_argument(path: str) -> str:
    """Return a relative `path`, after `./` if a command could misread it as something else."""
    is_bare_name = "/" not in path and not PurePosixPath(path).suffix
    return f"./{path}" if path.startswith(("-", "~")) or is_bare_name else path
