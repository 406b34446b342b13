"""Decide which controls two versions need, and validate the stored reruns that `noise` names."""

from collections.abc import Iterable

from wordstrata.core.errors import InputError
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import resolve_reference
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.versions import Version
from wordstrata.services.training.lineage import (
    Lineage,
    describe_training_difference,
    has_same_text,
    read_lineage,
)

type LineagePair = tuple[Lineage, Lineage]
"""The lineages of the two compared versions."""


def find_differing_corpora(lineages: LineagePair) -> tuple[list[RunRecord], list[RunRecord]] | None:
    """Find the corpora that distinguish two versions, also through their runs' inputs.

    Parameters
    ----------
    lineages
        The compared versions.

    Returns
    -------
    tuple or None
        For each version, a run on each corpus on which only it depends. None unless both have one.
    """
    first_runs, second_runs = (lineage.list_corpus_runs() for lineage in lineages)
    differing_runs = (
        _exclude_texts(first_runs, second_runs),
        _exclude_texts(second_runs, first_runs),
    )
    return differing_runs if all(differing_runs) else None


def match_reruns(
    database: Database, refs: Iterable[str], lineages: LineagePair
) -> tuple[list[Version], list[Version]]:
    """Assign each stored version of `refs` to the compared versions whose training it repeats.

    Parameters
    ----------
    database
        The database that holds the versions.
    refs
        The references that `noise` names. Equal versions count once.
    lineages
        The compared versions.

    Returns
    -------
    tuple
        The reruns of the first version, and those of the second.

    Raises
    ------
    InputError
        If the compared versions have different corpora, or a version is not a rerun of either.
    NotFoundError
        If a reference is unknown.
    """
    if find_differing_corpora(lineages):
        raise InputError(
            f"{lineages[0].version.ref} and {lineages[1].version.ref} depend on different corpora. "
            "Reruns with other seeds miss the sampling noise of a corpus, so they would flag "
            "unchanged words. Use noise='auto' (--noise auto)."
        )
    reruns: tuple[dict[str, Version], dict[str, Version]] = {}, {}
    for ref in refs:
        rerun = read_lineage(database, resolve_reference(database, ref))
        differences = [describe_training_difference(rerun, lineage) for lineage in lineages]
        if all(differences):
            clauses = (
                f"Compared with {lineage.version.ref}, {difference}."
                for lineage, difference in zip(lineages, differences, strict=True)
            )
            raise InputError(
                f"`noise` (--noise) names {ref}, which is not a rerun of either version. "
                f"{' '.join(dict.fromkeys(clauses))} Name a run that differs only in `seed` "
                "(--seed), or use noise='auto' (--noise auto)."
            )
        if rerun.version.hash in (lineage.version.hash for lineage in lineages):
            raise InputError(
                f"`noise` (--noise) names {ref}, whose vectors equal those of a compared version. "
                "Train the rerun with another `seed` (--seed). If that gives the same vectors, "
                "the method has no training noise."
            )
        _require_independent_ancestors(ref, rerun, lineages)
        for side_reruns, lineage, difference in zip(reruns, lineages, differences, strict=True):
            if difference:
                continue
            # With several threads or another device, equal seeds give similar but unequal vectors.
            if _list_seeds(rerun) == _list_seeds(lineage):
                raise InputError(
                    f"`noise` (--noise) names {ref}, which has the seed of {lineage.version.ref}, "
                    f"{lineage.run.seed}. Train the rerun with another `seed` (--seed)."
                )
            side_reruns[rerun.version.hash] = rerun.version
    return list(reruns[0].values()), list(reruns[1].values())


def _list_seeds(lineage: Lineage) -> list[int]:
    return [ancestor.run.seed for ancestor in lineage.iter_ancestors()]


def _exclude_texts(runs: list[RunRecord], other_runs: list[RunRecord]) -> list[RunRecord]:
    return [run for run in runs if not any(has_same_text(run, other) for other in other_runs)]


def _require_independent_ancestors(ref: str, rerun: Lineage, lineages: LineagePair) -> None:
    """Reject a rerun that reuses an ancestor in whose seed the compared versions differ."""
    first_ancestors, second_ancestors = (
        {ancestor.version.hash: ancestor for ancestor in lineage.iter_ancestors()}
        for lineage in lineages
    )
    for ancestor in rerun.iter_ancestors():
        ancestor_hash = ancestor.version.hash
        if (ancestor_hash in first_ancestors) == (ancestor_hash in second_ancestors):
            continue
        counterparts = second_ancestors if ancestor_hash in first_ancestors else first_ancestors
        for counterpart in counterparts.values():
            if not describe_training_difference(ancestor, counterpart):
                raise InputError(
                    f"`noise` (--noise) names {ref}, which reuses {ancestor.version.ref}, so it "
                    f"misses the noise between that version and {counterpart.version.ref}. Use "
                    "noise='auto' (--noise auto)."
                )
