"""`explain`, against NumPy on the ingested vectors and against `neighbours`.

The tests share a workspace, and use distinct names for what they add to it.
"""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from support.corpus import VISUAL_FEATURES, generate_lines, make_small_skipgram
from support.corpus import WORDS as CORPUS_WORDS
from support.samples import compute_cosines
from wordstrata import HMSGE, Concat, InputError, NotFoundError
from wordstrata.services.image_matching import compute_held_out_mask

WORDS = ["bat_(animal)", "bat_(baseball)", "hawk", "ice cream", "owl", "zebu"]
WORDS += [f"w{index:02}" for index in range(18)]
FEATURE_NAMES = ["flies", "hunts", "<b>", "sings", "swims", "wooden"]
_rng = np.random.default_rng(0)
# Counts, with many tied cosines. The norms lack `zebu`, and the text has other spellings.
NORMS = pd.DataFrame(_rng.integers(0, 3, (24, 6)).astype(float), WORDS, FEATURE_NAMES).drop("zebu")
NORMS.loc[["owl", "hawk"]] = [[4, 2, 0, 4, 0, 0], [2, 2, 1, 0, 0, 0]]
NORMS.loc[["w00", "w01", "w02"]] = [0, 0, 0, 0, 1, 1]
TEXT = pd.DataFrame(_rng.standard_normal((23, 8)), ["bat", "hawk", "Ice_Cream", *WORDS[4:]])


@pytest.fixture(scope="module")
def workspace(module_workspace):
    """A workspace with the run `base`, whose input `norms` was replaced afterwards."""
    module_workspace.ingest(NORMS, "norms")
    module_workspace.ingest(TEXT, "text")
    module_workspace.train(HMSGE(dimensions=4, iterations=1), "base")
    new_norms = NORMS.assign(nocturnal=0.0)
    new_norms.loc["owl", ["sings", "nocturnal"]] = [0, 4]
    new_norms.loc["hawk", "nocturnal"] = 4
    module_workspace.ingest(new_norms, "norms", replace=True)
    return module_workspace


def compute_cosine_and_rank(vectors, word, word2):
    cosines = pd.DataFrame(compute_cosines(vectors), vectors.index, vectors.index)[word]
    return pytest.approx(cosines[word2], abs=1e-6), 1 + (cosines > cosines[word2]).sum()


def get_cosine_and_rank(figures):
    return figures["cosine"], figures["rank"]


def test_explain_uses_recorded_inputs_and_learnt_graphs(workspace, run_cli):
    result = run_cli("explain", "OWL", "hawk", "--at", "base", "-k", 1, "--json").json
    norms, text = result["modalities"]["norms"], result["modalities"]["text"]
    assert (result["word"], norms["ref"]) == ("owl", "input/norms@0")
    for figures, vectors in (
        (result, workspace.vectors("base")),
        (text, TEXT),
        (text["learnt"], workspace.vectors("base/text")),
    ):
        assert get_cosine_and_rank(figures) == compute_cosine_and_rank(vectors, "owl", "hawk")
        assert figures["reverse_rank"] == compute_cosine_and_rank(vectors, "hawk", "owl")[1]
    assert norms["cosine"] == pytest.approx(12 / 18)
    [shared], [distinguishing] = norms["features"], norms["distinguishing_features"]
    assert list(shared.values()) == ["flies", pytest.approx(8 / 18), 0, 4, 2]
    assert list(distinguishing.values()) == ["sings", 0, pytest.approx(2 / 9), 4, 0]
    assert norms["other_contribution"] == pytest.approx(4 / 18)
    assert (text["features"], text["other_contribution"]) == ([], None)


def test_explain_input_with_ties_agrees_with_neighbours(workspace):
    word = "w01"
    communities = workspace.communities("input/norms@0").explode("words").set_index("words")
    for row in workspace.neighbours(word, "input/norms@0", 99).iloc[1::3].itertuples():
        result = workspace.explain(word, row.word, "input/norms@0")
        assert (result.rank, result.cosine) == (row.rank, pytest.approx(row.cosine, abs=1e-6))
        assert result.weight == (None if np.isnan(row.weight) else row.weight)
        assert result.label2 == communities["label"][row.word]
        assert result.modalities["norms"]["rank"] == row.rank


