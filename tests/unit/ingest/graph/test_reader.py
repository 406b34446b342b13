"""Every form of a graph gives the edges that it lists, or an error that names the cause."""

import json
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from support.graphs import index_weights, read_weights
from support.reading import read_source
from wordstrata import InputError
from wordstrata.core.query_result import QueryResult
from wordstrata.ingest import limits
from wordstrata.ingest.errors import EmptySourceError

WEIGHTS = {("owl", "hawk"): 3.0, ("owl", "night"): 0.1, ("cat", "owl"): 2.5, ("hawk", "owl"): 1.0}
ROWS = [(*pair, weight) for pair, weight in WEIGHTS.items()]
FRAME = pd.DataFrame(ROWS, columns=["source", "target", "weight"])
NETWORK = nx.from_pandas_edgelist(FRAME, edge_attr=True, create_using=nx.DiGraph)
NODES = list(NETWORK)
MATRIX = nx.to_scipy_sparse_array(NETWORK)
BODY = FRAME.to_csv(index=False, header=False)

FILE_WRITERS = {
    "plain.csv": lambda path: FRAME.to_csv(path, index=False),
    "index.csv": FRAME.to_csv,
    "reordered.csv": lambda path: FRAME[["weight", "target", "source"]].to_csv(path, index=False),
    "headerless.tsv": lambda path: FRAME.to_csv(path, sep="\t", index=False, header=False),
    "german.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=",", index=False),
    "numbered.csv": lambda path: pd.DataFrame(ROWS).to_csv(path),
    "cues.csv": lambda path: path.write_text(f"Free association\n\ncue,response,count\n{BODY}"),
    "sheet.csv": lambda path: path.write_text(f"Norms,,\nfrom,to,n\n{BODY}Source: lab,,\n"),
    "unknown.csv": lambda path: path.write_text(f"von,nach,Gewicht\n{BODY}"),
    "comments.txt": lambda path: path.write_text(f"# A graph\n{BODY.replace(',', ' ')}"),
    "a.csv.gz": lambda path: FRAME.to_csv(path, index=False),
    "a.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "a.parquet": FRAME.to_parquet,
    "a.json": lambda path: FRAME.to_json(path, orient="records"),
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "node_link.json": lambda path: path.write_text(json.dumps(nx.node_link_data(NETWORK))),
    "a.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "adjacency.csv": nx.to_pandas_adjacency(NETWORK).to_csv,
    "a.edgelist": lambda path: nx.write_edgelist(NETWORK, path),
    "a.graphml": lambda path: nx.write_graphml(NETWORK, path),
    "a.gexf": lambda path: nx.write_gexf(NETWORK, path),
    "a.gml": lambda path: nx.write_gml(NETWORK, path),
}
OBJECTS = {
    "tuples": ROWS,
    "header_row": [list(FRAME), *ROWS],
    "frame": FRAME,
    "unnamed_frame": pd.DataFrame(ROWS),
    "series": pd.Series(WEIGHTS),
    "columns": FRAME.to_dict("list"),
    "records": FRAME.to_dict("records"),
    "pairs": WEIGHTS,
    "nested": {"owl": {"hawk": 3, "night": 0.1}, "cat": {"owl": 2.5}, "hawk": {"owl": 1}},
    "networkx": NETWORK,
    "edge_view": NETWORK.edges,
    "edge_data": NETWORK.edges(data=True),
    "dict_of_dicts": nx.to_dict_of_dicts(NETWORK),
    "adjacency_frame": nx.to_pandas_adjacency(NETWORK),
    "sparse": (NODES, MATRIX),
    "dense": (np.array(NODES), MATRIX.toarray()),
    "lists": (NODES, MATRIX.toarray().tolist()),
    "unknown_columns": FRAME.set_axis([*"abn"], axis=1).to_dict("list"),
    "edge_records": {"name": "norms", "links": FRAME.to_dict("records")},
    "query": QueryResult(["a", "b.name", "r.n"], [[{"name": a}, b, n] for a, b, n in ROWS]),
}


@pytest.mark.parametrize("name", FILE_WRITERS)
def test_read_graph_file_gives_its_edges(tmp_path, name):
    FILE_WRITERS[name](tmp_path / name)
    modality = read_source(tmp_path / name, graph=True).modality
    assert index_weights(modality) == WEIGHTS
    assert modality.compute_hash() == read_source(ROWS, graph=True).modality.compute_hash()


@pytest.mark.parametrize("name", OBJECTS)
def test_read_graph_object_gives_its_edges(name):
    assert read_weights(OBJECTS[name]) == WEIGHTS


def test_read_graph_matrix_takes_row_words(tmp_path):
    sparse.save_npz(tmp_path / "a.npz", MATRIX)
    assert read_weights(tmp_path / "a.npz", row_words=NODES) == WEIGHTS
    assert read_weights(MATRIX, row_words=NODES) == WEIGHTS


