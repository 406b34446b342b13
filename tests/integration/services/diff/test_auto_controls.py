"""The controls of `diff(noise="auto")`, and which stored reruns replace them."""

from collections import Counter

import pandas as pd
import pytest

from support.corpus import WORDS as CORPUS_WORDS
from support.corpus import generate_lines, make_small_skipgram
from support.samples import WORDS, ingest_features
from wordstrata import HMSGE, Concat, InputError, NotFoundError
from wordstrata.core.progress import ignore_progress
from wordstrata.graphstore.references import resolve_reference
from wordstrata.services.training.control_trainer import ControlTrainer

SWAPPED_WORDS = ["w000", "w001"]
SKIPGRAM = make_small_skipgram(epochs=2, vocabulary=100)


def generate_later_lines():
    """Return an independent sample of the corpus, in which `SWAPPED_WORDS` are exchanged."""
    replacements = dict(zip(SWAPPED_WORDS, SWAPPED_WORDS[::-1], strict=True))
    return [
        " ".join(replacements.get(word, word) for word in line.split())
        for line in generate_lines(seed=1)
    ]


@pytest.fixture(autouse=True)
def limit_control_count(monkeypatch):
    """Train the fewest controls, whatever the number of words."""
    monkeypatch.setattr("wordstrata.evaluation.noise_model._TARGET_CHANGE_COUNT", 1)


@pytest.fixture(scope="module")
def control_workspace(module_workspace, tmp_path_factory):
    """A workspace with fusion runs, and skip-gram runs on a one-line file and on Python text."""
    workspace = ingest_features(module_workspace)
    method = HMSGE(iterations=1, joint_iterations=2)
    workspace.train(method, "base", shuffle="visual", words=WORDS[:40])
    workspace.train(method, "seed1", shuffle="visual", words=WORDS[:40], seed=1, keep="final")
    workspace.edge_link(at="base/text@0", tag="linked", pairs=[("w01", "w30")])
    nearest_word = workspace.neighbours("w02", at="base/text@0")["word"].iloc[0]
    workspace.edge_set([("w02", nearest_word, 5)], at="linked", tag="linked")
    workspace.train(HMSGE(), "steered", from_="linked", keep="final")
    workspace.train(Concat(), "concat")

    corpus_path = tmp_path_factory.mktemp("corpus") / "then.txt"
    corpus_path.write_text(" ".join(generate_lines()))
    workspace.train(SKIPGRAM, "then", corpus=corpus_path, keep="final")
    workspace.train(SKIPGRAM, "then1", corpus=corpus_path, keep="final", seed=1)
    workspace.train(SKIPGRAM, "now", corpus=[" ".join(generate_later_lines())], keep="final")
    for name in ("then", "then1", "now"):
        workspace.train(Concat(), f"{name}-fused", modalities={"text": name})
    return workspace


@pytest.mark.parametrize("ref", ["base/text@0", "base/joint@1", "seed1", "linked", "steered"])
def test_train_version_with_stored_seeds_reproduces_version(control_workspace, monkeypatch, ref):
    monkeypatch.setattr(ControlTrainer, "_derive_seed", lambda self, seed, *name: seed)
    database = control_workspace._context.connection.get_database()
    trainer = ControlTrainer(
        database=database,
        control_index=0,
        texts={},
        fixed_input_ids=(),
        device="cpu",
        progress=ignore_progress,
        advance=lambda amount: None,
    )
    version = resolve_reference(database, ref)
    graph = trainer.train_version(version).graph
    assert (graph.compute_hash(), len(graph.edits)) == (version.hash, version.edit_count)


def test_diff_noise_auto_between_seeds_is_repeatable_and_flags_few_words(control_workspace):
    words, reversed_words = (
        control_workspace.diff(*refs, noise="auto").words.set_index("word").sort_index()
        for refs in (("base/text", "seed1/text"), ("seed1/text", "base/text"))
    )
    pd.testing.assert_series_equal(words["noise"], reversed_words["noise"])
    assert words["beyond_noise"].mean() < 0.06


def test_diff_noise_auto_with_deterministic_run_has_note(control_workspace):
    diff = control_workspace.diff("input/text", "concat", noise="auto")
    assert "neither input/text@0 nor concat/joint@0 has training noise" in diff.note
    assert (diff.noise_overlap, "noise" in diff.words) == (None, False)


def test_diff_noise_auto_on_two_corpora_flags_swapped_words_and_stores_nothing(control_workspace):
    log_before = control_workspace.log()
    corpus = {"now": [" ".join(generate_later_lines())]}
    words = control_workspace.diff("then", "now", noise="auto", corpus=corpus).words
    assert set(words["word"]) < set(CORPUS_WORDS)
    assert sorted(words.nsmallest(2, "p_value")["word"]) == SWAPPED_WORDS
    assert words.nsmallest(2, "p_value")["q_value"].max() < 0.05
    pd.testing.assert_frame_equal(control_workspace.log(), log_before)


def test_diff_noise_auto_through_fusion_runs_on_one_corpus_flags_few_words(control_workspace):
    words = control_workspace.diff("then-fused", "then1-fused", noise="auto").words
    assert words["beyond_noise"].mean() < 0.06


@pytest.mark.parametrize("suffix", ["", "-fused"])
def test_diff_noise_with_seed_rerun_of_two_corpora_raises(control_workspace, suffix):
    with pytest.raises(InputError, match=r"different corpora.*--noise auto"):
        control_workspace.diff(f"then{suffix}", f"now{suffix}", noise=f"then1{suffix}")


def test_diff_noise_with_rerun_on_other_corpus_raises(control_workspace):
    with pytest.raises(InputError, match="trained on another corpus"):
        control_workspace.diff("then", "then1", noise="now")


@pytest.mark.parametrize(
    ("corpus", "error_class", "expected_message"),
    [
        (None, NotFoundError, r"passed from Python.*--corpus now=FILE"),
        ({"now": ["other text"]}, InputError, r"is not the text.*--corpus now=FILE"),
        ({"base": "a.txt"}, InputError, "are: now, then"),
        ("a.txt", InputError, "must map"),
    ],
)
def test_diff_noise_auto_without_text_of_run_raises(
    control_workspace, corpus, error_class, expected_message
):
    with pytest.raises(error_class, match=expected_message):
        control_workspace.diff("then-fused", "now-fused", noise="auto", corpus=corpus)


def test_diff_noise_auto_with_tag_of_that_name_uses_tag(control_workspace):
    expected = control_workspace.diff("concat", "base", noise="seed1").words
    control_workspace.tag("seed1", "auto")
    try:
        words = control_workspace.diff("concat", "base", noise="auto").words
    finally:
        control_workspace.untag("auto")
    pd.testing.assert_frame_equal(words, expected)


def test_diff_of_skipgram_runs_has_corpus_count_of_each_word(control_workspace):
    counts = Counter(" ".join(generate_lines()).split())
    rows = control_workspace.diff("then", "then1").words
    expected = [counts[word] for word in rows["word"]]
    assert rows["count_before"].tolist() == rows["count_after"].tolist() == expected
