"""`update` follows the changes in a run's inputs, and can be repeated safely."""

import pytest

from support.patching import SimulatedInterrupt, raise_interrupt, run_after_call
from support.samples import WORDS, find_nearest_words, make_features
from support.synthetic import CLUSTER_SIZE
from wordstrata import HMSGE, ConflictError, InputError
from wordstrata.graphstore import version_writer

METHOD = HMSGE(dimensions=8)


def update_latest(workspace, name, **options):
    return workspace.train(HMSGE(), name, from_="latest", update=True, tag="latest", **options)


def test_train_update_follows_added_changed_and_removed_words(workspace):
    text, visual = make_features().values()
    workspace.ingest(text, "text", words=WORDS[:-1])
    workspace.ingest(visual, "visual", words=WORDS[:-1])
    workspace.train(METHOD, "base", keep="final", tag="latest")
    # "w00" gains a modality, "w02" loses one, and "w03" differs only by rounding.
    text |= {"w01": text["w30"] + 1, "w03": text["w03"] * (1 + 1e-5)}
    visual |= {"w00": visual["w05"] + 1, "w01": visual["w31"] + 1}
    del text["w20"], visual["w20"], visual["w02"]
    workspace.ingest(text, "text", replace=True)
    workspace.ingest(visual, "visual", replace=True)
    with pytest.raises(InputError, match=r"keeps the settings.*'whitening'"):
        workspace.train(HMSGE(whitening=0), "night1", from_="base", update=True)

    run = update_latest(workspace, "night1", message="First night")
    assert run.update == {
        "added": ["w59"],
        "changed": ["w00", "w01", "w02"],
        "removed": ["w20"],
        "retrained": False,
    }
    assert run.versions == ["night1/text@0", "night1/visual@0", "night1/joint@0"]
    assert run.inferred["visual"] == ["w02"]
    assert workspace.log("night1")["message"].tolist() == ["First night"] * 3
    neighbours = find_nearest_words(workspace.vectors("latest"), 5)
    assert {WORDS.index(word) // CLUSTER_SIZE for word in neighbours["w01"]} == {2}
    assert workspace.diff("base", "latest").words_removed == ["w20"]
    assert any("--update" in command for command in workspace.describe("night1").commands)

    workspace.ingest({word: vector[:10] for word, vector in text.items()}, "text", replace=True)
    assert update_latest(workspace, "night2").update["retrained"]


def test_train_update_after_no_change_a_replay_or_a_kill_loses_nothing(workspace):
    text = make_features()["text"]
    workspace.ingest(text, "text", words=WORDS[:20])
    base_ref = workspace.train(METHOD, "base", keep="final", tag="latest").ref
    run = update_latest(workspace, "night1")
    assert (run.changed, run.ref, run.versions) == (False, base_ref, [])
    assert workspace.vectors("night1/text").equals(workspace.vectors("base/text"))

    workspace.ingest(text, "text", words=WORDS[:22], replace=True)
    for function_name in ("begin_run", "publish_step"):
        with (
            run_after_call(version_writer, function_name, 1, raise_interrupt),
            pytest.raises(SimulatedInterrupt),
        ):
            update_latest(workspace, "night2")
        assert len(workspace.vectors("latest")) == 20
    assert not update_latest(workspace, "night2").changed
    assert len(workspace.vectors("latest")) == 22

    workspace.ingest(text, "text", words=WORDS[:24], replace=True)
    with pytest.raises(ConflictError, match="other inputs or settings"):
        update_latest(workspace, "night2")
    assert update_latest(workspace, "night3").changed
    replays = [update_latest(workspace, f"night{night}") for night in (1, 2, 3)]
    assert [(run.changed, run.words) for run in replays] == [(False, 20), (False, 22), (False, 24)]
    assert len(workspace.vectors("latest")) == 24
    with pytest.raises(ConflictError, match=r"`tag`.*'base' is the name of a run"):
        workspace.train(HMSGE(), "night4", from_="latest", update=True, tag="base")

    workspace.delete("night1")
    workspace.prune(keep=0)
    assert update_latest(workspace, "night1").ref == "night3/joint@0"


def test_train_update_selects_words_as_its_parent_did(workspace):
    text, visual = make_features().values()
    workspace.ingest(text, "text", words=WORDS[1:13])
    workspace.ingest(visual, "visual", words=WORDS[1:13])
    # Both have every word of the inputs, so their words do not show how they were selected.
    workspace.train(METHOD, "shared", words="shared", keep="final")
    workspace.train(HMSGE(), "all", from_="shared", update=True, words="all")  # No word differs.
    assert workspace.vectors("all").equals(workspace.vectors("shared"))
    workspace.train(METHOD, "listed", words=WORDS[1:13], keep="final")
    workspace.ingest(text, "text", words=WORDS[:14], replace=True)
    workspace.ingest(visual, "visual", words=WORDS[1:14], replace=True)
    for name, parent, words, expected_words in (
        ("first", "shared", None, ["w13"]),
        ("second", "listed", None, []),
        ("third", "listed", "all", ["w00", "w13"]),
        ("fourth", "all", None, ["w00", "w13"]),
    ):
        run = workspace.train(HMSGE(), name, from_=parent, update=True, words=words)
        assert run.update["added"] == expected_words


def test_train_update_without_changed_words_applies_pending_edits(workspace):
    workspace.ingest(make_features()["text"], "text", words=WORDS[:30])
    workspace.train(METHOD, "base", keep="final", tag="latest")
    workspace.edge_link("w01", "w29", at="latest", tag="linked")
    run = workspace.train(HMSGE(), "first", from_="linked", update=True)
    assert (run.changed, run.edits, run.unmet) == (True, 1, [])
    assert not workspace.train(HMSGE(), "first", from_="linked", update=True).changed
    assert not workspace.train(HMSGE(), "second", from_="first", update=True).versions
