"""Finding query files, and parsing their headers and parameters."""

import os

import pytest

from wordstrata import InputError, NotFoundError
from wordstrata.queries.catalogue import (
    extract_parameters,
    find_query,
    list_queries,
    load_builtin_query,
    parse_parameter,
)


@pytest.fixture
def load_user_query(tmp_path):
    """A function that writes the query `pack.custom` and loads it."""

    def write_and_load(content):
        (tmp_path / "pack").mkdir()
        encoded_content = content.encode() if isinstance(content, str) else content
        (tmp_path / "pack/custom.cypher").write_bytes(encoded_content)
        return find_query("pack.custom", tmp_path)

    return write_and_load


@pytest.mark.parametrize(
    "header",
    [
        "// First.\n// Second.\n// :requires edges\n// :param {word: 'owl', k: 3}\n",
        "// :requires edges\n// First.\n// Second.\n:param {word: 'owl', k: 3};\n",
        "// First.\r\n// Second.\r\n// :param {word: 'owl', k: 3}\r\n// :requires edges\r\n",
    ],
)
def test_find_query_with_directives_excludes_them_from_description(load_user_query, header):
    query = load_user_query(f"CYPHER 5\n{header}RETURN $word, $k")
    assert query.description == "First.\nSecond."
    assert query.requirements == {"edges"}
    assert query.example == {"word": "owl", "k": 3}
    assert ":param" not in query.text
    assert not query.is_builtin


def test_find_query_without_header_has_empty_metadata(load_user_query):
    query = load_user_query("RETURN 1")
    assert (query.description, query.example, query.requirements) == ("", {}, set())


def test_find_query_with_cypher_literals_evaluates_them(load_user_query):
    query = load_user_query(":param {a: NULL, b: [true, -1.5], 'c d': {e: 'f'}}\nRETURN 1")
    assert query.example == {"a": None, "b": [True, -1.5], "c d": {"e": "f"}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (":param {word: owl}\nRETURN 1", "cannot parse the example {word: owl}"),
        (":param {word => 1}\nRETURN 1", "cannot parse the example {word => 1}"),
        (":param {1, 2}\nRETURN 1", "cannot parse the example"),
        ("// :edges word -> word2\nRETURN 1", "cannot parse the edge pattern 'word -> word2'"),
        (b"RETURN '\xff'", "not UTF-8"),
    ],
)
def test_find_query_with_malformed_file_raises(load_user_query, content, message):
    with pytest.raises(InputError, match=message):
        load_user_query(content)


def test_edge_patterns_select_parameters_lists_and_previous_rows(load_user_query):
    header = "// :edges ($w)-[:NEAR]->(links), (previous.word)-[:EDIT]-(word)\n// Text.\n"
    query = load_user_query(f"{header}RETURN 1")
    records = [{"word": "a", "links": ["b", None, "x"]}, {"word": "c", "links": None}]
    assert query.description == "Text."
    assert [
        (pattern.is_directed, list(pattern.iter_word_pairs(records, {"w": "x"})))
        for pattern in query.edge_patterns
    ] == [(True, [("x", "b")]), (False, [("a", "c")])]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (":param {word: 'owl', k: 3};", {"word": "owl", "k": 3}),
        (':params {"word": "\\ud83e\\udd89"}', {"word": "🦉"}),
        (":param word => 'a: b'", {"word": "a: b"}),
        ("// :param {word: 'owl', k: 3}", {"word": "cat", "k": 3, "unused": 1}),
    ],
)
def test_extract_parameters_applies_and_removes_param_line(line, expected):
    text, parameters = extract_parameters(f"{line}\nRETURN $word, $k", {"word": "cat", "unused": 1})
    assert (text.strip(), parameters) == ("RETURN $word, $k", expected)


def test_find_query_with_misspelt_name_suggests_similar_names():
    with pytest.raises(NotFoundError, match=r"Did you mean 'neighbours\.top'"):
        find_query("neighbors.top")


def test_find_query_with_missing_directory_raises(tmp_path):
    with pytest.raises(InputError, match=r"absent does not exist.*--queries"):
        find_query("neighbours.top", tmp_path / "absent")


