"""Formatting and escaping of user-supplied strings."""

from hypothesis import given
from hypothesis import strategies as st

from wordstrata.core.text import escape_formula, format_truncated_list, unescape_formula


def test_format_truncated_list_over_limit_counts_omitted_items():
    assert format_truncated_list("abc", max_count=3) == "'a', 'b', 'c'"
    assert format_truncated_list("abc", max_count=2) == "'a', 'b' and 1 more"


@given(st.text("'=+-@\ta", max_size=4))
def test_escape_formula_hides_formula_and_round_trips(text):
    cell = escape_formula(text)
    assert not cell.startswith(tuple("=+-@\t"))
    assert unescape_formula(cell) == text
