"""Skip-gram runs on the command line: training, fusing and comparing corpora."""

from collections import Counter

import pytest

from support.corpus import (
    TRUE_VECTORS,
    VISUAL_FEATURES,
    WORDS,
    correlate_with_true_cosines,
    make_small_skipgram,
    write_corpus,
)

MIN_COUNT = 150


@pytest.fixture(scope="module")
def corpus_paths(module_workspace, tmp_path_factory):
    """The corpora of the runs `earlier` and `later`, in which w007 has opposite true vectors."""
    directory = tmp_path_factory.mktemp("corpora")
    later_vectors = TRUE_VECTORS.copy()
    later_vectors[7] *= -1
    paths = {
        "earlier": write_corpus(directory / "earlier.txt"),
        "later": write_corpus(directory / "later.txt", seed=1, true_vectors=later_vectors),
    }
    module_workspace.ingest(VISUAL_FEATURES, "visual")
    for name, path in paths.items():
        module_workspace.train(make_small_skipgram(), name, corpus=path, keep="final")
    return paths


def test_train_skipgram_reports_throughput_and_applies_options_over_preset(
    module_workspace, corpus_paths, run_cli
):
    corpus_arguments = ("--corpus", corpus_paths["earlier"], corpus_paths["later"])
    options = ("--preset", "paper", "--negative", 3, "--epochs", 1, "--dimensions", 8)
    result = run_cli("train", "skipgram", "--name", "sg", *corpus_arguments, *options)
    assert "Epoch: 96,000 words" in result.stderr
    assert "words/s" in result.stderr
    assert "Trained sg on earlier.txt, later.txt: 240 words" in result.stdout
    settings = module_workspace.log("sg")["settings"][0]
    assert (settings["negative"], settings["window"], settings["centre"]) == (3, 5, False)


@pytest.mark.usefixtures("corpus_paths")
def test_train_hmsge_accepts_skipgram_run_as_modality(module_workspace, run_cli):
    options = ("--modalities", "text=earlier,visual", "--keep", "final", "--json")
    run = run_cli("train", "hmsge", "--name", "fused", *options).json
    assert run["inputs"] == {"text": "earlier/joint@2", "visual": "input/visual@0"}
    vectors = module_workspace.vectors("fused")
    assert correlate_with_true_cosines(vectors.index, vectors) > 0.85


def test_diff_with_min_count_compares_only_frequent_words(module_workspace, corpus_paths, run_cli):
    earlier_counts, later_counts = (
        Counter(path.read_text().split()) for path in corpus_paths.values()
    )
    frequent_words = {
        word for word in WORDS if min(earlier_counts[word], later_counts[word]) >= MIN_COUNT
    }
    rows = run_cli("diff", "earlier", "later", "--min-count", MIN_COUNT, "--json").json["words"]
    assert (rows[0]["word"], rows[0]["count_after"]) == ("w007", later_counts["w007"])
    reported_words = {word for row in rows for word in (row["word"], *row["gained"], *row["lost"])}
    assert reported_words == frequent_words
    word_diff = module_workspace.diff("earlier", "later", word="w007", min_count=MIN_COUNT)
    assert word_diff.words["gained"][0] == rows[0]["gained"]


def test_diff_notes_confound_only_if_corpus_and_window_both_differ(module_workspace, corpus_paths):
    method = make_small_skipgram(window=2, epochs=1, vocabulary=30)
    module_workspace.train(method, "narrow_window", corpus=corpus_paths["later"])
    assert "same --window" in module_workspace.diff("earlier", "narrow_window").note
    assert module_workspace.diff("earlier", "later").note is None
    assert module_workspace.diff("later", "narrow_window").note is None


@pytest.mark.usefixtures("corpus_paths")
@pytest.mark.parametrize(
    ("refs", "min_count", "message"),
    [
        (("earlier", "later"), 10**6, "No word has a count"),
        (("input/visual", "input/visual"), 2, "has word counts"),
    ],
)
def test_diff_with_unusable_min_count_fails(run_cli, refs, min_count, message):
    assert message in run_cli("diff", *refs, "--min-count", min_count).exit_code
