"""Format scores as LaTeX tables that need only the package booktabs."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import batched, zip_longest

from wordstrata.core.text import escape_control_characters
from wordstrata.rendering.score_grid import (
    SHARED_TOTAL_PREFIX,
    SIGNIFICANCE_LEVELS,
    VARIANCE_METRIC,
    ScoreColumn,
    ScoreGrid,
    describe_random_factors,
    format_score,
    wrap_name,
)

type _TableRow = list[str]
"""The LaTeX source of each cell of a row."""

FILE_HEADER = r"% Scores from wordstrata evaluate. Requires \usepackage{booktabs}."
"""The first line of the output, which identifies the kind of file."""

_REPLACEMENTS = str.maketrans(
    {character: rf"\{character}" for character in "#$%&_{}"}
    # After a line break, "[" and "*" would be arguments of the \\ command.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "ρ": r"$\rho$",
        "²": "$^2$",
        "−": "$-$",
    }
)
_LIGATURE_PATTERN = re.compile(r"([-',])(?=\1)")

# The limits of the article class's text block at \footnotesize, in average characters and in lines.
_MAX_TABLE_WIDTH = 82
_MAX_FLOAT_LINES = 50
_CAPTION_CHARACTERS_PER_LINE = 55
_MAX_HEADING_LINES = 4
_INTERVAL_WIDTH = 11
_COLUMN_GAP = 2
_MAX_NAME_LENGTH = 30
_MAX_HEADING_LENGTH = 16
_MIN_MODELS_PER_TABULAR = 5

_DESCRIPTION_BY_METRIC = {
    "spearman": r"Spearman $\rho$ is the rank correlation between cosines and ratings.",
    "rsa_spearman": (
        r"RSA $\rho$ is the rank correlation between cosine distances and dissimilarities."
    ),
    "f_score": "F-score compares a Chinese Whispers clustering with the categories.",
    "purity": "Purity is the fraction of words in their cluster's most frequent category.",
    "entropy_spearman": (
        r"Entropy $\rho$ is the rank correlation between a vector's entropy and concreteness."
    ),
    "mapped_entropy_spearman": r"Mapped entropy $\rho$ uses the vectors in the visual space.",
    "P@": "P@$k$ is the fraction of held-out words whose target is among the $k$ nearest.",
    VARIANCE_METRIC: (
        "$R^2$ is the fraction of the variance of the ranked judgements that a linear regression "
        "on the ranked cosines explains. A shared component can be negative."
    ),
}
_CLUSTERING_INTERVAL = "subsampling for clusterings"
_INTERVAL_METHOD_BY_METRIC = {
    "f_score": _CLUSTERING_INTERVAL,
    "purity": _CLUSTERING_INTERVAL,
    "P@": "Clopper--Pearson for P@$k$",
    VARIANCE_METRIC: "word-clustered standard errors",
}
_CORRELATION_INTERVAL = "word-clustered Fisher $z$ for correlations"


def format_latex_tables(grids: Sequence[ScoreGrid], label: str) -> str:
    """Format each grid as a `table` environment, or as several if it exceeds a page.

    Parameters
    ----------
    grids
        The result of `build_score_grids`.
    label
        The first table has the label `tab:<label>`, and a partition `tab:<label>-partition`.

    Returns
    -------
    str
        The content of a file for `\\input`.
    """
    label = re.sub("[^A-Za-z0-9_-]", "-", label)
    tables = [
        table
        for grid in grids
        for table in _format_floats(grid, f"{label}-partition" if grid.is_partition else label)
    ]
    return "\n".join([FILE_HEADER, "\n\n".join(tables), ""])


def escape_latex(text: str) -> str:
    """Return LaTeX source that typesets `text` literally."""
    printable_text = unicodedata.normalize("NFC", escape_control_characters(text))
    return _LIGATURE_PATTERN.sub(r"\1{}", printable_text.translate(_REPLACEMENTS))


def _format_floats(grid: ScoreGrid, label: str) -> Iterator[str]:
    """Yield the `table` environments of `grid`, each with as many tabulars as fit on a page."""
    description = "\n".join(_describe_grid(grid))
    max_line_count = _MAX_FLOAT_LINES - len(description) // _CAPTION_CHARACTERS_PER_LINE
    max_model_count = max((max_line_count - _MAX_HEADING_LINES) // 2, _MIN_MODELS_PER_TABULAR)
    floats: list[list[str]] = []
    for columns in _split_columns(grid):
        for row_names in batched(grid.row_names, max_model_count, strict=False):
            tabular = _format_tabular(grid, row_names, columns)
            if floats and "".join([*floats[-1], tabular]).count(r"\\") <= max_line_count:
                floats[-1].append(tabular)
            else:
                floats.append([tabular])
    for float_index, tabulars in enumerate(floats):
        caption = (
            rf"\caption{{Continuation of Table~\ref{{tab:{label}}}.}}"
            if float_index
            else f"\\caption{{{description}}}\n\\label{{tab:{label}}}"
        )
        yield "\n".join(
            [
                r"\begin{table}[tp]",
                r"\centering",
                caption,
                r"\footnotesize\setlength{\tabcolsep}{4pt}\medskip",
                "\n\\par\\medskip\n".join(tabulars),
                r"\end{table}",
            ]
        )


def _split_columns(grid: ScoreGrid) -> list[list[ScoreColumn]]:
    """Divide the columns into consecutive groups that fit the text width."""
    names = [*grid.row_names, "Noise ceiling"]
    name_width = max(len(line) for name in names for line in wrap_name(name, _MAX_NAME_LENGTH))
    groups: list[list[ScoreColumn]] = []
    remaining_width = 0
    for column in grid.columns:
        intervals = [cell.interval for cell in column.cells.values() if cell.interval]
        sign_count = max((sum(bound < 0 for bound in bounds) for bounds in intervals), default=0)
        heading_width = max(map(len, _list_heading_lines(column)))
        width = max(_INTERVAL_WIDTH + sign_count, heading_width) + _COLUMN_GAP
        if width > remaining_width:
            groups.append([])
            remaining_width = _MAX_TABLE_WIDTH - name_width
        groups[-1].append(column)
        remaining_width -= width
    return groups


def _list_heading_lines(column: ScoreColumn) -> list[str]:
    return [*column.format_title_lines(_MAX_HEADING_LENGTH), column.metric_label]


def _format_tabular(
    grid: ScoreGrid, row_names: Sequence[str], columns: Sequence[ScoreColumn]
) -> str:
    # The headings are aligned at the bottom, so that the metrics share a line.
    headings = [["Component" if grid.is_partition else "Model"], *map(_list_heading_lines, columns)]
    heading_rows = _align_lines([[*map(escape_latex, reversed(lines))] for lines in headings])[::-1]
    sections = [
        _format_rows(heading_rows),
        "\n\\addlinespace[1.5pt]\n".join(
            _format_rows(_list_model_rows(name, columns, mark_best=_has_competitors(grid)))
            for name in row_names
        ),
    ]
    if any(column.noise_ceiling for column in columns):
        ceilings = [_format_interval(column.noise_ceiling) for column in columns]
        sections.append(_format_rows([["Noise ceiling", *ceilings]]))
    return "\n".join(
        [
            rf"\begin{{tabular}}{{l{'c' * len(columns)}}}",
            r"\toprule",
            "\n\\midrule\n".join(sections),
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )


def _list_model_rows(
    name: str, columns: Sequence[ScoreColumn], *, mark_best: bool
) -> list[_TableRow]:
    """Return a model's row of scores, and any rows of intervals and of centred scores."""
    lines_by_column = [[*map(escape_latex, wrap_name(name, _MAX_NAME_LENGTH))]]
    centred_row = [r"\quad centred"]
    for column in columns:
        cell = column.cells.get(name)
        best_score = _find_best_score(column) if mark_best else None
        if cell is None or cell.score is None:
            lines_by_column.append(["--"])
        else:
            stars = rf"\rlap{{$^{{{cell.stars}}}$}}" if cell.stars else ""
            interval_lines = [_format_interval(cell.interval)] if cell.interval else []
            lines_by_column.append([_format_value(cell.score, best_score) + stars, *interval_lines])
        centred_score = cell.centred_score if cell else None
        centred_row.append(
            "" if centred_score is None else _format_value(centred_score, best_score)
        )
    return _align_lines(lines_by_column) + ([centred_row] if any(centred_row[1:]) else [])


