"""Generate the commands that rebuild a version, with its whole ancestry, in an empty workspace."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from wordstrata.core.constants import EXTERNAL_METHODS, INPUT_RUN, KeepPolicy, StartKind
from wordstrata.core.text import format_truncated_list
from wordstrata.embedding.base import Method
from wordstrata.embedding.external.settings import ExternalMethod
from wordstrata.embedding.registry import get_method_class
from wordstrata.graphstore.edit_records import EditCommand
from wordstrata.graphstore.provenance import IngestStep, SourceKind, Sources
from wordstrata.graphstore.versions import Version
from wordstrata.services.description.ancestry import Ancestry, IngestedAncestor, RunAncestor
from wordstrata.services.description.edit_ancestor import EditAncestor
from wordstrata.services.description.shell_script import ShellScript, format_command
from wordstrata.services.description.source_locator import SourceLocator, format_path_argument
from wordstrata.services.training.setting_values import find_setting_changes, format_setting_value

type _Options = dict[str, Any]

_MAX_TAG_STEM_LENGTH = 80
_UNCHANGED_WEIGHT_QUERY = (
    "MATCH (m:Meaning {version: $version})-[e:NEAR]->(n) RETURN m.word, n.word, e.weight LIMIT 1"
)


def build_commands(
    ancestry: Ancestry,
    workspace_directory: os.PathLike[str] | None,
    tag: str | None = None,
    *,
    is_relative: bool = False,
) -> tuple[list[str], list[str]]:
    """Generate the commands that rebuild a version.

    Parameters
    ----------
    ancestry
        The version's ancestry.
    workspace_directory
        The described workspace, from which vectors without a source file are exported. None for a
        remote server, whose address is never included.
    tag
        A user's tag to give the rebuilt version.
    is_relative
        Whether paths are relative to the working directory. Otherwise they are absolute.

    Returns
    -------
    commands : list of str
        The POSIX shell commands, in order.
    notes : list of str
        What they need that the store cannot supply.
    """
    builder = _CommandBuilder(ancestry, workspace_directory, SourceLocator(is_relative=is_relative))
    if reason := _explain_untrainable(ancestry):
        builder.add_export_of_result(reason)
    else:
        for ingested in ancestry.ingested:
            builder.add_ingests(ingested)
        for ancestor in ancestry.runs:
            if isinstance(ancestor, EditAncestor):
                builder.add_edit(ancestor)
            else:
                builder.add_run(ancestor)
    if tag:
        builder.script.add_command("tag", builder.get_ref(ancestry.version), tag, options={})
    return [*builder.exports, *builder.script.commands], builder.notes


def build_setting_options(method: Method, inherited: Method | None = None) -> dict[str, Any]:
    """Find the fewest options of `train` that give a run its settings.

    Parameters
    ----------
    method
        The run's complete settings.
    inherited
        The settings of the run that it continues, if any.

    Returns
    -------
    dict
        The options by parameter name: `preset`, those of single settings, and `set`.
    """
    # The preset "fast" is the defaults, and a continued run would inherit nothing with a preset.
    presets = [None, *(name for name in method.presets if name != "fast" and not inherited)]
    candidates = [(name, find_setting_changes(method, name, inherited)) for name in presets]
    preset, changes = min(candidates, key=lambda candidate: len(candidate[1]))
    options: _Options = {"preset": preset}
    for option in method.get_options():
        value = changes.get(option.name)
        if value is not None and value is not False:
            options[option.name] = changes.pop(option.name)
    assignments = [f"{name}={format_setting_value(value)}" for name, value in changes.items()]
    return options | {"set": assignments}


class _CommandBuilder:
    """The commands so far, and the state of the workspace that they create."""

    def __init__(
        self,
        ancestry: Ancestry,
        workspace_directory: os.PathLike[str] | None,
        locator: SourceLocator,
    ) -> None:
        self.script, self.exports = ShellScript(), list[str]()
        self._locator, self.notes = locator, locator.notes
        self._ancestry, self._workspace_directory = ancestry, workspace_directory
        self._version_counts = Counter(item.version.graph for item in ancestry.ingested)
        self._created_modalities: set[str] = set()
        self._new_refs: dict[str, str] = {}

    def get_ref(self, version: Version) -> str:
        """Return the reference that `version` has in the new workspace."""
        return self._new_refs.get(version.ref, version.ref)

    def add_export_of_result(self, reason: str) -> None:
        """Copy the described version's vectors, which for `reason` no command can train again."""
        version = self._ancestry.version
        path = self._add_export(version)
        options = {"modality": version.run, "graph": version.has_given_edges, "tag": version.run}
        self.script.add_command("ingest", path, options=options)
        self._new_refs[version.ref] = version.run
        self.notes.append(
            f"{version.ref} cannot be trained again{reason}. The commands only copy its vectors, "
            f"through {path}."
        )

    def add_ingests(self, ingested: IngestedAncestor) -> None:
        """Make a modality's head equal to an ingested version."""
        version, steps = ingested.version, ingested.new_steps
        modality, first_index = version.graph, ingested.inherited_step_count
        commands = list(map(self._build_ingest, steps))
        if not all(commands):
            path = self._add_export(version)
            first_index, commands = 0, [((path,), {"graph": version.has_given_edges})]
            self.notes.append(
                f"{version.ref} is copied through {path}, because "
                f"{_explain_export(steps)}. Publish that file with the commands."
            )
        tag = self._create_tag(version) if self._version_counts[modality] > 1 else None
        for index, (arguments, options) in enumerate(filter(None, commands), first_index):
            if index == 0:
                is_replacement = modality in self._created_modalities
                options |= {"add": False, "update": False, "replace": is_replacement}
            if isinstance(rows := options.get("remove"), list):
                path = format_path_argument(f"{modality}.rebuild-remove.csv")
                options["remove"] = self.script.add_table(path, rows)
            if index == first_index + len(commands) - 1:
                options["tag"] = tag
            self.script.add_command("ingest", *arguments, options={"modality": modality, **options})
        self._created_modalities.add(modality)
        self._new_refs[version.ref] = tag or f"{INPUT_RUN}/{modality}"

    def add_run(self, ancestor: RunAncestor) -> None:
        """Repeat a training run."""
        run, start = ancestor.run, ancestor.start
        method_class = get_method_class(run.method)
        options: _Options = {"name": run.name, "from_": start and self.get_ref(start.version)}
        if not start and run.corpus:
            options |= self._build_corpus_options(ancestor)
        elif not run.start or run.start.kind in (StartKind.NEW_WORDS, StartKind.UPDATE):
            options |= self._build_fusion_options(ancestor)
        inherited = method_class.from_dict(start.run.settings) if start else None
        options |= build_setting_options(method_class.from_dict(run.settings), inherited)
        options["seed"] = run.seed
        options["keep"] = run.keep.value if run.keep != KeepPolicy.ALL else None
        options["device"] = run.device
        self.script.add_command(f"train {run.method}", options=options)

    def add_edit(self, ancestor: EditAncestor) -> None:
        """Repeat the command that stored one version of an edit."""
        name, record = ancestor.run.name, ancestor.record
        # Only the edit's name, and not an exact reference, makes a command extend the edit.
        previous_ref = f"{name}/{ancestor.version.graph}@{ancestor.version.iteration - 1}"
        refs = [
            name if parent.ref == previous_ref else self.get_ref(parent)
            for parent in ancestor.parents
        ]
        if record.kind == EditCommand.MERGE:
            preference = {record.preferred_side: True} if record.preferred_side else {}
            self.script.add_command("merge", *refs, options={"tag": name, **preference})
            return
        options: _Options = {"at": refs[0], "tag": name}
        # An edit can repeat only what its parent already has.
        edits = ancestor.state.edits
        pairs = ancestor.pairs or [pair for pair in edits if edits[pair] == str(record.kind)][:1]
        words: tuple[str, ...] = ()
        if record.kind == EditCommand.SET and not ancestor.weights:
            options["query"] = _UNCHANGED_WEIGHT_QUERY
        elif record.kind == EditCommand.SET:
            rows = [(*pair, repr(weight)) for pair, weight in ancestor.weights.items()]
            tables = {"weights": [("word", "word2", "weight"), *rows]}
            options |= self._build_file_options(name, record.sources, tables)
        elif len(pairs) > 1:
            pair_tables = {"pairs": [("word1", "word2"), *pairs]}
            # At a tag, the file of a drop can also list pairs that were dropped before.
            sources = {} if record.kind == EditCommand.DROP else record.sources
            options |= self._build_file_options(name, sources, pair_tables)
        else:
            [words] = pairs
        self.script.add_command(f"edge {record.kind}", *words, options=options)

    def _add_export(self, version: Version) -> str:
        path, directory = _get_export_path(version), self._workspace_directory
        options = {"workspace": directory and self._locator.format_path(directory)}
        command = format_command("export", version.ref, path, options=options)
        self.exports.append(command if directory else f"# On the original server, run: {command}")
        return path

    def _create_tag(self, version: Version) -> str:
        tag = f"{version.graph[:_MAX_TAG_STEM_LENGTH]}-v{version.iteration}"
        run_names = [ancestor.run.name for ancestor in self._ancestry.runs]
        while tag in (*run_names, *self._new_refs.values()):
            tag += "_"
        return tag

    def _build_ingest(self, step: IngestStep) -> tuple[tuple[str, ...], _Options] | None:
        """Return the arguments and the options, or None if the CLI cannot repeat `step`."""
        if step.removed_words:
            if path := self._locator.find_path(step.source):
                return (), {**step.options, "remove": path}
            return (), {"remove": [("word",), *zip(step.removed_words)]}
        paths = {name: self._locator.find_path(items[0]) for name, items in step.sources.items()}
        options = dict(step.options)
        for name in options.keys() & {"columns", "attributes"}:
            options[name] = _join_column_keys(options[name])
        if None in (*paths.values(), *options.values()):
            return None
        if step.model and not options.get("prototypes"):
            name = step.model["name"]
            is_local = name.startswith("~") or PurePath(name).is_absolute()
            options["encoder"] = self._locator.format_path(name) if is_local else name
            options["revision"] = step.model.get("commit") or step.model.get("revision")
            options["prompt"] = step.model.get("prompt")
            options["device"] = step.model.get("device")
        return (str(paths.pop("source")),), paths | options

    def _build_fusion_options(self, ancestor: RunAncestor) -> _Options:
        run = ancestor.run
        refs = {name: self.get_ref(version) for name, version in ancestor.inputs.items()}
        entries = [
            name if ref == f"{INPUT_RUN}/{name}" else f"{name}={ref}" for name, ref in refs.items()
        ]
        is_update = bool(run.start and run.start.kind == StartKind.UPDATE)
        words_parameter = "add_words" if run.start and not is_update else "words"
        options: _Options = {
            "update": is_update,
            "modalities": ",".join(entries),
            words_parameter: "shared" if run.selected_words else "all",
            "shuffle": [name for name, item in run.inputs.items() if item.shuffle_seed is not None],
        }
        tables: dict[str, list[tuple[str, ...]]] = {}
        if run.selected_words and (words_parameter in run.sources or not ancestor.has_shared_words):
            tables[words_parameter] = [("word",), *zip(run.selected_words)]
        if run.labels:
            # The stored labels are within the limit of `hold_out`, so none is held out again.
            rows = [(word, label) for word, labels in run.labels.items() for label in labels]
            tables["labels"] = [("word", "category"), *rows]
        return options | self._build_file_options(run.name, run.sources, tables)

    def _build_file_options(
        self,
        run_name: str,
        recorded_sources: Sources,
        tables: Mapping[str, Sequence[tuple[str, ...]]],
    ) -> _Options:
        """Name each parameter's recorded file, or else write its table from the stored values."""
        sources = {name: recorded_sources[name][0] for name in tables if name in recorded_sources}
        paths = {name: path for name in sources if (path := self._locator.find_path(sources[name]))}
        encoding = next((sources[name].encoding for name in paths), "utf-8")
        # One option sets the encoding of all the files, and a written table is UTF-8.
        if encoding != "utf-8" and len(paths) < len(tables):
            paths, encoding = {}, "utf-8"
        for name, rows in tables.items():
            if name not in paths:
                # In a table of labels, a comma would split a word.
                suffix = "yaml" if name == "labels" else "csv"
                path = format_path_argument(f"{run_name}.rebuild-{name.replace('_', '-')}.{suffix}")
                paths[name] = self.script.add_table(path, rows)
        return {**paths, "encoding": None if encoding == "utf-8" else encoding}

    def _build_corpus_options(self, ancestor: RunAncestor) -> _Options:
        run, corpus = ancestor.run, ancestor.run.corpus
        assert corpus
        if not corpus.files:
            paths = [format_path_argument(f"{run.name}.rebuild-corpus.txt")]
            self.notes.append(
                f"The text of the run {run.name!r} was a Python object, which is not stored. Save "
                f"it as {paths[0]} in UTF-8, with one item on each line."
            )
        elif sources := run.sources.get("corpus"):
            paths = [
                self._locator.find_path(source)
                or self._locator.format_path(source.location or source.path)
                for source in sources
            ]
        else:
            paths = list(map(self._locator.find_unhashed_path, corpus.files))
        return {
            "corpus": paths,
            "encoding": None if corpus.encoding == "utf-8" else corpus.encoding,
            "visual": [
                self.get_ref(version).removeprefix(f"{INPUT_RUN}/")
                for version in ancestor.inputs.values()
            ],
        }