def test_explain_with_other_spellings_uses_joined_rows(workspace):
    text = workspace.explain("bat_(animal)", "ice cream", "base").modalities["text"]
    assert (text["word"], text["word2"]) == ("bat", "Ice_Cream")
    assert get_cosine_and_rank(text) == compute_cosine_and_rank(TEXT, "bat", "Ice_Cream")
    text = workspace.explain(*WORDS[:2], "base").modalities["text"]
    assert get_cosine_and_rank(text) == (pytest.approx(1), None)


def test_explain_with_missing_modality_marks_it_inferred(workspace, run_cli):
    result = workspace.explain("owl", "zebu", "base")
    norms = result.modalities["norms"]
    assert (norms["cosine"], norms["rank"], norms["features"]) == (None, None, [])
    assert norms["missing"] == norms["inferred"] == norms["learnt"]["inferred"] == ["zebu"]
    assert result.inferred == ["zebu"]
    assert "lacks 'zebu'" in run_cli("explain", "owl", "zebu", "--at", "base").stdout


def test_explain_shuffled_subset_reproduces_vectors_that_run_read(workspace):
    words = [*WORDS[1:5], *WORDS[6:16]]
    workspace.train(Concat(), "subset", words=words, shuffle="text", seed=3)
    # The text columns of a concatenation are the standardised rows that each word received.
    text = TEXT.loc[["bat", "hawk", "Ice_Cream", *words[3:]]]
    unit_vectors = text / np.linalg.norm(text, axis=1, keepdims=True)
    standardised = unit_vectors - unit_vectors.mean()
    standardised /= np.linalg.norm(standardised, axis=1, keepdims=True)
    received_rows = (workspace.vectors("subset").iloc[:, -8:].set_axis(range(8), axis=1)).dot(
        standardised.T
    )
    row_by_word = received_rows.idxmax(axis=1)
    assert sorted(row_by_word) == sorted(text.index)
    for word, word2 in combinations(words[:3], 2):
        figures = workspace.explain(word, word2, "subset").modalities["text"]
        rows = row_by_word[word], row_by_word[word2]
        assert (figures["word"], figures["word2"], figures["shuffled"]) == (*rows, True)
        assert get_cosine_and_rank(figures) == compute_cosine_and_rank(text, *rows)
        assert figures["version_rank"] == compute_cosine_and_rank(TEXT, *rows)[1]
        assert (figures["words"], figures["learnt"]) == (len(words), None)


def test_explain_before_reports_inputs_features_and_settings(workspace, run_cli):
    workspace.train(HMSGE(dimensions=3, iterations=1), "next", seed=1, keep="final")
    result = workspace.explain("owl", "hawk", "next", before="base")
    assert result.before == workspace.explain("owl", "hawk", "base")
    changes = result.changes
    assert (changes["rank_before"], changes["rank_after"]) == (result.before.rank, result.rank)
    norms, text = changes["modalities"]["norms"], changes["modalities"]["text"]
    assert (norms["status"], norms["changed_words"]) == ("changed", ["owl", "hawk"])
    assert (text["status"], text["changed_words"]) == ("unchanged", [])
    assert (norms["cosine_before"], norms["cosine_after"]) == pytest.approx((12 / 18, 28 / 30))
    assert list(norms["features"][0].values()) == pytest.approx(
        ["nocturnal", 16 / 30, 0, 16 / 30, None, 4, None, 4]
    )
    assert [list(row.values()) for row in changes["settings"]] == [
        ["seed", 0, 1],
        ["dimensions", 4, 3],
    ]
    assert "&lt;b&gt;" in result._repr_html_()
    output = run_cli("explain", "owl", "hawk", "--at", "next", "--before", "base").stdout
    assert "other vector for owl and hawk" in output


