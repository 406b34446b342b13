"""Store an edited or merged version: under a new name, or at the end of the line of a tag."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from wordstrata.core.constants import EDIT_METHOD, INGEST_METHOD, RunStatus, StartKind
from wordstrata.core.errors import ConflictError
from wordstrata.core.progress import Progress
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.edit_records import EditRecord
from wordstrata.graphstore.edit_writer import EditTarget, publish_edit
from wordstrata.graphstore.references import (
    find_version,
    find_version_by_hash,
    get_sibling_versions,
    resolve_reference,
)
from wordstrata.graphstore.runs import RunRecord, RunStart, find_run, get_run
from wordstrata.graphstore.tags import list_tags
from wordstrata.graphstore.verification import list_problems, log_problems
from wordstrata.graphstore.versions import Version
from wordstrata.services.editing.editable_version import EditableVersion, EditState, validate_edits
from wordstrata.services.training.run_record import RecipeSource, hash_recipe

_MAX_LINE_STEM_LENGTH = 80


@dataclass(frozen=True, kw_only=True)
class EditPlan:
    """A version of an edit that is not stored yet.

    Attributes
    ----------
    tag
        The name that will point to it.
    moves_tag
        Whether `tag` was named as its first parent. Otherwise it must be a new name.
    parents
        The edited version, or the two merged ones.
    source
        The one of `parents` whose vectors and edges it has.
    state
        All its edits and user-set weights.
    record, message
        How it was made, and the user's description of it.
    """

    tag: str
    moves_tag: bool
    parents: Sequence[EditableVersion]
    source: EditableVersion
    state: EditState
    record: EditRecord
    message: str | None


def retry_while_tag_moves[T](database: Database, tag: str, attempt: Callable[[], T]) -> T:
    """Repeat an attempt to store an edit whenever another process moved its tag first.

    Each failure means that another process succeeded, so concurrent writers all finish.

    Parameters
    ----------
    database
        The store.
    tag
        The name of the edit.
    attempt
        Resolves the references, and then plans and stores the edit.

    Returns
    -------
    T
        The result of `attempt`.

    Raises
    ------
    ConflictError
        If `attempt` raises it while `tag` stays at one version.
    """
    while True:
        tagged_version = find_version(database, tag)
        try:
            return attempt()
        except ConflictError:
            if find_version(database, tag) == tagged_version:
                raise


def store_edit(database: Database, plan: EditPlan, progress: Progress) -> tuple[Version, bool]:
    """Store the version of a plan, unless its tag already has it.

    Parameters
    ----------
    database
        The store.
    plan
        The version.
    progress
        The receiver of progress reports.

    Returns
    -------
    version : Version
        The stored version.
    changed : bool
        False for a replay.

    Raises
    ------
    InputError
        If no graph could satisfy the edits.
    ConflictError
        If the tag is taken or cannot move, or another process moves it or deletes a parent.
    """
    first_parent, source = plan.parents[0], plan.source
    validate_edits(plan.state.edits, source.version)
    named_run = find_run(database, plan.tag)
    if plan.moves_tag:
        if named_run and named_run.method != EDIT_METHOD:
            raise ConflictError(
                f"The name {plan.tag!r} is taken by a training run, and cannot move. Pass a new "
                "name as `tag` (--tag)."
            )
        if len(plan.parents) == 1 and plan.state == first_parent.state:
            return first_parent.version, False
        run = _select_line(database, plan, named_run)
    else:
        run = _build_run(database, plan, plan.tag)
        if named_run and named_run.recipe_hash == run.recipe_hash:
            return resolve_reference(database, f"{plan.tag}@0"), False
        if named_run or find_version(database, plan.tag):
            raise ConflictError(
                f"The name {plan.tag!r} is taken by a run, an edit or a tag. Choose another `tag` "
                f"(--tag). To move an edit or a tag, pass it as the version too: --at {plan.tag}."
            )

    content = source.build_content(plan.state)
    problems = list_problems(parent.reader for parent in plan.parents)
    log_problems(problems)
    target = EditTarget(
        run=run.add_problems(problems),
        parents=[parent.version for parent in plan.parents],
        moved_tag=plan.tag if plan.moves_tag else None,
    )
    if not target.iteration:
        target = _add_dependencies(database, target, source.version)
    properties = {**plan.record.to_properties(), "message": plan.message}
    with progress(f"Storing {plan.tag}", 2 * source.version.word_count) as advance:
        return publish_edit(database, target, content, source.version, properties, advance), True


def build_edit_record(
    name: str, parent: RecipeSource, parent_run: RunRecord, changes: Sequence[Any]
) -> RunRecord:
    """Build the record of a new edit, which is a complete run.

    Parameters
    ----------
    name
        The name of the edit.
    parent
        The version whose vectors it has.
    parent_run
        The run of `parent`. The edit keeps its settings, seed and inputs for a continued run.
    changes
        The JSON values that determine its first version, given `parent`.

    Returns
    -------
    RunRecord
        The record, with its recipe hash.
    """
    return replace(
        parent_run,
        name=name,
        method=EDIT_METHOD,
        start=RunStart(parent.ref, parent_run.training_method, StartKind.EDIT),
        word_changes=None,
        sources={},
        tuning=None,
        device="cpu",
        message=None,
        recipe_hash=hash_recipe([EDIT_METHOD, parent.ref, parent.to_recipe_item(), *changes]),
        status=RunStatus.COMPLETE,
        step_count=1,
        owner_token=None,
    )


def _build_run(database: Database, plan: EditPlan, name: str) -> RunRecord:
    source = plan.source
    changes: list[Any] = [sorted(plan.state.edits.items())]
    if plan.state.weights:
        changes.append(sorted(plan.state.weights.items()))
    changes += [parent.version.ref for parent in plan.parents if parent is not source]
    parent_run = get_run(database, source.version.run)
    run = build_edit_record(name, RecipeSource.from_reader(source.reader), parent_run, changes)
    return replace(run, sources=plan.record.sources)


def _select_line(database: Database, plan: EditPlan, named_run: RunRecord | None) -> RunRecord:
    """Return the run for the next version of a tag. All versions of one have the same vectors."""
    head = plan.parents[0]
    has_same_vectors = plan.source is head
    if named_run:
        if not has_same_vectors:
            raise ConflictError(
                f"The edit {plan.tag!r} cannot move to a version with other vectors, those of "
                f"{plan.source.version.ref}. Pass a new name as `tag` (--tag)."
            )
        return named_run
    # A user's tag must stay free to move or to be removed, so its versions go in another run.
    stem, tags = f"{plan.tag[:_MAX_LINE_STEM_LENGTH]}-edits", list_tags(database)
    if (
        has_same_vectors
        and re.fullmatch(rf"{stem}(-\d+)?", head.version.run)
        and tags.get(head.version.run) == head.version.ref
        and (run := get_run(database, head.version.run)).method == EDIT_METHOD
    ):
        return run
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    free_names = (name for name in names if name not in tags and not find_run(database, name))
    return _build_run(database, plan, next(free_names))


def _add_dependencies(database: Database, target: EditTarget, source: Version) -> EditTarget:
    """Add the versions that training from a new edit needs."""
    # A version remains editable after an input of its run was deleted.
    input_versions = {
        modality: version
        for modality, run_input in target.run.inputs.items()
        if (version := find_version_by_hash(database, run_input.ref, run_input.hash))
    }
    is_input = target.run.training_method == INGEST_METHOD
    start_versions = {source.graph: source} if is_input else get_sibling_versions(database, source)
    return replace(target, input_versions=input_versions, start_versions=start_versions)
