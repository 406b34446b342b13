"""The arrangement of scores as models by benchmarks."""

import pytest
from hypothesis import given, strategies

from support.score_rows import make_score_row
from wordstrata.rendering.score_grid import build_score_grids, format_score, wrap_name


def test_build_score_grids_with_different_bases_separates_columns():
    [grid] = build_score_grids([make_score_row("a", 0.5), make_score_row("b", 0.6, basis="half")])
    assert [(column.title, [*column.cells]) for column in grid.columns] == [
        ("ratings (set 1)", ["a"]),
        ("ratings (set 2)", ["b"]),
    ]
    assert grid.split_benchmarks == ["ratings"]


def test_build_score_grids_with_moved_tag_separates_rows():
    rows = [make_score_row("best", 0.5, version=version) for version in ("a@0", "b@0")]
    assert build_score_grids(rows)[0].row_names == ["best (a@0)", "best (b@0)"]


def test_build_score_grids_with_several_baselines_omits_tests():
    rows = [make_score_row(ref, 0.5, versus=ref * 2, difference_p=0.0) for ref in "ab"]
    assert [cell.stars for cell in build_score_grids(rows)[0].cells] == ["", ""]


@pytest.mark.parametrize(
    ("p_value", "expected"), [(0.05, ""), (0.049, "*"), (0.009, "**"), (0.0, "***"), (None, "")]
)
def test_build_score_grids_converts_p_value_to_stars(p_value, expected):
    [grid] = build_score_grids([make_score_row("b", 0.5, versus="a", difference_p=p_value)])
    assert grid.cells[0].stars == expected


def test_build_score_grids_puts_partition_in_separate_grid():
    name_by_metric = {
        "unique_variance:text": "Unique to text",
        "shared_variance:text+visual+sound": "Shared by text, visual and sound",
        "shared_variance:text": "All shared with text",
        "total_variance": "Total",
        "unique_variance_within_categories:sound": "Unique to sound",
    }
    rows = [make_score_row("a", 0.1, metric=metric) for metric in [*name_by_metric, "spearman"]]
    models, partition = build_score_grids(rows)
    assert (models.row_names, partition.row_names) == (["a"], [*name_by_metric.values()])
    columns = [(column.is_within_categories, len(column.cells)) for column in partition.columns]
    assert columns == [(False, 4), (True, 1)]


@given(strategies.text("ab_-/$", min_size=1), strategies.integers(2, 9))
def test_wrap_name_preserves_characters_and_limits_length(name, max_length):
    lines = wrap_name(name, max_length)
    assert "".join(lines) == name
    assert max(map(len, lines)) <= max_length


def test_format_score_has_no_negative_zero():
    assert [format_score(-0.0001), format_score(-0.25)] == ["0.000", "−0.250"]
