"""Diffs of stored versions: edge counts, word changes, noise, communities and output files."""

import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ortho_group

from support.samples import WORDS, compute_reference_change, ingest_features, make_features
from support.training import RELEASED_HMSGE
from wordstrata import InputError, NotFoundError

TEXT_VECTORS = pd.DataFrame(make_features()["text"]).T
RERUNS = ["seed1", "seed2"]
REF_PAIRS_WITH_EDGES = [
    ("base/visual@0", "base/visual"),
    ("input/visual", "base"),
    ("base", "wide"),
    ("input/half", "base"),
]
REF_PAIRS = [
    *REF_PAIRS_WITH_EDGES,
    ("input/visual", "input/edgeless"),
    ("input/five", "input/visual"),
]


@pytest.fixture(scope="module")
def diff_workspace(module_workspace):
    """A read-only workspace with every version that these tests compare."""
    workspace = ingest_features(module_workspace)
    workspace.train(RELEASED_HMSGE, "base")
    workspace.train(replace(RELEASED_HMSGE, neighbours=15, dimensions=8), "wide", keep="final")
    workspace.train(RELEASED_HMSGE, "control", shuffle="visual", keep="final")
    for seed in (1, 2, 3):
        workspace.train(RELEASED_HMSGE, f"seed{seed}", seed=seed, keep="final")

    workspace.ingest(TEXT_VECTORS[::2], "half")
    workspace.ingest(TEXT_VECTORS[:5], "five")
    workspace.ingest(TEXT_VECTORS @ ortho_group.rvs(20, random_state=0), "rotated")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wordstrata.embedding.graph_builder.MAX_WORDS_WITH_EDGES", 0)
        workspace.ingest(TEXT_VECTORS, "edgeless")
        rng = np.random.default_rng(0)
        for modality in ("random1", "random2"):
            vectors = {f"x{index}": rng.standard_normal(30) for index in range(400)}
            workspace.ingest(vectors, modality)
        for modality, vectors in make_features().items():
            formulas = {f"={word}": vector for word, vector in vectors.items()}
            workspace.ingest(formulas, f"formula-{modality}")
    return workspace


@pytest.mark.parametrize(("before", "after"), REF_PAIRS)
def test_diff_words_match_reference_implementation(diff_workspace, before, after):
    vectors_before, vectors_after = diff_workspace.vectors(before), diff_workspace.vectors(after)
    words_before, words_after = vectors_before.index, vectors_after.index
    diff = diff_workspace.diff(before, after)
    assert sorted(diff.words["word"]) == sorted(words_before.intersection(words_after))
    assert diff.words_added == sorted(words_after.difference(words_before))
    assert diff.words_removed == sorted(words_before.difference(words_after))
    assert diff.words["change"].is_monotonic_decreasing
    for row in diff.words.itertuples():
        change, earlier, later = compute_reference_change(vectors_before, vectors_after, row.word)
        assert row.change == pytest.approx(change, abs=2e-5)
        assert row.gained == [word for word in later if word not in earlier]
        assert row.lost == [word for word in earlier if word not in later]
        assert row.reranked == [
            {"word": word, "before": earlier.index(word) + 1, "after": later.index(word) + 1}
            for word in row.kept
            if earlier.index(word) != later.index(word)
        ]
        assert row.inferred == (row.word == "w00")


@pytest.mark.parametrize(("before", "after"), REF_PAIRS)
def test_diff_words_match_versions_diff_query(diff_workspace, before, after):
    computed = diff_workspace.diff(before, after).words
    queried = diff_workspace.query("versions.diff", before=before, after=after)
    pd.testing.assert_frame_equal(
        queried.set_index("word").sort_index(), computed.set_index("word").sort_index(), atol=2e-5
    )


