"""The checkpoint of the graph convolutional network."""

import copy

import numpy as np
import pytest

from support.in_memory import build_inputs, generate_labels, generate_words
from support.synthetic import make_clustered_features
from wordstrata import GCN
from wordstrata.core.progress import ignore_progress
from wordstrata.embedding.loop import run_step
from wordstrata.embedding.registry import create_fusion_learner


@pytest.fixture(scope="module")
def learner():
    inputs = build_inputs(make_clustered_features(36, 8))
    method = GCN(dimensions=5, steps=2)
    return create_fusion_learner(
        method, generate_words(36), inputs, "cpu", labels=generate_labels(36)
    )


def test_run_step_without_checkpoint_returns_the_stored_array_names_and_shapes(learner):
    checkpoint = run_step(learner, 0, {}, 0, ignore_progress)["joint"].checkpoint
    assert [(key, array.shape) for key, array in checkpoint.items()] == [
        ("0.bias", (5,)),
        ("0.lin.weight", (5, 8)),
        ("1.bias", (3,)),
        ("1.lin.weight", (3, 5)),
    ]


def test_run_step_with_checkpoint_does_not_modify_it(learner):
    contents = run_step(learner, 0, {}, 0, ignore_progress)
    expected = copy.deepcopy(contents["joint"].checkpoint)
    run_step(learner, 1, contents, 0, ignore_progress)
    np.testing.assert_equal(contents["joint"].checkpoint, expected)