def _explain_untrainable(ancestry: Ancestry) -> str:
    """Return the clause that says why no command can train the version again, or else ""."""
    if ancestry.deleted_refs:
        return f", because {format_truncated_list(ancestry.deleted_refs)} was deleted"
    # The call is not a command, because running it would run code that the store names.
    clauses = [
        f"the run {run.name!r} was trained from Python with "
        f"{ExternalMethod(**run.settings).format_call()} and seed={run.seed}"
        for run in (ancestor.run for ancestor in ancestry.training_runs)
        if run.method in EXTERNAL_METHODS
    ]
    return f" by a command, because {', and '.join(clauses)}" if clauses else ""


def _get_export_path(version: Version) -> str:
    suffix = "graphml" if version.has_given_edges else "npz"
    return format_path_argument(f"{version.run}.{version.graph}.{version.iteration}.{suffix}")


def _explain_export(steps: list[IngestStep]) -> str:
    kinds = {items[0].kind for step in steps for items in step.sources.values()}
    if SourceKind.UNKNOWN in kinds:
        return "the release that ingested it did not record its source"
    if any("query" in step.options for step in steps):
        return "a query read it from other data in the database"
    if SourceKind.OBJECT in kinds:
        return "its source, word list or aliases were a Python object"
    return "its files have changed, or its columns cannot be named on the command line"


def _join_column_keys(keys: Any) -> str | None:
    """Return column keys as one argument, or None if its commas would split a key."""
    if isinstance(keys, str):
        return keys
    entries = [f"{name}={key}" for name, key in keys.items()] if isinstance(keys, dict) else keys
    texts = list(map(str, entries))
    return None if any("," in text for text in texts) else ",".join(texts)
