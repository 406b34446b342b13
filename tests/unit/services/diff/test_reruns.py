"""The validation of stored reruns, on lineages that are built without a database."""

from dataclasses import replace

import pytest

from support.training import make_version
from wordstrata import InputError
from wordstrata.core.constants import StartKind
from wordstrata.graphstore.runs import RunRecord, RunStart
from wordstrata.services.diff import reruns
from wordstrata.services.training.lineage import Lineage


def make_lineage(name, seed, start=None, **settings):
    """Return the lineage of a run whose vectors have the hash `name`."""
    run_start = start and RunStart(start.version.ref, "hmsge", StartKind.JOINT)
    run = RunRecord(
        name=name,
        method="hmsge",
        settings=settings,
        seed=seed,
        inputs={},
        start=run_start,
        recipe_hash=name,
    )
    return Lineage(replace(make_version(name, "joint"), hash=name), run, {}, {}, start)


@pytest.fixture
def match_rerun(monkeypatch):
    """Call `match_reruns` with the lineage of one rerun, and return each side's run names."""
    monkeypatch.setattr(reruns, "resolve_reference", lambda database, ref: None)

    def match_lineage(rerun, *lineages):
        monkeypatch.setattr(reruns, "read_lineage", lambda database, version: rerun)
        sides = reruns.match_reruns(None, [rerun.run.name], lineages)
        return [[version.run for version in versions] for versions in sides]

    return match_lineage


def test_match_reruns_assigns_rerun_to_version_with_its_settings(match_rerun):
    narrow, wide = make_lineage("narrow", 0, window=2), make_lineage("wide", 0, window=9, threads=4)
    assert match_rerun(make_lineage("rerun", 1, window=9), narrow, wide) == [[], ["rerun"]]


def test_match_reruns_with_seed_of_original_raises(match_rerun):
    narrow, wide = make_lineage("narrow", 0, window=2), make_lineage("wide", 0, window=9)
    with pytest.raises(InputError, match="has the seed of wide"):
        match_rerun(make_lineage("rerun", 0, window=9), narrow, wide)


def test_match_reruns_that_reuses_ancestor_with_differing_seed_raises(match_rerun):
    first_parent, second_parent = make_lineage("parent0", 0), make_lineage("parent1", 1)
    first, second = make_lineage("a", 0, first_parent), make_lineage("b", 1, second_parent)
    independent_rerun = make_lineage("rerun", 2, make_lineage("parent2", 2))
    assert match_rerun(independent_rerun, first, second) == [["rerun"], ["rerun"]]
    with pytest.raises(InputError, match="reuses parent0"):
        match_rerun(make_lineage("rerun", 2, first_parent), first, second)