@pytest.mark.parametrize(("before", "after"), REF_PAIRS_WITH_EDGES)
def test_diff_edge_counts_match_exported_graphs(diff_workspace, before, after):
    edges_before = set(diff_workspace.to_networkx(before).edges)
    edges_after = set(diff_workspace.to_networkx(after).edges)
    diff = diff_workspace.diff(before, after)
    assert diff.edges_kept == len(edges_before & edges_after)
    assert diff.edges_removed == len(edges_before - edges_after)
    assert diff.edges_added == len(edges_after - edges_before)
    mean_edge_count = (len(edges_before) + len(edges_after)) / 2
    assert diff.overlap == pytest.approx(len(edges_before & edges_after) / mean_edge_count)


@pytest.mark.parametrize("modality", ["text", "rotated", "half", "edgeless"])
def test_diff_with_same_cosines_reports_no_change(diff_workspace, modality):
    diff = diff_workspace.diff("input/text", f"input/{modality}")
    assert diff.shared_overlap == 1
    assert diff.words["change"].max() < 1e-5


def test_diff_words_without_kept_neighbours_have_distinct_changes(diff_workspace):
    words = diff_workspace.diff("input/random1", "input/random2").words
    changes = words["change"][words["kept"].str.len() == 0]
    assert changes.nunique() > 0.95 * len(changes) > 200


def test_diff_without_shared_words_has_no_overlap(diff_workspace):
    diff = diff_workspace.diff("input/random1", "base")
    assert (diff.overlap, len(diff.words), len(diff.words_removed)) == (0, 0, 400)


@pytest.mark.parametrize("word_count", [1, 3, 30])
def test_diff_with_word_list_matches_rows_of_full_diff(diff_workspace, word_count):
    all_rows = diff_workspace.diff("input/visual", "base").words.set_index("word")
    listed_words = ["emu", "W00", *WORDS[1 : word_count + 1]]
    diff = diff_workspace.diff("input/visual", "base", words=listed_words)
    assert (diff.missing, diff.matches, diff.words_added) == (["emu"], {"W00": ["w00"]}, ["w00"])
    rows = diff.words.set_index("word")
    pd.testing.assert_frame_equal(rows, all_rows.loc[rows.index], atol=2e-5)
    kept_count, edge_count = rows["kept"].str.len().sum(), 10 * word_count
    assert diff.shared_overlap == pytest.approx(kept_count / edge_count)
    assert diff.edges_removed == edge_count - kept_count
    assert diff.edges_added == edge_count - kept_count + 10


def test_diff_word_missing_from_earlier_version_raises(diff_workspace):
    with pytest.raises(NotFoundError, match="not in input/visual@0"):
        diff_workspace.diff("input/visual", "base", word="w00")


def test_diff_noise_flags_effect_of_modality_but_not_of_seed(diff_workspace):
    assert diff_workspace.diff("control", "base", noise=RERUNS).words["beyond_noise"].mean() > 0.9
    for noise in (RERUNS, "seed1"):
        assert diff_workspace.diff("base", "seed3", noise=noise).words["beyond_noise"].mean() < 0.06


def test_diff_noise_of_one_word_equals_row_of_reversed_full_diff(diff_workspace):
    columns = ["noise", "beyond_noise", "p_value", "q_value"]
    all_rows = diff_workspace.diff("input/text", "base", noise=RERUNS).words.set_index("word")
    rows = diff_workspace.diff("base", "input/text", word="w07", noise=RERUNS).words
    rows = rows.set_index("word")
    pd.testing.assert_frame_equal(rows[columns], all_rows.loc[["w07"], columns], rtol=1e-3)
    assert all_rows["noise"].nunique() > 50


def test_diff_noise_with_repeated_rerun_counts_it_once(diff_workspace):
    once, twice = (
        diff_workspace.diff("control", "base", noise=["seed1"] * count).words for count in (1, 2)
    )
    pd.testing.assert_frame_equal(once, twice)


@pytest.mark.parametrize(
    ("noise", "expected_message"),
    [
        ("base", "another `seed`"),
        ("input/half", "its method is 'ingest', not 'hmsge'"),
        ("wide", "its `dimensions` is 8, not"),
        ("control", r"its `shuffle` is \['visual'\], not \[\]"),
        ("seed1/text", "its graph is 'text', not 'joint'"),
        ("base/joint@0", "its iteration is 0, not"),
        (["auto", "seed1"], "not both"),
    ],
)
def test_diff_noise_with_invalid_rerun_raises(diff_workspace, noise, expected_message):
    with pytest.raises(InputError, match=expected_message):
        diff_workspace.diff("seed3", "base", noise=noise)


