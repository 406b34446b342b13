"""The Map view's attributes and exports, on inputs with unusual words and without edges."""

import numpy as np
import pandas as pd
import pytest

from support.explorer_client import create_client, find_unescaped
from support.map_client import read_key, read_listed_words, read_points
from wordstrata.explorer import map_layout
from wordstrata.explorer.views import word_map
from wordstrata.ingest.formats.word_list import read_words

WORDS = ["=1+1", "Tiger", "a, b", "bat_(animal)", "ice cream", "owl", 'say "hi"']


@pytest.fixture(scope="module")
def client(module_workspace, neo4j_server):
    """`large` has no stored edges, as an input of over 50,000 words has none."""
    vectors = np.random.default_rng(0).random((len(WORDS), 6))
    module_workspace.ingest(dict(zip(WORDS, vectors, strict=True)), "text")
    module_workspace.ingest(dict(zip(WORDS, vectors, strict=True)), "large")
    neo4j_server.run_query(
        "MATCH (version:GraphVersion {ref: 'input/large@0'}) SET version.edges = 0 "
        "WITH version MATCH (:Meaning {version: version.id})-[edge:NEAR]->() DELETE edge"
    )
    module_workspace.ingest({"single": [1.0, 2.0]}, "single")
    edges = pd.DataFrame({"source": ["a", "b", "c"], "target": ["b", "c", "d"]})
    module_workspace.ingest(edges, "links", graph=True)
    rng = np.random.default_rng(0)
    for modality, indices in (("old", range(20)), ("new", range(2, 23))):
        module_workspace.ingest({f"w{index}": rng.normal(size=4) for index in indices}, modality)
    module_workspace.ingest({"a, b\t=1": [1.0, 2.0]}, "separators")
    attributes = {"word": WORDS[:4], "x": [1.5, 3, None, 2], "<kind>": ["=a", "b", "b", None]}
    module_workspace.annotate(pd.DataFrame(attributes))
    return create_client(module_workspace)


def test_map_of_input_without_edges_equals_map_with_stored_edges(client):
    assert read_points(client, "at=input/large") == read_points(client, "at=input/text")


@pytest.mark.parametrize(("modality", "words"), [("single", ["single"]), ("links", list("abcd"))])
def test_map_of_single_word_or_ingested_graph_positions_every_word(client, modality, words):
    positions = read_points(client, f"at=input/{modality}&word={words[0]}&colour=movement")
    assert list(positions) == words
    assert np.isfinite(list(positions.values())).all()


def test_map_on_unrelated_anchor_reports_words_without_position(client):
    assert "Words not drawn: 4." in client.get("/map?at=input/links&anchor=input/text").text


def test_map_of_movement_since_unrelated_version_has_only_new_words(client):
    page_text = client.get("/map?at=input/text&colour=movement&since=input/old&community=0").text
    assert list(read_key(page_text)) == ["not in input/old@0"]


def test_map_with_too_many_words_shows_limit(client, monkeypatch):
    monkeypatch.setattr(map_layout, "MAX_MAP_WORDS", 6)
    monkeypatch.setattr(word_map, "read_map_graph", map_layout.read_map_graph.__wrapped__)
    assert "at most 6 words" in client.get("/map?at=input/text").text


def test_map_coloured_by_number_ranks_words_and_counts_missing_values(client):
    page_text = client.get("/map?at=input/text&colour=attribute:x").text
    assert read_key(page_text) == {"3": "1", "2": "1", "1.5": "1", "no value": "4"}
    assert read_listed_words(page_text)[:3] == ["Tiger", "bat_(animal)", "=1+1"]


def test_map_coloured_by_category_selects_its_words(client):
    page_text = client.get("/map?at=input/text&colour=attribute:<kind>&category=value:b").text
    assert read_key(page_text) == {"b": "2", "=a": "1", "no value": "4"}
    assert sorted(read_listed_words(page_text)) == ["Tiger", "a, b"]
    assert "<kind>" not in page_text