def _has_competitors(grid: ScoreGrid) -> bool:
    return not grid.is_partition and len(grid.row_names) > 1


def _find_best_score(column: ScoreColumn) -> float | None:
    """Return the best of the raw and centred scores. Entropy should fall with concreteness."""
    cells = column.cells.values()
    scores = [x for cell in cells for x in (cell.score, cell.centred_score) if x is not None]
    return (min if _is_entropy(column) else max)(scores, default=None)


def _is_entropy(column: ScoreColumn) -> bool:
    return column.metric.endswith("entropy_spearman")


def _format_value(score: float, best_score: float | None) -> str:
    """Format `score`, in bold if it is printed with the same digits as `best_score`."""
    text = format_score(score)
    is_best = best_score is not None and text == format_score(best_score)
    return rf"\textbf{{{escape_latex(text)}}}" if is_best else escape_latex(text)


def _format_interval(bounds: tuple[float, float] | None) -> str:
    if bounds is None:
        return ""
    return rf"{{\scriptsize [{escape_latex(', '.join(map(format_score, bounds)))}]}}"


def _align_lines(lines_by_column: Sequence[Sequence[str]]) -> list[_TableRow]:
    return [list(row) for row in zip_longest(*lines_by_column, fillvalue="")]


def _format_rows(rows: Sequence[_TableRow]) -> str:
    return "\n".join(" & ".join(row) + r" \\" for row in rows)


