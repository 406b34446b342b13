"""Tests that docker-compose.yml configures Neo4j like a local server."""

import re

import pytest
import yaml

from support.local_server import OUTBOUND_SETTINGS
from support.paths import REPOSITORY_ROOT
from wordstrata.graphstore.local.jar_cache import JARS_LOCK_FILE


@pytest.fixture(scope="module")
def service():
    return yaml.safe_load((REPOSITORY_ROOT / "docker-compose.yml").read_text())["services"]["neo4j"]


def test_compose_image_has_release_of_lock_file(service):
    release = re.search(r"^org\.neo4j:neo4j:(\S+)", JARS_LOCK_FILE.read_text(), re.MULTILINE)[1]
    assert service["image"] == f"neo4j:{release}-community"


def test_compose_ports_are_loopback_only(service):
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])


@pytest.mark.parametrize("setting", OUTBOUND_SETTINGS)
def test_compose_outbound_setting_is_disabled(service, setting):
    variable = "NEO4J_" + setting.replace("_", "__").replace(".", "_")
    assert service["environment"][variable] == "false"
