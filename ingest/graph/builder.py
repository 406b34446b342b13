"""Select, validate and merge the edges that a graph's reader has parsed."""

from dataclasses import dataclass, field, replace

import numpy as np

from wordstrata.core.arrays import Float64Array, Int64Array, find_row_indices
from wordstrata.core.errors import InputError
from wordstrata.core.ingest_report import IngestReport, RoleReport
from wordstrata.ingest.errors import EmptySourceError
from wordstrata.ingest.formats.long_table import find_near_duplicates
from wordstrata.ingest.graph.diffusion import embed_graph
from wordstrata.ingest.limits import validate_edge_count, validate_word_count, validate_words
from wordstrata.ingest.result import ReadResult
from wordstrata.ingest.row_filter import RowFilter, RowSelector


@dataclass(frozen=True, eq=False, kw_only=True)
class ParsedGraph:
    """The nodes and edges of a source, in its order and spelling.

    Attributes
    ----------
    name
        The source, as error messages show it.
    labels
        The label of each node. Labels that are equal after Unicode normalisation and aliases
        denote one word.
    sources, targets
        The indices in `labels` of each edge's nodes.
    weights
        The weight of each edge.
    is_undirected
        Whether the source itself declares that each edge also stands for its reverse.
    roles
        Where the `source`, the `target` and any `weight` were read.
    row_numbers
        The one-based row of each edge, if the source is a table.
    report
        The fields `ignored`, `skipped` and `missing_cells`.
    """

    name: str
    labels: list[str]
    sources: Int64Array
    targets: Int64Array
    weights: Float64Array
    is_undirected: bool = False
    roles: dict[str, str]
    row_numbers: Int64Array | None = None
    report: IngestReport = field(default_factory=IngestReport)

    def describe_edge(self, index: int) -> str:
        """Return the words and any row of the edge at `index`, as in `'a' to 'b' (row 3)`."""
        source, target = (self.labels[nodes[index]][:40] for nodes in (self.sources, self.targets))
        row = "" if self.row_numbers is None else f" (row {self.row_numbers[index]:,})"
        return f"{source!r} to {target!r}{row}"


def build_graph_result(
    graph: ParsedGraph, row_filter: RowFilter, *, undirected: bool
) -> ReadResult:
    """Convert a parsed graph to a modality.

    Parameters
    ----------
    graph
        The nodes and edges. Self-loops and edges of weight 0 are dropped, but their words are not.
    row_filter
        Selects the words, and so the edges between them, and merges repeated edges.
    undirected
        Whether each edge also stands for its reverse.

    Returns
    -------
    ReadResult
        The modality with its `given_edges`, and the report.

    Raises
    ------
    EmptySourceError
        If no edge remains.
    InputError
        If a word or a weight is invalid, a repeated edge has different weights, or the graph
        exceeds a size limit.
    """
    undirected = undirected or graph.is_undirected
    words, row_by_label, report = _select_words(graph, row_filter)
    sources, targets = row_by_label[graph.sources], row_by_label[graph.targets]
    is_selected = (sources >= 0) & (targets >= 0)
    _validate_weights(graph, np.flatnonzero(is_selected))
    indices = np.flatnonzero(is_selected & (sources != targets))
    self_loop_count = int(is_selected.sum()) - len(indices)
    if undirected:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)

    pair_keys = sources[indices] * len(words) + targets[indices]
    first_indices, weights, counts = _merge_repeats(graph, indices, pair_keys, row_filter)
    kept_indices, weights = first_indices[weights > 0], weights[weights > 0]
    if not len(kept_indices):
        has_selection = row_filter.selected_words is not None or row_filter.limit
        raise EmptySourceError(
            f"{graph.name} has no edge of positive weight between two different words"
            + (" that `words` (--words) and `limit` (--limit) select." if has_selection else ".")
        )
    sources, targets = sources[kept_indices], targets[kept_indices]
    if undirected:
        sources, targets = np.append(sources, targets), np.append(targets, sources)
        weights = np.tile(weights, 2)
    validate_edge_count(graph.name, len(weights))

    repeated_pair_count = int((counts > 1).sum())
    report = replace(
        report,
        repeats=0 if row_filter.combines_rows else len(indices) - len(counts),
        averaged=repeated_pair_count if row_filter.average else 0,
        summed=repeated_pair_count if row_filter.sum else 0,
        passed_over=int((~is_selected).sum()),
        self_loops=self_loop_count,
        zero_weights=len(counts) - len(kept_indices),
        isolated=len(words) - int(np.count_nonzero(np.bincount(np.append(sources, targets)))),
        ignored=graph.report.ignored,
        skipped=graph.report.skipped,
        lookalikes=find_near_duplicates(words),
        **_describe_roles(graph, int(indices[0])).get_role_fields(),
    )
    return ReadResult(embed_graph(words, sources, targets, weights), report)


