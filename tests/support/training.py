"""Settings, inputs and checks that the tests of training and edits share."""

from contextlib import contextmanager

import pytest

from support.patching import SimulatedInterrupt, raise_interrupt, run_after_call
from support.samples import WORDS
from support.synthetic import CLUSTER_SIZE
from wordstrata import GCN, HMSGE, GraphSettings
from wordstrata.graphstore import version_writer
from wordstrata.graphstore.versions import Version

MINIMAL_HMSGE = HMSGE(dimensions=8, iterations=0, joint_iterations=0)
"""Two steps: one for the modality graphs, and one for the joint graph."""

RELEASED_HMSGE = HMSGE(
    dimensions=80,
    iterations=2,
    first_steps=5,
    rate=0.01,
    whitening=0.42,
    smoothing=0.56,
    multiscale=False,
    modality=GraphSettings(alpha=0.2, beta=0.6, mu=0.9, steps=7, edge_term=0.006),
    joint=GraphSettings(alpha=0.3, steps=15, edge_term=0.025),
)
"""The defaults of 0.5.0, as the changelog gives them."""

SMALL_GCN = GCN(steps=5, iterations=2, dimensions=8)


@contextmanager
def interrupt_after_step(step_number):
    """Interrupt the enclosed training after it publishes step `step_number`, counted from 1."""
    with (
        run_after_call(version_writer, "publish_step", step_number, raise_interrupt),
        pytest.raises(SimulatedInterrupt),
    ):
        yield


def write_labels(path, words=WORDS):
    """Write the synthetic cluster of each of `words` as its category, and return `path`."""
    path.write_text("".join(f"{word},k{int(word[1:]) // CLUSTER_SIZE}\n" for word in words))
    return path


def satisfies_edits(neighbours, links, cuts):
    """Return whether linked words are mutual neighbours, and cut words are not neighbours."""
    return all(
        first in neighbours[second] and second in neighbours[first] for first, second in links
    ) and not any(
        first in neighbours[second] or second in neighbours[first] for first, second in cuts
    )


def make_version(run, graph, degree=10):
    """Return the description of iteration 0 of a graph with `degree` edges for each word."""
    return Version(
        id=1,
        ref=f"{run}/{graph}@0",
        run=run,
        graph=graph,
        iteration=0,
        word_count=len(WORDS),
        edge_count=degree * len(WORDS),
        dimensions=8,
        hash="hash",
        edit_count=0,
        recall=None,
    )
