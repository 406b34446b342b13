"""Words that no input distinguishes share a community."""

from dataclasses import replace

import numpy as np
import pytest

from support.in_memory import build_inputs, fit_graphs, generate_words, remove_rows
from support.synthetic import make_clustered_features
from wordstrata import HMSGE, SNF
from wordstrata.core.constants import EditKind
from wordstrata.embedding.duplicates import find_duplicate_groups

GROUP_IDS = np.arange(60) // 20


def build_duplicated_inputs():
    """Return three groups of 20 words with equal directions, but different norms."""
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(2, 3, 20))[:, GROUP_IDS] * rng.uniform(1, 2, (2, 60, 1))
    return build_inputs(dict(zip(("text", "visual"), vectors.astype(np.float32), strict=True)))


@pytest.mark.parametrize("method", [HMSGE(), SNF()], ids=lambda method: method.name)
def test_fit_with_identical_words_finds_one_community_per_group(method):
    for graph in fit_graphs(build_duplicated_inputs(), method).values():
        assert (
            len(set(graph.communities))
            == len(set(zip(graph.communities, GROUP_IDS, strict=True)))
            == 3
        )


def test_fit_with_edited_duplicate_does_not_tie_its_group_to_it():
    inputs, words = build_duplicated_inputs(), generate_words(60)
    inputs["text"] = replace(inputs["text"], edits={(words[0], words[59]): EditKind.LINK})
    communities = fit_graphs(inputs)["text"].communities
    assert len(set(communities[1:59])) == 3
    assert communities[0] != communities[1] or communities[59] != communities[58]


def test_find_duplicate_groups_requires_equality_in_every_modality():
    features = make_clustered_features(30, 8)
    features["text"][1:5] = features["text"][0]
    assert find_duplicate_groups(build_inputs(features).values()) is None
    features["visual"][1] = features["visual"][0]
    inputs = remove_rows(build_inputs(features), "visual", np.array([3, 4, 9]))
    groups = find_duplicate_groups(inputs.values())
    assert groups[0] == groups[1] != groups[3] == groups[4]
    assert len(set(groups)) == 28
