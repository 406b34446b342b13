"""Matplotlib figures: a similarity matrix, a word's neighbourhood, and a run's training curves."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from wordstrata.core.arrays import Float32Array, Int64Array, normalize_rows
from wordstrata.core.errors import InputError
from wordstrata.rendering import styles
from wordstrata.rendering.curves import CurvePanel, group_curve_points
from wordstrata.rendering.figure import PlotFigure, escape_label
from wordstrata.rendering.neighbourhood_layout import compute_ring_layout, list_neighbourhood_edges
from wordstrata.rendering.score_grid import wrap_name

_MAX_MATRIX_WORDS = 2_000
_MAX_UNSMOOTHED_WORDS = 900  # At least one pixel for each word.
_MAX_MATRIX_GROUPS = 60
_MAX_Y_AXIS_LABELS = 70
_MAX_PANEL_COUNT = 12
_MAX_PANEL_COLUMNS = 3
_MAX_TITLE_LENGTH = 40
_MARKER_BY_SHAPE = dict(zip(styles.SHAPES, "osD", strict=True))


@dataclass(frozen=True, eq=False)
class MatrixSelection:
    """The rows of a version that a similarity matrix shows, in consecutive groups.

    Attributes
    ----------
    ref
        The reference of the version.
    group_names, group_sizes
        The name of each group, and its number of selected rows.
    row_indices
        The selected rows of all groups.
    stride
        One of every `stride` words in a group is selected.
    """

    ref: str
    group_names: list[str]
    group_sizes: list[int]
    row_indices: Int64Array
    stride: int


def select_matrix_rows(groups: Iterable[tuple[str, Sequence[int]]], ref: str) -> MatrixSelection:
    """Subsample groups of words to about 2,000 rows, for `plot_similarity_matrix`.

    Parameters
    ----------
    groups
        The name and the row indices of each category or community. Empty groups are dropped.
    ref
        The reference of the version that the rows belong to.

    Returns
    -------
    MatrixSelection
        The rows whose vectors the plot needs.

    Raises
    ------
    InputError
        If there are fewer than 2 words, or more than 60 groups.
    """
    nonempty_groups = [(name, rows) for name, rows in groups if len(rows)]
    word_count = sum(len(rows) for _, rows in nonempty_groups)
    if word_count < 2:
        raise InputError(
            f"A similarity matrix needs at least 2 words, but {ref} has {word_count} of the words "
            "to plot."
        )
    if len(nonempty_groups) > _MAX_MATRIX_GROUPS:
        raise InputError(
            f"A similarity matrix shows at most {_MAX_MATRIX_GROUPS} groups, not "
            f"{len(nonempty_groups):,}. Select fewer with `categories` (--categories)."
        )
    stride = math.ceil(word_count / _MAX_MATRIX_WORDS)
    selected_rows = [rows[::stride] for _, rows in nonempty_groups]
    return MatrixSelection(
        ref,
        group_names=[name for name, _ in nonempty_groups],
        group_sizes=[len(rows) for rows in selected_rows],
        row_indices=np.concatenate(selected_rows),
        stride=stride,
    )


def plot_similarity_matrix(selection: MatrixSelection, vectors: Float32Array) -> PlotFigure:
    """Plot the cosines between words as a heat map, with lines between the groups.

    Parameters
    ----------
    selection
        The result of `select_matrix_rows`.
    vectors
        The vector of each element of `selection.row_indices`.

    Returns
    -------
    PlotFigure
        The heat map and its colour bar.
    """
    unit_vectors = normalize_rows(vectors)
    cosines = unit_vectors @ unit_vectors.T
    pair_cosines = cosines[~np.tri(len(cosines), dtype=bool)]
    colour_min, colour_max = np.quantile(pair_cosines, (0.25, 0.999))
    figure = PlotFigure(10, 8)
    axes = figure.subplots()
    # Resampling the cosines instead of their colours leaves at most 256 colours, which a PDF
    # stores in one byte per pixel.
    image = axes.imshow(
        cosines,
        "viridis",
        vmin=colour_min,
        vmax=colour_max,
        interpolation="nearest" if len(cosines) <= _MAX_UNSMOOTHED_WORDS else "hanning",
        interpolation_stage="data",
    )
    # The default layout can clip the labels of axes with a fixed aspect ratio.
    figure.set_layout_engine("compressed")
    figure.colorbar(image, label="cosine", shrink=0.6, extend="both")
    for group_end in np.cumsum(selection.group_sizes)[:-1]:
        for draw_line in (axes.axhline, axes.axvline):
            draw_line(group_end - 0.5, color="white", linewidth=0.3, alpha=0.6)
    sampling_note = f", one word in {selection.stride}" if selection.stride > 1 else ""
    axes.set_title(selection.ref + sampling_note)
    _label_matrix_groups(axes, selection)
    return figure


def plot_neighbourhood(rows: Sequence[Mapping[str, Any]], ref: str) -> PlotFigure:
    """Plot a word, its neighbours and the edges among them, coloured by community.

    Parameters
    ----------
    rows
        The records of the query `neighbours.graph`: the word, followed by its neighbours.
    ref
        The reference of the version, for the title.

    Returns
    -------
    PlotFigure
        The graph, with a legend of its communities.
    """
    figure, positions = PlotFigure(7, 7), compute_ring_layout(rows)
    axes = figure.subplots()
    title = escape_label(f"{rows[0]['word']} in {ref}")
    axes.set(xlim=(-1.5, 1.5), ylim=(1.3, -1.3), aspect=1, title=title)
    axes.axis("off")
    edges = list_neighbourhood_edges(rows)
    lines = LineCollection(
        [(positions[source], positions[target]) for source, target, _ in edges],
        linewidths=[0.6 if cosine is None else 0.5 + 3 * max(cosine, 0) for *_, cosine in edges],
        colors=["0.85" if cosine is None else "0.55" for *_, cosine in edges],
        zorder=1,
    )
    axes.add_collection(lines, autolim=False)
    legend_entries = {}
    for row in rows:
        (x, y), community = positions[row["word"]], row["community"]
        marker = _MARKER_BY_SHAPE[styles.get_community_shape(community)]
        colour = styles.get_community_colour(community)
        handle = axes.scatter(x, y, 220, colour, marker=marker, zorder=2)
        legend_entries[community] = handle, escape_label(row["label"])
        cosine_line = f"\n{row['cosine']:.2f}" if row["rank"] else ""
        axes.text(
            1.02 * x,
            y + (0.09 if y >= 0 else -0.09),
            escape_label(row["word"]) + cosine_line,
            ha="center",
            va="top" if y >= 0 else "bottom",
            bbox={"color": "white", "alpha": 0.8, "pad": 1},
        )
    figure.legend(
        *zip(*legend_entries.values(), strict=True),
        loc="outside lower center",
        ncols=2,
        markerscale=0.5,
        frameon=False,
    )
    return figure


def plot_training_curves(
    log_rows: Sequence[Mapping[str, Any]], score_rows: Sequence[Mapping[str, Any]]
) -> PlotFigure:
    """Plot a run's losses and stored scores against the iteration.

    Parameters
    ----------
    log_rows
        The run's records of the query `versions.log`.
    score_rows
        The run's records of the query `versions.scores`.

    Returns
    -------
    PlotFigure
        Up to 12 panels, one for each loss or metric, with a line for each graph.

    Raises
    ------
    InputError
        If the run has neither a loss nor a score.
    """
    panels = group_curve_points(log_rows, score_rows)[:_MAX_PANEL_COUNT]
    if not panels:
        raise InputError(
            "The run has no loss and no stored scores to plot. Store scores with `evaluate`."
        )
    column_count = min(_MAX_PANEL_COLUMNS, len(panels))
    row_count = math.ceil(len(panels) / column_count)
    figure = PlotFigure(4.2 * column_count, 3 * row_count)
    style_by_graph = styles.assign_graph_styles(row["graph"] for row in log_rows)
    for panel_number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(row_count, column_count, panel_number, xlabel="iteration")
        title_lines = wrap_name(panel.title, _MAX_TITLE_LENGTH)
        axes.set_title("\n".join(map(escape_label, title_lines)), size=10)
        _draw_curves(axes, panel, style_by_graph)
    line_by_label = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    handles = [*line_by_label.values()]
    figure.legend(handles=handles, loc="outside upper left", ncols=6, frameon=False)
    return figure


def _label_matrix_groups(axes: Axes, selection: MatrixSelection) -> None:
    """Label each group on the y axis, or on the x axis if it would overlap the previous label."""
    group_sizes = np.array(selection.group_sizes)
    group_centres = group_sizes.cumsum() - group_sizes / 2 - 0.5
    min_spacing = group_sizes.sum() / _MAX_Y_AXIS_LABELS
    y_labels: dict[float, str] = {}
    x_labels: dict[float, str] = {}
    for name, centre in zip(selection.group_names, group_centres, strict=True):
        overlaps = y_labels and centre - max(y_labels) < min_spacing
        (x_labels if overlaps else y_labels)[centre] = escape_label(name)
    axes.set_yticks([*y_labels], y_labels.values(), fontsize=7)
    axes.set_xticks([*x_labels], x_labels.values(), fontsize=7, rotation=90)


def _draw_curves(
    axes: Axes, panel: CurvePanel, style_by_graph: Mapping[str, styles.GraphStyle]
) -> None:
    """Draw a line for each graph, with a bar for each confidence interval."""
    for graph_name, (colour, marker) in style_by_graph.items():
        if not (points := panel.points_by_graph.get(graph_name)):
            continue
        iterations, values, lows, highs = np.array(points, float).T
        # The leading space stops matplotlib from hiding a label that starts with an underscore.
        axes.plot(iterations, values, color=colour, marker=marker, label=f" {graph_name}")
        axes.vlines(iterations, lows, highs, color=colour, alpha=0.25, linewidth=4)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