def test_explain_edit_reports_it_and_keeps_modalities(workspace):
    workspace.edge_cut("owl", "hawk", at="base", tag="fixed")
    result = workspace.explain("owl", "hawk", "fixed", before="base")
    assert (result.edit, result.modalities) == ("cut", result.before.modalities)
    assert result.changes["edits_added"] == [
        {"ref": "fixed/joint@0", "word": "hawk", "word2": "owl", "kind": "cut"}
    ]
    assert result.changes["settings"] == []
    assert workspace.explain("owl", "w00", "fixed").edits == result.edits


def test_explain_with_deleted_input_and_pruned_graph_omits_them(workspace):
    workspace.ingest(NORMS, "deleted")
    method = HMSGE(dimensions=2, iterations=1)
    workspace.train(method, "pruned", modalities="deleted,text")
    workspace.train(Concat(), "stacked", modalities="early=pruned/text@0")
    workspace.prune("pruned")
    workspace.delete("input/deleted", force=True)
    workspace.ingest(-NORMS + 5, "deleted")  # This reuses the reference.
    result = workspace.explain("ice cream", "owl", "pruned/text@0")
    deleted, text = result.modalities.values()
    assert (deleted["cosine"], deleted["learnt"], deleted["missing"]) == (None, None, [])
    assert "deleted" in deleted["note"]
    assert "pruned" in result.note
    assert get_cosine_and_rank(text) == compute_cosine_and_rank(TEXT, "Ice_Cream", "owl")


def test_explain_skipgram_ranks_among_pictured_words(workspace):
    pictures = pd.DataFrame(VISUAL_FEATURES).T.iloc[:30]
    senses = {"w040": "w050_(a)", "w050": "w050_(b)", "w041": "w051_(a)", "w051": "w051_(b)"}
    workspace.ingest(pictures.rename(senses | {"w042": "absent"}), "pictures")
    method = make_small_skipgram(dimensions=8, epochs=1, hold_out=0.3, min_count=1)
    workspace.train(method, "grounded", corpus=generate_lines(600), visual="pictures")
    expected = pictures / np.linalg.norm(pictures, axis=1, keepdims=True)
    expected.loc[["w050", "w051"]] += expected.loc[["w040", "w041"]].to_numpy()
    expected = expected.drop(["w040", "w041", "w042"])
    for pair in [("w050", "w060"), ("w061", "w051"), ("w050", "w051"), ("w062", "w063")]:
        figures = workspace.explain(*pair, "grounded").modalities["pictures"]
        assert get_cosine_and_rank(figures) == compute_cosine_and_rank(expected, *pair)
        assert figures["reverse_rank"] == compute_cosine_and_rank(expected, *pair[::-1])[1]
        assert figures["words"] == len(expected)
        assert figures["held_out"] == list(np.array(pair)[compute_held_out_mask(pair, 0.3)])
    figures = workspace.explain(CORPUS_WORDS[0], "w060", "grounded").modalities["pictures"]
    assert (figures["cosine"], figures["missing"], figures["inferred"]) == (None, ["w000"], [])


@pytest.mark.parametrize(
    ("word2", "options", "error_class", "message"),
    [
        ("OWL", {}, InputError, "two different words"),
        ("hawk", {"k": 0}, InputError, "`k`"),
        ("hawks", {}, NotFoundError, "Did you mean 'hawk'"),
        ("zebu", {"before": "input/norms"}, NotFoundError, "input/norms@1 has no word 'zebu'"),
    ],
)
def test_explain_with_invalid_argument_raises(workspace, word2, options, error_class, message):
    with pytest.raises(error_class, match=message):
        workspace.explain("owl", word2, "base", **options)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".npz"])
def test_export_named_input_ingests_as_replay(workspace, tmp_path, suffix):
    path = workspace.export("input/norms", tmp_path / f"norms{suffix}").path
    assert not workspace.ingest(path, "norms").created
    workspace.export("base", path)  # It is recognised as an export.
    assert list(workspace.vectors("input/norms@0")) == FEATURE_NAMES
    assert workspace.to_networkx("input/norms@0").graph["features"] == FEATURE_NAMES
    assert list(workspace.vectors("input/text")) == list(range(8))
