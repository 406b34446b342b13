"""Fixtures for explorer tests that need no database."""

import pytest

from wordstrata import Workspace


@pytest.fixture(scope="module")
def absent_workspace(tmp_path_factory):
    """A workspace whose directory does not exist."""
    return Workspace(tmp_path_factory.mktemp("explorer") / "absent")


@pytest.fixture(scope="module")
def empty_explorer(absent_workspace):
    """A running explorer of `absent_workspace`."""
    with absent_workspace.explore(0) as explorer:
        yield explorer