@pytest.mark.parametrize(
    ("text", "options", "expected_pairs"),
    [
        ("owl,bird\nhawk,bird\n", {}, "owl>bird hawk>bird"),
        ("parent,child\nbird,owl\nbird,hawk\n", {}, "bird>owl bird>hawk"),
        ("synset\tparent\nn1\tn2\nn3\tn2\n", {}, "n1>n2 n3>n2"),
        ("head,tail\ntail,dog\ndog,head\n", {}, "head>tail tail>dog dog>head"),
        ("child,toy\nowl,bird\ncat,pet\n", {}, "child>toy owl>bird cat>pet"),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', {}, "a>b b>c"),
        ("Paris,France\nowl,bird\ncat,pet\n", {"word_column": 1}, "Paris>France owl>bird cat>pet"),
        ("Animal,Kind\nowl,bird\ncat,pet\n", {"word_column": "Animal"}, "owl>bird cat>pet"),
        ("Paris,France\ncity,Paris\n", {}, "Paris>France city>Paris"),
        ("Norms\nsource,target\nowl,bird\n", {}, "owl>bird"),
        ("owl\ncat,owl\ndog,cat\n", {}, "cat>owl dog>cat"),
        ("```csv\nowl,bird\ncat,pet\n```\n", {}, "owl>bird cat>pet"),
        ("a -> b\nb -> c\n", {}, "a>b b>c"),
        ("0 1\n1 2\n2 0\n", {}, "0>1 1>2 2>0"),
        ("# FromNodeId\tToNodeId\n7\t007\n7\t8\n", {}, "7>007 7>8"),
        ("owl,is_a,bird\nhawk,is_a,bird\nbird,has,wing\n", {}, "owl>bird hawk>bird bird>wing"),
        ("owl,is_a,bird\ncat,is_a,pet\n", {}, "owl>bird cat>pet"),
        ("owl,bird,is_a\nbird,wing,has\n", {}, "owl>bird bird>wing"),
        ("subject,predicate,object\nowl,eats,mouse\n", {}, "owl>mouse"),
        ("subject,cue,response\n1,owl,night\n2,owl,NA\n", {}, "owl>night"),
        ("word,parents\nowl,bird;hunter\ncat,\"['pet']\"\n", {}, "owl>bird owl>hunter cat>pet"),
        ('a,"b, c"\nb,c\nc,"Paris, Texas"\n', {}, "a>b a>c b>c c>Paris,_Texas"),
        (
            "cue,R1,R2\nowl,night,hoot\ncat,dog,\n",
            {"feature_column": "R1,R2"},
            "owl>night owl>hoot cat>dog",
        ),
        ("x,y,z\na,b,-1\n", {"word_column": "y", "value_column": "none"}, "b>a"),
    ],
)
def test_read_graph_unweighted_table_gives_its_pairs(write_file, text, options, expected_pairs):
    pairs = [tuple(pair.replace("_", " ").split(">")) for pair in expected_pairs.split()]
    assert read_weights(write_file("a.csv", text), **options) == dict.fromkeys(pairs, 1)


def test_read_graph_reports_what_it_dropped(write_file):
    text = "cue,response,count,note\na,b,2,x\na,b,2,x\nc,c,1,y\nb,d,0,y\ne,,,\nf,NA,7,\n"
    result = read_source(write_file("a.csv", text), graph=True)
    assert (result.modality.words, index_weights(result.modality)) == ([*"abcde"], {("a", "b"): 2})
    report = result.report
    assert (report.repeats, report.self_loops, report.zero_weights, report.isolated) == (1, 1, 1, 3)
    assert report.ignored == ["column 4 (note)"]
    assert report.skipped == [{"item": "row 7 (f)", "reason": "the target is missing"}]
    assert report.roles["weight"] == "column 3 (count)"
    assert report.first_row == {"source": "a", "target": "b", "weight": 2}


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(1, 9)), max_size=20),
    st.booleans(),
)
def test_read_graph_with_sum_equals_networkx_adjacency(rows, undirected):
    rows = [(6, 7, 1), *rows]
    network = nx.MultiGraph() if undirected else nx.MultiDiGraph()
    network.add_weighted_edges_from(rows)
    entries = nx.to_pandas_adjacency(network).stack().items()
    expected = {(str(a), str(b)): weight for (a, b), weight in entries if weight and a != b}
    assert read_weights(rows, sum=True, undirected=undirected) == expected
    assert read_weights(network, sum=True) == expected


@pytest.mark.parametrize(("option", "expected"), [("average", 3), ("keep_first", 4), ("sum", 6)])
def test_read_graph_merges_repeated_edges_by_option(option, expected):
    assert read_weights([("a", "b", 4), ("a", "b", 2)], **{option: True}) == {("a", "b"): expected}


def test_read_graph_with_sum_counts_unweighted_rows():
    responses = [("owl", "night"), ("owl", "hawk"), ("owl", "night")]
    assert read_weights(responses, sum=True) == Counter(responses)


def test_read_graph_filter_gives_induced_subgraph():
    assert read_weights(ROWS, limit=2) == {("owl", "hawk"): 3, ("hawk", "owl"): 1}
    result = read_source(ROWS, graph=True, selected_words=["Cat", "bird"], aliases={"owl": "bird"})
    assert (index_weights(result.modality), result.report.passed_over) == (
        {("cat", "bird"): 2.5},
        3,
    )


