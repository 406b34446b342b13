"""Tables with one reading need no option. Others are rejected with advice that reads them."""

import io

import pandas as pd
import pytest

from support.reading import read_source, read_vectors
from wordstrata import InputError

LONG_VECTORS = {"cat": [4, 3, 0], "owl": [0, 1, 2]}
LONG_COLUMNS = {
    "word": ["owl", "owl", "cat", "cat"],
    "feature": ["wings", "hunts", "fur", "hunts"],
    "value": [2, 1, 4, 3],
    "source": ["old", "new", "old", "new"],
    "total": [3, 3, 7, 7],
    "share": [0.67, 0.33, 0.57, 0.43],
    "row": [1, 2, 3, 4],
    "feature number": [2, 1, 0, 1],
}
WIDE_VECTORS = {"cat": [1, 0.5], "emu": [3, 2], "owl": [2, 4]}
WIDE_COLUMNS = {
    "word": list(WIDE_VECTORS),
    "a": [1, 3, 2],
    "b": [0.5, 2, 4],
    "kind": ["pet", "bird", "bird"],
    "latin": ["felis", "dromaius", "strix"],
    "file": ["1.jpg", "2.jpg", "3.jpg"],
    "row": [1, 2, 3],
    "group": [7, 9, 9],
}


@pytest.fixture(params=["file", "frame"])
def create_source(request, write_file):
    """Return a function that builds a table from `heading=column` entries."""

    def create_table(columns, specification):
        entries = (entry.partition("=") for entry in specification.split(","))
        frame = pd.DataFrame({heading: columns[name or heading] for heading, _, name in entries})
        return frame if request.param == "frame" else write_file("a.csv", frame.to_csv(index=False))

    return create_table


@pytest.mark.parametrize(
    "specification",
    [
        "where=source,cue=word,feature,frequency=value",
        "Merkmal=feature,Begriff=word,Anzahl=value",
        "Tier=word,Teil=feature,Anzahl=value",
        "feature,animal=word,n=value",
        "Nr=row,word,feature,times=value",
        "cue=word,response=feature,count=value,N=total",
        "word,variable=feature number,value",
        "word,feature_id=feature number,value",
    ],
)
def test_resolve_layout_unambiguous_long_table_needs_no_option(create_source, specification):
    assert read_vectors(create_source(LONG_COLUMNS, specification)) == LONG_VECTORS


@pytest.mark.parametrize(
    ("specification", "message", "options"),
    [
        (
            "cue=word,response=feature,R1=value,N=total,R1.Strength=share",
            r"column 3 \(R1\): '2', '1', '4'; column 4 \(N\).*--value-column",
            {"value_column": "R1"},
        ),
        ("word,feature,frequency=total,x=value", "--value-column", {"value_column": "x"}),
        (
            "where=source,animal=word,feature,value",
            r"column 1 \(where\): 'old', 'new'; column 2 \(animal\).*--word-column",
            {"word_column": "animal"},
        ),
        ("part=feature,animal=word,n=value", "--word-column", {"word_column": 2}),
        ("word,where=source,part=feature,value", "--feature-column", {"feature_column": "part"}),
        ("word,part=feature,value,share", "long table.*--feature-column", {"feature_column": 2}),
        ("word,part=feature number,value", "long table.*--feature-column", {"feature_column": 2}),
    ],
)
def test_resolve_layout_ambiguous_long_table_raises_with_advice_that_reads_it(
    create_source, specification, message, options
):
    source = create_source(LONG_COLUMNS, specification)
    with pytest.raises(InputError, match=message) as error:
        read_vectors(source)
    assert "--average" not in str(error.value)
    assert read_vectors(source, **options) == LONG_VECTORS


@pytest.mark.parametrize(
    "specification", ["word,feature,familiarity=total", "word,feature,rank=value"]
)
def test_resolve_layout_only_numeric_column_that_is_no_value_raises(create_source, specification):
    with pytest.raises(InputError, match=r"--value-column.*'none'"):
        read_vectors(create_source(LONG_COLUMNS, specification))


@pytest.mark.parametrize(
    "specification",
    [
        "animal=word,kind,a,b",
        "category=kind,animal=word,a,b",
        "Bild=file,Tier=word,a,b",
        "latin,word,a,b",
        "name=latin,concept=word,a,b",
        "Zeile=row,word,a,b",
        "word,a,b,trial=row",
        "word,categoryId=group,a,b",
        "a,word,b",
    ],
)
def test_resolve_layout_unambiguous_wide_table_needs_no_option(create_source, specification):
    assert read_vectors(create_source(WIDE_COLUMNS, specification)) == WIDE_VECTORS


