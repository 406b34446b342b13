"""No version that contains the target's values is selected as a predictor."""

from dataclasses import replace

import pytest

from wordstrata import InputError
from wordstrata.core.constants import INGEST_METHOD
from wordstrata.graphstore.runs import RunInput, RunRecord
from wordstrata.graphstore.versions import Version
from wordstrata.services.prediction.sources import select_sources
from wordstrata.services.training.lineage import Lineage


def build_lineage(ref, inputs=(), *, deleted=(), shuffled=(), start=None, hold_out=None):
    """Return an ingested version, a fusion run, or with `hold_out` a skip-gram run."""
    run_name, graph = ref.partition("@")[0].split("/")
    parents = {parent.version.graph: parent for parent in inputs}
    run = RunRecord(
        name=run_name,
        method=INGEST_METHOD if run_name == "input" else "learnt",
        settings={"hold_out": hold_out},
        seed=0,
        inputs={
            name: RunInput(parent.version.ref, parent.version.hash, 0 if name in shuffled else None)
            for name, parent in parents.items()
        },
        corpus=None if hold_out is None else object(),
        recipe_hash="",
    )
    version = Version(0, ref, run_name, graph, 0, 9, 0, 2, f"hash of {ref}", 0, None)
    stored_parents = {name: parent for name, parent in parents.items() if name not in deleted}
    return Lineage(version, run, {}, stored_parents, start)


TEXT, VISUAL, NORMS = (build_lineage(f"input/{name}@0") for name in ("text", "visual", "norms"))
TARGET = build_lineage("input/norms@1").version
COPY = build_lineage("input/copy@0")
COPY = replace(COPY, version=replace(COPY.version, hash=TARGET.hash))
CLEAN, TRAINED = build_lineage("a/joint@0", [TEXT]), build_lineage("a/joint@0", [TEXT, NORMS])
GROUNDED = build_lineage("sg/joint@0", [NORMS], hold_out=0)


@pytest.mark.parametrize(
    ("lineage", "expected_refs"),
    [
        (TEXT, ["input/text@0"]),
        (build_lineage("b/joint@0", [TEXT, VISUAL, NORMS]), ["input/text@0", "input/visual@0"]),
        (build_lineage("b/visual@0", [TEXT, VISUAL, NORMS]), ["input/visual@0"]),
        (build_lineage("b/norms@0", [TEXT, NORMS]), ["input/text@0"]),
        (build_lineage("b/joint@0", [TEXT, COPY]), ["input/text@0"]),
        (build_lineage("b/joint@0", [TEXT, VISUAL], shuffled=["visual"]), ["input/text@0"]),
        (build_lineage("b/joint@0", [CLEAN, NORMS]), ["a/joint@0"]),
        (build_lineage("b/joint@0", [TRAINED, VISUAL, TEXT]), ["input/text@0", "input/visual@0"]),
        (build_lineage("b/joint@0", [GROUNDED, VISUAL]), ["input/visual@0"]),
        (build_lineage("b/joint@0", [TEXT, VISUAL], deleted=["text"]), ["b/joint@0"]),
        (build_lineage("b/joint@0", [TEXT, NORMS], deleted=["norms"]), ["input/text@0"]),
        (build_lineage("b/joint@0", [TRAINED, VISUAL], deleted=["joint"]), ["input/visual@0"]),
        (build_lineage("sg/joint@0", [VISUAL], hold_out=0.2), ["sg/joint@0"]),
    ],
)
def test_select_sources_returns_versions_without_target(lineage, expected_refs):
    sources = select_sources(lineage, TARGET, vectors=False)
    assert ([version.ref for version in sources.versions], sources.hold_out) == (
        expected_refs,
        None,
    )


@pytest.mark.parametrize(
    ("lineage", "vectors", "message"),
    [
        (NORMS, False, "'norms' itself"),
        (COPY, False, "'norms' itself"),
        (TRAINED, True, "Omit `vectors`"),
        (build_lineage("b/joint@0", [TEXT], start=TRAINED), True, "inflate"),
        (build_lineage("b/joint@0", [TEXT, NORMS], deleted=["text"]), False, "text@0 was deleted"),
        (GROUNDED, False, "--hold-out"),
        (build_lineage("b/joint@0", [NORMS], hold_out=0.2, start=GROUNDED), False, "--hold-out"),
        (build_lineage("b/joint@0", [TRAINED], hold_out=0.2), False, "--hold-out"),
    ],
)
def test_select_sources_rejects_version_that_contains_target(lineage, vectors, message):
    with pytest.raises(InputError, match=message):
        select_sources(lineage, TARGET, vectors=vectors)


def test_select_sources_with_vectors_returns_independent_run_itself():
    assert select_sources(CLEAN, TARGET, vectors=True).versions == [CLEAN.version]
