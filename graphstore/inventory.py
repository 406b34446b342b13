"""A snapshot of the runs, versions, dependencies and tags of a store."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from wordstrata.core.constants import INPUT_RUN, JOINT_GRAPH, RunStatus
from wordstrata.graphstore.database import Transaction
from wordstrata.graphstore.tags import read_tags


@dataclass(frozen=True)
class VersionEntry:
    """The identity of one version.

    Attributes
    ----------
    ref
        Its exact reference.
    graph, iteration
        Its graph's name and its iteration.
    """

    ref: str
    graph: str
    iteration: int


@dataclass(frozen=True)
class VersionGroup:
    """The versions that can be deleted under one name: a run, an edit or an ingested modality.

    Attributes
    ----------
    name
        The name of the run or edit, or `input/<modality>`.
    method, status
        Those of its run.
    versions
        Its versions, oldest first.
    dependency_refs
        The versions that it uses as inputs or starts from.
    parent_refs
        The versions of other runs that are parents of its versions.
    """

    name: str
    method: str
    status: RunStatus
    versions: Sequence[VersionEntry]
    dependency_refs: Sequence[str] = ()
    parent_refs: Sequence[str] = ()

    @property
    def refs(self) -> list[str]:
        """The exact references of its versions, oldest first."""
        return [version.ref for version in self.versions]


@dataclass(frozen=True)
class Inventory:
    """The state of a store that determines what can be deleted.

    Attributes
    ----------
    groups
        The runs, edits and modalities by name, oldest first.
    tags
        The exact reference of every tag.
    """

    groups: Mapping[str, VersionGroup]
    tags: Mapping[str, str]

    @cached_property
    def user_tags(self) -> dict[str, str]:
        """The exact references of the tags that do not belong to a run or a graph."""
        return {
            name: ref
            for name, ref in self.tags.items()
            if "/" not in name and name not in self.groups
        }

    def get_head_refs(self, group: VersionGroup) -> list[str]:
        """Return the references to which the tags of `group` and of its graphs point."""
        return [ref for tag, ref in self.tags.items() if f"{tag}/".startswith(f"{group.name}/")]

    def get_tagged_refs(self, group: VersionGroup) -> list[str]:
        """Return the versions of `group` that users tagged, with the others of the same steps.

        Training from a tagged version needs those siblings.
        """

        def get_step(version: VersionEntry) -> tuple[bool, int]:
            return version.graph == JOINT_GRAPH, version.iteration

        tagged_refs = set(self.user_tags.values())
        steps = {get_step(version) for version in group.versions if version.ref in tagged_refs}
        return [version.ref for version in group.versions if get_step(version) in steps]


def read_version_groups(transaction: Transaction) -> dict[str, VersionGroup]:
    """Return the runs, edits and modalities that `transaction` sees, by name and oldest first."""
    groups = []
    for row in transaction.run_statement("list_runs"):
        run_group = VersionGroup(
            name=row["name"],
            method=row["method"],
            status=RunStatus(row["status"]),
            versions=[
                VersionEntry(version["ref"], version["graph"], version["iteration"])
                for version in row["versions"]
            ],
            dependency_refs=row["dependency_refs"],
            parent_refs=row["parent_refs"],
        )
        groups += _split_by_modality(run_group) if run_group.name == INPUT_RUN else [run_group]
    return {group.name: group for group in groups}


def read_inventory(transaction: Transaction) -> Inventory:
    """Return the inventory that a locked `transaction` sees."""
    return Inventory(read_version_groups(transaction), read_tags(transaction))


def _split_by_modality(input_group: VersionGroup) -> list[VersionGroup]:
    versions_by_name = defaultdict(list)
    for version in input_group.versions:
        versions_by_name[f"{INPUT_RUN}/{version.graph}"].append(version)
    return [
        replace(input_group, name=name, versions=versions, dependency_refs=(), parent_refs=())
        for name, versions in versions_by_name.items()
    ]
