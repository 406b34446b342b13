"""Validate output paths, write files atomically, and locate the cache directory."""

import csv
import errno
import io
import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self
lazy import zipfile

from platformdirs import user_cache_path

from wordstrata.core.errors import InputError

_SIGNATURE_BYTES = 4096


def get_cache_directory() -> Path:
    """Return WORDSTRATA_CACHE if it is set, and otherwise the user's cache directory."""
    return Path(os.environ.get("WORDSTRATA_CACHE") or user_cache_path("wordstrata")).absolute()


@dataclass(frozen=True)
class FileKind:
    """A kind of output file, which may replace an existing file of the same kind.

    Attributes
    ----------
    description
        A noun phrase for error messages, such as "a backup".
    matches
        Returns whether the content of an existing file is of this kind.
    """

    description: str
    matches: Callable[[Path], bool]

    @classmethod
    def from_signature(cls, description: str, pattern: bytes) -> Self:
        """Return the kind whose files start with a match of the regular expression `pattern`."""

        def match_signature(path: Path) -> bool:
            with path.open("rb") as stream:
                return bool(re.match(pattern, stream.read(_SIGNATURE_BYTES), re.DOTALL))

        return cls(description, match_signature)


def list_zip_members(path: Path) -> list[str]:
    """Return the member names of the zip file `path`, or an empty list if it is not one."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        return []


def validate_output_path(
    path: str | os.PathLike[str], kind: FileKind, *, force: bool, inputs: Iterable[object] = ()
) -> Path:
    """Validate that writing a file destroys no unrelated data.

    Parameters
    ----------
    path
        The output path.
    kind
        The kind of file to write. An existing file of this kind may be replaced.
    force
        Whether any existing regular file may be replaced.
    inputs
        The command's input arguments. Those that are not paths are ignored.

    Returns
    -------
    Path
        `path`, with `~` expanded.

    Raises
    ------
    InputError
        If the parent directory is missing, or `path` is not a regular file. Unless `force` is
        true, also if `path` is one of `inputs`, or a non-empty file of another kind.
    """
    target = Path(path).expanduser()
    with _translate_os_errors(target):
        if not target.exists():
            if not target.resolve().parent.is_dir():
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
            return target
        if not target.is_file():
            raise InputError(f"Cannot write {target}: it is a directory, a device or a pipe.")
        if force:
            return target
        hint = "Choose another path, or replace the file with `force=True` (--force)."
        input_paths = [
            Path(source).expanduser() for source in inputs if isinstance(source, str | os.PathLike)
        ]
        if any(input_path.exists() and input_path.samefile(target) for input_path in input_paths):
            raise InputError(f"{target} is also an input of this command. {hint}")
        if target.stat().st_size and not kind.matches(target):
            raise InputError(f"{target} exists and is not {kind.description}. {hint}")
    return target


def validate_output_paths(
    outputs: Mapping[str, tuple[object, FileKind]],
    *,
    force: bool,
    inputs: Sequence[object] = (),
    required_suffix: str | None = None,
) -> list[Path | None]:
    """Validate all output paths of a command, so that none is written if one is rejected.

    Parameters
    ----------
    outputs
        Each requested path, or None, and the kind of its file. The key names the parameter in
        error messages, as in "`csv` (--csv)".
    force, inputs
        As for `validate_output_path`.
    required_suffix
        The lower-case suffix that every path must have, if any.

    Returns
    -------
    list of Path or None
        The expanded paths, in the order of `outputs`.

    Raises
    ------
    InputError
        If a value is not a path, lacks `required_suffix` or names the same file as another, or as
        `validate_output_path` does.
    """
    path_by_parameter: dict[str, Path] = {}
    for parameter, (value, kind) in outputs.items():
        if value is None:
            continue
        if not isinstance(value, str | os.PathLike):
            raise InputError(f"{parameter} must be a path, not {value!r:.60}.")
        if required_suffix and Path(value).suffix.lower() != required_suffix:
            raise InputError(
                f"{parameter} must be a path that ends in {required_suffix}, not {str(value)!r}."
            )
        path = validate_output_path(value, kind, force=force, inputs=inputs)
        for other_parameter, other_path in path_by_parameter.items():
            if other_path.resolve() == path.resolve():
                raise InputError(
                    f"{other_parameter} and {parameter} both name {other_path}. Use two different "
                    "paths."
                )
        path_by_parameter[parameter] = path
    return list(map(path_by_parameter.get, outputs))


@contextmanager
def write_atomically(path: Path) -> Iterator[IO[bytes]]:
    """Write a file so that it is either complete or unchanged.

    Parameters
    ----------
    path
        The output path. An existing file's permissions are preserved.

    Yields
    ------
    binary stream
        Its content replaces `path` after it has been synchronised to the disk.

    Raises
    ------
    InputError
        If the operating system reports an error.
    """
    target = path.resolve()
    temporary_path = target.with_name(f".{secrets.token_hex(8)}.tmp")
    with _translate_os_errors(path):
        unnamed_file = _open_unnamed_file(target.parent)
        try:
            with unnamed_file or temporary_path.open("xb") as stream:
                if target.exists():
                    os.fchmod(stream.fileno(), target.stat().st_mode)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
                if unnamed_file:
                    os.link(
                        f"/proc/self/fd/{stream.fileno()}", temporary_path, follow_symlinks=True
                    )
            temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)


def _open_unnamed_file(directory: Path) -> IO[bytes] | None:
    """Open a file that the kernel frees if the process is killed. None if unsupported."""
    try:
        return os.fdopen(os.open(directory, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    except AttributeError, OSError:
        return None


@contextmanager
def _translate_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def write_csv(stream: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a UTF-8 CSV table in which every non-numeric cell is quoted.

    Parameters
    ----------
    stream
        The destination, which is left open.
    header
        The column names.
    rows
        The cells of each row.
    """
    text_stream = io.TextIOWrapper(stream, "utf-8", newline="")
    writer = csv.writer(text_stream, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows(rows)
    text_stream.detach()
