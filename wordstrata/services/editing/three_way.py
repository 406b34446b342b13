"""The three-way merge of two mappings, over a history in which a version can have two parents."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping

type History[VersionT] = Mapping[VersionT, Collection[VersionT]]
"""The parents of every version. Each version comes after its parents."""


def find_ancestors[VersionT](
    history: History[VersionT], versions: Iterable[VersionT]
) -> set[VersionT]:
    """Return `versions` and all their ancestors in `history`."""
    ancestors = set(versions)
    for version in reversed(list(history)):
        if version in ancestors:
            ancestors.update(history[version])
    return ancestors


def find_merge_bases[VersionT](
    history: History[VersionT], ours: Iterable[VersionT], theirs: Iterable[VersionT]
) -> list[VersionT]:
    """Find the nearest common ancestors of two sets of versions, as `git merge-base --all` does.

    Parameters
    ----------
    history
        The parents of every version.
    ours, theirs
        The versions of each side. A version counts as its own ancestor.

    Returns
    -------
    list
        The common ancestors from which no other one descends, oldest first. There are several
        after each side has merged the other.
    """
    common = find_ancestors(history, ours) & find_ancestors(history, theirs)
    bases = common.difference(*(history[version] for version in common))
    return [version for version in history if version in bases]


def merge_mappings[KeyT: Hashable](
    base: Mapping[KeyT, object], ours: Mapping[KeyT, object], theirs: Mapping[KeyT, object]
) -> tuple[dict[KeyT, object], list[KeyT]]:
    """Combine the changes that two sides made to a mapping.

    Parameters
    ----------
    base, ours, theirs
        The common state, and that of each side. No value is None, which stands for an absent key.

    Returns
    -------
    merged : dict
        Each key's value on the side that changed it. A removed or conflicting key is absent.
    conflicts : list
        The keys that both sides changed, to different values.
    """
    merged, conflicts = {}, []
    for key in {**ours, **theirs}:
        our_value, their_value = ours.get(key), theirs.get(key)
        if their_value in (our_value, base.get(key)):
            merged[key] = our_value
        elif our_value == base.get(key):
            merged[key] = their_value
        else:
            conflicts.append(key)
    return {key: value for key, value in merged.items() if value is not None}, conflicts


def compute_base_state[VersionT, KeyT: Hashable](
    history: History[VersionT],
    bases: list[VersionT],
    read_state: Callable[[VersionT], Mapping[KeyT, object]],
) -> Mapping[KeyT, object]:
    """Compute the state from which both sides of a merge diverged.

    Several bases are merged with each other first, as in git's recursive strategy.

    Parameters
    ----------
    history
        The parents of every version.
    bases
        The result of `find_merge_bases`.
    read_state
        Returns the mapping of a version.

    Returns
    -------
    Mapping
        The base for `merge_mappings`. A key on which `bases` conflict has a value that equals no
        other, so it is a conflict again unless both sides resolved it alike.
    """
    state = read_state(bases[0]) if bases else {}
    for index, version in enumerate(bases[1:], 1):
        inner_bases = find_merge_bases(history, bases[:index], [version])
        inner_state = compute_base_state(history, inner_bases, read_state)
        merged, conflicts = merge_mappings(inner_state, state, read_state(version))
        state = merged | {key: object() for key in conflicts}
    return state
