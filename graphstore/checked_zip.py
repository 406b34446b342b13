"""A zip file with a manifest of its members' SHA-256, against which every read is checked."""

import hashlib
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Protocol, Self

MANIFEST_NAME = "manifest.json"
"""The member that maps the name of every other member to its SHA-256."""

_DIRECTORY_ENTRY_SIGNATURE = b"PK\1\2"


class AddMember(Protocol):
    """A function that writes one member of a zip file."""

    def __call__(self, name: str, content: bytes, /, *, compress: bool = False) -> None:
        """Write `content` as the member `name`, deflated if `compress` is true."""


@contextmanager
def write_checked_zip(stream: IO[bytes]) -> Iterator[AddMember]:
    """Yield a function that adds a member to a zip in `stream`. The manifest is written last."""
    manifest: dict[str, str] = {}
    with zipfile.ZipFile(stream, "w") as zip_file:

        def add_member(name: str, content: bytes, /, *, compress: bool = False) -> None:
            manifest[name] = hashlib.sha256(content).hexdigest()
            zip_file.writestr(name, content, zipfile.ZIP_DEFLATED if compress else None)

        yield add_member
        zip_file.writestr(MANIFEST_NAME, json.dumps(manifest, indent=0))


class CheckedZip:
    """A reader that checks each member against the manifest. Create it with `open`.

    Its methods raise ValueError or BadZipFile for a member that differs from what was written. A
    zip without a manifest is checked only by its CRC-32 checksums.

    Attributes
    ----------
    names
        The names of the members, without directories and the manifest.
    """

    def __init__(
        self, zip_file: zipfile.ZipFile, names: set[str], manifest: dict[str, str] | None
    ) -> None:
        self.names = names
        self._zip_file = zip_file
        self._manifest = manifest

    @classmethod
    def open(cls, zip_file: zipfile.ZipFile) -> Self:
        """Check the central directory of `zip_file`, read any manifest, and return a reader."""
        for entry in zip_file.infolist():
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"{entry.filename} has an unknown compression method")
            # A damaged length field makes one entry of the directory include the next ones.
            if _DIRECTORY_ENTRY_SIGNATURE in entry.comment + entry.extra:
                raise ValueError("its list of members is corrupt")
        names = {name for name in zip_file.namelist() if not name.endswith("/")}
        manifest = None
        if MANIFEST_NAME in names:
            names.remove(MANIFEST_NAME)
            manifest = dict(json.loads(zip_file.read(MANIFEST_NAME)))
            if missing_names := manifest.keys() - names:
                raise ValueError(f"{min(missing_names)} is missing")
        return cls(zip_file, names, manifest)

    @property
    def has_manifest(self) -> bool:
        """Whether the zip file has a manifest."""
        return self._manifest is not None

    def read_member(self, name: str) -> bytes:
        """Return the content of the member `name`, after checking its hash."""
        if name not in self.names:
            raise ValueError(f"{name} is missing")
        content = self._zip_file.read(name)
        manifest = self._manifest
        if manifest is not None and manifest.get(name) != hashlib.sha256(content).hexdigest():
            raise ValueError(f"{name} does not match its SHA-256 in {MANIFEST_NAME}")
        return content

    def check_entries(self) -> None:
        """Compare each entry of the central directory with its member's local header."""
        for entry in self._zip_file.infolist():
            self._zip_file.open(entry).close()
