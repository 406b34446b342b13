"""Arrange the rows of `evaluate` as models by benchmarks, for tables and figures."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wordstrata.core.text import escape_control_characters

type ScoreRow = Mapping[str, Any]
"""A row of `evaluate`, in which None is the only missing value."""

SIGNIFICANCE_LEVELS = (0.05, 0.01, 0.001)
"""A comparison gets one star for each level that its p-value is below."""

VARIANCE_METRIC = "variance"
"""The metric of a variance partition's columns."""

SHARED_TOTAL_PREFIX = "All shared with"
"""The start of the name of a partition's row that sums a predictor's shared components."""

_WITHIN_CATEGORIES_SUFFIX = "_within_categories"
_LABEL_AND_UNIT_BY_METRIC = {
    "spearman": ("Spearman ρ", "pairs"),
    "rsa_spearman": ("RSA ρ", "pairs"),
    "f_score": ("F-score", "words"),
    "purity": ("Purity", "words"),
    "entropy_spearman": ("Entropy ρ", "words"),
    "mapped_entropy_spearman": ("Mapped entropy ρ", "words"),
    VARIANCE_METRIC: ("R²", "pairs"),
}


@dataclass(frozen=True, kw_only=True)
class ScoreCell:
    """One model's score in one column.

    Attributes
    ----------
    score
        The score, or None if it is undefined.
    interval
        Its 95% confidence interval, if there is one.
    centred_score
        For an input beside a learnt version, the score of its centred vectors.
    difference_p
        The corrected p-value of the comparison with the grid's baseline, if there is one.
    is_tuned
        Whether the model's settings were selected on these judgements.
    """

    score: float | None
    interval: tuple[float, float] | None
    centred_score: float | None
    difference_p: float | None
    is_tuned: bool

    @property
    def stars(self) -> str:
        """From 0 to 3 asterisks for the significance of the comparison."""
        p_value = self.difference_p
        return "" if p_value is None else "*" * sum(p_value < x for x in SIGNIFICANCE_LEVELS)


@dataclass(frozen=True, kw_only=True)
class ScoreColumn:
    """Comparable scores: those of one benchmark, metric and basis.

    Attributes
    ----------
    title
        The benchmark's name, with a set number if another column differs only in its basis.
    metric
        The metric, without the suffix of a score within categories.
    is_within_categories
        Whether only the pairs within one category were scored.
    item_count, subject_count
        The numbers of scored items and of subjects, if they are known.
    noise_ceiling
        The lower and upper bound of the noise ceiling, if there is one.
    cells
        The score of each model that has one.
    """

    title: str
    metric: str
    is_within_categories: bool
    item_count: int | None
    subject_count: int | None
    noise_ceiling: tuple[float, float] | None
    cells: dict[str, ScoreCell]

    @property
    def metric_label(self) -> str:
        """The metric's name for readers."""
        return _LABEL_AND_UNIT_BY_METRIC.get(self.metric, (self.metric,))[0]

    @property
    def sample_sizes(self) -> list[str]:
        """The known sample sizes with their units, such as `["190 pairs", "12 subjects"]`."""
        _, item_unit = _LABEL_AND_UNIT_BY_METRIC.get(self.metric, ("", "words"))
        counts = ((self.item_count, item_unit), (self.subject_count, "subjects"))
        return [
            f"{count:,} {unit.removesuffix('s') if count == 1 else unit}"
            for count, unit in counts
            if count is not None
        ]

    def format_title_lines(self, max_length: int) -> list[str]:
        """Return the heading's lines, each of at most `max_length` characters."""
        qualifiers = wrap_name("within categories", max_length) if self.is_within_categories else []
        return wrap_name(self.title, max_length) + qualifiers


@dataclass(frozen=True, kw_only=True)
class ScoreGrid:
    """A table of scores.

    Attributes
    ----------
    is_partition
        Whether the rows are the components of a variance partition instead of models.
    row_names
        The names of the models or components.
    columns
        The columns, each of which may lack some rows.
    baseline
        The model with which the others were compared, or None if there is not exactly one.
    split_benchmarks
        The benchmarks that have several columns for one metric, because their bases differ.
    """

    is_partition: bool
    row_names: list[str]
    columns: list[ScoreColumn]
    baseline: str | None
    split_benchmarks: list[str]

    @property
    def cells(self) -> list[ScoreCell]:
        """The cells of all columns."""
        return [cell for column in self.columns for cell in column.cells.values()]

    def list_tuning_benchmarks(self, row_name: str) -> list[str]:
        """Return the sorted titles of the columns on which the model `row_name` was tuned."""
        cells = ((column.title, column.cells.get(row_name)) for column in self.columns)
        return sorted({title for title, cell in cells if cell and cell.is_tuned})


def build_score_grids(rows: Iterable[ScoreRow], row_order: Sequence[str] = ()) -> list[ScoreGrid]:
    """Arrange scores so that only those with the same basis share a column.

    Parameters
    ----------
    rows
        Rows with at least `ref`, `benchmark`, `metric` and `score`. Of several rows for one cell,
        the first is used.
    row_order
        The references to list first. The others follow in their order in `rows`.

    Returns
    -------
    list of ScoreGrid
        The grid of the models, and that of the variance partition, if they have rows.
    """
    model_rows, partition_rows = [], []
    for row in rows:
        if is_partition_metric(row["metric"]):
            partition_rows.append(_convert_partition_row(row))
        else:
            model_rows.append(row)
    grids = [_build_grid(model_rows, row_order, is_partition=False)] if model_rows else []
    return grids + ([_build_grid(partition_rows, (), is_partition=True)] if partition_rows else [])


