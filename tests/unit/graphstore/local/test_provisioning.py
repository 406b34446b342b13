"""Tests of the files that are written before a local server starts."""

import pytest

from wordstrata import StoreError
from wordstrata.graphstore.local import provisioning
from wordstrata.graphstore.local.server_directory import ServerDirectory


@pytest.fixture
def directory(tmp_path):
    directory = ServerDirectory(tmp_path / "neo4j-store")
    provisioning.create_directories(tmp_path, directory)
    return directory


def test_write_configuration_extra_settings_add_to_or_replace_defaults(directory):
    extra_settings = {"db.checkpoint": "PERIODIC", "a.b": "{1}"}
    port = provisioning.write_configuration(directory, extra_settings, browser=False)
    lines = (directory.config_directory / "neo4j.conf").read_text().splitlines()
    assert f"server.bolt.listen_address=127.0.0.1:{port}" in lines
    assert [line for line in lines if "db.checkpoint=" in line] == ["db.checkpoint=PERIODIC"]
    assert lines[-1] == "a.b={1}"


def test_initialize_store_each_attempt_has_new_password_that_only_its_file_reveals(directory):
    passwords = []
    for _ in range(2):
        provisioning.initialize_store(directory)
        passwords.append(directory.pending_password_file.read_text())
        credential_file = directory.data_directory / "dbms/auth.ini"
        assert passwords[-1] not in credential_file.read_text()
        assert credential_file.stat().st_mode & 0o777 == 0o600
    assert passwords[0] != passwords[1]


def test_initialize_store_database_without_password_raises(directory):
    (directory.data_directory / "databases/system").mkdir(parents=True)
    with pytest.raises(StoreError, match="password is missing"):
        provisioning.initialize_store(directory)