def test_read_modality_networkx_graph_needs_no_option():
    network = nx.Graph([(1, (2, 3), {"weight": 2}), (1, "x", {"n": 5})])
    network.add_node("alone")
    result = read_source(network)
    assert (result.modality.words, result.report.missing_cells) == (
        ["(2, 3)", "1", "alone", "x"],
        1,
    )
    assert index_weights(result.modality)["x", "1"] == 1
    assert read_weights(network, value_column="n")["x", "1"] == 5


def test_read_graph_mapping_keeps_isolated_words_and_literal_text():
    modality = read_source({"a": ["b;c", "NA"], "d": []}, graph=True).modality
    assert modality.words == ["NA", "a", "b;c", "d"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,1\nb,c,-2\n", r"'b' to 'c' \(row 2\) has the weight -2"),
        ("a,b,1\nb,c,\n", r"'b' to 'c' \(row 2\) has no weight"),
        ("a,b,1\nb,c,2\nc,d,many\n", "row 3, column 3: expected a number"),
        ("a,b,1\na,b,2\n", r"\(row 1\) has the weight 1.0, but .* \(row 2\) has 2.0.*--sum"),
        ("a,b,1\n,c,2\n", "row 2: the source is empty"),
        ("a,b\nb,c\nc,d,e\n", "row 3 has 3 cells"),
        ("source,target,weight\na,b,0,5\nb,c,1,5\n", "row 2 has 4 cells"),
        ("cue,response,R123,N\na,b,1,9\n", "contains the edges' weights.*--value-column"),
        ("source,target,distance\na,b,1\n", "A weight is larger for closer words"),
        ("owl\nice cream\ncat\n", "has one column"),
        ("a,b,x\nc,d,x\n", "contains the edges' sources.*--word-column"),
        ("owl,0.1,0.2\ncat,0.3,0.4\n", "contains the edges' sources"),
        ("animal,kind\n" + "owl,bird\n" * 10, "could be a header or an edge"),
        ("Paris,France\nowl,bird\ncat,pet\n", "'France'.*could be a header or an edge"),
        ("Norms\nowl,bird\ncat,pet\n", "'Norms', could be a title or a word without edges"),
        ("Free association,,\nNorms,,\nowl,bird,2\ncat,pet,1\n", "'Norms', could be a title"),
    ],
)
def test_read_graph_invalid_table_names_cause(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_weights(write_file("a.csv", text))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (MATRIX, {}, "contains no words"),
        ((NODES[:3], MATRIX), {}, r"each of its 3 words.*\(4, 4\)"),
        ((["a", "a", "b", "c"], MATRIX), {}, "several nodes whose text is 'a'"),
        ((NODES, MATRIX * np.inf), {}, "has the weight inf"),
        (nx.Graph([(1, "1")]), {}, "several nodes whose text is '1'"),
        (nx.Graph([(1, 2, {"weight": "high"})]), {}, "'high', which is not a number"),
        (NETWORK, {"value_column": "n"}, "no edge of The graph has that attribute"),
        (NETWORK, {"word_column": 1}, "does not apply to a networkx graph"),
        (QueryResult(["a", "b"], [[{"id": 1}, "x"]]), {}, "has no `word`, `text` or `name`"),
        ([("a", "b", 1e308)] * 2, {"sum": True}, "overflows"),
        ([("a\nb", "c")], {}, "must be one line"),
        (QueryResult([*"abn"], [["x", ["y", "z"], [1, 2]]]), {"sum": True}, "several lists"),
        ((MATRIX.toarray(), NODES), {}, "several lists"),
        ({"elements": {"nodes": [{}], "edges": [{}]}}, {}, "must map each word to its targets"),
        ({"nodes": [{"name": "owl"}], "links": [{}]}, {}, "must have an `id`"),
        (7, {}, "must be a path"),
    ],
)
def test_read_graph_invalid_object_names_cause(source, options, message):
    with pytest.raises(InputError, match=message):
        read_weights(source, **options)


@pytest.mark.parametrize("name", ["a.npz", "a.graphml", "a.vec", "a.mtx"])
def test_read_graph_file_of_other_content_is_rejected(write_file, name):
    with pytest.raises(InputError, match=name):
        read_weights(write_file(name, "owl 1 2\n"))


def test_read_graph_without_edges_raises_empty_source_error(write_file):
    files = [write_file("a.csv", ""), write_file("b.csv", "term,related,weight\n")]
    files += write_file("c.csv", "source,target\n"), write_file("d.json", "")
    for source in (*files, [], FRAME[:0], nx.Graph(), QueryResult(["a", "b"], []), [("a", "a")]):
        with pytest.raises(EmptySourceError):
            read_weights(source)


def test_read_graph_over_edge_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(limits, "MAX_EDGES", 3)
    with pytest.raises(InputError, match="4 directed edges"):
        read_weights(ROWS)
