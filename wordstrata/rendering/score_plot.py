"""A figure of scores and their intervals, with a row for each model and a panel for each column."""

import math
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from wordstrata.rendering import styles
from wordstrata.rendering.figure import PlotFigure, escape_label
from wordstrata.rendering.score_grid import (
    SIGNIFICANCE_LEVELS,
    ScoreCell,
    ScoreColumn,
    ScoreGrid,
    describe_random_factors,
    format_score,
    wrap_name,
)

_FONT_SIZE = 8
_NOTE_FONT_SIZE = 7
_MAX_PANEL_COLUMNS = 3
_MAX_NAME_LENGTH = 26
_MAX_TITLE_LENGTH = 20
_COLOUR = styles.COLOURS[0]

# Lengths in inches. The widest figure fits the text width of a two-column page.
_MAX_FIGURE_WIDTH = 7.2
_MIN_FIGURE_WIDTH = 3.4
_PANEL_WIDTH = 2.1
_CHARACTER_WIDTH = 0.066
_LINE_HEIGHT = 0.135
_ROW_PADDING = 0.045
_PANEL_PADDING = 0.6
_LAYOUT_PADDING = 0.07


def plot_score_grids(grids: Sequence[ScoreGrid], notes: Sequence[str] = ()) -> PlotFigure:
    """Plot scores as points with intervals. Models differ by position only, not by colour.

    Parameters
    ----------
    grids
        The result of `build_score_grids`.
    notes
        Caveats to print under the panels.

    Returns
    -------
    PlotFigure
        A panel for each column of each grid. `notes` also reports any incomparable panels.
    """
    all_notes = [*notes, *filter(None, map(_describe_split_benchmarks, grids))]
    width = min(max(_MIN_FIGURE_WIDTH, *map(_measure_width, grids)), _MAX_FIGURE_WIDTH)
    line_length = int(width / _CHARACTER_WIDTH * _FONT_SIZE / _NOTE_FONT_SIZE)
    footer_lines = [
        line
        for paragraph in (" ".join(_describe_symbols(grids)), *all_notes)
        for line in textwrap.wrap(paragraph, line_length)
    ]
    heights = list(map(_measure_height, grids))
    figure = PlotFigure(width, sum(heights) + _LINE_HEIGHT * len(footer_lines))
    figure.notes = all_notes
    figure.set_layout_engine("constrained", h_pad=_LAYOUT_PADDING, w_pad=_LAYOUT_PADDING, hspace=0)
    subfigures = figure.subfigures(len(grids), squeeze=False, height_ratios=heights)
    for subfigure, grid in zip(subfigures.flat, grids, strict=True):
        _draw_grid(subfigure, grid)
    footer = _join_lines(footer_lines)
    # For a ligature, as in "confidence", a PDF would embed a second subset of the font.
    figure.supxlabel(
        footer, x=0.01, ha="left", fontsize=_NOTE_FONT_SIZE, color="0.2", fontfeatures=["-liga"]
    )
    return figure


def _compute_panel_layout(grid: ScoreGrid) -> tuple[int, int]:
    """Return the numbers of rows and columns of panels, with the fewest empty positions."""
    row_count = math.ceil(len(grid.columns) / _MAX_PANEL_COLUMNS)
    return row_count, math.ceil(len(grid.columns) / row_count)


def _wrap_row_names(grid: ScoreGrid) -> list[list[str]]:
    return [wrap_name(name, _MAX_NAME_LENGTH) for name in grid.row_names]


def _measure_width(grid: ScoreGrid) -> float:
    name_length = max(len(line) for lines in _wrap_row_names(grid) for line in lines)
    return _CHARACTER_WIDTH * name_length + _PANEL_WIDTH * _compute_panel_layout(grid)[1]


def _measure_height(grid: ScoreGrid) -> float:
    title_line_count = max(len(_list_title_lines(column)) for column in grid.columns)
    label_line_count = max(len(_list_axis_label_lines(column)) for column in grid.columns)
    text_height = _LINE_HEIGHT * (title_line_count + label_line_count)
    panel_height = sum(_list_row_heights(grid)) + text_height + _PANEL_PADDING
    return panel_height * _compute_panel_layout(grid)[0]


def _list_row_heights(grid: ScoreGrid) -> list[float]:
    return [_LINE_HEIGHT * len(lines) + _ROW_PADDING for lines in _wrap_row_names(grid)]


def _list_axis_label_lines(column: ScoreColumn) -> list[str]:
    """Return the metric with the number of items, and on a second line any number of subjects."""
    return [", ".join([column.metric_label, *column.sample_sizes[:1]]), *column.sample_sizes[1:]]


def _list_title_lines(column: ScoreColumn) -> list[str]:
    return column.format_title_lines(_MAX_TITLE_LENGTH)


