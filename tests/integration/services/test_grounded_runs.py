"""Zero-shot scores, image search and entropy on grounded skip-gram runs.

The tests share a workspace, and use distinct names for what they add to it.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy, spearmanr

from support.corpus import TRUE_VECTORS, VISUAL_FEATURES, WORDS, make_small_skipgram, write_corpus
from wordstrata import Concat, InputError
from wordstrata.services.image_matching import compute_held_out_mask

HOLD_OUT = 0.25
HELD_OUT_WORDS = set(np.array(WORDS)[compute_held_out_mask(WORDS, HOLD_OUT)].tolist())
VARIANTS = ["a", "b"]


@pytest.fixture(scope="module")
def corpus_path(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus") / "text.txt")


@pytest.fixture(scope="module")
def grounded_workspace(module_workspace, corpus_path):
    """A writable workspace with the modality `visual`, the run `plain` and a run per variant."""
    module_workspace.ingest(VISUAL_FEATURES, "visual")
    module_workspace.train(make_small_skipgram(), "plain", corpus=corpus_path, keep="final")
    for variant in VARIANTS:
        method = make_small_skipgram(variant=variant, hold_out=HOLD_OUT)
        module_workspace.train(method, variant, corpus=corpus_path, visual="visual", device="cpu")
    return module_workspace


@pytest.mark.usefixtures("grounded_workspace")
def test_evaluate_zero_shot_labels_and_retrieves_held_out_images(run_cli):
    rows = run_cli("evaluate", "plain", *VARIANTS, "--zero-shot", "visual", "--json").json
    scores = pd.DataFrame(rows).pivot(index=["ref", "benchmark"], columns="metric", values="score")
    precisions = scores[["P@1", "P@2", "P@10", "P@20", "P@50"]]
    assert precisions.shape == (6, 5)
    assert (np.diff(precisions) >= 0).all()
    assert (precisions["P@10"] > 0.6).all()  # Chance is 0.05.
    assert {row["used"] for row in rows} == {len(HELD_OUT_WORDS & VISUAL_FEATURES.keys())}


@pytest.mark.parametrize("variant", VARIANTS)
def test_train_with_changed_held_out_images_gives_same_vectors(
    grounded_workspace, corpus_path, variant
):
    features = {
        word: -vector if word in HELD_OUT_WORDS else vector
        for word, vector in VISUAL_FEATURES.items()
    }
    grounded_workspace.ingest(features, "negated")
    run = grounded_workspace.train(
        make_small_skipgram(variant=variant, hold_out=HOLD_OUT),
        f"negated-{variant}",
        corpus=corpus_path,
        visual="negated",
        keep="final",
        device="cpu",
    )
    assert grounded_workspace.vectors(run.ref).equals(grounded_workspace.vectors(variant))


def test_evaluate_zero_shot_on_version_derived_from_images_raises(grounded_workspace, corpus_path):
    method = make_small_skipgram(epochs=1)
    grounded_workspace.train(method, "no-hold-out", corpus=corpus_path, visual="visual")
    grounded_workspace.train(Concat(), "derived", modalities="text=no-hold-out")
    for ref in ("no-hold-out", "derived", "input/visual"):
        with pytest.raises(InputError, match="--hold-out"):
            grounded_workspace.evaluate(ref, zero_shot="visual")


@pytest.mark.parametrize("run", VARIANTS)
def test_pictures_of_word_without_image_are_semantically_close(grounded_workspace, run):
    for index, word in enumerate(WORDS[:5]):
        nearest_words = grounded_workspace.pictures(word, run, k=5)["word"]
        nearest_indices = [WORDS.index(nearest_word) for nearest_word in nearest_words]
        assert (TRUE_VECTORS[nearest_indices] @ TRUE_VECTORS[index]).mean() > 0.6


@pytest.mark.parametrize("run", VARIANTS)
@pytest.mark.usefixtures("grounded_workspace")
def test_pictures_with_large_k_lists_all_images_except_own(run_cli, run):
    rows = run_cli("pictures", "W100", "--at", run, "-k", 999, "--json").json
    assert {row["word"] for row in rows} == VISUAL_FEATURES.keys() - {"w100"}
    assert "among input/visual@0" in run_cli("pictures", "w100", "--at", run).stdout
    assert all((row["weight"] is None) == (row["word"] in HELD_OUT_WORDS) for row in rows)


def test_pictures_reports_low_weight_of_wrong_image(grounded_workspace, corpus_path, run_cli):
    features = VISUAL_FEATURES | {"w100_(other)": -VISUAL_FEATURES["w100"]}
    del features["w100"]
    grounded_workspace.ingest(features, "mismatched")
    method = make_small_skipgram(epochs=1)
    grounded_workspace.train(method, "weighted", corpus=corpus_path, visual="mismatched")
    weights = grounded_workspace.pictures("w001", "weighted", k=999).set_index("word")["weight"]
    assert weights[weights < 1].to_dict() == {"w100_(other)": pytest.approx(0, abs=0.01)}
    assert "own picture has weight 0.00" in run_cli("pictures", "w100", "--at", "weighted").stdout


@pytest.mark.parametrize("ref", ["plain", "a~1", "b~1"])
def test_pictures_without_visual_projection_raises(grounded_workspace, ref):
    with pytest.raises(InputError, match="no visual projection"):
        grounded_workspace.pictures("w100", ref)


def test_evaluate_within_modality_scores_only_its_words(grounded_workspace, write_file):
    def evaluate_pairs(index_pairs, **options):
        lines = (
            f"{WORDS[left]},{WORDS[right]},{TRUE_VECTORS[left] @ TRUE_VECTORS[right]:.4f}\n"
            for left, right in index_pairs
        )
        ratings_path = write_file("ratings.csv", "".join(lines))
        return grounded_workspace.evaluate("a", ratings=ratings_path, resamples=0, **options).iloc[
            0
        ]

    all_pairs = [(left, right) for left in range(0, 80, 7) for right in range(3, 240, 31)]
    covered_pairs = [pair for pair in all_pairs if min(pair) >= 40]
    restricted = evaluate_pairs(all_pairs, within="visual")
    assert (restricted["used"], restricted["total"]) == (len(covered_pairs), len(all_pairs))
    assert restricted["score"] == evaluate_pairs(covered_pairs)["score"]


def test_evaluate_concreteness_correlates_entropy_with_ratings(grounded_workspace, write_file):
    ratings = dict(zip(WORDS[:50], np.random.default_rng(0).random(50).round(3), strict=True))
    rows = [*ratings.items(), *ratings.items(), ("yeti", 1)]
    path = write_file("usf.txt", "".join(f"{word}\t{rating}\n" for word, rating in rows))
    scores = grounded_workspace.evaluate(*VARIANTS, concreteness=path, resamples=100)
    assert scores["metric"].tolist() == ["entropy_spearman"] * 2 + ["mapped_entropy_spearman"]
    vectors = grounded_workspace.vectors("a").loc[list(ratings)].to_numpy(float)
    entropies = entropy(vectors - vectors.min(), axis=1)
    expected = spearmanr(entropies, list(ratings.values())).statistic
    assert scores.loc[0, ["score", "used", "total"]].tolist() == [pytest.approx(expected), 50, 51]
