"""Names that move, dropped edits, user-set weights and merges, on one small store."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.patching import run_after_call
from support.samples import WORDS, make_features
from support.store import count_orphan_nodes
from wordstrata import HMSGE, Concat, ConflictError, InputError, NotFoundError
from wordstrata.graphstore import edit_writer

METHOD = HMSGE(dimensions=4, neighbours=3, iterations=0, joint_iterations=1)
MESSAGE = "=1+1 <b>'$x\"\n\nsecond line"


@pytest.fixture(scope="module")
def store(module_workspace):
    """A workspace with the run `base`, to which each test adds versions under its own names."""
    module_workspace.ingest(make_features()["text"], "text", words=WORDS[:16])
    module_workspace.train(METHOD, "base", keep="final")
    return module_workspace


def read_edits(store, ref):
    edits = store.query("versions.edits", at=ref)
    return {(row.word, row.word2): row.kind for row in edits.itertuples()}


def read_weights(store, ref, word="w01"):
    return store.neighbours(word, ref, k=3).set_index("word")["weight"].to_dict()


def test_edit_at_its_own_name_moves_it_and_replays_as_no_op(store):
    def run_script():
        return [
            store.edge_link("w01", "w13", at="base", tag="line", message=MESSAGE),
            store.edge_cut("w02", "w03", at="line", tag="line"),
            store.edge_drop("w13", "w01", at="line", tag="line"),
        ]

    assert [edit.ref for edit in run_script()] == [f"line/joint@{index}" for index in range(3)]
    assert [edit.changed for edit in run_script()] == [False] * 3
    assert read_edits(store, "line") == {("w02", "w03"): "cut"}
    assert read_edits(store, "line~2") == {("w01", "w13"): "link"}
    assert store.neighbours("w01", "line~3").attrs["ref"] == "base/joint@1"
    assert store.log("line")["message"].fillna("").tolist() == [MESSAGE, "", ""]
    with pytest.raises(NotFoundError, match="no line~4"):
        store.neighbours("w01", "line~4")
    with pytest.raises(InputError, match="no link, cut or user-set weight for 'w04 and w05'"):
        store.edge_drop("w04", "w05", at="line", tag="line")
    with pytest.raises(ConflictError, match="is taken"):
        store.edge_cut("w04", "w05", at="line~1", tag="line")


def test_edit_at_tag_in_two_concurrent_calls_keeps_both_and_the_tag(store, neo4j_server):
    store.tag("base", "release")
    arguments = {"at": "release", "tag": "release"}
    # The second call publishes after the first has written its draft.
    with run_after_call(
        edit_writer, "fill_drafts", 1, lambda: store.edge_cut("w02", "w03", **arguments)
    ):
        assert store.edge_link("w01", "w13", **arguments).ref == "release-edits/joint@1"
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda word: store.edge_cut("w04", word, **arguments), WORDS[5:8]))
    assert len(read_edits(store, "release")) == len(store.log("release-edits")) == 5
    assert count_orphan_nodes(neo4j_server) == 0
    assert store.tag("release~4", "release").ref == "release-edits/joint@0"
    assert store.edge_cut("w04", "w05", **arguments).ref == "release-edits-2/joint@0"


@pytest.mark.parametrize("at", ["base", "input/text"])
def test_edge_set_stores_weights_on_which_training_depends(store, at):
    name, original = at.replace("/", "-"), read_weights(store, at)
    first, second, third = original
    rows = [("w01", first, 0), ("W01", second, 5), ("w01", third, original[third])]
    assert store.edge_set(rows, at=at, tag=f"{name}-set").user_weights == 2
    assert read_weights(store, f"{name}-set") == original | {first: 0, second: 5}
    assert store.verify(f"{name}-set").problems == []

    # On a subset of an input's words, the edges are recomputed.
    options = {"keep": "final"} | ({} if at == "base" else {"words": WORDS[:15]})
    for run, start in (f"{name}-plain", at), (f"{name}-weighted", f"{name}-set"):
        store.train(METHOD, run, from_=start, **options)
    assert not np.allclose(store.vectors(f"{name}-plain"), store.vectors(f"{name}-weighted"))
    with pytest.raises(ConflictError, match="other inputs or settings"):
        store.train(METHOD, f"{name}-plain", from_=f"{name}-set", **options)
    store.edge_drop(pairs=[(first, "w01"), (second, "w01")], at=f"{name}-set", tag=f"{name}-set")
    assert read_weights(store, f"{name}-set") == original
    assert not store.train(METHOD, f"{name}-plain", from_=f"{name}-set", **options).changed


def test_edge_set_with_unusable_weights_raises(store):
    neighbour = next(iter(read_weights(store, "input/text")))
    for rows, message in (
        ([("w01", neighbour, -1)], "must be at least 0"),
        ([("w01", neighbour, 1), ("w01", neighbour, 2)], "both 1 and 2"),
        ([("w01", "w01", 1)], "lacks 'w01 -> w01'"),
    ):
        with pytest.raises(InputError, match=message):
            store.edge_set(rows, at="input/text", tag="unused")
    store.edge_set({("w01", neighbour): 2}, at="input/text", tag="unused")
    with pytest.raises(InputError, match="would ignore the user-set weights of unused/text@0"):
        store.train(Concat(), "ignoring", from_="unused")


def test_merge_combines_changes_since_ancestor_and_lists_conflicts(store):
    first, second, _ = read_weights(store, "base")
    store.edge_cut(pairs=[("w02", "w03"), ("w04", "w05")], at="base", tag="fork")
    store.edge_drop("w02", "w03", at="fork", tag="left")
    store.edge_set({("w01", first): 2, ("w01", second): 3}, at="left", tag="left")
    store.edge_link("w06", "w14", at="fork", tag="right")
    merge = store.merge("left", "right", tag="both")
    assert (merge.parents, merge.ancestors) == (["left/joint@1", "right/joint@0"], ["fork/joint@0"])
    assert read_edits(store, "both") == {("w04", "w05"): "cut", ("w06", "w14"): "link"}
    assert read_weights(store, "both") == read_weights(store, "left")
    assert not store.merge("left", "right", tag="both").changed
    assert not store.merge("both", "right", tag="both").changed
    assert store.log("both")["parents"].tolist() == [merge.parents]
    assert store.neighbours("w01", "both~1").attrs["ref"] == "left/joint@1"
    assert store.history("w01", "both")["ref"].is_unique

    store.edge_link("w02", "w03", at="right", tag="right")
    store.edge_set({("w01", first): 0}, at="right", tag="right")
    conflicts = (
        rf"w02 and w03: ours none, theirs link\n  w01 -> {first}: ours weight 2, theirs weight 0"
    )
    with pytest.raises(ConflictError, match=conflicts):
        store.merge("left", "right", tag="resolved")
    assert store.merge("left", "right", tag="resolved", ours=True).edits == 2
    merge = store.merge("left", "right", tag="right", theirs=True)
    assert (merge.ref, merge.parent, merge.edits) == ("right/joint@3", "right/joint@2", 3)
    assert read_weights(store, "right").items() >= {first: 0, second: 3}.items()
    with pytest.raises(ConflictError, match="has the descendants 'right', 'both', 'resolved'"):
        store.delete("left")


def test_merge_of_trained_lines_selects_vectors(store):
    store.edge_cut("w02", "w03", at="base", tag="late")
    for seed in (1, 2):
        store.train(METHOD, f"more{seed}", from_="base", seed=seed, keep="final")
    merge = store.merge("late", "more1", tag="rebased")
    assert (merge.vectors, merge.edits) == ("more1/joint@0", 1)
    assert store.vectors("rebased").equals(store.vectors("more1"))
    with pytest.raises(ConflictError, match="cannot move to a version with other vectors"):
        store.merge("late", "more1", tag="late")
    store.train(Concat(), "unrelated")
    with pytest.raises(InputError, match="no common ancestor"):
        store.merge("late", "unrelated", tag="rejected")
    store.train(METHOD, "steered", from_="late")
    with pytest.raises(ConflictError, match="all vectors"):
        store.merge("steered", "more2", tag="chosen")
    merge = store.merge("steered", "more2", tag="chosen", theirs=True)
    assert (merge.vectors, merge.edits) == ("more2/joint@0", 1)
    assert "steered" not in store.prune(keep=0, dry_run=True).runs


def test_merge_with_later_input_omits_edit_of_removed_word(store):
    vectors = store.vectors("input/text")
    store.ingest(vectors, "other")
    store.edge_cut(pairs=[("w00", "w01"), ("w02", "w03")], at="input/other", tag="cleaned")
    store.ingest(vectors[1:], "other", replace=True)
    with pytest.raises(ConflictError, match=r"w00 and w01.*input/other@1 lacks a word"):
        store.merge("input/other", "cleaned", tag="carried")
    [conflict] = store.merge("input/other", "cleaned", tag="carried", theirs=True).conflicts
    assert (conflict["word"], conflict["omitted"]) == ("w00", True)
    assert read_edits(store, "carried") == {("w02", "w03"): "cut"}
    store.delete("carried", "cleaned", "input/other")
