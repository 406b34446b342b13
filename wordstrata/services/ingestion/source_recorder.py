"""Record the names and SHA-256 hashes of a command's sources, while the command reads them."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event

from wordstrata.core.errors import InputError
from wordstrata.graphstore.provenance import SourceKind, SourceRecord, Sources
from wordstrata.ingest.io.input_file import FilePath, InputFile

# The hashing thread waits for the GIL twice for each block, so small blocks would starve it.
_BLOCK_BYTES = 1 << 23


@contextmanager
def record_sources(
    arguments: Mapping[str, Sequence[object]], encoding: str
) -> Iterator[Callable[[], Sources]]:
    """Hash files in a background thread, for the duration of a `with` statement.

    An unreadable path raises no error here: the reader that receives it reports it.

    Parameters
    ----------
    arguments
        The paths or Python objects that each parameter supplies. None is skipped, and an object
        is not consumed.
    encoding
        The text encoding with which the files are read.

    Yields
    ------
    Callable
        Waits for the hashes and returns the records. If it is not called, as in a replay, the
        hashing is cancelled.
    """
    stop_event = Event()
    with ThreadPoolExecutor(1) as pool:

        def start_recording(source: object) -> Callable[[], SourceRecord]:
            if not isinstance(source, str | os.PathLike):
                return lambda: SourceRecord(SourceKind.OBJECT, type(source).__name__)
            if not (file := find_regular_file(source)):
                kind = SourceKind.DIRECTORY if is_directory(source) else SourceKind.BENCHMARK
                return lambda: create_path_record(kind, source)
            signature = _read_signature(file)
            future_hash = pool.submit(hash_file, file, stop_event)

            def finish_recording() -> SourceRecord:
                sha256 = future_hash.result()
                record = replace(create_path_record(SourceKind.FILE, source), encoding=encoding)
                if not signature or signature != _read_signature(file):
                    return record
                return replace(record, sha256=sha256, size=signature[0])

            return finish_recording

        try:
            pending_records = {
                parameter: [start_recording(source) for source in sources if source is not None]
                for parameter, sources in arguments.items()
            }
            yield lambda: {
                parameter: [get_record() for get_record in getters]
                for parameter, getters in pending_records.items()
                if getters
            }
        finally:
            stop_event.set()


def create_path_record(kind: SourceKind, path: FilePath) -> SourceRecord:
    """Return the record of `path`, in which the home directory is abbreviated."""
    if kind == SourceKind.BENCHMARK:
        return SourceRecord(kind, abbreviate_home(path))
    return SourceRecord(kind, abbreviate_home(path), abbreviate_absolute_path(path))


def abbreviate_absolute_path(path: FilePath) -> str:
    """Return the absolute form of `path`, without `..`, and with `~` for the home directory."""
    parts = Path(path).expanduser().absolute().parts
    # A link after the last ".." is not resolved, because its name determines the file's format.
    end = max((index + 1 for index, part in enumerate(parts) if part == ".."), default=1)
    return abbreviate_home(Path(*parts[:end]).resolve().joinpath(*parts[end:]))


def abbreviate_home(path: FilePath) -> str:
    """Return `path` with forward slashes, and with `~` in place of the user's home directory."""
    path, home = Path(path), Path(os.path.expanduser("~"))  # noqa: PTH111 (it never raises)
    for directory in (home, home.resolve()):
        if directory.name and path.is_relative_to(directory):
            return ("~" / path.relative_to(directory)).as_posix()
    return path.as_posix()


def find_regular_file(path: FilePath) -> Path | None:
    """Return the regular file that `path` names, or the archive of a .zip member, or None."""
    with suppress(InputError, OSError, ValueError, RuntimeError):
        if (file := InputFile.from_path(path).path).is_file():
            return file
    return None


def is_directory(path: FilePath) -> bool:
    """Return whether `path`, in which `~` is expanded, names a directory."""
    with suppress(RuntimeError):  # The user in `~user` is unknown.
        return Path(path).expanduser().is_dir()
    return False


def hash_file(path: Path, stop_event: Event | None = None) -> str | None:
    """Return the SHA-256 of the file `path`, or None if it is unreadable or `stop_event` is set."""
    digest = hashlib.sha256()
    with suppress(OSError), path.open("rb", buffering=0) as stream:
        buffer = memoryview(bytearray(min(_BLOCK_BYTES, path.stat().st_size + 1)))
        while not (stop_event and stop_event.is_set()):
            if not (byte_count := stream.readinto(buffer)):
                return digest.hexdigest()
            digest.update(buffer[:byte_count])
    return None


def _read_signature(path: Path) -> tuple[int, int, int] | None:
    """Return the size, modification time and inode, one of which changes with the content."""
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ino
    return None
