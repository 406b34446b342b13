"""Tests of the reader of word categories."""

import json

import pandas as pd
import pytest

from support.judgements import load_sources
from wordstrata import InputError
from wordstrata.ingest.benchmarks.loader import load_categories

ROWS = [("owl", "bird"), ("emu", "bird"), ("cat", "pet"), ("dog", "pet")]
EXPECTED = {"bird": {"owl", "emu"}, "pet": {"cat", "dog"}}
FRAME = pd.DataFrame(ROWS, columns=["word", "category"])


def read_members(source, **options):
    [benchmark] = load_sources(categories=source, **options).categories
    return benchmark.data


def format_rows(header, template):
    return header + "".join(
        template.format(*row, index=index) + "\n" for index, row in enumerate(ROWS)
    )


@pytest.mark.parametrize(
    "content",
    [
        format_rows("word\tcategory\n", "{}\t{}"),
        format_rows("", "{},{}").replace("emu,bird", "emu,Bird"),
        format_rows("", "{1},{0}"),
        format_rows("", "{} {}"),
        format_rows("# Comment\n", "{}:{}"),
        format_rows("category,exemplar\n", "{1},{0}"),
        format_rows("cue,response\n", "{1},{0}"),
        format_rows("participant,cue,response\n", "1,{1},{0}") + format_rows("", "2,{1},{0}"),
        format_rows("0,1\n", "{},{}"),
        format_rows(",0\n", "{},{}"),
        format_rows("", "{},['{}']"),
        FRAME.groupby("category")["word"].agg(list).to_csv(),
        FRAME.groupby("category")["word"].agg(list).to_csv(header=False),
        FRAME.groupby("category")["word"].agg(tuple).to_csv(),
        FRAME.groupby("category")["word"].agg(", ".join).to_csv(),
        pd.crosstab(FRAME["word"], FRAME["category"], margins=True).to_csv(),
        format_rows("Kategorie;Wort\n", "{1};{0}"),
        format_rows("luokka;sana\n", "{1};{0}"),
        format_rows("単語,分類\n", "{},{}"),
        format_rows("label,kind\n", "{},{}"),
        format_rows("Norms,\nsana,luokka\n", "{},{}"),
        format_rows("luokka,sana,tyypillisyys\n", "{1},{0},{index}.5"),
        format_rows("word,pos,category,frequency\n", "{},n,{},7"),
        format_rows(",category,word\n", "{index},{1},{0}") + "4,bird,\n",
        "word,bird,pet\nowl,1,\nemu,1,\ncat,,1\ndog,,1\n",
        ",bird,pet\nowl,1,0\nemu,1,0\ncat,0,1\ndog,0,1\nbanjo,0,0\n",
        "eläin\tbird\tpet\nowl\tx\nemu\tx\ncat\t\tx\ndog\t\tx\n",
        '"bird" "pet"\n"owl" TRUE FALSE\n"emu" TRUE NA\n"cat" FALSE TRUE\n"dog" FALSE TRUE\n',
        "category,owl,emu,cat,dog\nbird,1,1,,\npet,,,1,1\n",
        "word,category,member\n"
        + "".join(
            f"{word},{name},{int(name == kind)}\n" for word, kind in ROWS for name in EXPECTED
        ),
    ],
)
def test_read_categories_table_gives_members(write_file, content):
    assert read_members(write_file("a.csv", content)) == EXPECTED


OBJECTS = {
    "frame": lambda: FRAME,
    "reversed": lambda: pd.DataFrame([row[::-1] for row in ROWS]),
    "series": lambda: pd.Series(dict(ROWS)),
    "grouped": lambda: FRAME.groupby("category")["word"].agg(list),
    "indicators": lambda: pd.get_dummies(FRAME.set_index("word")["category"]),
    "array": FRAME.to_numpy,
    "generator": lambda: (row for row in ROWS),
    "records": lambda: FRAME.to_dict("records"),
    "columns": lambda: FRAME.to_dict("list"),
    "members": lambda: EXPECTED,
    "typicalities": lambda: {name: dict.fromkeys(words, 1.5) for name, words in EXPECTED.items()},
    "labels": lambda: dict(ROWS),
    "label_lists": lambda: {word: [category] for word, category in ROWS},
    "list": lambda: [dict(ROWS)],
}


@pytest.mark.parametrize("kind", OBJECTS)
def test_read_categories_object_gives_members(kind):
    assert load_categories(OBJECTS[kind](), "utf-8").data == EXPECTED


@pytest.mark.parametrize("header", ["", "word,cluster\n", "sana,ryhmä\n"])
def test_read_categories_numbered_categories_are_names(write_file, header):
    path = write_file("a.csv", header + "owl,1\nemu,1\ncat,2\n")
    assert read_members(path) == {"1": {"owl", "emu"}, "2": {"cat"}}


@pytest.mark.parametrize("cell", ["NA", "#N/A", "nan", ""])
@pytest.mark.parametrize("header", ["", "word,category\n"])
def test_read_categories_missing_category_is_counted(write_file, header, cell):
    path = write_file("a.csv", format_rows(f"{header}banjo,NA\n", "{},{}") + f"oboe,{cell}\n")
    benchmark = load_categories(path, "utf-8")
    assert (benchmark.data, benchmark.report.missing_cells) == (EXPECTED, 2)
    assert benchmark.report.first_row == {"word": "owl", "category": "bird"}


