"""Write the methods paragraph of a version, from the records of its ancestry alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import PurePosixPath
from typing import Any

from wordstrata.core.constants import RunStatus, StartKind
from wordstrata.embedding.registry import get_method_class
from wordstrata.graphstore.edit_records import EditCommand
from wordstrata.graphstore.provenance import (
    IngestStep,
    SourceKind,
    SourceRecord,
    Sources,
    TuningRecord,
)
from wordstrata.graphstore.runs import RunRecord
from wordstrata.graphstore.versions import Version
from wordstrata.services.description.ancestry import Ancestry, IngestedAncestor, RunAncestor
from wordstrata.services.description.citations import create_software_citation
from wordstrata.services.description.edit_ancestor import EditAncestor
from wordstrata.services.description.method_texts import METHOD_TEXTS, RunFacts, format_clauses
from wordstrata.services.training.setting_values import flatten_settings, format_setting_value
from wordstrata.services.training.update_plan import is_retrained

_MAX_LISTED_COUNT = 5
_SIDE_FILE_TEMPLATES = {
    "row_words": "its rows were labelled by {}",
    "aliases": "words were renamed by {}",
    "words": "only the words in {} were kept",
}
_OPTION_TEMPLATES = {
    "sheet": 'the sheet was "{}"',
    "columns": "the feature columns were {}",
    "feature_column": 'the features were named by the column "{}"',
    "value_column": 'the value column was "{}"',
    "limit": "only the first {} words were read",
    "keep_first": "the first of a word's repeated rows was kept",
    "average": "a word's repeated rows were averaged",
    "sum": "a word's repeated rows were summed",
    "undirected": "each edge was stored in both directions",
}
_DEVICE_PHRASES = {"cpu": "on a CPU", "cuda": "on a CUDA GPU"}


def write_methods(ancestry: Ancestry, unmet_edit_count: int = 0) -> str:
    """Write the methods paragraph.

    Parameters
    ----------
    ancestry
        The described version's ancestry.
    unmet_edit_count
        The number of its edits that the version does not satisfy.

    Returns
    -------
    str
        One paragraph of plain text, which names files without their directories.
    """
    version = ancestry.version
    refs_by_modality: dict[str, list[str]] = {}
    for item in ancestry.ingested:
        refs_by_modality.setdefault(item.version.graph, []).append(item.version.ref)
    labels = {
        ref: f'"{modality}"' + (f" (version {ref.partition('@')[2]})" if len(refs) > 1 else "")
        for modality, refs in refs_by_modality.items()
        for ref in refs
    }
    sentences = [
        sentence
        for item in ancestry.ingested
        for sentence in _describe_ingested(item, labels[item.version.ref])
    ]
    for ancestor in ancestry.runs:
        if isinstance(ancestor, EditAncestor):
            sentences.append(_describe_edit(ancestor, labels))
        else:
            sentences += _describe_training(ancestor, labels)
    if ancestry.deleted_refs:
        refs = _join_items(ancestry.deleted_refs)
        sentences.append(f"The origin of {refs} is no longer on record.")
    if modified_refs := list_modified_refs(ancestry):
        refs = _join_items(modified_refs)
        sentences.append(f"The stored content of {refs} had been modified before it was used.")
    if ancestry.runs:
        sentences.append(
            f"The version {version.ref} has {_format_size(version)} (content hash {version.hash})."
        )
    if version.recall is not None:
        sentences.append(
            f"Its nearest neighbours were found approximately, with recall {version.recall:.3f}."
        )
    if version.edit_count and isinstance(ancestry.runs[-1], RunAncestor):
        met_count, edit_count = version.edit_count - unmet_edit_count, version.edit_count
        sentences.append(f"It satisfies {met_count:,} of {_format_count(edit_count, 'edit')}.")
    return " ".join([*sentences, *_describe_software(ancestry)])


def list_modified_refs(ancestry: Ancestry) -> list[str]:
    """Return the versions in `ancestry` that had been changed in place when they were read."""
    problem_lists = [item.modified for item in ancestry.ingested]
    problem_lists += [ancestor.run.modified for ancestor in ancestry.runs]
    return sorted({problem["ref"] for problems in problem_lists for problem in problems})


def list_releases(ancestry: Ancestry) -> list[str | None]:
    """Return the distinct releases that computed `ancestry`, with None for an unrecorded one."""
    releases = [step.software for item in ancestry.ingested for step in item.steps]
    releases += [release for ancestor in ancestry.runs for release, _ in ancestor.environments]
    return list(dict.fromkeys(releases))


def _describe_software(ancestry: Ancestry) -> Iterator[str]:
    releases = list_releases(ancestry)
    known_releases = list(filter(None, releases))
    name = " ".join(filter(None, ["Wordstrata", _join_items(known_releases)]))
    yield f"The software was {name} ({create_software_citation(known_releases).label})."
    if None in releases:
        yield (
            "Some steps used an earlier release, which did not record its version."
            if known_releases
            else "Its version was not recorded."
        )


def _describe_ingested(ingested: IngestedAncestor, label: str) -> Iterator[str]:
    subject = f"The modality {label}, with {_format_size(ingested.version)},"
    if ingested.inherited_step_count:
        later_steps = ingested.new_steps
        yield f"{subject} started as a copy of the preceding one."
    else:
        first_step, *later_steps = ingested.steps
        yield f"{subject} was {'first ' * bool(later_steps)}{_describe_step(first_step)}."
    if ingested.version.has_given_edges:
        yield (
            f"It is a graph with {_format_count(ingested.version.edge_count, 'directed edge')}, "
            "and its vectors are a random projection of the graph's diffusion matrix."
        )
    for step in later_steps[:_MAX_LISTED_COUNT]:
        words = _format_count(step.word_count or 0, "word")
        if step.removed_words:
            verb = "was" if step.word_count == 1 else "were"
            yield f"Then {words} {verb} removed, as listed in {_format_source(step.source)}."
            continue
        overwrites = step.options.get("replace") or step.options.get("update")
        action = "added or overwritten" if overwrites else "merged in"
        yield f"Vectors for {words} were then {action}, {_describe_step(step)}."
    if omitted_count := len(later_steps[_MAX_LISTED_COUNT:]):
        yield f"Its words were changed by {_format_count(omitted_count, 'further increment')}."


def _describe_step(step: IngestStep) -> str:
    source, options = _format_source(step.source), step.options
    model = _format_model(step.model) if step.model else ""
    if not model:
        origin = f"read from {source}"
    elif step.source.kind == SourceKind.UNKNOWN:
        origin = f"computed with {model} from {source}"
    elif step.source.kind == SourceKind.DIRECTORY:
        origin = f"computed with {model}, as the mean features of each word's images in {source}"
    elif options.get("prototypes"):
        origin = f"taken from the ImageNet class weights of {model}, for the words in {source}"
    else:
        glosses = ", each with any definition" if options.get("glosses") else ""
        origin = f"computed with {model}, by encoding the words in {source}{glosses}"
    clauses = [
        template.format(_format_source(step.sources[name][0]))
        for name, template in _SIDE_FILE_TEMPLATES.items()
        if name in step.sources
    ]
    for name, template in _OPTION_TEMPLATES.items():
        if (value := options.get(name)) is not None:
            text = _join_items(map(str, value)) if isinstance(value, list) else value
            clauses.append(template.format(text))
    if step.missing_cell_count:
        values = _format_count(step.missing_cell_count, "missing value")
        verb = "was" if step.missing_cell_count == 1 else "were"
        clauses.append(f"{values} {verb} replaced by the feature's mean, or excluded")
    return "; ".join([origin, *clauses])


def _format_model(model: Mapping[str, str]) -> str:
    name = model["name"]
    if name.startswith(("/", "~", ".")):
        name = PurePosixPath(name).name
    details = [f"{key} {model[key]}" for key in ("revision", "commit") if key in model]
    if "fingerprint" in model and "commit" not in model:
        details.append(f"fingerprint {model['fingerprint']}")
    if model.get("prompt"):
        details.append(f"prompt {model['prompt']!r}")
    return f"the model {name}" + (f" ({', '.join(details)})" if details else "")


def _format_source(source: SourceRecord) -> str:
    match source.kind:
        case SourceKind.UNKNOWN:
            return "a source that was not recorded"
        case SourceKind.OBJECT:
            return f"a Python {source.path}"
        case SourceKind.BENCHMARK:
            return f'the data set "{source.name}"'
    name = f"the directory {source.name}" if source.kind == SourceKind.DIRECTORY else source.name
    return f"{name} (SHA-256 {source.sha256})" if source.sha256 else name


def _format_sources(sources: Sequence[SourceRecord]) -> str:
    return _join_items(map(_format_source, sources))


def _describe_edit(ancestor: EditAncestor, labels: Mapping[str, str]) -> str:
    record, version = ancestor.record, ancestor.version
    parents = " and ".join(
        f"the modality {labels[ref]}" if ref in labels else ref for ref in record.parent_refs
    )
    name = version.ref if version.iteration else f'"{version.run}"'
    if record.kind == EditCommand.MERGE:
        return f"The edit {name} merged {parents}{_describe_merge_result(ancestor)}."
    listing = _join_items("–".join(pair) for pair in ancestor.pairs)
    pairs = f"{_format_count(len(ancestor.pairs), 'word pair')} ({listing})"
    if record.kind == EditCommand.SET:
        action = (
            f"set the weights of {_format_count(len(ancestor.weights), 'edge')}, which further "
            "training scales to sum to 1 for each word"
        )
    elif record.kind == EditCommand.DROP:
        action = f"reverted the edits of {pairs if ancestor.pairs else 'some word pairs'}"
    else:
        goal = f"{pairs} {'not ' * (record.kind == EditCommand.CUT)}to be neighbours"
        action = f"constrained {goal if ancestor.pairs else 'no new word pair'} in further training"
    files = [source for items in record.sources.values() for source in items if source.location]
    source = f", as listed in {_format_sources(files)}" if files else ""
    return f"The edit {name} of {parents} changed no vector, and {action}{source}."


def _describe_merge_result(ancestor: EditAncestor) -> str:
    record, version = ancestor.record, ancestor.version
    text = (
        f" from their common ancestor, which gave the vectors of {ancestor.run.start_ref} with "
        f"{_format_count(version.edit_count, 'constrained word pair')} and "
        f"{_format_count(version.user_weight_count, 'user-set edge weight')}"
    )
    if record.preferred_side:
        preferred_ref = record.parent_refs[record.preferred_side == "theirs"]
        text += (
            f"; {preferred_ref} was preferred in {_format_count(record.conflict_count, 'conflict')}"
        )
    return text


def _describe_training(ancestor: RunAncestor, labels: Mapping[str, str]) -> Iterator[str]:
    run, text = ancestor.run, METHOD_TEXTS[ancestor.run.method]
    facts = RunFacts(
        settings=_read_settings(run),
        modalities=list(run.inputs),
        start=run.start.kind if run.start else StartKind.INPUTS,
        has_missing_words=any(ancestor.missing_counts.values()),
        word_count=ancestor.version.word_count,
    )
    input_labels = [_format_input(name, item.ref, labels) for name, item in run.inputs.items()]
    inputs = _join_items(input_labels, len(input_labels))
    if not ancestor.start:
        summary = ", ".join(format_clauses(text.summary, facts))
        yield f'The run "{run.name}" was computed by {summary}.'
    if run.start:
        yield _describe_continuation(ancestor, facts, inputs)
    if not ancestor.start:
        describe_data = _describe_corpus if run.corpus else _describe_inputs
        yield from describe_data(ancestor, inputs)
    if facts.has_missing_words and (ancestor.start or not run.start):
        counts = [
            f'{_format_count(count, "word")} lacked "{modality}"'
            for modality, count in ancestor.missing_counts.items()
            if count
        ]
        imputation = ", ".join(format_clauses(text.imputation, facts))
        yield (
            f"In its inputs, {_join_items(counts)}; the missing vectors were inferred {imputation}."
        )

    inherited = _read_settings(ancestor.start.run) if ancestor.start else {}
    settings = {
        name: value
        for name, value in facts.settings.items()
        if text.is_setting_used(name, facts)
        and (value != inherited.get(name) if inherited else value is not None)
    }
    inherited_departures = (
        format_clauses(text.departures, replace(facts, settings=inherited)) if inherited else []
    )
    departures = format_clauses(text.departures, facts)
    if departures := [clause for clause in departures if clause not in inherited_departures]:
        verb = "further departed" if inherited else "departed"
        yield f"The run {verb} from the published method as follows: {'; '.join(departures)}."
    yield _describe_settings(ancestor, settings)
    if run.tuning:
        yield _describe_tuning(run.tuning, run.sources)
    if ancestor.is_multithreaded:
        yield "It was not limited to one thread, so the seed does not determine it exactly."
    if run.status == RunStatus.RUNNING:
        yield f"It is unfinished, after {_format_count(run.step_count, 'training step')}."


def _read_settings(run: RunRecord) -> dict[str, Any]:
    """Return all the settings by dotted name, in the order in which the method declares them."""
    return flatten_settings(asdict(get_method_class(run.training_method).from_dict(run.settings)))


def _format_input(modality: str, ref: str, labels: Mapping[str, str]) -> str:
    label, name = labels.get(ref, ref), f'"{modality}"'
    return label if label.startswith(name) else f"{label} as {name}"


def _describe_continuation(ancestor: RunAncestor, facts: RunFacts, inputs: str) -> str:
    run, start = ancestor.run, ancestor.start
    subject = f'The run "{run.name}"' if start else "It"
    if facts.start == StartKind.NEW_WORDS:
        count = start and ancestor.version.word_count - start.version.word_count
        sources = run.sources.get("add_words")
        words = _format_count(count, "word") if count else "words"
        return (
            f"{subject} added {words} to {run.start_ref}, "
            f"from {inputs}{f' as selected by {_format_sources(sources)}' if sources else ''}, "
            "with all existing vectors fixed."
        )
    if changes := run.word_changes:
        outcome = (
            "All words were trained anew, with the inherited settings."
            if is_retrained(changes, ancestor.version.word_count)
            else "The added and changed words were placed in the existing embedding."
        )
        return (
            f"{subject} updated {run.start_ref} to {inputs}, in which "
            f"{_format_count(len(changes.added), 'word')} had been added, "
            f"{len(changes.changed):,} changed and {len(changes.removed):,} removed. {outcome}"
        )
    steps = _format_count(
        run.step_count, "further epoch" if run.corpus else "further training step"
    )
    return f"{subject} continued from {run.start_ref} for {steps}, on the same data."


def _describe_inputs(ancestor: RunAncestor, inputs: str) -> Iterator[str]:
    run, word_count = ancestor.run, ancestor.version.word_count
    if not run.selected_words:
        words = f"all {word_count:,} of their words" if len(run.inputs) > 1 else "all its words"
    elif sources := run.sources.get("words"):
        words = f"the {word_count:,} words selected by {_format_sources(sources)}"
    elif ancestor.has_shared_words:
        words = f"the {word_count:,} words that had every modality"
    else:
        words = f"a subset of {word_count:,} words"
    yield f"It used {inputs}, with {words}."
    if names := [f'"{name}"' for name, item in run.inputs.items() if item.shuffle_seed is not None]:
        yield f"As a control, the vectors of {_join_items(names)} were permuted among the words."
    if run.labels:
        category_count = len({label for labels in run.labels.values() for label in labels})
        sources = run.sources.get("labels")
        origin = f", from {_format_sources(sources)}" if sources else ""
        yield (
            f"It was trained on the labels of {_format_count(len(run.labels), 'word')} in "
            f"{category_count:,} categories{origin}."
        )


def _describe_corpus(ancestor: RunAncestor, inputs: str) -> Iterator[str]:
    run, corpus = ancestor.run, ancestor.run.corpus
    assert corpus
    if not corpus.files:
        origin = "a Python iterable"
    elif sources := run.sources.get("corpus"):
        origin = _format_sources(sources)
    else:
        origin = _join_items(PurePosixPath(path).name for path in corpus.files)
    yield (
        f"Its corpus was {origin}, with {corpus.token_count:,} tokens and {corpus.word_count:,} "
        f"words of frequency {corpus.min_count:,} or more."
    )
    if inputs:
        held_out = f"; those of {corpus.held_out_count:,} more were held out"
        yield (
            f"The pictures of {_format_count(corpus.pictured_count, 'word')} came from {inputs}"
            f"{held_out * bool(corpus.held_out_count)}."
        )


def _describe_settings(ancestor: RunAncestor, settings: Mapping[str, Any]) -> str:
    run = ancestor.run
    method = get_method_class(run.method).from_dict(run.settings)
    listing = _format_settings(settings)
    if ancestor.start:
        phrase = "It inherited its settings" + (f", except for {listing}" if listing else "")
    elif "paper" in method.presets and method == method.from_preset("paper"):
        phrase = f'Its settings were those of the preset "paper": {listing}'
    else:
        phrase = f"Its settings were {listing}"
    devices = dict.fromkeys(device for _, device in ancestor.environments if device)
    device_phrase = _join_items(_DEVICE_PHRASES.get(device, device) for device in devices)
    return f"{phrase}. The random seed was {run.seed}" + (
        f", and it ran {device_phrase}." if devices else "."
    )


def _describe_tuning(tuning: TuningRecord, sources: Sources) -> str:
    origins = [
        # In `rdm`, a name that is not a file is a reference.
        f"the version {source.path}"
        if parameter == "rdm" and source.kind == SourceKind.BENCHMARK
        else _format_source(source)
        for parameter in ("ratings", "rdm")
        for source in sources.get(parameter, ())
    ]
    names = [f'"{name}"' for name in tuning.benchmarks]
    return (
        f"Those settings were the best in {_format_count(tuning.trials, 'trial')} of a random "
        f"search from the defaults, by the {'mean ' * (len(names) > 1)}Spearman correlation with "
        f"{_join_items(names, len(names))}, from {_join_items(origins, len(origins))}. The search "
        f"used no pair with any of {_format_count(len(tuning.held_out), 'held-out word')} "
        f"({_join_items(tuning.held_out)}), so only pairs of those words test the run "
        "independently on that data."
    )


def _format_settings(settings: Mapping[str, Any]) -> str:
    """List the values, with those of each nested group in parentheses."""
    texts_by_group: dict[str, list[str]] = {"": []}
    for dotted_name, value in settings.items():
        group, _, name = dotted_name.rpartition(".")
        texts_by_group.setdefault(group, []).append(f"{name} = {format_setting_value(value)}")
    texts = texts_by_group.pop("")
    texts += [f"{group} ({', '.join(items)})" for group, items in texts_by_group.items()]
    return _join_items(texts, len(texts))


def _format_size(version: Version) -> str:
    words = _format_count(version.word_count, "word")
    return f"{words} and {_format_count(version.dimensions, 'dimension')}"


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _join_items(items: Iterable[str], max_count: int = _MAX_LISTED_COUNT) -> str:
    """Return, for example, "a, b and 3 more"."""
    texts = list(items)
    if len(texts) > max_count:
        texts[max_count:] = [f"{len(texts) - max_count:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))
