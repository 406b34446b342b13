"""Long tables of words, features and values."""

import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.reading import read_source, read_vectors
from wordstrata import InputError

DATA_ROWS = "owl,wings,2.5\ncat,fur,4\nowl,hunts,1\ncat,hunts,3\n"
CSV_TEXT = "concept,feature,value\n" + DATA_ROWS
FRAME = pd.read_csv(io.StringIO(CSV_TEXT))

EQUIVALENT_FILES = {
    "plain.csv": CSV_TEXT,
    "no-header.csv": DATA_ROWS,
    "other-headings.csv": "cue,response,share\n" + DATA_ROWS,
    "european.csv": "Norms;;\n\n" + CSV_TEXT.replace(",", ";").replace(".", ","),
    "tabs.txt": CSV_TEXT.replace(",", "\t"),
    "row-numbers.csv": FRAME.to_csv(),
    "reordered.csv": FRAME[::-1][["feature", "value", "concept"]].to_csv(index=False),
    "missing-feature.csv": CSV_TEXT + "cat,NA,7\nowl,#N/A,1\n",
    "duplicate.csv": CSV_TEXT + "cat,fur,4\n",
    "total.csv": CSV_TEXT + "Total,,10.5\n",
    "many-columns.csv": FRAME.rename(columns={"value": "Prod_Freq"})
    .assign(Rank=[1, 1, 2, 2], Label=list("wxyz"))
    .to_csv(index=False),
}
INVALID_FILES = {
    "conflict.csv": (CSV_TEXT + "cat,fur,5\n", "'cat' has different values for 'fur'.*3 and row 6"),
    "truncated.csv": (CSV_TEXT + "cat,tail\n", "row 6.*2 cells"),
    "no-word.csv": (CSV_TEXT + ",tail,1\n", "row 6: the word's cell is empty"),
    "two-values.csv": ("concept,feature,x,y\ncat,fur,1,2\ncat,tail,1,2\n", "--value-column"),
    "ambiguous-header.csv": ("animal,target\ncat,fur\ncat,tail\n", "could be a header"),
    "truth-values.csv": ("word,feature,applies\ncat,fur,TRUE\ncat,wings,FALSE\n", "truth values"),
    "no-features.csv": ("word,feature,value\ncat,,1\ncat,,2\n", "missing in every"),
    "categories.csv": ("word,category\ncat,pet\nowl,bird\n", "annotate"),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_read_modality_equivalent_long_table_returns_same_vectors(write_file, name):
    path = write_file(name, EQUIVALENT_FILES[name])
    assert read_vectors(path) == {"cat": [4, 3, 0], "owl": [0, 1, 2.5]}
    assert read_source(path).feature_names == ["fur", "hunts", "wings"]


@pytest.mark.parametrize("name", INVALID_FILES)
def test_read_modality_invalid_long_table_raises(write_file, name):
    content, message = INVALID_FILES[name]
    with pytest.raises(InputError, match=message):
        read_vectors(write_file(name, content))


@pytest.mark.parametrize("name", ["a.tsv", "a.txt"])
@pytest.mark.parametrize("has_header", [True, False])
def test_read_modality_without_value_column_counts_features_as_one(write_file, name, has_header):
    text = FRAME[["concept", "feature"]].to_csv(sep="\t", index=False, header=has_header)
    assert read_vectors(write_file(name, text)) == {"cat": [1, 1, 0], "owl": [0, 1, 1]}


def test_read_modality_similar_names_normalises_spaces_and_reports_others():
    result = read_source(
        [("owl", "has  wings"), ("Owl", "has\xa0wings"), ("cat", "fur"), ("fox", "Fur.")]
    )
    assert result.feature_names == ["Fur.", "fur", "has wings"]
    assert result.report.lookalikes == [["Owl", "owl"], ["Fur.", "fur"]]


def test_read_modality_first_feature_that_resembles_heading_is_data(write_file):
    path = write_file("a.csv", "cat,name\ncat,fur\nfox,fur\n")
    assert read_vectors(path) == {"cat": [1, 1], "fox": [1, 0]}


def test_read_modality_repeated_feature_is_summed_or_averaged_on_request(write_file):
    path = write_file("a.csv", CSV_TEXT + "cat,fur,6\ncat,hunts,3\n")
    with pytest.raises(InputError, match=r"counts, pass `sum` \(--sum\).*ratings.*--average"):
        read_vectors(path)
    assert read_vectors(path, sum=True)["cat"] == [10, 6, 0]
    assert read_vectors(path, average=True)["cat"] == [5, 3, 0]
    report = read_source(path, sum=True).report
    assert (report.summed, report.averaged, report.repeats) == (1, 0, 0)


def test_read_modality_sum_without_value_column_counts_rows(write_file):
    text = "participant,concept,feature\n1,owl,wings\n2,owl,wings\n2,owl,eyes\n3,cat,eyes\n"
    assert read_vectors(write_file("a.csv", text), sum=True) == {"cat": [1, 0], "owl": [1, 2]}


def test_read_modality_missing_value_takes_mean_of_its_feature(write_file):
    result = read_source(write_file("a.csv", CSV_TEXT + "fox,hunts,NA\nfox,fur,1\n"))
    assert result.modality.vectors[1].tolist() == [1, 2, 0]
    assert result.report.missing_cells == 1


def test_read_modality_missing_value_that_another_row_supplies_is_ignored(write_file):
    path = write_file("a.csv", "concept,feature,value\ncat,fur,#N/A\n" + DATA_ROWS)
    for options in ({}, {"sum": True}, {"average": True}, {"keep_first": True}):
        assert read_vectors(path, **options)["cat"] == [4, 3, 0]


def test_read_modality_missing_value_of_unique_feature_is_skipped(write_file):
    result = read_source(write_file("a.csv", CSV_TEXT + "emu,runs,\n"))
    assert result.feature_names == ["fur", "hunts", "wings"]
    assert result.report.skipped[0]["item"] == "row 6 (emu)"
    assert (result.modality.words, result.report.missing_cells) == (["cat", "owl"], 1)


def test_read_modality_many_missing_values_raises(write_file):
    with pytest.raises(InputError, match=r"2 of 6 values are missing.*25%"):
        read_vectors(write_file("a.csv", CSV_TEXT + "cat,wings,NA\nowl,fur,NA\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,frequency,feature\nowl,12,a\nowl,12,b\ncat,9,c\ncat,9,b\n", "--value-column"),
        ("cue,response,RT\nowl,bird,1200\ncat,dog,843\nowl,night,931\n", "--value-column"),
        ("word,feature,n\nowl,a,5\n,b,3\ncat,a,1\n,b,2\n", "row 3: the word's cell is empty"),
    ],
)
def test_read_modality_doubtful_value_or_empty_word_raises(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_vectors(write_file("a.csv", text))


def test_read_modality_merged_word_cells_are_filled(tmp_path):
    index = pd.MultiIndex.from_product([["cat", "owl"], ["a", "b"]], names=["concept", "feature"])
    pd.Series([1, 2, 5, 3], index, name="count").to_excel(tmp_path / "a.xlsx")
    assert read_vectors(tmp_path / "a.xlsx") == {"cat": [1, 2], "owl": [5, 3]}


def test_read_modality_r_contingency_table_has_words_in_var1(write_file):
    text = '"","Var1","Var2","Freq"\n1,owl,fur,0\n2,cat,fur,3\n3,owl,wings,5\n4,cat,wings,0\n'
    assert read_vectors(write_file("a.csv", text)) == {"owl": [0, 5], "cat": [3, 0]}


@given(
    st.lists(
        st.tuples(st.sampled_from("xyz"), st.sampled_from("abc"), st.integers(1, 9)), min_size=1
    ),
    st.sampled_from([("sum", "sum"), ("average", "mean"), ("keep_first", "first")]),
)
def test_read_modality_repeated_pairs_equal_pandas_aggregate(rows, names):
    option, statistic = names
    frame = pd.DataFrame(rows, columns=["word", "feature", "value"])
    expected = frame.groupby(["word", "feature"])["value"].agg(statistic).unstack(fill_value=0)
    result = read_source(frame, **{option: True})
    assert (result.modality.words, result.feature_names) == ([*expected.index], [*expected])
    assert result.modality.vectors.tolist() == expected.to_numpy("f4").tolist()


def test_read_modality_several_conflicts_raises_for_earliest_row():
    rows = [("cat", "fur", 1), ("owl", "wings", 1), ("owl", "wings", 2), ("cat", "fur", 2)]
    with pytest.raises(
        InputError, match=r"'owl' has different values for 'wings' in row 2 and row 3"
    ):
        read_vectors(rows)
