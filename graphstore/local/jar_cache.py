"""Download Neo4j's jars into the user's cache, and verify them against a lock file."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

lazy from filelock import FileLock
lazy from jgo.maven import MavenContext

from wordstrata.core.errors import StoreError
from wordstrata.core.filesystem import get_cache_directory
from wordstrata.core.progress import Progress

JARS_LOCK_FILE = Path(__file__).with_name("jars.lock")
BROWSER_LOCK_FILE = JARS_LOCK_FILE.with_name("browser.lock")

_MIRROR_VARIABLE = "WORDSTRATA_MAVEN_MIRROR"
_DOWNLOAD_THREAD_COUNT = 8
_DOWNLOAD_TIMEOUT_SECONDS = 60


class _LockedJar(NamedTuple):
    """One line of a lock file."""

    coordinates: str
    sha256: str

    @property
    def file_name(self) -> str:
        return f"{self.coordinates.replace(':', '_')}.jar"


def fetch_jars(progress: Progress, lock_file: Path = JARS_LOCK_FILE) -> Path:
    """Download the jars that are not cached yet.

    A jar is moved into the cache only after its checksum has been verified.

    Parameters
    ----------
    progress
        Receives one unit for each downloaded jar.
    lock_file
        Lists the Maven coordinates and the SHA-256 of one jar on each line.

    Returns
    -------
    Path
        The cache directory that contains every jar of `lock_file`.

    Raises
    ------
    StoreError
        If a download fails or has the wrong checksum.
    """
    lock_text = lock_file.read_text()
    lock_hash = hashlib.sha256(lock_text.encode()).hexdigest()
    jar_directory = get_cache_directory() / f"neo4j-{lock_hash[:12]}"
    jars = [_LockedJar(*line.split()) for line in lock_text.splitlines()]
    if _list_missing_jars(jars, jar_directory):
        jar_directory.mkdir(parents=True, exist_ok=True)
        with FileLock(jar_directory / "lock"):
            # Another process may have downloaded them while this one waited for the lock.
            _download_jars(_list_missing_jars(jars, jar_directory), jar_directory, progress)
    return jar_directory


def _list_missing_jars(jars: list[_LockedJar], jar_directory: Path) -> list[_LockedJar]:
    return [jar for jar in jars if not (jar_directory / jar.file_name).exists()]


def _download_jars(jars: list[_LockedJar], jar_directory: Path, progress: Progress) -> None:
    staging_directory = jar_directory / "scratch"
    # jgo would reuse the truncated file of an interrupted download.
    shutil.rmtree(staging_directory, ignore_errors=True)
    download_jar = partial(_download_jar, staging_directory, jar_directory)
    with (
        progress("Downloading Neo4j (first use only)", len(jars)) as advance,
        ThreadPoolExecutor(_DOWNLOAD_THREAD_COUNT) as executor,
    ):
        for _ in executor.map(download_jar, jars):
            advance(1)
    shutil.rmtree(staging_directory, ignore_errors=True)


def _download_jar(staging_directory: Path, jar_directory: Path, jar: _LockedJar) -> None:
    mirror_url = os.environ.get(_MIRROR_VARIABLE)
    maven = MavenContext(
        repo_cache=staging_directory,
        local_repos=[],
        remote_repos={"mirror": mirror_url.rstrip("/")} if mirror_url else None,
        timeout=_DOWNLOAD_TIMEOUT_SECONDS,
    )
    group_id, artifact_id, version, *classifier = jar.coordinates.split(":")
    component = maven.project(group_id, artifact_id).at_version(version)
    artifact = component.artifact("".join(classifier))
    try:
        staged_path = artifact.resolve()
    except (OSError, RuntimeError) as error:
        # The error's message is omitted: it contains the URL, which may contain a password.
        raise StoreError(
            f"Cannot download Neo4j's {artifact_id} ({type(error).__name__}). Check the network "
            f"and retry, set {_MIRROR_VARIABLE} to a Maven mirror, or set NEO4J_URI to an "
            "existing server."
        ) from None
    if hashlib.sha256(staged_path.read_bytes()).hexdigest() != jar.sha256:
        raise StoreError(
            f"The download of {jar.coordinates} has the wrong SHA-256, and was not used. Retry, or "
            f"set {_MIRROR_VARIABLE} to another Maven mirror."
        )
    staged_path.replace(jar_directory / jar.file_name)
