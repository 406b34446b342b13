"""Fixtures of the skip-gram tests that use the store."""

import pytest

from support.corpus import write_corpus
from support.patching import SimulatedInterrupt, raise_interrupt, run_after_call
from wordstrata.graphstore import version_writer


@pytest.fixture(scope="session")
def corpus_path(tmp_path_factory):
    """The synthetic corpus, which tests must not modify."""
    return write_corpus(tmp_path_factory.mktemp("corpus") / "text.txt")


@pytest.fixture
def train_until_interrupted():
    """A function that starts a run, and interrupts it once `epoch_count` epochs are stored."""

    def train_epochs(workspace, method, name, *, epoch_count=1, **options):
        with (
            run_after_call(version_writer, "publish_step", epoch_count, raise_interrupt),
            pytest.raises(SimulatedInterrupt),
        ):
            workspace.train(method, name, **options)

    return train_epochs
