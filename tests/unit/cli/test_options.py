"""The parsing of query parameters."""

import pytest

from wordstrata import InputError
from wordstrata.cli.options import parse_query_parameters


def test_parse_query_parameters_splits_at_first_equals_sign():
    parameters = parse_query_parameters(["k=3", "text=a=b", "empty="])
    assert parameters == {"k": 3, "text": "a=b", "empty": ""}


def test_parse_query_parameters_without_assignments_is_empty():
    assert parse_query_parameters(None) == {}


@pytest.mark.parametrize("assignment", ["k", "=3"])
def test_parse_query_parameters_with_malformed_assignment_raises(assignment):
    with pytest.raises(InputError, match=f"key=value, not '{assignment}'"):
        parse_query_parameters([assignment])