@pytest.mark.parametrize(
    ("before", "after", "expected_note"),
    [("input/text", "input/visual", "has training noise"), ("input/five", "base", "share 5")],
)
def test_diff_noise_auto_without_usable_controls_has_note_and_no_flags(
    diff_workspace, before, after, expected_note
):
    diff = diff_workspace.diff(before, after, noise="auto")
    assert expected_note in diff.note
    assert "beyond_noise" not in diff.words


def test_diff_noise_columns_are_in_csv_and_report(diff_workspace, tmp_path):
    csv_path, html_path = tmp_path / "diff.csv", tmp_path / "diff.html"
    words = diff_workspace.diff("control", "base", noise=RERUNS, csv=csv_path, html=html_path).words
    columns = ["noise", "beyond_noise", "p_value", "q_value"]
    pd.testing.assert_frame_equal(pd.read_csv(csv_path)[columns], words[columns])
    assert f">{words['q_value'][0]:.3g}</td>" in html_path.read_text()


@pytest.mark.parametrize("refs", [("input/text", "base"), ("base", "input/text")])
def test_diff_of_input_and_run_notes_controlled_comparison(diff_workspace, refs):
    assert diff_workspace.diff(*refs).note.endswith("a run trained with --modalities text.")


def test_diff_with_shuffled_run_notes_controlled_comparison(diff_workspace):
    assert "without visual in --modalities" in diff_workspace.diff("control", "base").note


@pytest.mark.parametrize("before", ["seed1", "input/half"])
def test_diff_without_confound_has_no_note(diff_workspace, before):
    assert diff_workspace.diff(before, "base").note is None


def test_diff_community_events_list_words_of_both_communities(diff_workspace):
    events = diff_workspace.diff("input/text", "base").communities
    before = diff_workspace.communities("input/text").set_index("community")
    after = diff_workspace.communities("base").set_index("community")
    assert len(events)
    for event in events.itertuples():
        source, target = before.loc[event.before], after.loc[event.after]
        assert set(event.words) == set(source["words"]) & set(target["words"])
        assert (event.before_label, event.after_label) == (source["label"], target["label"])


def test_diff_csv_has_every_word_with_formulas_escaped(diff_workspace, tmp_path):
    csv_path = tmp_path / "diff.csv"
    diff = diff_workspace.diff("input/formula-text", "input/formula-visual", csv=csv_path)
    header, *rows = csv.reader(csv_path.read_text().splitlines())
    assert header == list(diff.words.columns)
    assert [row[0] for row in rows] == [f"'{word}" for word in diff.words["word"]]
    assert not any(cell.startswith("=") for row in rows for cell in row)


def test_diff_csv_over_its_own_input_raises(diff_workspace, tmp_path):
    csv_path, link_path = tmp_path / "changes.csv", tmp_path / "link.csv"
    diff_workspace.diff("base/text", "base", csv=csv_path)
    link_path.symlink_to(csv_path)
    with pytest.raises(InputError, match="also an input"):
        diff_workspace.diff("base/text", "base", words=link_path, csv=csv_path)


@pytest.mark.parametrize(
    ("html_name", "expected_message"),
    [("thesis.html", "is not"), ("a.csv", "both name"), ("a.csv/b", "Cannot write")],
)
def test_diff_with_rejected_html_path_writes_no_csv(
    diff_workspace, write_file, tmp_path, html_name, expected_message
):
    unrelated_path = write_file("thesis.html", "<!doctype html><title>Thesis</title>")
    with pytest.raises(InputError, match=expected_message):
        diff_workspace.diff("base/text", "base", csv=tmp_path / "a.csv", html=tmp_path / html_name)
    assert list(tmp_path.iterdir()) == [unrelated_path]
