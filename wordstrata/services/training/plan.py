"""The method-independent description of a run that the training loop executes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from wordstrata.core.errors import InputError
from wordstrata.embedding.base import Learner
from wordstrata.graphstore.checkpoints import has_checkpoint
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.verification import VerifyingReader
from wordstrata.graphstore.versions import Version


class MatchReport(TypedDict, total=False):
    """The fields of `results.Run` that describe how the run's words matched its inputs."""

    shuffled: list[str]
    inferred: dict[str, list[str]]
    borrowed: dict[str, dict[str, str]]
    matches: dict[str, list[str]]
    missing: list[str]


@dataclass(frozen=True)
class RunOrigin:
    """The version that `from_` names.

    Attributes
    ----------
    version
        The version from which the new run continues.
    run
        The run or edit that holds `version`.
    """

    version: Version
    run: RunRecord


@dataclass(frozen=True, kw_only=True)
class TrainingPlan(ABC):
    """A run whose arguments are resolved, and whose input vectors are not yet read.

    Attributes
    ----------
    record
        The record of the run.
    readers
        The reader of the version that serves as each modality.
    start_versions
        For a new run that continues another, the version from which each graph continues.
    is_up_to_date
        Whether the run has `update` or `add_words`, and needs no version of its own.
    """

    record: RunRecord
    readers: Mapping[str, VerifyingReader]
    start_versions: Mapping[str, Version] = field(default_factory=dict)
    is_up_to_date: bool = False

    @property
    def input_versions(self) -> dict[str, Version]:
        """The version that serves as each modality."""
        return {modality: reader.version for modality, reader in self.readers.items()}

    @abstractmethod
    def create_learner(self, device: str) -> Learner:
        """Read the input vectors, and bind the method to them.

        Parameters
        ----------
        device
            The name of the torch device, or "auto".

        Returns
        -------
        Learner
            The learner of the run.

        Raises
        ------
        InputError
            If the method cannot train on the inputs.
        """

    @abstractmethod
    def build_match_report(self) -> MatchReport:
        """Return how the run's words matched the words of its inputs."""


def require_checkpoint(database: Database, version: Version) -> None:
    """Raise InputError unless `database` holds the checkpoint that continuing `version` needs."""
    if not has_checkpoint(database, version):
        raise InputError(
            f"`from_` (--from) {version.ref} has no checkpoint. Only the latest version of a run "
            "has one: continue from that version, or from an edit of it."
        )
