"""List, publish and select the versions of the ingested modalities."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event, Thread
from typing import Any, Self

import neo4j

from wordstrata.core.constants import INGEST_METHOD, INPUT_RUN, RunStatus
from wordstrata.core.progress import Advance
from wordstrata.core.records import Edges, VersionContent
from wordstrata.graphstore import version_writer
from wordstrata.graphstore.attributes import (
    AttributeChanges,
    AttributeUpdate,
    apply_attribute_update,
)
from wordstrata.graphstore.database import Database, Transaction, load_statement
from wordstrata.graphstore.draft_writer import DraftWriter, OwnershipLostError
from wordstrata.graphstore.drafts import create_drafts
from wordstrata.graphstore.provenance import IngestStep, encode_ingest_steps
from wordstrata.graphstore.reclamation import delete_abandoned_drafts
from wordstrata.graphstore.tags import read_tagged_ref, write_tag
from wordstrata.graphstore.versions import Version, VersionProblem, decode_problems, encode_problems


@dataclass(frozen=True, kw_only=True)
class InputProvenance:
    """The source of an ingested version's vectors. Unknown values are None.

    Attributes
    ----------
    model
        The name of the pretrained model that computed them.
    features
        The name of each dimension.
    model_fingerprint
        The hash of the model's weights and preprocessing. It is not stored before format 6.
    model_prompt, model_revision
        The model's prompt and revision.
    added_words_hash
        After `add` or `update`, the hash of the source's words, which identifies a replay.
    modified
        The versions from which an increment copied vectors that had been changed in place.
    """

    model: str | None = None
    features: list[str] | None = None
    model_fingerprint: str | None = None
    model_prompt: str | None = None
    model_revision: str | None = None
    added_words_hash: str | None = None
    modified: tuple[VersionProblem, ...] = ()

    @classmethod
    def from_properties(cls, properties: Mapping[str, Any]) -> Self:
        """Return the provenance in the `properties` of a `GraphVersion` node."""
        return cls(
            model=properties.get("model"),
            features=properties.get("features"),
            model_fingerprint=properties.get("model_fingerprint"),
            model_prompt=properties.get("model_prompt"),
            model_revision=properties.get("model_revision"),
            added_words_hash=properties.get("added_words_hash"),
            modified=decode_problems(properties.get("modified")),
        )

    def to_properties(self) -> dict[str, Any]:
        """Return the fields under their stored property names."""
        return {
            "model": self.model,
            "features": self.features,
            "model_fingerprint": self.model_fingerprint,
            "model_prompt": self.model_prompt,
            "model_revision": self.model_revision,
            "added_words_hash": self.added_words_hash,
            "modified": encode_problems(self.modified),
        }


def list_input_versions(database: Database, modality: str) -> dict[Version, InputProvenance]:
    """Return the versions of `modality` with their provenance, oldest first."""
    return database.execute_read(lambda transaction: _read_input_versions(transaction, modality))


def get_next_iteration(versions: Iterable[Version]) -> int:
    """Return the iteration after the newest of `versions`, which need not be the head."""
    return max((version.iteration for version in versions), default=-1) + 1


@contextmanager
def lock_modality(database: Database, modality: str) -> Iterator[None]:
    """Wait until no other ingest of a modality runs, and exclude them in a `with` statement.

    The lock belongs to an open transaction, so the server releases it if the process is killed. If
    the server ends that transaction early, `ModalityUpdate` still rejects a concurrent change.

    Parameters
    ----------
    database
        The store.
    modality
        The modality's name. It need not exist.
    """
    acquisition, release_event = Future[None](), Event()

    def hold_lock() -> None:
        try:
            with database.open_session(neo4j.WRITE_ACCESS) as session:
                transaction = session.begin_transaction()
                transaction.run(load_statement("lock_modality"), modality=modality).consume()
                acquisition.set_result(None)
                release_event.wait()
                transaction.close()
        except BaseException as error:
            if not acquisition.done():  # After that, an error has also released the lock.
                acquisition.set_exception(error)

    # The driver waits for a blocked statement even after Ctrl-C, so another thread runs it.
    thread = Thread(target=hold_lock, daemon=True)
    thread.start()
    try:
        acquisition.result()
        yield
    finally:
        release_event.set()
        if acquisition.done():
            thread.join()


@dataclass(frozen=True)
class ModalityUpdate:
    """A compare-and-set of a modality's head, the version to which `input/<modality>` points.

    Each method also writes `tag` and `attributes`, in the transaction that moves the head.

    Attributes
    ----------
    database
        The store.
    modality
        The modality's name.
    expected_head
        The head that the caller read, or None for a new modality.
    tag
        A user's tag for the resulting version, if any.
    attributes
        The update of the words' attributes.
    """

    database: Database
    modality: str
    expected_head: Version | None
    tag: str | None
    attributes: AttributeUpdate

    def publish_version(
        self,
        content: VersionContent,
        get_edges: Callable[[], Edges],
        provenance: InputProvenance,
        steps: Sequence[IngestStep],
        message: str | None,
        advance: Advance,
    ) -> tuple[Version, AttributeChanges]:
        """Store a new version, and make it the head. The caller must hold `lock_modality`.

        Parameters
        ----------
        content
            The version's graph and details. The graph's edges are ignored.
        get_edges
            Returns the edges. It is called after the meanings are written, so that the search for
            them can run concurrently.
        provenance
            The model and the feature names of its vectors.
        steps
            The ingests that contributed its words, oldest first.
        message
            The user's description of the version.
        advance
            Receives amounts that add up to twice the number of words.

        Returns
        -------
        version : Version
            The new version.
        changes : AttributeChanges
            The attributes that were written.

        Raises
        ------
        ConflictError
            If the head is no longer `expected_head`, or `tag` is taken.
        """
        database, modality = self.database, self.modality
        delete_abandoned_drafts(database, run=INPUT_RUN, graph=modality)
        parents = [self.expected_head] if self.expected_head else []
        with create_drafts(database, INPUT_RUN, [modality]) as draft_ids:
            writer = DraftWriter(database, draft_ids[modality], advance)
            writer.write_meanings(content.graph)
            content = replace(content, graph=replace(content.graph, edges=get_edges()))
            writer.write_remainder(content)
            # The hash is computed before the lock is taken, and the iteration under it.
            unnumbered_version = version_writer.build_version(
                draft_ids[modality], INPUT_RUN, modality, 0, content.graph
            )

            def publish_draft(transaction: Transaction) -> tuple[Version, AttributeChanges]:
                self._check_head(transaction)
                iteration = get_next_iteration(_read_input_versions(transaction, modality))
                ref = version_writer.format_ref(INPUT_RUN, modality, iteration)
                version = replace(unnumbered_version, iteration=iteration, ref=ref)
                run_properties = {"method": INGEST_METHOD, "status": RunStatus.COMPLETE.value}
                transaction.run_statement("update_run", name=INPUT_RUN, properties=run_properties)
                properties = provenance.to_properties() | encode_ingest_steps(steps)
                properties["message"] = message
                version_writer.publish_version(transaction, version, parents, properties)
                return version, self._write_annotations(transaction, version)

            return database.execute_locked_write(publish_draft)

    def set_head_version(self, version: Version) -> AttributeChanges:
        """Make a stored version the head.

        Parameters
        ----------
        version
            A version of the modality.

        Returns
        -------
        AttributeChanges
            The attributes that were written.

        Raises
        ------
        ConflictError
            If the head is neither `expected_head` nor `version`, or `tag` is taken.
        """

        def move_head(transaction: Transaction) -> AttributeChanges:
            if read_tagged_ref(transaction, self._head_tag) != version.ref:
                self._check_head(transaction)
                write_tag(transaction, self._head_tag, version.ref, move=True)
            return self._write_annotations(transaction, version)

        return self.database.execute_locked_write(move_head)

    def annotate_version(self, version: Version) -> AttributeChanges:
        """Tag `version` and write the attributes without moving the head; return the changes."""
        return self.database.execute_locked_write(
            lambda transaction: self._write_annotations(transaction, version)
        )

    @property
    def _head_tag(self) -> str:
        return f"{INPUT_RUN}/{self.modality}"

    def _check_head(self, transaction: Transaction) -> None:
        expected_ref = self.expected_head.ref if self.expected_head else None
        if read_tagged_ref(transaction, self._head_tag) != expected_ref:
            raise OwnershipLostError

    def _write_annotations(self, transaction: Transaction, version: Version) -> AttributeChanges:
        if self.tag:
            write_tag(transaction, self.tag, version.ref, move=False)
        return apply_attribute_update(transaction, self.attributes)


def _read_input_versions(transaction: Transaction, modality: str) -> dict[Version, InputProvenance]:
    rows = transaction.run_statement("list_input_versions", modality=modality)
    return {
        Version.from_properties(properties): InputProvenance.from_properties(properties)
        for properties in (row["properties"] for row in rows)
    }