@pytest.mark.parametrize("specification", ["latin,animal=word,a,b", "kind,animal=word,a,b"])
def test_resolve_layout_two_word_candidates_raises(create_source, specification):
    source = create_source(WIDE_COLUMNS, specification)
    with pytest.raises(InputError, match=r"column 2 \(animal\): 'cat'.*`word_column`"):
        read_vectors(source)
    assert read_vectors(source, word_column="animal") == WIDE_VECTORS


@pytest.mark.parametrize("values", [(1, 1, 1, 2, 2), (1, 2, 1, 3, 2)])
def test_resolve_layout_only_numeric_column_that_numbers_rows_raises(values):
    frame = pd.DataFrame({"word": [*"aabab"], "feature": [*"xyxzy"], "Proband": values})
    with pytest.raises(InputError, match="--value-column"):
        read_vectors(frame)


def test_resolve_layout_associations_without_repeated_cue_raises(write_file):
    text = "cue,response,R1,N,R1.Strength\nowl,bird,30,100,0.3\ncat,dog,50,99,0.5\n"
    with pytest.raises(InputError, match="--value-column"):
        read_vectors(write_file("a.csv", text))


def test_resolve_layout_distinct_column_is_not_assumed_to_be_averaged_words(write_file):
    path = write_file("a.csv", "clip,animal,a,b\nx,owl,1,2\ny,cat,2,3\nz,cat,4,5\n")
    with pytest.raises(InputError, match="--word-column"):
        read_vectors(path, average=True)


@pytest.mark.parametrize("index", [["animal"], ["animal", "part"]])
def test_resolve_layout_long_dataframe_has_words_in_first_index_level(index):
    frame = pd.DataFrame({"animal": ["owl", "owl", "cat"], "part": [*"xyz"], "n": [1, 2, 3]})
    assert read_vectors(frame.set_index(index)) == {"cat": [0, 0, 3], "owl": [1, 2, 0]}


def test_resolve_layout_weighted_triples_use_their_weights():
    source = [("owl", "is_a", "bird", 0.5), ("hawk", "is_a", "fish", 2)]
    with pytest.raises(InputError, match="--feature-column 2,3"):
        read_vectors(source)
    assert read_vectors(source, feature_column="2,3") == {"hawk": [0, 2], "owl": [0.5, 0]}


def test_resolve_layout_row_labels_are_words(write_file):
    frame = pd.DataFrame(WIDE_COLUMNS).set_index("word").rename_axis(None)[["latin", "a", "b"]]
    for source in (
        frame,
        write_file("a.csv", frame.to_csv()),
        pd.read_csv(io.StringIO(frame.to_csv())),
    ):
        assert read_vectors(source) == WIDE_VECTORS


def test_resolve_layout_numerals_are_words_on_request(write_file):
    assert read_vectors(write_file("a.csv", "1,0,3\n7,2,5\n"), word_column=1) == {
        "1": [0, 3],
        "7": [2, 5],
    }


@pytest.mark.parametrize("header", [None, "", "concept,relation,target\n", "word,predicate,x\n"])
def test_resolve_layout_triples_raise_with_advice_that_reads_them(write_file, header):
    source = [("owl", "is_a", "bird"), ("hawk", "is_a", "fish"), ("owl", "has", "wings")]
    options = {"feature_column": "2,3"}
    if header is not None:
        source = write_file("a.csv", header + "".join(",".join(row) + "\n" for row in source))
    with pytest.raises(InputError, match=r"--feature-column\)?( to ')? ?2,3"):
        read_vectors(source)
    assert read_source(source, **options).feature_names == ["has wings", "is_a bird", "is_a fish"]
    assert read_vectors(source, **options) == {"hawk": [0, 0, 1], "owl": [1, 1, 0]}


def test_read_modality_long_table_reports_roles_and_first_row(create_source):
    source = create_source(LONG_COLUMNS, "where=source,cue=word,feature,frequency=value")
    report = read_source(source).report
    assert report.roles == {
        "word": "column 2 (cue)",
        "feature": "column 3 (feature)",
        "value": "column 4 (frequency)",
    }
    assert report.first_row == {"word": "owl", "feature": "wings", "value": 2}
