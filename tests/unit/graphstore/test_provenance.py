"""The messages of versions."""

import pytest

from wordstrata import InputError
from wordstrata.graphstore.provenance import validate_message


@pytest.mark.parametrize(("message", "expected"), [(None, None), (" \n", None), (" a\nb ", "a\nb")])
def test_validate_message_strips_outer_whitespace(message, expected):
    assert validate_message(message) == expected


@pytest.mark.parametrize(
    ("message", "cause"),
    [(7, "must be a string"), ("a" * 10_001, "limit is 10,000"), ("a\udcff", "character 2")],
    ids=["number", "long", "surrogate"],
)
def test_validate_message_with_invalid_text_raises(message, cause):
    with pytest.raises(InputError, match=rf"`message` \(--message\).*{cause}"):
        validate_message(message)
