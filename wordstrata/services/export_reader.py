"""Read what an export of a version needs: its feature names, edges, edits and source files."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

from wordstrata.core.edge_list import EdgeList
from wordstrata.graphstore.lookups import list_edit_statuses
from wordstrata.graphstore.provenance import decode_ingest_steps
from wordstrata.graphstore.references import find_version_by_hash, resolve_reference
from wordstrata.graphstore.runs import get_run
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import read_feature_names, read_version_properties
from wordstrata.services.context import ServiceContext
lazy from wordstrata.embedding.graph_builder import build_input_edges


class ExportReader(VersionReader):
    """A reader that also provides the version's feature names and the status of its edits."""

    @classmethod
    def from_reference(cls, context: ServiceContext, ref: str) -> Self:
        """Open the version `ref` in the workspace of `context`, or raise NotFoundError."""
        database = context.connection.get_database()
        return cls.open(database, resolve_reference(database, ref))

    @cached_property
    def feature_names(self) -> list[str] | None:
        """The name of each dimension, or None for a learnt version or an unnamed input."""
        return read_feature_names(self._database, self.version)

    @cached_property
    def edit_records(self) -> list[dict[str, Any]]:
        """The `word`, `word2` and `kind` of each edit, and whether it is `pending`."""
        return [
            {
                "word": status.word,
                "word2": status.other_word,
                "kind": status.kind,
                "pending": not status.is_satisfied,
            }
            for status in list_edit_statuses(self._database, self.version)
        ]

    def iter_source_paths(self) -> Iterator[str]:
        """Yield the recorded path of each file ingested into the version or its run's inputs."""
        input_versions = [
            find_version_by_hash(self._database, run_input.ref, run_input.hash)
            for run_input in get_run(self._database, self.version.run).inputs.values()
        ]
        for version in filter(None, [self.version, *input_versions]):
            steps = decode_ingest_steps(read_version_properties(self._database, version))
            yield from filter(None, (step.source.location for step in steps))

    def load_edges(self) -> EdgeList:
        """Return the stored edges, or if the version has none, compute them from its vectors."""
        if self.version.edge_count:
            return self.read_edge_list()
        return build_input_edges(self.read_vectors(), "auto").to_edge_list()
