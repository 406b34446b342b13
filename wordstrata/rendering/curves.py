"""Group a run's losses and scores into curves, and scale the axes of charts in HTML."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from wordstrata.rendering.score_grid import is_partition_metric

_MAX_TICK_INTERVALS = 5


class CurvePoint(NamedTuple):
    """A `value` at an `iteration`, with any confidence interval from `low` to `high`."""

    iteration: int
    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Axis:
    """A linear axis whose ends are round numbers.

    Attributes
    ----------
    ticks
        At least two equally spaced values, from one end to the other.
    """

    ticks: list[float]

    @classmethod
    def from_values(cls, values: Iterable[float | None], min_step: float = 0) -> Self:
        """Return an axis that covers the finite `values`, with ticks at least `min_step` apart."""
        numbers = [value for value in values if value is not None and math.isfinite(value)] or [0]
        low, high = min(numbers), max(numbers)
        min_step = max(min_step, (high - low) / _MAX_TICK_INTERVALS, abs(high) * 1e-4) or 1
        magnitude = 10.0 ** math.floor(math.log10(min_step))
        step = next(magnitude * k for k in (1, 2, 5, 10) if magnitude * k >= min_step)
        first_index = math.floor(low / step)
        last_index = max(math.ceil(high / step), first_index + 1)
        return cls([index * step for index in range(first_index, last_index + 1)])

    def format_position(self, value: float, *, reverse: bool = False) -> str:
        """Return the position of `value` as a percentage, from the high end if `reverse`."""
        fraction = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return f"{1 - fraction if reverse else fraction:z.2%}"


@dataclass(frozen=True)
class CurvePanel:
    """The curves of one loss, or of one benchmark, metric and basis.

    Attributes
    ----------
    title
        The name of the loss or the score.
    points_by_graph
        The points of each graph that has any, in the order of their rows.
    """

    title: str
    points_by_graph: dict[str, list[CurvePoint]] = field(default_factory=dict)

    def compute_axes(self) -> tuple[Axis, Axis]:
        """Return the axis of the iterations, and that of the values and their intervals."""
        points = [point for points in self.points_by_graph.values() for point in points]
        return (
            Axis.from_values((point.iteration for point in points), min_step=1),
            Axis.from_values(value for _, *values in points for value in values),
        )


def group_curve_points(
    log_rows: Sequence[Mapping[str, Any]], score_rows: Sequence[Mapping[str, Any]]
) -> list[CurvePanel]:
    """Group a run's losses and scores into panels.

    Parameters
    ----------
    log_rows, score_rows
        The run's records of the queries `versions.log` and `versions.scores`.

    Returns
    -------
    list of CurvePanel
        The losses, followed by the metrics other than those of variance partitions.
    """
    panels: dict[tuple[str, str], CurvePanel] = {}

    def add_point(title: str, row: Mapping[str, Any], value: float | None) -> None:
        if value is None or not math.isfinite(value):
            return
        # Scores with different bases are not comparable, so they must not share a line.
        panel = panels.setdefault((title, row.get("basis", "")), CurvePanel(title))
        point = CurvePoint(row["iteration"], value, row.get("low"), row.get("high"))
        panel.points_by_graph.setdefault(row["graph"], []).append(point)

    for column in ("loss", "visual_loss"):
        for row in log_rows:
            add_point(column.replace("_", " "), row, row[column])
    for row in score_rows:
        if not is_partition_metric(row["metric"]):
            add_point(
                f"{row['benchmark']}: {row['metric']}, {row['used']:,} used", row, row["score"]
            )
    return list(panels.values())