def _select_words(
    graph: ParsedGraph, row_filter: RowFilter
) -> tuple[list[str], Int64Array, IngestReport]:
    """Return the sorted words, each label's index among them or -1, and the filter's report."""
    selector = RowSelector(row_filter)
    label_indices, spellings = selector.select_rows(graph.labels)
    validate_words(graph.name, "node", [index + 1 for index in label_indices], spellings)
    selection = selector.resolve_words(list(dict.fromkeys(spellings)))
    validate_word_count(graph.name, len(selection.words))
    words = sorted(selection.words)
    row_by_label = np.full(len(graph.labels), -1)
    row_by_label[np.array(label_indices, np.int64)] = find_row_indices(words, spellings)
    return words, row_by_label, selection.report


def _validate_weights(graph: ParsedGraph, indices: Int64Array) -> None:
    weights = graph.weights[indices]
    for index in indices[~(np.isfinite(weights) & (weights >= 0))][:1]:
        weight = graph.weights[index]
        problem = "no weight" if np.isnan(weight) else f"the weight {weight:g}"
        raise InputError(
            f"{graph.name}: the edge from {graph.describe_edge(index)} has {problem}. A weight "
            "must be a finite number of at least 0, and larger for closer words. Correct or remove "
            "the edge. To give every edge weight 1, set `value_column` (--value-column) to 'none'."
        )


def _merge_repeats(
    graph: ParsedGraph, indices: Int64Array, pair_keys: Int64Array, row_filter: RowFilter
) -> tuple[Int64Array, Float64Array, Int64Array]:
    """Return the first of `indices`, the weight and the number of edges of each distinct key."""
    _, first_positions, groups, counts = np.unique(
        pair_keys, return_index=True, return_inverse=True, return_counts=True
    )
    first_indices, weights = indices[first_positions], graph.weights[indices]
    if row_filter.combines_rows:
        order = weights.argsort()  # The rounding of a sum must not depend on the order of the rows.
        totals = np.bincount(groups[order], weights[order]).astype(np.float64)
        for index in first_indices[np.isinf(totals)][:1]:
            raise InputError(
                f"{graph.name}: the sum of the weights from {graph.describe_edge(index)} overflows."
            )
        return first_indices, totals / counts if row_filter.average else totals, counts
    first_weights = weights[first_positions]
    if not row_filter.keep_first:
        for position in np.flatnonzero(weights != first_weights[groups])[:1]:
            first_index, index = first_indices[groups[position]], indices[position]
            raise InputError(
                f"{graph.name}: the edge from {graph.describe_edge(first_index)} has the weight "
                f"{graph.weights[first_index]}, but that from {graph.describe_edge(index)} has "
                f"{graph.weights[index]}. If the weights are counts, pass `sum` (--sum). If they "
                "are repeated ratings, pass `average` (--average). To ignore the later edges, pass "
                "`keep_first` (--keep-first)."
            )
    return first_indices, first_weights, counts


def _describe_roles(graph: ParsedGraph, index: int) -> RoleReport:
    """Return the roles, with their values in the edge at `index`."""
    values = {
        "source": graph.labels[graph.sources[index]],
        "target": graph.labels[graph.targets[index]],
        "weight": graph.weights[index],
    }
    roles = {role: (location, values[role]) for role, location in graph.roles.items()}
    return RoleReport.from_roles(roles, graph.report.missing_cells)
