"""Repeated ingests: which version becomes the head, and which content counts as stored."""

from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordstrata import ConflictError, InputError

BIRDS = {"emu": [1, 2], "owl": [2, 1]}
FISH = {"cod": [3, 1], "eel": [1, 3]}
MAMMALS = {"yak": [4, 1]}
NORMS = pd.DataFrame({"word": ["emu", "owl"], "flies": [0, 1], "runs": [2, 1]})


def get_head_vectors(workspace):
    return workspace.vectors("input/text").T.to_dict("list")


def get_head_ref(workspace):
    return workspace.query("versions.tags").set_index("name")["ref"]["input/text"]


def get_stored_features(workspace):
    query = "MATCH (:VersionTag {name: 'input/text'})-->(v) RETURN v.features"
    return workspace.cypher(query).iloc[0, 0]


@pytest.fixture
def extended_workspace(workspace):
    """A workspace with BIRDS as input/text@0, and FISH added as input/text@1."""
    workspace.ingest(BIRDS, "text")
    workspace.ingest(FISH, "text", add=True)
    return workspace


@pytest.mark.parametrize("options", [{}, {"tag": "first"}, {"attributes": "kind"}])
def test_ingest_replay_keeps_added_words(extended_workspace, options):
    source = pd.DataFrame({"word": list(BIRDS), "vector": list(BIRDS.values())})
    result = extended_workspace.ingest(source.assign(kind="bird"), "text", **options)
    assert (result.changed, result.created, result.words) == (False, False, 2)
    assert (result.ref, result.head, result.join["words"]) == ("input/text@0", "input/text@1", 4)
    query = "MATCH (w:VocabularyWord {kind: 'bird'}) RETURN w.text"
    assert len(extended_workspace.cypher(query)) == 2
    assert len(extended_workspace.vectors(options.get("tag", result.ref))) == 2
    extended_workspace.ingest(MAMMALS, "text", add=True)
    extended_workspace.prune()
    assert get_head_vectors(extended_workspace) == BIRDS | FISH | MAMMALS


@pytest.mark.parametrize("is_tagged", [False, True])
def test_ingest_replayed_script_returns_same_refs_and_stores_nothing(
    workspace, neo4j_server, is_tagged
):
    steps = [
        (BIRDS, {}),
        (FISH, {"add": True}),
        (MAMMALS, {"add": True}),
        ({"cod": [9, 1]}, {"add": True, "replace": True}),
    ]

    def run_script():
        return [
            workspace.ingest(source, "text", tag=f"step{index}" if is_tagged else None, **options)
            for index, (source, options) in enumerate(steps)
        ]

    first_results, node_count = run_script(), neo4j_server.count_matches()
    results = run_script()
    assert [result.ref for result in results] == [result.ref for result in first_results]
    assert {(result.changed, result.head) for result in results} == {(False, "input/text@3")}
    assert neo4j_server.count_matches() == node_count


def test_ingest_replayed_add_with_new_tag_tags_head(extended_workspace):
    extended_workspace.ingest(MAMMALS, "text", add=True)
    assert extended_workspace.ingest(FISH, "text", add=True, tag="tonight").ref == "input/text@2"
    assert len(extended_workspace.vectors("tonight")) == 5


def test_ingest_replace_with_stored_content_reports_head_move(extended_workspace):
    result = extended_workspace.ingest(BIRDS, "text", replace=True)
    assert (result.changed, result.created, result.head) == (True, False, "input/text@0")
    assert not extended_workspace.ingest(BIRDS, "text", replace=True).changed
    result = extended_workspace.ingest(FISH, "text", add=True)
    assert (result.changed, result.created, result.head) == (True, False, "input/text@1")


def test_ingest_replay_after_prune_is_no_op(extended_workspace):
    with pytest.raises(ConflictError, match="--replace"):
        extended_workspace.ingest({"emu": BIRDS["emu"]}, "text")
    assert extended_workspace.prune().versions == ["input/text@0"]
    result = extended_workspace.ingest(BIRDS, "text")
    assert (result.changed, result.ref, result.words) == (False, "input/text@1", 4)
    with pytest.raises(ConflictError, match="--replace"):
        extended_workspace.ingest(BIRDS | {"owl": [5, 5]}, "text")
    assert get_head_vectors(extended_workspace) == BIRDS | FISH


