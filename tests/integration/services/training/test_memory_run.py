"""`fit_embedding` and `EmbeddingTransformer` give the vectors of stored runs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from support.corpus import generate_lines
from support.custom_method import Diffusion
from support.samples import WORDS, make_features
from wordstrata import HMSGE, EmbeddingTransformer, SkipGram, fit_embedding
from wordstrata.embedding.registry import list_method_classes

FAST_SETTINGS = {"hmsge": {"dimensions": 8}, "sae": {"steps": 3}, "gcn": {"steps": 2}}
FUSION_METHODS = [
    method_class(**FAST_SETTINGS.get(method_class.name, {}))
    for method_class in list_method_classes()
    if not method_class.learns_from_corpus
]
LABELS = {word: f"k{index // 12}" for index, word in enumerate(WORDS)}


def build_sources():
    """Return modalities with other spellings, two senses, missing words, and a duplicate vector."""
    text, visual = (pd.DataFrame(rows).T for rows in make_features().values())
    text.loc["w20"] = text.loc["w21"]
    text = text.rename({"w03": "W03", "w04": "bat"}).drop("w05")
    return {"visual": visual.rename({"w04": "bat_(animal)", "w05": "bat_(club)"}), "text": text}


SOURCES = build_sources()


@pytest.fixture(scope="module")
def stored_inputs(module_workspace):
    for name, source in SOURCES.items():
        module_workspace.ingest(source, name)
    return module_workspace


def assert_equals_stored_run(workspace, method, name, sources=SOURCES, **options):
    workspace.train(method, name, modalities=list(sources), keep="final", **options)
    vectors = fit_embedding(method, sources, **options)
    pd.testing.assert_frame_equal(vectors, workspace.vectors(name), check_exact=True)


@pytest.mark.parametrize(
    "method",
    [*FUSION_METHODS, PCA(4, svd_solver="randomized"), Diffusion()],
    ids=lambda method: type(method).__name__,
)
def test_fit_embedding_for_each_method_equals_the_stored_run(stored_inputs, method):
    labels = LABELS if getattr(method, "requires_labels", False) else None
    assert_equals_stored_run(stored_inputs, method, type(method).__name__, labels=labels, seed=3)


def test_fit_embedding_with_graph_subset_and_shuffle_equals_the_stored_run(stored_inputs):
    graph = nx.relabel_nodes(nx.barabasi_albert_graph(50, 2, seed=0), dict(enumerate(WORDS[6:])))
    stored_inputs.ingest(graph, "graph")
    sources, options = SOURCES | {"graph": graph}, {"words": WORDS[10:], "shuffle": "visual"}
    assert_equals_stored_run(stored_inputs, HMSGE(dimensions=8), "graph", sources, **options)


def test_fit_embedding_with_grounded_skipgram_equals_the_stored_run(stored_inputs):
    lines = [line.replace("w0", "w") for line in generate_lines(200, 0)]
    method = SkipGram(dimensions=8, epochs=1, threads=1)
    stored_inputs.train(method, "skipgram", corpus=lines, visual="visual")
    vectors = fit_embedding(method, {"visual": SOURCES["visual"]}, corpus=lines)
    pd.testing.assert_frame_equal(vectors, stored_inputs.vectors("skipgram"), check_exact=True)


def test_transform_with_new_words_equals_add_words(stored_inputs):
    method, new_words, old_words = HMSGE(dimensions=8), ["w00", "w30", "w50"], WORDS[6:30]
    stored_inputs.train(method, "old", modalities=list(SOURCES), words=old_words, keep="final")
    stored_inputs.train(HMSGE(), "new", from_="old", add_words=new_words)
    transformer = EmbeddingTransformer(method, words=old_words).fit(SOURCES)
    new_sources = {name: frame[frame.index.isin(new_words)] for name, frame in SOURCES.items()}
    expected = stored_inputs.vectors("new").loc[new_words]
    np.testing.assert_allclose(transformer.transform(new_sources), expected, atol=1e-4)