def is_partition_metric(metric: str) -> bool:
    """Return whether `metric` names a component of a variance partition."""
    return f"_{VARIANCE_METRIC}" in metric.partition(":")[0]


def describe_random_factors(columns: Sequence[ScoreColumn]) -> str:
    """Return what the intervals of `columns` generalise over, for a caption."""
    has_subjects = [bool(column.subject_count) for column in columns]
    if not any(has_subjects):
        return "words"
    return "words and subjects" if all(has_subjects) else "words and any subjects"


def format_score(value: float) -> str:
    """Return `value` with three decimal places and a Unicode minus sign."""
    return f"{value:z.3f}".replace("-", "−")


def wrap_name(name: str, max_length: int) -> list[str]:
    """Split `name` into lines of at most `max_length` characters, after separators if possible."""
    # The alternatives: the whole remainder, a line that ends in a separator, and a full line.
    pattern = rf".{{1,{max_length}}}$|.{{1,{max_length - 1}}}[-_/ ]|.{{{max_length}}}"
    return [line.strip() for line in re.findall(pattern, escape_control_characters(name))] or [""]


def _convert_partition_row(row: ScoreRow) -> ScoreRow:
    """Return `row` with its component's name as `ref`, and a metric that all components share."""
    kind, _, predictor_list = row["metric"].partition(":")
    predictors = predictor_list.split("+")
    if kind.startswith("unique"):
        name = f"Unique to {predictor_list}"
    elif kind.startswith("shared") and len(predictors) > 1:
        name = f"Shared by {', '.join(predictors[:-1])} and {predictors[-1]}"
    elif kind.startswith("shared"):
        name = f"{SHARED_TOTAL_PREFIX} {predictor_list}"
    else:
        name = "Total"
    return {**row, "ref": name, "metric": kind.partition("_")[2]}


def _build_grid(rows: list[ScoreRow], row_order: Sequence[str], *, is_partition: bool) -> ScoreGrid:
    # A tag can move between two evaluations, and must not merge two versions into one row.
    version_counts = Counter(ref for ref, _ in {(row["ref"], row.get("version")) for row in rows})
    baselines = {row.get("versus") for row in rows} - {None}
    baseline = baselines.pop() if len(baselines) == 1 else None
    row_names = dict.fromkeys(row_order)
    rows_by_column: dict[tuple[str, str, Any], dict[str, ScoreRow]] = defaultdict(dict)
    for row in rows:
        name = row["ref"]
        if version_counts[name] > 1:
            name = f"{name} ({row.get('version')})"
        row_names[name] = None
        rows_by_column[row["benchmark"], row["metric"], row.get("basis")].setdefault(name, row)

    basis_counts = Counter(key[:2] for key in rows_by_column)
    set_numbers: Counter[tuple[str, str]] = Counter()
    columns = []
    for (benchmark, metric, _), row_by_name in rows_by_column.items():
        set_numbers[benchmark, metric] += 1
        suffix = f" (set {set_numbers[benchmark, metric]})"
        title = benchmark + suffix if basis_counts[benchmark, metric] > 1 else benchmark
        columns.append(_build_column(title, metric, row_by_name, baseline))
    split_benchmarks = {benchmark: None for (benchmark, _), n in basis_counts.items() if n > 1}
    return ScoreGrid(
        is_partition=is_partition,
        row_names=list(row_names),
        columns=columns,
        baseline=baseline,
        split_benchmarks=list(split_benchmarks),
    )


def _build_column(
    title: str, metric: str, row_by_name: Mapping[str, ScoreRow], baseline: str | None
) -> ScoreColumn:
    rows = list(row_by_name.values())
    ceilings = (_get_bounds(row, "noise_ceiling_low", "noise_ceiling_high") for row in rows)
    item_count, subject_count = (rows[0].get(name) for name in ("used", "subjects"))
    return ScoreColumn(
        title=title,
        metric=metric.removesuffix(_WITHIN_CATEGORIES_SUFFIX),
        is_within_categories=metric.endswith(_WITHIN_CATEGORIES_SUFFIX),
        item_count=None if item_count is None else int(item_count),
        subject_count=None if subject_count is None else int(subject_count),
        noise_ceiling=next(filter(None, ceilings), None),
        cells={
            name: ScoreCell(
                score=_get_number(row, "score"),
                interval=_get_bounds(row, "low", "high"),
                centred_score=_get_number(row, "centred_score"),
                difference_p=_get_number(row, "difference_p") if baseline else None,
                is_tuned=bool(row.get("tuned")),
            )
            for name, row in row_by_name.items()
        },
    )


def _get_number(row: ScoreRow, column: str) -> float | None:
    value = row.get(column)
    return float(value) if value is not None and math.isfinite(value) else None


def _get_bounds(row: ScoreRow, low_column: str, high_column: str) -> tuple[float, float] | None:
    low, high = _get_number(row, low_column), _get_number(row, high_column)
    return None if low is None or high is None else (low, high)