def _describe_grid(grid: ScoreGrid) -> Iterator[str]:
    """Yield the sentences of the caption."""
    if grid.is_partition:
        yield "Variance partition."
        if any(name.startswith(SHARED_TOTAL_PREFIX) for name in grid.row_names):
            yield (
                "``Shared by'' excludes the other predictors. ``All shared with'' is a subtotal of "
                "the components that include a predictor and at least one other."
            )
    elif _has_competitors(grid):
        yield "Scores of the models, on the same items in each column."
    else:
        yield f"Scores of {escape_latex(grid.row_names[0])}."
    yield from filter(None, map(_DESCRIPTION_BY_METRIC.get, _list_metric_families(grid.columns)))
    yield f"Sample sizes: {'; '.join(dict.fromkeys(map(_describe_sample, grid.columns)))}."
    if grid.split_benchmarks:
        yield "The sets of one benchmark have different items, and are not comparable."
    if any(column.is_within_categories for column in grid.columns):
        yield "Scores within categories use only the pairs whose words share a category."
    if any(column.subject_count for column in grid.columns):
        yield (
            "All subjects are fitted with the same regression weights."
            if grid.is_partition
            else "With several subjects, a score is the mean of their correlations."
        )
    if any(column.noise_ceiling for column in grid.columns):
        yield (
            "The noise ceiling is the mean correlation of a subject with the group, without and "
            "with that subject."
        )
    yield from _describe_inference(grid)
    if _has_competitors(grid):
        exception = r" (the lowest for entropy $\rho$)" * any(map(_is_entropy, grid.columns))
        yield f"Bold: the best score in a column{exception}."
    for name in grid.row_names:
        if titles := grid.list_tuning_benchmarks(name):
            yield escape_latex(
                f"The settings of {name} were selected on {' and '.join(titles)}, which biases "
                "its scores there upward."
            )
    if any(cell.score is None for cell in grid.cells):
        yield "A dash is an undefined score."


def _describe_inference(grid: ScoreGrid) -> Iterator[str]:
    interval_columns = [
        column for column in grid.columns if any(cell.interval for cell in column.cells.values())
    ]
    methods = dict.fromkeys(
        _INTERVAL_METHOD_BY_METRIC.get(family, _CORRELATION_INTERVAL)
        for family in _list_metric_families(interval_columns)
    )
    if methods:
        factors = describe_random_factors(interval_columns)
        yield rf"Brackets: 95\% confidence intervals over {factors} ({'; '.join(methods)})."
    is_tested = any(cell.difference_p is not None for cell in grid.cells)
    if grid.baseline and is_tested:
        correction = ", with Holm's correction in each column" * (len(grid.row_names) > 2)
        levels = ", ".join(
            f"$^{{{'*' * star_count}}}p<{level}$"
            for star_count, level in enumerate(SIGNIFICANCE_LEVELS, 1)
        )
        yield f"Two-sided paired tests against {escape_latex(grid.baseline)}{correction}: {levels}."
    if methods and len(interval_columns) < len(grid.columns):
        yield "The items of a column without brackets do not support an interval or a test."
    if any(cell.centred_score is not None for cell in grid.cells):
        yield "Centred: an input's unit vectors minus their mean."
        if is_tested:
            yield "A test between an input and a learnt model uses the input's higher score."


def _list_metric_families(columns: Sequence[ScoreColumn]) -> list[str]:
    """Return the distinct metrics of `columns`, with "P@" for every cutoff."""
    return list(dict.fromkeys(column.metric.rstrip("0123456789") for column in columns))


def _describe_sample(column: ScoreColumn) -> str:
    qualifier = " within categories" if column.is_within_categories else ""
    return escape_latex(", ".join([column.title + qualifier, *column.sample_sizes]))
