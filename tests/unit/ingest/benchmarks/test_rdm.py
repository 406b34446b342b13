"""Tests of the reader of dissimilarity matrices."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform

from support.judgements import load_rdm, load_sources
from wordstrata import InputError
from wordstrata.ingest.benchmarks import matrix_reader
from wordstrata.ingest.benchmarks.sources import VersionReference

WORDS = ["owl", "null", "café", "ice cream", "2"]
CONDENSED = np.arange(1, 11) / 8
SQUARE = squareform(CONDENSED)
FRAME = pd.DataFrame(SQUARE, WORDS, WORDS)
LOWER_MASK = np.tri(5, k=-1, dtype=bool)
VECTORS = np.random.default_rng(0).normal(size=(5, 7))
EMBEDDING = pd.DataFrame(VECTORS, WORDS)
PAIRS = FRAME.stack().rename("distance")
STACK = np.array([0.5 * SQUARE, SQUARE, 1.5 * SQUARE])


def assert_matrix_equal(benchmark, expected_matrix):
    assert benchmark.data.words == WORDS
    np.testing.assert_allclose(benchmark.data.matrix, np.where(np.eye(5), np.nan, expected_matrix))


def make_text_writer(content):
    return lambda path: path.write_text(content, "utf-8")


LABELLED_WRITERS = {
    "both.csv": FRAME.to_csv,
    "decomposed.csv": FRAME.rename(index={"café": "cafe\u0301"}).to_csv,
    "corner.csv": lambda path: FRAME.to_csv(path, index_label="word", encoding="utf-8-sig"),
    "r.tsv": lambda path: FRAME.to_csv(path, sep="\t", index_label=False),
    "header_only.csv": lambda path: FRAME.to_csv(path, index=False),
    "index_only.csv": lambda path: FRAME.to_csv(path, header=False),
    "german.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=","),
    "reordered.csv": FRAME[WORDS[::-1]].to_csv,
    "lower.csv": FRAME.where(LOWER_MASK).to_csv,
    "upper.csv": lambda path: FRAME.where(LOWER_MASK.T).to_csv(path, na_rep="NA"),
    "dashes.csv": lambda path: FRAME.where(FRAME > 0).to_csv(path, na_rep="-"),
    "dist.csv": FRAME.where(LOWER_MASK).iloc[1:, :-1].to_csv,
    "zeros.csv.gz": FRAME.where(LOWER_MASK, 0).to_csv,
    "long.csv": PAIRS.to_csv,
    "title.csv": make_text_writer("Pilot study\n# Comment\n" + FRAME.to_csv()),
    "numbered_rows.csv": FRAME.reset_index(names="word").to_csv,
    "book.xlsx": FRAME.to_excel,
    "both.npz": lambda path: np.savez(path, words=WORDS, rdm=CONDENSED),
    "cells.mat": lambda path: savemat(path, {"rdm": SQUARE, "names": np.array(WORDS, object)}),
    "padded.mat": lambda path: savemat(
        path, {"rdm": CONDENSED, "names": WORDS}, do_compression=True
    ),
}
UNLABELLED_WRITERS = {
    "square.csv": lambda path: np.savetxt(path, SQUARE, delimiter=","),
    "square.txt": lambda path: np.savetxt(path, SQUARE),
    "numbered.csv": pd.DataFrame(SQUARE).to_csv,
    "columns.csv": lambda path: pd.DataFrame(SQUARE).to_csv(path, index=False),
    "r.csv": lambda path: pd.DataFrame(
        SQUARE, range(1, 6), [f"V{digit}" for digit in "12345"]
    ).to_csv(path),
    "column.csv": lambda path: np.savetxt(path, CONDENSED),
    "row.csv": lambda path: np.savetxt(path, CONDENSED[None], delimiter=","),
    "series.csv": lambda path: pd.Series(CONDENSED, name="distance").to_csv(path, index=False),
    "ragged.csv": make_text_writer(
        "\n".join(",".join(map(str, SQUARE[row, : row + 1])) for row in range(5))
    ),
    "square.npy": lambda path: np.save(path, np.asfortranarray(SQUARE, np.float32)),
    "condensed.npy": lambda path: np.save(path, CONDENSED),
    "struct.mat": lambda path: savemat(path, {"RDMs": {"RDM": SQUARE, "color": [0, 0, 1]}}),
}


@pytest.mark.parametrize("file_name", [*LABELLED_WRITERS, *UNLABELLED_WRITERS])
def test_read_rdm_every_layout_gives_same_matrix(tmp_path, file_name):
    (LABELLED_WRITERS | UNLABELLED_WRITERS)[file_name](tmp_path / file_name)
    rdm = load_rdm(tmp_path / file_name, WORDS if file_name in UNLABELLED_WRITERS else None).data
    assert rdm.words == WORDS
    np.testing.assert_array_equal(rdm.matrix, np.where(np.eye(5), np.nan, SQUARE))


def make_npy_writer(values):
    return lambda path: np.save(path, values)


@pytest.mark.parametrize(
    ("file_name", "write_matrix", "words", "message"),
    [
        ("a.npy", make_npy_writer(SQUARE), None, "--rdm-words"),
        ("a.npy", make_npy_writer(SQUARE), WORDS[:4], "of 5 words, not of 4"),
        ("a.npy", make_npy_writer(SQUARE), ["a", "b", "c", "d", "a"], "more than one row for 'a'"),
        ("a.npy", make_npy_writer(2 - SQUARE), WORDS, "contains similarities"),
        ("a.npy", make_npy_writer(SQUARE + LOWER_MASK), WORDS, "not symmetric: row 1, column 2"),
        ("a.npy", make_npy_writer(CONDENSED[1:]), WORDS, r"shape \(9,\)"),
        ("a.npy", make_npy_writer(VECTORS[:, :5]), WORDS, "If it is an embedding"),
        ("a.npy", make_npy_writer(VECTORS.T), WORDS, "transpose it"),
        ("a.npy", make_npy_writer(abs(VECTORS[:, [0, 1] * 5])), WORDS, "or a subject's distances"),
        ("a.npy", make_npy_writer(SQUARE[:, :4]), WORDS, "resembles a matrix of distances"),
        ("a.npy", make_npy_writer(SQUARE[:, [3, 0, 2]]), WORDS, "resembles"),
        ("a.npy", make_npy_writer(np.c_[range(5), SQUARE]), WORDS, "resembles"),
        ("a.csv", FRAME[WORDS[1:]].to_csv, None, "5 rows, but 4 columns"),
        ("a.csv", PAIRS.rename("similarity").to_csv, None, "--ratings"),
        ("a.npy", make_npy_writer(np.full((5, 5), np.inf)), WORDS, "infinite"),
        ("a.npy", make_npy_writer(np.array([{}])), WORDS, "pickle"),
        ("a.npy", make_npy_writer(np.zeros((3_001, 3_001), bool)), WORDS, "matrix of 3,000 words"),
        ("a.csv", FRAME.to_csv, WORDS[::-1], "different order"),
        ("a.csv", FRAME.rename(columns={"owl": "emu"}).to_csv, None, "columns for 'emu'"),
        ("a.csv", make_text_writer("0,1,2\n1,0\n2,3,0\n"), WORDS[:3], "row 2 has 2 values"),
        (
            "a.csv",
            make_text_writer(",a,b,c\na,0,1,2\nb,1,0,x\nc,2,3,0\n"),
            None,
            "row 3: expected a number",
        ),
        ("a.csv", make_text_writer(""), None, "empty"),
        ("a.mat", make_text_writer("not MATLAB's" * 20), WORDS, "as a MAT file"),
        ("a.mat", make_text_writer("MATLAB 7.3".ljust(124) + "\0\2IM"), WORDS, "-v7"),
        ("a.mat", lambda path: savemat(path, {"x": SQUARE, "y": SQUARE}), WORDS, "'x', 'y'"),
    ],
)
def test_read_rdm_invalid_matrix_raises_with_cause(
    tmp_path, file_name, write_matrix, words, message
):
    write_matrix(tmp_path / file_name)
    with pytest.raises(InputError, match=message):
        load_rdm(tmp_path / file_name, words)


OBJECTS = {
    "frame": lambda: (FRAME[WORDS[::-1]], None),
    "word_column": lambda: (FRAME.reset_index(names="word"), None),
    "series": lambda: (PAIRS, None),
    "pair_mapping": lambda: (PAIRS.to_dict(), None),
    "nested_mapping": lambda: (FRAME.to_dict(), None),
    "labelled": lambda: ((WORDS, SQUARE), None),
    "square": lambda: (SQUARE, WORDS),
    "unlabelled_frame": lambda: (pd.DataFrame(SQUARE), WORDS),
    "lists": lambda: (SQUARE.tolist(), WORDS),
    "generator": lambda: (iter(SQUARE), WORDS),
    "condensed": lambda: (CONDENSED.tolist(), WORDS),
    "list": lambda: ([SQUARE], WORDS),
}


@pytest.mark.parametrize("kind", OBJECTS)
def test_read_rdm_object_gives_matrix_of_file(kind):
    benchmark = load_rdm(*OBJECTS[kind]())
    assert benchmark.name == "rdm"
    assert_matrix_equal(benchmark, SQUARE)


def create_struct_array(**columns):
    rows = list(zip(*columns.values(), strict=True))
    return np.array(rows, [(name, object) for name in columns])


CELL_WORDS = np.array(WORDS, object)
REGIONS = create_struct_array(RDM=STACK, name=["V1", "IT", "EVC"], color=np.eye(3))


@pytest.mark.parametrize(
    "variables",
    [
        {"rdms": STACK},
        {"rdms": STACK.T},
        {"sub01_rdm": STACK[0], "sub02_rdm": STACK[1], "sub10_rdm": STACK[2]},
        {"rdms": np.array(list(map(squareform, STACK)))},
        {"rdms": STACK, "subjects": np.array(["ann", "bo", "cy"], object)},
        {"RDMs": create_struct_array(RDM=STACK, name=["subj1", "subj2", "subj3"])},
        {
            "RDMs": create_struct_array(
                RDM=[STACK[0], STACK[1][::-1, ::-1], STACK[2]],
                words=[CELL_WORDS, CELL_WORDS[::-1], CELL_WORDS],
            )
        },
    ],
)
def test_read_rdm_stack_of_subjects_has_mean_and_orders(tmp_path, variables):
    savemat(tmp_path / "a.mat", variables | {"labels": CELL_WORDS})
    benchmark = load_rdm(tmp_path / "a.mat")
    assert_matrix_equal(benchmark, SQUARE)
    assert (benchmark.report.averaged, benchmark.report.notes) == (
        2,
        ["Read 3 matrices as those of subjects."],
    )
    assert benchmark.data.subject_orders.tolist() == [list(range(10))] * 3


@pytest.mark.parametrize("axis", range(3))
def test_read_rdm_cubic_stack_is_averaged_over_subjects(axis):
    stack = np.moveaxis(SQUARE * np.arange(1, 6)[:, None, None], 0, axis)
    assert_matrix_equal(load_rdm(stack, WORDS), 3 * SQUARE)


@pytest.mark.parametrize(
    ("variables", "listing", "matrix", "factor"),
    [
        ({"x": SQUARE, "y": 2 * SQUARE}, "'x', 'y'", "y", 2),
        ({"s1_v1": SQUARE, "s1_v2": 2 * SQUARE}, "'s1_v1', 's1_v2'", "s1_v2", 2),
        ({"x": SQUARE, "y": 2 * CONDENSED}, "'x', 'y'", "y", 2),
        ({"model": SQUARE, "brain": 2 * STACK}, "'model', 'brain'", "brain", 2),
        ({"data": {"x": SQUARE, "y": 2 * SQUARE}}, "'data.x', 'data.y'", "y", 2),
        ({"RDMs": REGIONS}, r"'RDMs.1.RDM' \(V1\)", "RDMs.1.RDM", 0.5),
        ({"RDMs": REGIONS}, "V1", "RDMs(3)", 1.5),
        ({"RDMs": REGIONS}, "V1", "EVC", 1.5),
        ({"RDMs": REGIONS}, "'RDMs.RDM' to use them all", "RDMs.RDM", 1),
        ({"rdms": STACK, "areas": np.array(["V1", "IT", "V4"], object)}, "V4", "rdms.3", 1.5),
    ],
)
def test_read_rdm_several_matrices_require_option(tmp_path, variables, listing, matrix, factor):
    savemat(tmp_path / "a.mat", variables | {"labels": CELL_WORDS})
    with pytest.raises(InputError, match=listing):
        load_rdm(tmp_path / "a.mat")
    assert_matrix_equal(load_rdm(tmp_path / "a.mat", matrix=matrix), factor * SQUARE)


EMBEDDING_WRITERS = {
    "numbered.csv": EMBEDDING.to_csv,
    "corner.csv": lambda path: EMBEDDING.to_csv(path, index_label="word"),
    "named.csv": EMBEDDING.add_prefix("f").assign(id=range(5)).to_csv,
    "bare.tsv": lambda path: EMBEDDING.to_csv(path, sep="\t", header=False),
    "a.txt": make_text_writer("5 7\n" + EMBEDDING.to_csv(sep=" ", header=False)),
    "a.parquet": lambda path: EMBEDDING.add_prefix("d").reset_index(names="word").to_parquet(path),
    "a.npz": lambda path: np.savez(path, words=WORDS, vectors=VECTORS, counts=range(5)),
    "a.mat": lambda path: savemat(path, {"words": CELL_WORDS, "embedding": VECTORS}),
}


@pytest.mark.parametrize("file_name", EMBEDDING_WRITERS)
def test_read_rdm_embedding_gives_vectors(tmp_path, file_name):
    EMBEDDING_WRITERS[file_name](tmp_path / file_name)
    benchmark = load_rdm(tmp_path / file_name)
    assert benchmark.data.words == WORDS
    np.testing.assert_allclose(benchmark.data.vectors, VECTORS)
    assert "5 words and 7 features to cosine distances" in benchmark.report.notes[0]


def test_read_rdm_square_vector_file_is_embedding(write_file):
    data = load_rdm(write_file("a.vec", '3 3\n# 0 1 2\n" 1 0 3\nowl 2 3 0\n')).data
    assert dict(zip(data.words, data.vectors.tolist(), strict=True))['"'] == [1, 0, 3]


def test_read_rdm_table_over_cell_limit_is_read_only_as_embedding(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix_reader, "MAX_CELL_COUNT", 10)
    EMBEDDING.iloc[:, :2].to_csv(tmp_path / "vectors.csv", index_label="word")
    data = load_rdm(tmp_path / "vectors.csv").data
    np.testing.assert_allclose(data.vectors, EMBEDDING.loc[data.words, [0, 1]], rtol=1e-6)
    for frame in (FRAME, PAIRS):
        frame.to_csv(tmp_path / "matrix.csv")
        with pytest.raises(InputError, match="over 10 cells"):
            load_rdm(tmp_path / "matrix.csv")


def test_read_rdm_stack_of_embeddings_gives_each_subject_distances(tmp_path):
    np.savez(tmp_path / "a.npz", words=WORDS, s1=VECTORS, s2=VECTORS[:, :3])
    distances = [pdist(vectors, "cosine") for vectors in (VECTORS, VECTORS[:, :3])]
    benchmark = load_rdm(tmp_path / "a.npz")
    assert_matrix_equal(benchmark, squareform(np.mean(distances, axis=0)))
    assert (benchmark.data.subject_orders == np.argsort(np.argsort(distances))).all()


def test_read_rdm_string_is_reference_unless_file_exists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_rdm("brain").data == VersionReference("brain")
    FRAME.to_csv("brain")
    assert_matrix_equal(load_rdm("brain"), SQUARE)


def test_read_rdm_mapping_of_frames_is_stack_only_with_subject_keys():
    frames = [FRAME, (2 - FRAME).where(FRAME > 0, 0).iloc[::-1]]
    data = load_rdm(dict(zip(["sub-01", "sub-02"], frames, strict=True))).data
    assert data.subject_orders.tolist() == [list(range(10)), list(range(9, -1, -1))]
    with pytest.raises(InputError, match="'V1', 'IT'"):
        load_rdm(dict(zip(["V1", "IT"], frames, strict=True)))


SUBJECT_VALUES = np.array([np.r_[CONDENSED[:-1], np.nan], CONDENSED[::-1]])
SUBJECT_FRAMES = [
    pd.DataFrame(squareform(values, checks=False), WORDS, WORDS) for values in SUBJECT_VALUES
]
SUBJECT_ORDERS = [[*range(9), -1], list(range(9, -1, -1))]
MASKED_VALUES = np.ma.masked_equal(np.nan_to_num(SUBJECT_VALUES), 0)


@pytest.mark.parametrize(
    "source",
    [
        MASKED_VALUES,
        list(MASKED_VALUES),
        (WORDS, MASKED_VALUES),
        dict(zip(["sub-01", "sub-02"], MASKED_VALUES, strict=True)),
        dict(enumerate(frame.to_numpy() for frame in SUBJECT_FRAMES)),
    ],
)
def test_read_rdm_object_of_subjects_excludes_missing_pair(source):
    assert load_rdm(source, WORDS).data.subject_orders.tolist() == SUBJECT_ORDERS


@pytest.mark.parametrize("pattern", ["sub-*.csv", "sub-*/rdm.csv"])
def test_read_rdm_pattern_of_files_is_stack(tmp_path, pattern):
    with pytest.raises(InputError, match="No file matches"):
        load_rdm(tmp_path / pattern)
    for index, frame in enumerate(SUBJECT_FRAMES):
        path = tmp_path / pattern.replace("*", str(index))
        path.parent.mkdir(exist_ok=True)
        frame.to_csv(path)
    assert load_rdm(str(tmp_path / pattern)).data.subject_orders.tolist() == SUBJECT_ORDERS


@pytest.mark.parametrize("title", ["", "Pilot study,,,\n"])
def test_read_rdm_pairs_with_column_for_each_subject_are_stack(write_file, title):
    pairs = pd.DataFrame(combinations(WORDS, 2), columns=["word1", "word2"])
    table = pairs.assign(s1=SUBJECT_VALUES[0], s2=SUBJECT_VALUES[1]).to_csv(index=False)
    benchmark = load_rdm(write_file("a.csv", title + table))
    assert benchmark.data.subject_orders.tolist() == SUBJECT_ORDERS


def test_read_rdm_embedding_with_features_named_like_subjects_is_embedding(write_file):
    path = write_file("a.csv", EMBEDDING.add_prefix("p").to_csv(index_label="word"))
    np.testing.assert_allclose(load_rdm(path).data.vectors, VECTORS)


def test_read_rdm_subject_without_word_lacks_its_pairs():
    data = load_rdm({1: FRAME.iloc[:4, :4], 2: FRAME.iloc[::-1, ::-1]}).data
    assert data.words == WORDS
    assert data.subject_orders.tolist() == [[0, 1, 2, -1, 3, 4, -1, 5, -1, -1], list(range(10))]


@pytest.mark.parametrize("value", [np.nan, 0])
def test_read_rdm_subject_without_data_is_excluded(value):
    benchmark = load_rdm(np.array([SQUARE, np.full((5, 5), value), SQUARE]), WORDS)
    assert_matrix_equal(benchmark, SQUARE)
    assert benchmark.data.subject_orders[1].tolist() == [-1] * 10
    assert benchmark.report.notes[1].startswith("Excluded matrix 2,")
    with pytest.raises(InputError, match="not all equal"):
        load_rdm(np.full((2, 5, 5), value), WORDS)


def test_read_rdm_vector_of_subject_ids_is_not_condensed_matrix(tmp_path):
    np.savez(tmp_path / "a.npz", rdms=[CONDENSED] * 6, ids=range(6), words=WORDS)
    assert len(load_rdm(tmp_path / "a.npz").data.subject_orders) == 6


def test_load_benchmarks_list_of_unnamed_matrices_explains_stacking():
    first, second = load_sources(rdm=SUBJECT_FRAMES).matrices
    assert (first.name, second.name) == ("rdm", "rdm_2")
    assert "noise ceiling" in first.report.notes[0]


def create_participant_table(*value_rows):
    pairs = pd.DataFrame(combinations(WORDS, 2), columns=["word1", "word2"])
    return pd.concat(
        pairs.assign(subject=f"p{index}", distance=values)
        for index, values in enumerate(value_rows)
    ).dropna()


def test_read_rdm_pairs_with_participants_are_stack():
    second_values = np.r_[np.nan, CONDENSED[:0:-1]]
    benchmark = load_rdm(create_participant_table(CONDENSED, second_values, np.ones(10)))
    assert benchmark.data.subject_orders.tolist() == [list(range(10)), [-1, *range(8, -1, -1)]]
    assert "Excluded participant 'p2'" in benchmark.report.notes[0]


def test_read_rdm_participants_with_few_pairs_are_averaged():
    rows = [np.where(np.arange(10) % 3 == index, CONDENSED, np.nan) for index in range(3)]
    benchmark = load_rdm(create_participant_table(*rows))
    assert benchmark.data.subject_orders is None
    assert "under half of the pairs" in benchmark.report.notes[0]


def test_read_rdm_missing_pairs_are_counted():
    condensed = np.where(CONDENSED < 0.3, np.nan, CONDENSED)
    assert load_rdm(condensed, WORDS).report.missing_cells == 2


@pytest.mark.parametrize("subject", [{}, {"subject": 1}])
def test_read_rdm_pairs_in_several_regions_raise(subject):
    pairs = PAIRS.rename_axis(["word1", "word2"]).reset_index()
    frame = pd.concat(pairs.assign(roi=roi, **subject) for roi in ("V1", "IT"))
    with pytest.raises(InputError, match=r"\(roi\) has 'V1', 'IT'. Keep the rows of one"):
        load_rdm(frame)


def test_read_rdm_label_of_three_dimensional_array_selects_matrix(tmp_path):
    variables = {"rdms": STACK, "rois": ["V1", "IT", "V4"], "words": WORDS}
    savemat(tmp_path / "a.mat", variables)
    assert_matrix_equal(load_rdm(tmp_path / "a.mat", matrix="IT"), SQUARE)


@pytest.mark.parametrize("is_file", [True, False])
def test_read_rdm_embedding_excludes_and_reports_its_totals(tmp_path, is_file):
    frame = EMBEDDING.add_prefix("d").assign(Sum=EMBEDDING.sum(axis=1))
    frame.loc["Total"] = frame.sum()
    frame.to_csv(tmp_path / "a.csv")
    benchmark = load_rdm(tmp_path / "a.csv" if is_file else frame)
    assert benchmark.data.words == WORDS
    np.testing.assert_allclose(benchmark.data.vectors, load_rdm(EMBEDDING).data.vectors)
    assert "row 'Total'" in benchmark.report.notes[0]
