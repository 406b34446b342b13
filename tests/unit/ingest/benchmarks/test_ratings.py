"""Tests of the reader of pair ratings."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from support.judgements import load_sources
from wordstrata import InputError

ROWS = [("owl", "hawk", 9.5), ("cat", "dog", 7.0), ("owl", "car", 1.25)]
FRAME = pd.DataFrame(ROWS, columns=["word1", "word2", "rating"])


def read_scales(source, **options):
    """Return the rows and the report of each scale, by name."""
    return {
        name: (
            [(*pair, value) for pair, value in zip(ratings.pairs, values, strict=True)],
            ratings.reports[name],
        )
        for ratings in load_sources(source, **options).ratings
        for name, values in ratings.scales.items()
    }


def format_rows(header, template):
    return header + "".join(
        template.format(*row, index=index) + "\n" for index, row in enumerate(ROWS)
    )


CONTENTS = [
    format_rows("", "{} {} {}"),
    format_rows("", "{}-n {}-n {}"),
    format_rows("", "{}:{}:{}"),
    format_rows("", "{}: {}: {}").replace(".", ","),
    format_rows("word1,word2,rating,sd\n", "{},{},{},NA"),
    format_rows("participant,age,word1,word2,rating,rt\n", "{index},20,{},{},{},0.5"),
    format_rows("", "{}\tn\t{}\tn\t{}"),
    format_rows("", "{} {} NN {}"),
    format_rows("", "{2},{0},{1}"),
    format_rows("", "{}#{} {}"),
    format_rows("", "\u202a{index}\u202c,\u200b{},{}\u200e,{}\u202c"),
    format_rows("", "pair{index},{},{},{}"),
    format_rows("", "{} {} {}").replace(".", ","),
    format_rows("Wort1;Art1;Wort2;Art2;Wert\r\n", "{};N;{};V;{}").replace(".", ","),
    format_rows("word,word2,rating\n", "{},{},{}"),
    format_rows("why,word,word2,rating\n", "note {index} of {0},{0},{1},{2}"),
    format_rows("relation,cue,target,rating,comment\n", "coord,{},{},{},"),
    format_rows("id,sana,pari,arvo\n", "\u202a{index}\u202c,{},{},{}"),
    format_rows(",word1,word2,score\n", "{index},{},{},{}"),
    format_rows('"word1" "word2" "score"\n', '"{index}" "{}" "{}" {}'),
    format_rows("# A collection (see a, b)\n# Word 1\tWord 2\tHuman (mean)\n", "{}\t{}\t{}"),
    format_rows("# Word 1 Word 2 Human (mean)\n", "{} {} {}") + "# emu rat 3\n",
    format_rows("Pilot study\n\nword1,word2,score\n", "{},{},{}"),
    format_rows("word1\tword2\tPOS\tSimLex999\tSD\n", "{}\t{}\tN\t{}\t0.5"),
    format_rows("word1,word2,mean,sem\n", "{},{},{},0.{index}"),
    format_rows("word1,word2,rating,rating_SEM,S.E.\n", "{},{},{},0.{index},0.1"),
    format_rows("word1,word2,sem,sd\n", "{},{},{},0.{index}"),
    format_rows("word1,word2,mean,sd,n\n", "{},{},{},0.{index},2{index}"),
    format_rows("word1,word2,sim,sim_SD,n_raters\n", "{},{},{},0.{index},2{index}"),
    format_rows("id1,word1,id2,word2,sim\n", "{index},{},2{index},{},{}"),
    format_rows("0,1,2\n", "{},{},{}"),
    format_rows("level_0,level_1,0\n", "{},{},{}"),
    "owl hawk 9.5 9 10 9 10\ncat dog 7 6 7 8 7\nowl car 1.25 1 1 1 2\n",
    "owl hawk 9.5 9 10\ncat dog 7 6 7 8\nowl car 1.25 1 1 1 2\n",
    "owl hawk 9.5 9 10 2\ncat dog 7 6 7 8 1\nowl car 1.25 1 1 1 2 9\n",
    "owl,hawk,9.5,9,10,,\ncat,dog,7,6,7,8,\nowl,car,1.25,1,1,1,2\n",
    "owl hawk 9 10\ncat dog 6 7 8\nowl car 1 1 1 2\n",
    "a\tb\tmean\nowl\thawk\t9.5\t9\t10\ncat\tdog\t7\t6\t7\t8\nowl\tcar\t1.25\t1\t1\t1\t2\n",
    "a,b,mean,scores\nowl,hawk,9.5,9,10\ncat,dog,7,6,7,8\nowl,car,1.25,1,1,1,2\n",
    "a,b,scores\nowl,hawk,9,10\ncat,dog,6,NA,8\nowl,car,1,1,1,2\n",
]


@pytest.mark.parametrize("content", CONTENTS)
def test_read_ratings_any_layout_gives_same_rows(write_file, content):
    [(name, (rows, report))] = read_scales(write_file("custom.txt", content)).items()
    assert (name, rows) == ("custom", ROWS)
    assert report.first_row.items() >= {"word": "owl", "word2": "hawk", "rating": 9.5}.items()


OBJECTS = {
    "frame": lambda: FRAME,
    "unnamed": lambda: pd.DataFrame(ROWS),
    "indexed": lambda: FRAME.set_index(["word1", "word2"]),
    "series": lambda: FRAME.set_index(["word1", "word2"])["rating"],
    "array": FRAME.to_numpy,
    "structured": lambda: FRAME.to_records(index=False),
    "rows": lambda: ROWS,
    "generator": lambda: (row for row in ROWS),
    "records": lambda: FRAME.to_dict("records"),
    "columns": lambda: FRAME.to_dict("list"),
    "nested_columns": FRAME.to_dict,
    "tuples": FRAME.itertuples,
    "mapping": lambda: {row[:2]: row[2] for row in ROWS},
    "items": lambda: [(row[:2], row[2]) for row in ROWS],
    "reader": lambda: csv.reader(io.StringIO(FRAME.to_csv())),
    "list": lambda: [ROWS],
}


@pytest.mark.parametrize("kind", OBJECTS)
def test_read_ratings_object_gives_rows_of_file(kind):
    assert {name: rows for name, (rows, _) in read_scales(OBJECTS[kind]()).items()} == {
        "ratings": ROWS
    }


def test_read_ratings_parquet_gives_rows(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    assert read_scales(tmp_path / "a.parquet")["a"][0] == ROWS


@pytest.mark.parametrize(
    ("content", "expected_pairs"),
    [
        ("c#\tjava\t5\nowl\thawk\t9\n", [("c#", "java"), ("owl", "hawk")]),
        ("c##java\t5\njava#f#\t9\n", [("c#", "java"), ("java", "f#")]),
        (
            "#tag\tnull\t5\nNA\tnone\t9\nowl\tcat\t1\n",
            [("#tag", "null"), ("NA", "none"), ("owl", "cat")],
        ),
        ("a:owl a:hawk 5\na:cat a:dog 9\n", [("a:owl", "a:hawk"), ("a:cat", "a:dog")]),
        ("w1,w2,5\nw1,w2,6\nw2,w1,7\n", [("w1", "w2"), ("w1", "w2"), ("w2", "w1")]),
    ],
)
def test_read_ratings_unusual_words_are_kept(write_file, content, expected_pairs):
    assert load_sources(write_file("a.txt", content)).ratings[0].pairs == expected_pairs


@pytest.mark.parametrize(
    ("content", "options", "expected_names"),
    [
        ("WordPair\tSemantic\tVisual\nowl#cat\t1.5\t2\n", {}, ["SemSim", "VisSim"]),
        ("WordPair\tSemantic\tVisual\nowl#cat\t1.5\t2\n", {"rating_column": "visual"}, ["VisSim"]),
        ("x,y,look,use\nowl,cat,2,1.5\n", {}, ["a:look", "a:use"]),
        ("x,y,look,use\nowl,cat,2,1.5\n", {"rating_column": 4}, ["a:use"]),
        ('x,y,look,"use, mean"\nowl,cat,2,1.5\n', {"rating_column": "use, mean"}, ["a:use, mean"]),
        ("x,y,mean,sd\nowl,cat,2,1.5\n", {"rating_column": "sd"}, ["a:sd"]),
        ("Word 1,Word 2,Mean,1,2\nowl,cat,1.5,1,2\n", {}, ["a:Mean", "a:1", "a:2"]),
    ],
)
def test_read_ratings_several_columns_are_named_by_heading(
    write_file, content, options, expected_names
):
    assert list(read_scales(write_file("a.csv", content), **options)) == expected_names


@pytest.mark.parametrize("cell", ["", "NA", "na", "NaN", "#N/A", "#NULL!", "#DIV/0!"])
def test_read_ratings_missing_value_excludes_pair_from_one_scale(write_file, cell):
    content = f"word1,word2,use,look\nowl,hawk,{cell},1\ncat,dog,2,3\n"
    scales = read_scales(write_file("a.csv", content))
    assert {name: (rows, report.missing_cells) for name, (rows, report) in scales.items()} == {
        "a:use": ([("cat", "dog", 2)], 1),
        "a:look": ([("owl", "hawk", 1), ("cat", "dog", 3)], 0),
    }


@pytest.mark.parametrize(
    ("header", "template"),
    [
        ("participant,word1,word2,rating\n", "{rater},{},{},{}"),
        ("word1,word2,rating,Subject ID\n", "{},{},{},x{rater}"),
        ("rater,trial,x,y,answer,rt\n", "{rater},{index},{},{},{},{index}.5"),
        ("id,word1,word2,rating\n", "{index},{},{},{}"),
        ("sana1,sana2,arvioija,arvo\n", "{},{},{rater},{}"),
        ("", "{rater} {} {} {}"),
        ("", "p{rater} {} {} {}"),
    ],
)
def test_read_ratings_participant_column_averages_each_pair(write_file, header, template):
    rows = [(*row[:2], row[2] - 1) for row in ROWS] + [(*row[1::-1], row[2] + 1) for row in ROWS]
    lines = [
        template.format(*row, rater=1 + index // 3, index=index) for index, row in enumerate(rows)
    ]
    [(rows, report)] = read_scales(write_file("a.txt", header + "\n".join(lines))).values()
    assert (rows, report.averaged) == (ROWS, 3)


def test_read_ratings_shuffled_participants_match_groupby():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "word1": [f"left{index}" for index in rng.integers(6, size=300)],
            "word2": [f"right{index}" for index in rng.integers(6, size=300)],
            "participant": rng.integers(20, size=300),
            "rating": np.where(rng.random(300) < 0.1, np.nan, rng.integers(1, 8, 300)),
        }
    )
    [(rows, report)] = read_scales(frame).values()
    expected = frame.groupby(["word1", "word2"])["rating"].mean().dropna().to_dict()
    assert {row[:2]: row[2] for row in rows} == pytest.approx(expected)
    assert report.missing_cells == frame["rating"].isna().sum()


def test_read_ratings_repeated_pair_without_participant_counts_twice(write_file):
    content = ",word1,word2,rating\n0,owl,hawk,1\n1,owl,hawk,3\n"
    assert read_scales(write_file("a.csv", content))["a"][0] == [
        ("owl", "hawk", 1),
        ("owl", "hawk", 3),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("owl,cat\ncat,dog\n", "a rating"),
        ("owl,1\ncat,2\n", "two words"),
        ("owl n 1\ncat n 2\nrun v 3\n", "two words"),
        ("owl hawk 1\ncat 2\nemu rat 3\n", "row 2: expected two words"),
        ("owl,hawk,1\ncat,dog,high\nemu,rat,3\n", "row 2, column 3: expected a number"),
        ("word1,word2,score\nowl,cat,1,5\ncat,dog,4,25\n", "one cell too many"),
        ("owl,cat,1,5\ncat,dog,4\nemu,rat,2,5\n", "one cell too many"),
        ("word1,word2,score,score\nowl,cat,1.5,2.5\ncat,dog,4.5,3.5\n", "same heading"),
        (
            "owl,hawk,emu,1\ncat,dog,rat,2\n",
            r"column 3: 'emu', 'rat'.*`word_columns` \(--word-columns\)",
        ),
        ("rater,x,y,p,q\n1,owl,cat,1,2\n2,owl,cat,3,4\n", r"column 4 \(p\).*--rating-column"),
    ],
)
def test_read_ratings_invalid_table_raises(write_file, content, message):
    with pytest.raises(InputError, match=message):
        load_sources(write_file("a.csv", content))


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "values"])
def test_read_ratings_json_gives_rows(write_file, orient):
    assert read_scales(write_file("a.json", FRAME.to_json(orient=orient)))["a"][0] == ROWS


@pytest.mark.parametrize("content", ["[1,", "7"])
def test_read_ratings_invalid_json_raises(write_file, content):
    with pytest.raises(InputError, match="JSON"):
        load_sources(write_file("a.json", content))


@pytest.mark.parametrize(
    ("participant", "tasks"),
    [({"participant": 1}, ["look", "use"]), ({}, ["look", "use"]), ({"participant": 1}, [1, 2])],
)
def test_read_ratings_conditions_raise_unless_headed_as_trials(participant, tasks):
    frame = pd.concat(FRAME.assign(task=task, **participant) for task in tasks)
    with pytest.raises(InputError, match=rf"\(task\) has '{tasks[0]}', '{tasks[1]}'.*'trial'"):
        load_sources(frame)
    assert read_scales(frame.rename(columns={"task": "trial"}))["ratings"][0] == ROWS


def test_read_ratings_attribute_of_participants_is_not_condition():
    frame = pd.concat(
        FRAME.assign(participant=participant, sex=sex, block=block)
        for participant, sex in enumerate(["female", "male"])
        for block in (1, 2)
    )
    assert read_scales(frame)["ratings"][0] == ROWS


def test_read_ratings_merged_cells_give_rows(tmp_path):
    FRAME.sort_values("word1").set_index(["word1", "word2"]).to_excel(tmp_path / "a.xlsx")
    assert sorted(read_scales(tmp_path / "a.xlsx")["a"][0]) == sorted(ROWS)


def test_read_ratings_with_sem_beside_another_modality_scores_both(write_file):
    path = write_file("a.csv", format_rows("word1,word2,Visual,Sem\n", "{},{},{},0.{index}"))
    assert list(read_scales(path)) == ["a:Visual", "a:Sem"]


@pytest.mark.parametrize("header", ["word1,word2,sem,rating\n", "word1,word2,pilot,sem\n"])
def test_read_ratings_with_ambiguous_sem_requires_rating_column(write_file, header):
    path = write_file("a.csv", format_rows(header, "{},{},{},0.{index}"))
    with pytest.raises(InputError, match=r"--rating-column.*'sem' could be a standard error"):
        read_scales(path)
    assert list(read_scales(path, rating_column="sem")) == ["a:sem"]