def test_find_query_with_duplicate_names_uses_last_directory(tmp_path, monkeypatch):
    for directory_name in ("first", "second", "argument"):
        (tmp_path / directory_name / "neighbours").mkdir(parents=True)
        (tmp_path / directory_name / "neighbours/top.cypher").write_text(directory_name)
    monkeypatch.setenv("WORDSTRATA_QUERIES", f"{tmp_path}/first{os.pathsep}{tmp_path}/second")
    assert find_query("neighbours.top").text == "second"
    assert find_query("neighbours.top", [tmp_path / "argument"]).text == "argument"
    assert load_builtin_query("neighbours.top").is_builtin


def test_list_queries_with_hidden_file_omits_it(tmp_path):
    (tmp_path / "pack").mkdir()
    for file_name in ("visible.cypher", ".hidden.cypher"):
        (tmp_path / "pack" / file_name).write_text("RETURN 1")
    names = list_queries(tmp_path).get_column("name")
    assert [name for name in names if name.startswith("pack.")] == ["pack.visible"]


def test_bind_parameters_with_omitted_setting_adds_default():
    parameters = load_builtin_query("neighbours.top").bind_parameters({"at": "a", "word": "b"})
    assert parameters == {"at": "a", "word": "b", "k": 10}


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("neighbours.top", {"at": "base"}, "needs 'word'.*-p at=base -p word=owl -p k=10"),
        ("neighbours.within", {"wor": "owl"}, "no parameter 'wor'.*-p words=hawk,banjo"),
        ("communities.members", {"at": "base"}, "needs 'community'"),
    ],
)
def test_bind_parameters_with_missing_or_unknown_name_raises(name, parameters, message):
    with pytest.raises(InputError, match=message):
        load_builtin_query(name).bind_parameters(parameters)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("at", "007", "007"),
        ("k", "3", 3),
        ("run", "1", "1"),
        ("words", "null", "null"),
        ("words", "null, owl", ["null", "owl"]),
        ("words", '["a,b"]', ["a,b"]),
    ],
)
def test_query_parse_parameter_with_example_uses_its_type(name, text, expected):
    assert load_builtin_query("neighbours.within").parse_parameter(name, text) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("n", "2", 2),
        ("n", "NaN", "NaN"),
        ("n", "a b", "a b"),
        ("word", "1984", "1984"),
        ("word2", "1984", "1984"),
        ("word_b", "null", "null"),
        ("word_count", "50", 50),
        ("words_per_row", "5", 5),
    ],
)
def test_parse_parameter_without_example_decodes_json_except_words(name, text, expected):
    assert parse_parameter(name, text) == expected


def test_bind_parameters_user_query_with_community_uses_its_default(load_user_query):
    query = load_user_query(":param {community: 3}\nRETURN $community")
    assert query.bind_parameters({}) == {"community": 3}


@pytest.mark.parametrize(
    ("example", "name", "text", "expected"),
    [
        ("{word_count: 10}", "word_count", "50", 50),
        ("{}", "word_count", "50", 50),
        ("{words: 10}", "words", "50", 50),
        ("{run: 1}", "run", "2", 2),
        ("{}", "run", "2", 2),
        ("{ids: [1]}", "ids", "3, 4", [3, 4]),
        ("{words: ['owl']}", "words", "1984,owl", ["1984", "owl"]),
        ("{word: 'owl'}", "word", "1984", "1984"),
        ("{word: null}", "word", "1984", "1984"),
    ],
)
def test_query_parse_parameter_user_query_uses_only_its_example(
    load_user_query, example, name, text, expected
):
    assert load_user_query(f":param {example}\nRETURN 1").parse_parameter(name, text) == expected


@pytest.mark.parametrize(
    ("query_name", "name", "expected"),
    [("versions.log", "run", "1"), ("versions.diff", "words", ["1"])],
)
def test_query_parse_parameter_builtin_null_default_keeps_text(query_name, name, expected):
    assert load_builtin_query(query_name).parse_parameter(name, "1") == expected
