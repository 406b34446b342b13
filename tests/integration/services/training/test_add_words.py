"""`add_words` embeds new words in a run and keeps the vectors of its existing words."""

import pandas as pd
import pytest

from support.samples import WORDS, find_nearest_words, make_features
from support.synthetic import CLUSTER_SIZE
from support.training import MINIMAL_HMSGE, interrupt_after_step
from wordstrata import HMSGE, ConflictError


def test_train_add_words_embeds_new_words_and_keeps_existing_vectors(workspace):
    new_words = WORDS[::CLUSTER_SIZE]
    old_words = [word for word in WORDS if word not in new_words]
    for modality, vectors in make_features().items():
        workspace.ingest(vectors, modality, words=old_words)
    workspace.train(HMSGE(iterations=1), "base", keep="final")
    run = workspace.train(HMSGE(), "grown", from_="base", add_words="all")
    assert (run.changed, run.ref, run.versions) == (False, "base/joint@1", [])
    for modality, vectors in make_features().items():
        workspace.ingest(vectors, modality, replace=True)
    assert workspace.train(HMSGE(), "single", from_="base", add_words=["w12"]).words == 56
    with interrupt_after_step(1):
        workspace.train(HMSGE(), "grown", from_="base", add_words="all")
    assert workspace.resume("grown").inferred["visual"] == ["w00"]

    for graph in ("text", "visual", "joint"):
        old_vectors = workspace.vectors(f"base/{graph}")
        assert workspace.vectors(f"grown/{graph}").loc[old_words].equals(old_vectors)
    diff = workspace.diff("base", "grown")
    assert diff.words_added == new_words
    assert (diff.words["change"].max(), len(diff.communities)) == (0, 0)
    neighbours = find_nearest_words(workspace.vectors("grown"), 5)
    for cluster, word in enumerate(new_words):
        assert {WORDS.index(other) // CLUSTER_SIZE for other in neighbours[word]} == {cluster}
    assert workspace.train(HMSGE(), "next", from_="grown").words == 60


def test_train_add_words_with_changed_existing_words_raises_conflict(workspace):
    text, visual = make_features().values()
    workspace.ingest(text, "text", words=WORDS[:50])
    workspace.ingest(visual, "visual", words=WORDS[:50])
    workspace.train(MINIMAL_HMSGE, "base")
    for modality, vectors, changed_word in (
        ("visual", visual | {"w00": visual["w01"]}, "w00"),
        ("text", text | {"w07": text["w30"]}, "w07"),
    ):
        workspace.ingest(vectors, modality, replace=True)
        with pytest.raises(ConflictError, match=f"'{changed_word}' differ.*--update"):
            workspace.train(HMSGE(), "grown", from_="base", add_words="all")
    workspace.ingest(text, "text", replace=True)
    modalities = "text,visual=input/visual@0"
    run = workspace.train(HMSGE(), "grown", from_="base", add_words="all", modalities=modalities)
    assert run.words == 60


def test_train_add_words_with_new_features_is_accepted(workspace):
    def build_norms(word_indices):
        triples = [
            (WORDS[index], f"f{index + offset}", offset + 1)
            for index in word_indices
            for offset in range(3)
        ]
        return pd.DataFrame(triples, columns=["word", "feature", "value"])

    workspace.ingest(build_norms(range(20)), "norms")
    workspace.train(MINIMAL_HMSGE, "base")
    workspace.ingest(build_norms(range(20, 24)), "norms", add=True)
    assert workspace.train(HMSGE(), "grown", from_="base", add_words="all").words == 24
