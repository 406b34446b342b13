"""Limits, word lists, aliases and duplicate words, in every source format."""

import numpy as np
import pytest

from support.reading import read_source, read_vectors
from support.source_formats import FILE_WRITERS, MATRIX, OBJECT_FACTORIES, VECTORS, WORDS
from wordstrata import InputError
from wordstrata.ingest.registry import read_modality
from wordstrata.ingest.row_filter import RowFilter, RowSelector

MERGE_BATS = {"aliases": {"bat1": "bat", "bat2": "bat"}, "selected_words": ["bat"]}


@pytest.fixture(scope="module", params=[*FILE_WRITERS, *OBJECT_FACTORIES])
def create_source(request, tmp_path_factory):
    """A function that returns `VECTORS` in one format."""
    if request.param in OBJECT_FACTORIES:
        return OBJECT_FACTORIES[request.param]
    path = tmp_path_factory.mktemp("source") / request.param
    FILE_WRITERS[request.param](path)
    return lambda: path


def test_read_modality_without_filter_returns_all_words(create_source):
    assert read_vectors(create_source()) == VECTORS


def test_read_modality_limit_returns_first_words(create_source):
    assert read_vectors(create_source(), limit=2) == {word: VECTORS[word] for word in WORDS[:2]}
    assert read_vectors(create_source(), limit=99) == VECTORS


def test_read_modality_aliases_limit_and_word_list_apply_in_order(create_source):
    result = read_source(
        create_source(),
        aliases={"bat1": "bat", "yak": "ox"},
        selected_words=["bat", "cat", "ice cream", "emu"],
        limit=5,
    )
    assert result.modality.words == ["Cat", "bat", "ice_cream"]
    assert (result.report.aliases, result.report.unused_aliases) == ({"bat1": "bat"}, ["yak"])
    assert result.report.matches == {"cat": ["Cat"], "ice cream": ["ice_cream"]}
    assert result.report.missing == ["emu"]


def test_read_modality_conflicting_rows_raises(create_source):
    with pytest.raises(InputError, match=r"'bat' has different .*--average"):
        read_vectors(create_source(), **MERGE_BATS)


def test_read_modality_conflicting_rows_with_keep_first_returns_first(create_source):
    assert read_vectors(create_source(), keep_first=True, **MERGE_BATS) == {"bat": VECTORS["bat1"]}


def test_read_modality_conflicting_rows_with_average_returns_mean(create_source):
    expected = {"bat": MATRIX[[1, 3]].mean(0).tolist()}
    assert read_vectors(create_source(), average=True, **MERGE_BATS) == expected
    assert read_source(create_source(), average=True, **MERGE_BATS).report.averaged == 1


def test_read_modality_conflicting_rows_with_sum_returns_sum(create_source):
    result = read_source(create_source(), sum=True, **MERGE_BATS)
    assert result.modality.vectors.tolist() == [MATRIX[[1, 3]].sum(0).tolist()]
    assert (result.report.summed, result.report.averaged) == (1, 0)


def test_read_modality_limit_with_repeated_word_counts_distinct_words(create_source):
    aliases = {WORDS[1]: WORDS[0]}
    vectors = read_vectors(create_source(), limit=2, keep_first=True, aliases=aliases)
    assert vectors == {word: VECTORS[word] for word in (WORDS[0], WORDS[2])}


def test_read_modality_reports_roles_and_first_row(create_source):
    report = read_source(create_source()).report
    assert report.first_row["word"] == WORDS[0]
    assert report.roles.keys() == report.first_row.keys()


def test_read_modality_limit_ignores_invalid_later_rows(write_file):
    path = write_file("a.vec", b"9000000 2\ncat 1 2\nowl 3 4\n\xff 5")
    assert list(read_vectors(path, limit=2)) == ["cat", "owl"]


def test_read_modality_reused_filter_returns_equal_reports():
    row_filter = RowFilter(selected_words=["bat", "yak"], aliases={"bat1": "bat"}, limit=3)
    first_report = read_modality(VECTORS, row_filter).report
    read_modality({"yak": [1, 2], "ox": [3, 4]}, row_filter)
    assert read_modality(VECTORS, row_filter).report == first_report


def test_select_rows_limit_counts_distinct_words_across_batches():
    selector = RowSelector(RowFilter(limit=2))
    assert selector.select_rows(["owl", "owl"]) == ([0, 1], ["owl", "owl"])
    assert selector.select_rows(["cat", "emu", "owl"]) == ([0, 2], ["cat", "owl"])
    assert selector.resolve_words(["cat", "owl"]).report.passed_over == 1


def test_resolve_words_called_twice_returns_equal_results():
    selector = RowSelector(RowFilter(selected_words=["cat"]))
    _, candidates = selector.select_rows(["Cat", "cat", "owl"])
    result = selector.resolve_words(candidates)
    assert (result.words, result.report.passed_over) == (["cat"], 2)
    assert selector.resolve_words(candidates) == result


def test_row_filter_numpy_integer_limit_is_accepted():
    assert RowSelector(RowFilter(limit=np.int64(2))).get_remaining_row_count() == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limit": 0}, r"--limit.*at least 1, not 0"),
        ({"limit": 1.5}, r"--limit.*not 1\.5"),
        ({"keep_first": True, "average": True}, "--keep-first.*--average.*mutually exclusive"),
        ({"average": True, "sum": True}, "--average.*--sum.*mutually exclusive"),
    ],
)
def test_row_filter_invalid_options_raises(options, message):
    with pytest.raises(InputError, match=message):
        RowFilter(**options)
