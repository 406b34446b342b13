"""Run records, and the recipe text on which stored hashes depend."""

import hashlib
import json
from dataclasses import asdict, replace

import pytest

from wordstrata import SVD, ConflictError, SkipGram
from wordstrata.core.constants import EditKind, KeepPolicy, RunStatus, StartKind
from wordstrata.graphstore.runs import CorpusRecord, RunInput, RunStart
from wordstrata.services.editing.publishing import build_edit_record
from wordstrata.services.training.run_record import (
    RecipeSource,
    build_run_record,
    inherit_provenance,
    validate_replay,
)

METHOD = SVD(dimensions=4, neighbours=3)
INPUT_SOURCES = {
    "text": RecipeSource("input/text@0", "T"),
    "visual": RecipeSource("fixed/visual@0", "V", {("a", "b"): EditKind.LINK}),
}
START_SOURCES = {"joint": RecipeSource("base/joint@1", "J")}
RECIPE_PREFIX = (
    r'["svd", "{\"dimensions\": 4, \"neighbours\": 3}", 7, '
    '{"text": "T", "visual": ["V", [[["a", "b"], "link"]]]}, '
)
RECORD = build_run_record("run", METHOD, 7, INPUT_SOURCES)
COMPLETE_RECORD = replace(RECORD, status=RunStatus.COMPLETE)
PROBLEM = {"ref": "input/text@0", "problem": "edges were changed"}


def hash_text(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.parametrize(
    ("arguments", "expected_suffix"),
    [
        ({}, "null]"),
        ({"selected_words": ["a", "é"]}, r'["a", "\u00e9"]]'),
        ({"shuffle_seeds": {"text": 0}}, 'null, {"text": 0}]'),
        (
            {
                "shuffle_seeds": {"text": 7},
                "labels": {"a": ["x"]},
                "start": RunStart("base/joint@1", "svd", StartKind.NEW_WORDS),
                "start_sources": START_SOURCES,
            },
            r'null, {"text": 7}, {"joint": "J"}, "new words", "{\"a\": [\"x\"]}"]',
        ),
    ],
)
def test_build_run_record_fusion_hashes_released_recipe_text(arguments, expected_suffix):
    record = build_run_record("run", METHOD, 7, INPUT_SOURCES, **arguments)
    assert record.recipe_hash == hash_text(RECIPE_PREFIX + expected_suffix)


def test_build_run_record_corpus_hashes_released_recipe_text():
    corpus = CorpusRecord(
        files=["/a.txt"],
        encoding="utf-8",
        hash="C",
        token_count=90,
        word_count=9,
        min_count=5,
        pictured_count=3,
        held_out_count=0,
    )
    record = build_run_record(
        "run",
        SkipGram(),
        7,
        {"visual": RecipeSource("input/visual@0", "V")},
        corpus=corpus,
        start=RunStart("base/joint@1", "skipgram", StartKind.JOINT),
        start_sources=START_SOURCES,
    )
    settings_item = json.dumps(json.dumps(asdict(SkipGram()), sort_keys=True))
    assert record.recipe_hash == hash_text(f'["skipgram", {settings_item}, 7, "C", ["V", "J"]]')


def test_build_run_record_records_inputs_with_shuffle_seed():
    record = build_run_record("run", METHOD, 7, INPUT_SOURCES, shuffle_seeds={"text": 0})
    assert record.inputs == {
        "text": RunInput("input/text@0", "T", 0),
        "visual": RunInput("fixed/visual@0", "V", None),
    }


def test_build_run_record_reuses_stored_text_only_for_equal_settings():
    stored_text = '{"dimensions": 4.0, "neighbours": 3}'
    existing_run = replace(RECORD, stored_settings_text=stored_text)
    record = build_run_record("run", METHOD, 7, {}, existing_run=existing_run)
    assert record.recipe_hash == hash_text(json.dumps(["svd", stored_text, 7, {}, None]))
    record = build_run_record("run", SVD(), 7, {}, existing_run=existing_run)
    assert record.recipe_hash == build_run_record("run", SVD(), 7, {}).recipe_hash


def test_build_edit_record_hashes_released_recipe_text_and_inherits_method():
    edits = {("a", "b"): EditKind.CUT}
    record = build_edit_record("fixed", START_SOURCES["joint"], RECORD, [list(edits.items())])
    assert record.recipe_hash == hash_text('["edit", "base/joint@1", "J", [[["a", "b"], "cut"]]]')
    assert (record.method, record.training_method, record.status) == ("edit", "svd", "complete")
    assert (record.settings, record.seed, record.inputs) == (RECORD.settings, 7, RECORD.inputs)


def test_inherit_provenance_merges_labelled_words_and_problems():
    source_run = replace(RECORD, labelled_words=["c", "a"], modified=(PROBLEM,))
    record = inherit_provenance(replace(RECORD, labels={"b": ["x"]}), [source_run, source_run])
    assert (record.labelled_words, record.modified) == (["a", "b", "c"], (PROBLEM,))
    assert inherit_provenance(RECORD, [RECORD]) == RECORD


@pytest.mark.parametrize(
    ("changes", "keep"),
    [
        ({}, KeepPolicy.ALL),
        ({}, KeepPolicy.FINAL),
        ({"keep": KeepPolicy.FINAL}, KeepPolicy.FINAL),
        ({"inputs": {}}, KeepPolicy.ALL),
        ({"modified": (PROBLEM,)}, KeepPolicy.ALL),
    ],
)
def test_validate_replay_with_equal_complete_run_passes(changes, keep):
    validate_replay(replace(COMPLETE_RECORD, **changes), RECORD, keep)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"recipe_hash": "other"}, r"other inputs or settings\. Choose"),
        (
            {"recipe_hash": "other", "seed": 1, "settings": {"dimensions": 2, "neighbours": 3}},
            r"settings: it has 'seed=1', 'dimensions=2'\. Choose",
        ),
        (
            {"recipe_hash": "other", "inputs": {"text": RunInput("input/text@1", "U")}},
            r"settings: it has 'inputs.text=input/text@1'\. Choose",
        ),
        ({"modified": (PROBLEM,), "inputs": {}}, "other inputs or settings"),
        ({"status": RunStatus.RUNNING}, "wordstrata resume run"),
        ({"keep": KeepPolicy.FINAL}, "exists with keep='final'"),
    ],
)
def test_validate_replay_with_different_run_raises_conflict(changes, message):
    with pytest.raises(ConflictError, match=message):
        validate_replay(replace(COMPLETE_RECORD, **changes), RECORD, KeepPolicy.ALL)