def _join_lines(lines: Sequence[str]) -> str:
    return "\n".join(map(escape_label, lines))


def _draw_grid(subfigure: SubFigure, grid: ScoreGrid) -> None:
    row_count, column_count = _compute_panel_layout(grid)
    row_labels = list(map(_join_lines, _wrap_row_names(grid)))
    row_heights = np.array(_list_row_heights(grid))
    positions = (row_heights.cumsum() - row_heights / 2).tolist()
    for panel_index, column in enumerate(grid.columns):
        axes = subfigure.add_subplot(row_count, column_count, panel_index + 1)
        axes.tick_params(labelsize=_FONT_SIZE, left=False)
        # Ticks dominate the drawing time, so only the labelled panels have them.
        label_count = 0 if panel_index % column_count else len(positions)
        axes.set_yticks(positions[:label_count], row_labels[:label_count])
        axes.set_ylim(row_heights.sum() + _ROW_PADDING, 0)
        title = _join_lines(_list_title_lines(column))
        axes.set_title(title, y=1, size=_FONT_SIZE, weight="bold")
        axes.set_xlabel(_join_lines(_list_axis_label_lines(column)), size=_FONT_SIZE)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=2))
        axes.spines[["top", "left", "right"]].set_visible(False)
        row_lines = LineCollection(
            [[(0, position), (1, position)] for position in positions],
            transform=axes.get_yaxis_transform(),
            color="0.9",
            linewidth=0.6,
            zorder=0.5,
        )
        axes.add_collection(row_lines, autolim=False)
        _draw_column(axes, grid, column, positions)


def _draw_column(
    axes: Axes, grid: ScoreGrid, column: ScoreColumn, positions: Sequence[float]
) -> None:
    if column.noise_ceiling:
        axes.axvspan(*column.noise_ceiling, facecolor="0.85", edgecolor="0.7", zorder=0.4)
    if grid.is_partition:
        axes.axvline(0, color="0.4", linewidth=0.6)
    cells = list(map(column.cells.get, grid.row_names))
    labels = list(map(_format_cell, cells))
    label_transform = offset_copy(axes.get_yaxis_transform(), axes.get_figure(True), 3, 0, "points")
    for index, (position, label) in enumerate(zip(positions, labels, strict=True)):
        text = axes.text(1, position, label, transform=label_transform, va="center")
        # The layout needs to measure only one label of each length.
        text.set(size=_NOTE_FONT_SIZE, in_layout=len(label) not in map(len, labels[:index]))
    scores, centred_scores, lows, highs = np.array(list(map(_list_coordinates, cells)), float).T
    axes.hlines(positions, lows, highs, color=_COLOUR, linewidth=1.2)
    axes.plot(scores, positions, "o", color=_COLOUR, markersize=4, zorder=3)
    if not np.isnan(centred_scores).all():
        axes.plot(centred_scores, positions, "D", color=_COLOUR, mfc="white", markersize=4)
    axes.margins(x=0.08)


def _list_coordinates(cell: ScoreCell | None) -> list[float | None]:
    """Return the score, the centred score and the bounds of the interval."""
    if cell is None:
        return [None] * 4
    return [cell.score, cell.centred_score, *(cell.interval or (None, None))]


def _format_cell(cell: ScoreCell | None) -> str:
    if cell is None:
        return "not scored"
    return "undefined" if cell.score is None else format_score(cell.score) + cell.stars


def _describe_symbols(grids: Sequence[ScoreGrid]) -> Iterator[str]:
    cells = [cell for grid in grids for cell in grid.cells]
    columns = [column for grid in grids for column in grid.columns]
    if any(cell.interval for cell in cells):
        yield f"Lines: 95% confidence intervals over {describe_random_factors(columns)}."
    if any(column.noise_ceiling for column in columns):
        yield "Grey band: noise ceiling."
    if any(cell.centred_score is not None for cell in cells):
        yield "Diamonds: centred inputs. Against a learnt model, an input's higher score is tested."
    if (baseline := grids[0].baseline) and any(cell.difference_p is not None for cell in cells):
        # No-break spaces keep each level on one line.
        levels = ", ".join(
            f"{'*' * star_count}\xa0p\xa0<\xa0{level}"
            for star_count, level in enumerate(SIGNIFICANCE_LEVELS, 1)
        )
        yield f"Paired tests against {baseline}, Holm-corrected: {levels}."


def _describe_split_benchmarks(grid: ScoreGrid) -> str | None:
    if not grid.split_benchmarks:
        return None
    return (
        f"Not comparable: the sets of {', '.join(grid.split_benchmarks)} were scored on different "
        "words or judgements. Evaluate the versions in one command to compare them."
    )
