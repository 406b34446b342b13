"""Released classes, fields, parameters, defaults, commands and options still exist."""

import json

import pytest

from support.paths import DATA_DIRECTORY
from support.public_interface import describe_public_interface

RELEASED_INTERFACE = json.loads((DATA_DIRECTORY / "released_interface.json").read_text())


@pytest.fixture(scope="module")
def current_interface():
    return describe_public_interface()


@pytest.mark.parametrize("name", RELEASED_INTERFACE)
def test_public_interface_has_every_released_member(current_interface, name):
    assert set(RELEASED_INTERFACE[name]) - set(current_interface[name]) == set()
