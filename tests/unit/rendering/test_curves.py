"""The panels and axes of a run's curves."""

import math

import pytest

from wordstrata.rendering.curves import Axis, group_curve_points


@pytest.mark.parametrize(
    ("values", "min_step", "expected_ticks"),
    [
        ([0.12, None, 0.47, math.nan], 0, [0.1, 0.2, 0.3, 0.4, 0.5]),
        ([-0.3, 0.5], 0, [-0.4, -0.2, 0, 0.2, 0.4, 0.6]),
        ([0, 2], 1, [0, 1, 2]),
        ([None], 0, [0, 1]),
    ],
)
def test_axis_from_values_covers_them_with_round_ticks(values, min_step, expected_ticks):
    assert Axis.from_values(values, min_step).ticks == pytest.approx(expected_ticks)


def test_axis_format_position_is_percentage_from_either_end():
    axis = Axis([-1, 1, 3])
    assert [axis.format_position(0), axis.format_position(0, reverse=True)] == ["25.00%", "75.00%"]


def test_group_curve_points_with_two_bases_separates_them():
    row = {"graph": "joint", "benchmark": "men", "metric": "spearman", "used": 9, "score": 0.5}
    rows = [row | {"iteration": index, "basis": basis} for index, basis in enumerate("aba")]
    panels = group_curve_points([], rows)
    iterations = [[point.iteration for point in item.points_by_graph["joint"]] for item in panels]
    assert iterations == [[0, 2], [1]]
