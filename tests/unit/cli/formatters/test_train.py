"""The report of `train` and `resume`."""

from dataclasses import replace

from support.sample_results import RUN
from wordstrata.cli.formatters.train import format_run

CORPUS = {
    "files": ["/data/a.txt"],
    "tokens": 9_000,
    "min_count": 5,
    "words": 1_200,
    "pictured": 30,
    "held_out": 10,
}
EPOCH = {"ref": "base/joint@0", "loss": 1.5, "visual_loss": 0.25, "words_per_second": 99.6}


def test_format_run_without_details_is_one_line():
    assert list(format_run(RUN)) == [
        "Trained base on input/visual@0: 1,200 words, 2 versions, ending at base/joint@1."
    ]


def test_format_run_of_unchanged_continuation_names_start_and_shuffle():
    [line] = format_run(replace(RUN, changed=False, start="old/joint@1", shuffled=["visual"]))
    assert line.startswith("Already trained base from old/joint@1 on input/visual@0 (shuffled):")


def test_format_run_with_details_lists_each():
    run = replace(
        RUN,
        edits=3,
        unmet=[{"kind": "cut", "word": "bat", "word2": "owl"}],
        inferred={"visual": ["emu"]},
        borrowed={"visual": {"cat": "Cat"}},
        labelled=7,
        missing=["yak"],
    )
    assert list(format_run(run))[1:] == [
        "Edits satisfied: 2 of 3.",
        "Unsatisfied edits (1): cut bat owl",
        "Inferred in visual (1): emu",
        "Matched in visual (1): cat -> Cat",
        "Words with training labels, excluded from category scores: 7.",
        "Listed words not found (1): yak",
    ]


def test_format_run_of_grounded_skipgram_has_image_counts_and_visual_loss():
    summary, *details = format_run(replace(RUN, corpus=CORPUS, epochs=[EPOCH], missing=["yak"]))
    assert summary.startswith("Trained base on a.txt, input/visual@0:")
    assert details == [
        "Tokens: 9,000. Words with a count of at least 5: 1,200.",
        "Words with images: 30, and 10 more held out.",
        "Words with images that are rare or absent (1): yak",
        "ref             loss  visual_loss  words/s",
        "base/joint@0  1.5000       0.2500      100",
    ]


def test_format_run_of_plain_skipgram_omits_images():
    report = "\n".join(format_run(replace(RUN, inputs={}, corpus=CORPUS, epochs=[EPOCH])))
    assert "images" not in report
    assert "visual" not in report
