"""Lay out a run's lineage as `git log --graph` does: newest first, with a lane per branch."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from wordstrata.core.constants import EDIT_METHOD, INPUT_RUN
from wordstrata.explorer.request_context import QueryRow


@dataclass(frozen=True, kw_only=True)
class LineageRow:
    """A whole training run, or one version of an edit or an input.

    Attributes
    ----------
    name
        The run's name, or the version's exact reference.
    version
        The `versions.log` row of its last version.
    parents
        The rows of its versions' parents outside it. A merge has its first parent first.
    lane
        The index of the lane that has its node.
    has_child
        Whether a line enters its node from above.
    parent_lanes
        The lanes in which lines leave its node for the rows of its parents.
    passing_lanes
        The lanes whose lines join a row above to a row below.
    """

    name: str
    version: QueryRow
    parents: list[QueryRow]
    lane: int
    has_child: bool
    parent_lanes: list[int]
    passing_lanes: list[int]


def build_lineage_rows(
    versions_by_run: Mapping[str, Sequence[QueryRow]], run: str
) -> list[LineageRow]:
    """Lay out a run and its ancestors.

    Parameters
    ----------
    versions_by_run
        The `versions.log` rows of every run, oldest first.
    run
        The run. Ingested versions have rows only if it is `input`, and otherwise are only listed
        as parents.

    Returns
    -------
    list of LineageRow
        The rows, each before those of its parents.
    """
    version_by_ref = {row["ref"]: row for row in chain.from_iterable(versions_by_run.values())}
    last_version_by_name = {_get_row_name(row): row for row in version_by_ref.values()}
    parents_by_name: dict[str, dict[str, QueryRow]] = {name: {} for name in last_version_by_name}
    for version in version_by_ref.values():
        name = _get_row_name(version)
        for parent in filter(None, map(version_by_ref.get, version["parents"])):
            if _get_row_name(parent) != name:
                parents_by_name[name][parent["ref"]] = parent
    parent_names_by_name = {
        name: _list_row_names(
            parent for parent in parents.values() if run == INPUT_RUN or parent["run"] != INPUT_RUN
        )
        for name, parents in parents_by_name.items()
    }

    rows = []
    lanes: list[str | None] = []  # The name of the row to which each lane's line leads.
    for name in _sort_ancestors(parent_names_by_name, _list_row_names(versions_by_run[run])):
        has_child = name in lanes
        lane = _assign_lane(lanes, name)
        lanes[lane] = None
        passing_lanes = [index for index, target in enumerate(lanes) if target]
        parent_names = parent_names_by_name[name]
        if parent_names and parent_names[0] not in lanes:
            lanes[lane] = parent_names[0]
        rows.append(
            LineageRow(
                name=name,
                version=last_version_by_name[name],
                parents=list(parents_by_name[name].values()),
                lane=lane,
                has_child=has_child,
                parent_lanes=[_assign_lane(lanes, parent_name) for parent_name in parent_names],
                passing_lanes=passing_lanes,
            )
        )
    return rows


def _get_row_name(version: QueryRow) -> str:
    has_own_row = version["run"] == INPUT_RUN or version["method"] == EDIT_METHOD
    return str(version["ref" if has_own_row else "run"])


def _list_row_names(versions: Iterable[QueryRow]) -> list[str]:
    return list(dict.fromkeys(map(_get_row_name, versions)))


def _sort_ancestors(parents_by_name: Mapping[str, list[str]], names: list[str]) -> list[str]:
    """Return `names` and their ancestors, children first, with each branch's rows consecutive."""
    postorder: list[str] = []
    visited_names: set[str] = set()
    # The search is iterative, since years of nightly updates exceed the recursion limit.
    stack = [(name, False) for name in reversed(names)]
    while stack:
        name, is_finished = stack.pop()
        if is_finished:
            postorder.append(name)
        elif name not in visited_names:
            visited_names.add(name)
            stack += [(name, True), *((parent, False) for parent in parents_by_name[name][::-1])]
    return postorder[::-1]


def _assign_lane(lanes: list[str | None], name: str) -> int:
    """Return the index of `name` in `lanes`, after storing it in the first free lane if absent."""
    if name not in lanes:
        if None not in lanes:
            lanes.append(None)
        lanes[lanes.index(None)] = name
    return lanes.index(name)
