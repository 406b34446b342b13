"""The conversion of version metadata to and from stored properties."""

import pytest

from support.format_fixtures import read_store_fixture
from wordstrata.graphstore.versions import Version, extract_metrics


@pytest.fixture(scope="module")
def properties_by_ref():
    nodes = read_store_fixture(5)["nodes"]
    return {properties["ref"]: properties for label, properties in nodes if label == "GraphVersion"}


def test_to_properties_of_stored_version_reproduces_the_stored_values(properties_by_ref):
    stored = properties_by_ref["fixed/joint@0"]
    properties = Version.from_properties(stored).to_properties()
    assert properties == {name: stored.get(name) for name in properties}


@pytest.mark.parametrize(
    ("ref", "expected_names"),
    [
        ("input/text@0", set()),
        ("fixed/joint@0", set()),
        ("base/text@0", {"loss"}),
        ("sg/joint@0", {"loss", "words_per_second"}),
    ],
)
def test_extract_metrics_excludes_metadata(properties_by_ref, ref, expected_names):
    assert extract_metrics(properties_by_ref[ref]).keys() == expected_names
