"""Tests of the reader of concreteness ratings."""

import pandas as pd
import pytest

from support.judgements import load_sources
from wordstrata import InputError

EXPECTED = {"hope": 1.5, "meat": 6.5}


@pytest.mark.parametrize(
    "content",
    [
        "hope\t1.0\nmeat\t6.5\nhope\t2.0\n",
        "hope:1.5\nmeat:6.5\n",
        "hope n 1.5\nmeat n 6.5\n",
        "Wort;Wert\nhope;1,5\nmeat;6,5\nTotal;8\n",
        "Word,Bigram,Conc.M,Conc.SD,Dom_Pos\nhope,0,1.5,0.3,Noun\nmeat,0,6.5,0.1,Noun\n",
        "Word,Concreteness.SD,Concreteness.M\nhope,0.3,1.5\nmeat,0.1,6.5\n",
        "participant,word,rating\n1,hope,1\n1,meat,6\n2,hope,2\n2,meat,7\n",
        "participant,word,rating,rt\n1,hope,1.5,512\n1,meat,6.5,498\n",
        "word,mean,sd,n\nhope,1.5,0.3,20\nmeat,6.5,0.1,21\n",
        "0,1\nhope,1.5\nmeat,6.5\n",
        "word,0\nhope,1.5\nmeat,6.5\n",
        "word,rating\nhope,1.5\nmeat,6.5\nMean,4\nSD,3.54\n",
        '"conc"\n"hope" 1.5\n"meat" 6.5\n',
    ],
)
def test_read_concreteness_any_layout_gives_one_rating_per_word(write_file, content):
    [benchmark] = load_sources(concreteness=write_file("a.txt", content)).concreteness
    assert (benchmark.name, benchmark.data) == ("a", EXPECTED)


@pytest.mark.parametrize(
    "source",
    [
        EXPECTED,
        pd.Series(EXPECTED),
        pd.Series(EXPECTED, name="concreteness").to_frame(),
        EXPECTED.items(),
        [EXPECTED],
        {"word": {0: "hope", 1: "meat"}, "rating": {0: 1.5, 1: 6.5}},
        {"word": ["hope", "meat"], "rating": [1.5, 6.5]},
    ],
    ids=lambda source: type(source).__name__,
)
def test_read_concreteness_object_gives_ratings_of_file(source):
    [benchmark] = load_sources(concreteness=source).concreteness
    assert (benchmark.name, benchmark.data) == ("concreteness", EXPECTED)


def test_read_concreteness_missing_and_repeated_ratings_are_counted(write_file):
    path = write_file("a.csv", "word,rating\nowl,NA\nhope,1\nhope,2\nemu,#N/A\nmeat,6.5\n")
    [benchmark] = load_sources(concreteness=path).concreteness
    report = benchmark.report
    assert (benchmark.data, report.missing_cells, report.averaged) == (EXPECTED, 2, 1)
    assert report.roles == {"word": "column 1 (word)", "rating": "column 2 (rating)"}


def test_read_concreteness_ambiguous_rating_column_requires_option(write_file):
    path = write_file("a.csv", "word,x,y\nhope,2.5,1.5\nmeat,1.5,6.5\n")
    with pytest.raises(InputError, match=r"column 3 \(y\).*`rating_column` \(--rating-column\)"):
        load_sources(concreteness=path)
    assert load_sources(concreteness=path, rating_column="y").concreteness[0].data == EXPECTED


def test_read_concreteness_conditions_raise(write_file):
    content = "rater,task,word,rating\n1,see,owl,1\n1,touch,owl,2\n1,see,emu,3\n1,touch,emu,4\n"
    with pytest.raises(InputError, match=r"\(task\) has 'see', 'touch'"):
        load_sources(concreteness=write_file("a.csv", content))