def test_ingest_long_table_replay_after_prune_ignores_added_features(workspace):
    source = {"emu": ["runs"], "owl": ["flies"]}
    workspace.ingest(source, "text")
    workspace.ingest({"cod": ["swims"]}, "text", add=True)
    workspace.prune()
    assert not workspace.ingest(source, "text").changed


def test_ingest_add_that_equals_older_version_moves_head_forwards(workspace):
    workspace.ingest(BIRDS | FISH, "text")
    workspace.ingest(BIRDS, "text", replace=True)
    assert workspace.ingest(FISH, "text", add=True).head == "input/text@2"


@settings(max_examples=8)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([BIRDS, FISH, BIRDS | FISH, {"owl": [7, 1]}]),
            st.sampled_from(["plain", "add", "replace", "prune"]),
        ),
        min_size=5,
        max_size=7,
    )
)
def test_ingest_any_sequence_loses_vectors_only_with_replace(neo4j_server, steps):
    neo4j_server.delete_all()
    with neo4j_server.connect_workspace() as workspace:
        workspace.ingest(BIRDS, "text")
        for source, mode in steps:
            previous_ref, previous_vectors = get_head_ref(workspace), get_head_vectors(workspace)
            if mode == "prune":
                workspace.prune()
            with suppress(ConflictError):
                result = workspace.ingest(
                    source, "text", add=mode == "add", replace=mode == "replace"
                )
                assert result.head == get_head_ref(workspace)
                assert result.changed == (result.head != previous_ref)
            if mode == "replace":
                assert get_head_vectors(workspace) == source
            else:
                assert get_head_vectors(workspace).items() >= previous_vectors.items()
                assert get_head_ref(workspace) >= previous_ref


@pytest.mark.parametrize("new_names", [{"flies": "can_fly"}, {"flies": "runs", "runs": "flies"}])
def test_ingest_renamed_features_need_replace_and_create_version(workspace, new_names):
    workspace.ingest(NORMS, "text")
    renamed_norms = NORMS.rename(columns=new_names)
    with pytest.raises(ConflictError, match="--replace"):
        workspace.ingest(renamed_norms, "text")
    assert workspace.ingest(renamed_norms, "text", replace=True).created
    assert workspace.log("input")["hash"].nunique() == 1
    workspace.ingest({"bat": [new_names["flies"]]}, "text", add=True)
    assert get_head_vectors(workspace)["bat"] == [1, 0]
    assert workspace.ingest(NORMS, "text", replace=True).head == "input/text@0"


def test_ingest_reordered_columns_change_only_with_replace(workspace):
    workspace.ingest(NORMS, "text")
    reordered_norms = NORMS[["runs", "word", "flies"]]
    assert not workspace.ingest(reordered_norms, "text", add=True).changed
    result = workspace.ingest(reordered_norms, "text")
    assert (result.changed, result.skipped[0]["item"]) == (False, "column order")
    assert workspace.ingest(reordered_norms, "text", replace=True).created
    assert get_stored_features(workspace) == ["runs", "flies"]
    assert get_head_vectors(workspace)["emu"] == [2, 0]


def test_ingest_feature_names_are_gained_with_replace_and_never_erased(workspace):
    unnamed_vectors = {"emu": [0, 2], "owl": [1, 1]}
    workspace.ingest(unnamed_vectors, "text")
    assert workspace.ingest(NORMS, "text").skipped[0]["item"] == "feature names"
    with pytest.raises(InputError, match="have no names"):
        workspace.ingest({"bat": ["flies"]}, "text", add=True)
    assert workspace.ingest(NORMS, "text", replace=True).created
    assert not workspace.ingest(unnamed_vectors, "text", replace=True).changed
    assert get_stored_features(workspace) == ["flies", "runs"]