@pytest.mark.parametrize(
    ("category_column", "expected_names"), [("music", {"tool"}), (2, {"music", "tool"})]
)
def test_read_categories_ambiguous_first_row_requires_option(
    write_file, category_column, expected_names
):
    path = write_file("a.csv", format_rows("banjo,music\n", "{},{}") + "saw,tool\n")
    with pytest.raises(InputError, match=r"--category-column.*heading, or to 2 if"):
        read_members(path)
    members = read_members(path, category_column=category_column)
    assert members.keys() - EXPECTED.keys() == expected_names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,coarse,fine\nowl,animal,bird\ncat,animal,pet\n", r"\(coarse\).*--category-column"),
        ("bird,pet\nowl,cat\nemu,dog\n", "reshape it"),
        ("bird,pet\nowl,cat\nemu,\nhen,\nauk,\n", "reshape it"),
        ("bird,owl,emu\npet,cat,dog\n", "reshape it"),
        ("concept,member\nbird,owl\nbird,emu\npet,cat\n", "--word-columns"),
        ("category,word\nbird,owl\n,emu\npet,cat\n,dog\n", "names each category once"),
        ("owl bird\nemu bird\nguinea pig pet\ncat pet\n", "row 3 has more cells"),
        ("word,category\nowl,bird,pet\nemu,bird\ncat,pet\n", "row 2 has more cells"),
        ("word,bird,pet,tool\nowl,2,,\ncat,,1,\nemu,1,,\nsaw,,,1\n", "row 2.*found '2'"),
        ("owl,1.5\nemu,2.5\n", "a column of categories"),
        (",owl,emu,cat\nbird,1,1,\npet,,,1\n", "'word' or 'category'"),
    ],
)
def test_read_categories_ambiguous_table_raises(write_file, content, message):
    with pytest.raises(InputError, match=message):
        read_members(write_file("a.csv", content))


@pytest.mark.parametrize("cell", ["bird; pet", '"bird, pet"', "\"['bird', 'pet']\""])
def test_read_categories_cell_with_several_categories_is_split(write_file, cell):
    path = write_file("a.csv", f"word,category\nowl,{cell}\nemu,bird\ncat,pet\n")
    assert read_members(path) == {"bird": {"owl", "emu"}, "pet": {"owl", "cat"}}


def test_load_categories_ambiguous_table_names_headings_and_no_option(write_file):
    path = write_file("a.csv", "word,coarse,fine\nowl,animal,bird\ncat,animal,pet\n")
    with pytest.raises(InputError, match="headings 'word' and 'category'") as error:
        load_categories(path, "utf-8", "labels")
    assert "--category-column" not in str(error.value)


def test_read_categories_with_category_repeated_in_other_case_gives_members(write_file):
    categories = read_members(write_file("a.csv", "owl,bird\nemu,Bird\ncat,pet\n"))
    assert categories == {"bird": {"owl", "emu"}, "pet": {"cat"}}


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("a.yaml", "--- \nbird: \n  owl: 5.9\n  no: 1.4\npet: \n  no: 6\nnone: \n"),
        ("a.yml", "\ufeffbird: [owl]\r\npet:\r\n- no\r\nBird: ['no']\r\n"),
        ("a.json", '{\n\t"bird": ["\\u006fwl", "no"],\n\t"pet": {"no": 1}\n}'),
    ],
)
def test_read_categories_yaml_or_json_gives_members(write_file, file_name, content):
    categories = read_members(write_file(file_name, content))
    assert categories == {"bird": {"owl", "no"}, "pet": {"no"}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("owl: bird\n", "line 1: expected a category"),
        ("animal:\n  bird: [owl]\n", "line 2: expected a category"),
        ("bird: [owl\n", "as YAML"),
        ("", "no word to a category"),
    ],
)
def test_read_categories_invalid_yaml_raises(write_file, content, message):
    with pytest.raises(InputError, match=message):
        read_members(write_file("a.yaml", content))


def test_read_categories_name_with_comma_is_not_split(write_file):
    path = write_file("a.csv", 'word,category\ntea,"food, drink"\n"1,000",number\nsix,number\n')
    assert read_members(path) == {"food, drink": {"tea"}, "number": {"1,000", "six"}}


def test_read_categories_numbered_category_column_keeps_first_row(write_file):
    path = write_file("a.csv", format_rows("rose,flower\n", "{},{}"))
    assert read_members(path, category_column=2) == EXPECTED | {"flower": {"rose"}}


@pytest.mark.parametrize(
    "content",
    [
        dict(ROWS),
        {word: [category] for word, category in ROWS},
        *map(FRAME.to_dict, ["dict", "list", "index", "records", "split"]),
        FRAME.set_axis(["sana", "luokka"], axis=1).to_dict("list"),
        FRAME.set_index("word").to_dict(),
        FRAME.set_index("word").to_dict("index"),
        pd.crosstab(FRAME["word"], FRAME["category"]).to_dict(),
    ],
)
def test_read_categories_dictionary_and_its_json_give_members(write_file, content):
    assert read_members(content) == EXPECTED
    assert read_members(write_file("a.json", json.dumps(content))) == EXPECTED


def test_read_categories_merged_cells_give_members(tmp_path):
    FRAME.assign(typicality=1.5).set_index(["category", "word"]).to_excel(tmp_path / "a.xlsx")
    assert read_members(tmp_path / "a.xlsx") == EXPECTED