def test_map_key_entry_narrows_lasso_unless_it_has_none_of_its_words(client):
    x, y = read_points(client, "at=input/text")["Tiger"]
    lasso = "_".join(map(str, [x - 1e-4, y - 1e-4, x + 1e-4, y - 1e-4, x, y + 1e-4]))
    page_text = client.get(f"/map?at=input/text&colour=attribute:<kind>&lasso={lasso}").text
    assert read_key(page_text) == {"b": "1 of 2", "=a": "1", "no value": "4"}
    urls = find_unescaped(r'id="entry-[01]".*?href="(.*?)"', page_text)
    assert [read_listed_words(client.get(url).text) for url in urls] == [["Tiger"], ["=1+1"]]


def test_map_of_movement_lists_changed_neighbours_of_diff(client, module_workspace):
    row = module_workspace.diff("input/old", "input/new").words.iloc[0]
    page_text = client.get(
        f"/map?at=input/new&colour=movement&since=input/old&word={row.word}"
    ).text
    [card_text] = find_unescaped(r'id="found-word"(.*?)</section>', page_text)
    assert row.gained
    for kind in ("gained", "lost"):
        assert find_unescaped(rf'class="chip {kind}"[^>]*>. (.*?)</a>', card_text) == row[kind]


def test_map_after_annotation_shows_new_attribute(client, module_workspace):
    client.get("/map?at=input/single")
    module_workspace.annotate(pd.DataFrame({"word": ["single"], "size": ["small"]}))
    assert read_key(client.get("/map?at=input/single&colour=size").text) == {"small": "1"}


@pytest.mark.parametrize(
    ("arguments", "expected_status", "message"),
    [
        ("colour=attribute:absent", 200, "has the attribute 'absent'"),
        ("community=99", 200, "in the selected community, '99'"),
        ("lasso=0_0_1_0_0_1&lasso_at=deleted", 200, "The lasso cannot be restored"),
        ("lasso=0_0_1_nan_0_1", 400, "lasso must be the coordinates"),
        ("lasso=0_0_1", 400, "lasso must be the coordinates"),
        ("colour=movement&since=absent", 404, "There is no absent"),
        ("word=owll", 200, "has no word 'owll'"),
    ],
)
def test_map_with_inapplicable_argument_names_it(client, arguments, expected_status, message):
    response = client.get(f"/map?at=input/text&{arguments}")
    assert response.status_code == expected_status
    assert message in find_unescaped(r'role="alert">(.*?)</div>', response.text)[0]


@pytest.mark.parametrize(("text", "word"), [(" tiger ", "Tiger"), ("ice_cream", "ice cream")])
def test_map_finds_spelling_that_word_view_accepts(client, text, word):
    page_text = client.get("/map", query_string={"at": "input/text", "word": text}).text
    assert find_unescaped(r'id="found-word".*?<h2>(.*?)</h2>', page_text) == [word]


def test_copied_word_list_has_one_cell_per_word(client):
    assert client.get("/map/words.txt?at=input/separators").text == "a, b\\t=1\n"


def test_word_view_without_word_selects_word_that_contains_comma(client):
    page_text = client.get("/word?at=input/separators").text
    assert find_unescaped(r'data-word="(.*?)"', page_text) == ["a, b\t=1"]


def test_word_view_of_input_without_edges_labels_neighbours_as_computed(client):
    page_text = client.get("/word?run=input&word=owl").text
    titles = find_unescaped(r'<h2 id="title-(.*?)</h2>', page_text)
    assert [title.partition('"')[0] for title in titles if "computed" in title] == ["large"]


def test_map_exports_have_all_pages_and_are_word_lists(client, monkeypatch, write_file):
    monkeypatch.setattr(word_map, "PAGE_ROW_COUNT", 4)
    arguments = "at=input/text&colour=attribute:x"
    pages = [read_listed_words(client.get(f"/map?{arguments}&page={page}").text) for page in (1, 2)]
    path = write_file("words.csv", client.get(f"/map/words.csv?{arguments}").data)
    table = pd.read_csv(path)
    assert table["word"][2] == "'=1+1"
    assert table["attribute:x"].dropna().tolist() == [3, 2, 1.5]
    assert read_words(path) == [*pages[0], *pages[1]]
    assert client.get(f"/map/words.txt?{arguments}").text.splitlines() == table["word"].tolist()
