"""Prepare a server's directory for a start: permissions, configuration and initial password."""

import hashlib
import secrets
import shutil
import socket
from collections.abc import Mapping
from pathlib import Path

from wordstrata.core.errors import StoreError
from wordstrata.graphstore.local.server_directory import (
    USERNAME,
    ServerDirectory,
    write_private_file,
)

_TEMPLATE_DIRECTORY = Path(__file__).parent
_PASSWORD_BYTES = 24
_SALT_BYTES = 32
_HASH_ITERATION_COUNT = 1024


def create_directories(workspace_directory: Path, directory: ServerDirectory) -> None:
    """Create a workspace's directories, with access for the owner only, and ignored by git.

    Parameters
    ----------
    workspace_directory
        The workspace. If it already contains files, which may be the user's, it keeps its
        permissions and gets no `.gitignore`.
    directory
        The server's directory inside it.
    """
    for path in (workspace_directory, directory.path):
        path.mkdir(0o700, parents=True, exist_ok=True)
        if path == directory.path or not any(path.iterdir()):
            path.chmod(0o700)
            (path / ".gitignore").write_text("*\n")
    directory.config_directory.mkdir(exist_ok=True)


def write_configuration(
    directory: ServerDirectory, extra_settings: Mapping[str, str], *, browser: bool
) -> int:
    """Choose free ports, and write the server's configuration files.

    Parameters
    ----------
    directory
        The server's directory.
    extra_settings
        Neo4j settings that are added to neo4j.conf, or replace its defaults.
    browser
        Whether the server also serves Neo4j Browser.

    Returns
    -------
    int
        The Bolt port.
    """
    bolt_port, http_port = _find_free_ports()
    settings = _read_template("neo4j.conf").format(
        bolt_port=bolt_port, http_enabled=str(browser).lower()
    )
    directory.browser_url_file.unlink(missing_ok=True)
    if browser:
        settings += _read_template("browser.conf").format(http_port=http_port, bolt_port=bolt_port)
        write_private_file(directory.browser_url_file, f"http://127.0.0.1:{http_port}/browser/")
    # Neo4j rejects a setting that is declared twice.
    lines = [line for line in settings.splitlines() if line.partition("=")[0] not in extra_settings]
    lines += [f"{name}={value}" for name, value in extra_settings.items()]
    write_private_file(directory.config_directory / "neo4j.conf", "\n".join(lines) + "\n")
    write_private_file(
        directory.config_directory / "server-logs.xml", _read_template("server-logs.xml")
    )
    return bolt_port


def initialize_store(directory: ServerDirectory) -> None:
    """Set the pending password of a new store, after deleting the data of a failed first start.

    Parameters
    ----------
    directory
        The server's directory, which has no committed password.

    Raises
    ------
    StoreError
        If the directory has a database whose password file is missing.
    """
    if directory.pending_password_file.exists():
        shutil.rmtree(directory.data_directory, ignore_errors=True)
    if (directory.data_directory / "databases/system").exists():
        raise StoreError(
            f"The password file {directory.password_file} is missing. Restore it to open this "
            "workspace."
        )
    password = secrets.token_hex(_PASSWORD_BYTES)
    write_private_file(directory.pending_password_file, password)
    credential_file = directory.data_directory / "dbms/auth.ini"
    credential_file.parent.mkdir(parents=True, exist_ok=True)
    write_private_file(credential_file, f"{USERNAME}:{_hash_password(password)}:\n")


def _hash_password(password: str) -> str:
    """Return the credential that `neo4j-admin dbms set-initial-password` would write."""
    salt = secrets.token_bytes(_SALT_BYTES)
    digest = salt + password.encode()
    for _ in range(_HASH_ITERATION_COUNT):
        digest = hashlib.sha256(digest).digest()
    return f"SHA-256,{digest.hex()},{salt.hex()},{_HASH_ITERATION_COUNT}"


def _read_template(file_name: str) -> str:
    return (_TEMPLATE_DIRECTORY / file_name).read_text()


def _find_free_ports() -> tuple[int, int]:
    """Return two distinct loopback ports that are free at the moment."""
    address = ("127.0.0.1", 0)
    with (
        socket.create_server(address) as first_socket,
        socket.create_server(address) as second_socket,
    ):
        return first_socket.getsockname()[1], second_socket.getsockname()[1]
