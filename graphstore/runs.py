"""Run records, and their conversion to and from the properties of `TrainingRun` nodes."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from wordstrata.core.constants import INGEST_METHOD, KeepPolicy, RunStatus, StartKind
from wordstrata.core.errors import NotFoundError
from wordstrata.graphstore.database import Database, Transaction
from wordstrata.graphstore.migrations import migrate_run_properties
from wordstrata.graphstore.provenance import Sources, TuningRecord, encode_sources, parse_sources
from wordstrata.graphstore.versions import VersionProblem, decode_problems, encode_problems

# Neo4j has no nested properties, so these are stored as JSON text, as is `modified`.
_JSON_PROPERTY_NAMES = ("settings", "inputs", "start", "corpus", "labels")


@dataclass(frozen=True)
class RunInput:
    """The version that a run uses as one modality.

    Attributes
    ----------
    ref, hash
        The version's exact reference and content hash. A reference is reused after a deletion.
    shuffle_seed
        The seed with which its vectors were permuted among its words, or None if they were not.
    """

    ref: str
    hash: str
    shuffle_seed: int | None = None

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Return the input that the `stored` JSON object describes."""
        return cls(stored["ref"], stored["hash"], stored.get("shuffle"))

    def to_dict(self) -> dict[str, Any]:
        """Return the stored JSON object."""
        shuffle = {} if self.shuffle_seed is None else {"shuffle": self.shuffle_seed}
        return {"ref": self.ref, "hash": self.hash, **shuffle}


@dataclass(frozen=True)
class RunStart:
    """The version that a run continues, or that an edit copies.

    Attributes
    ----------
    ref
        The version's exact reference.
    method
        The method that computed its vectors.
    kind
        The stage at which the run starts.
    """

    ref: str
    method: str
    kind: StartKind

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Return the start that the `stored` JSON object describes."""
        return cls(stored["ref"], stored["method"], StartKind(stored["kind"]))

    def to_dict(self) -> dict[str, Any]:
        """Return the stored JSON object."""
        return {"ref": self.ref, "method": self.method, "kind": self.kind.value}


@dataclass(frozen=True)
class WordChanges:
    """How the words of a run with `update` or `add_words` differ from those of its start.

    Attributes
    ----------
    added, removed
        The words that only the run has, and those that only its start has.
    changed
        The words of both that gained, lost or changed an input vector.
    """

    added: list[str]
    changed: list[str]
    removed: list[str]


@dataclass(frozen=True, kw_only=True)
class CorpusRecord:
    """The corpus on which a run was trained.

    Attributes
    ----------
    files, encoding
        The absolute paths of its files, and their text encoding.
    hash
        The hash of its content.
    token_count
        The number of word tokens.
    word_count
        The number of distinct words that occur at least `min_count` times.
    min_count
        The frequency below which a word was left out.
    pictured_count, held_out_count
        The numbers of words whose pictures were used for training, and were held out.
    """

    files: list[str]
    encoding: str
    hash: str
    token_count: int
    word_count: int
    min_count: int
    pictured_count: int
    held_out_count: int

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Return the corpus that the `stored` JSON object describes."""
        return cls(
            files=stored["files"],
            encoding=stored["encoding"],
            hash=stored["hash"],
            token_count=stored["tokens"],
            word_count=stored["words"],
            min_count=stored["min_count"],
            pictured_count=stored["pictured"],
            held_out_count=stored["held_out"],
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the stored JSON object."""
        return {
            "files": self.files,
            "encoding": self.encoding,
            "hash": self.hash,
            "tokens": self.token_count,
            "words": self.word_count,
            "min_count": self.min_count,
            "pictured": self.pictured_count,
            "held_out": self.held_out_count,
        }


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """A training run, an edit, or the run `input`.

    The run `input` and edits of its versions have empty `settings` and `inputs`, and seed 0.

    Attributes
    ----------
    name
        The run's unique name.
    method
        The training method's name, `EDIT_METHOD` or `INGEST_METHOD`.
    settings
        The method's settings. Those of an older run are migrated to the current format.
    seed
        The seed of the random generators.
    inputs
        The version used for each modality.
    selected_words
        The run's words, or None if it has all the words of its inputs.
    word_selection
        "all" or "shared" if that keyword selected its words, or "listed". None if unknown.
    word_changes
        With `update` or `add_words`, how its words differ from those of its start. None before
        format 8.
    start
        The version that it continues, if any.
    corpus
        The corpus, for a run that learns from running text.
    labels
        The categories of each training word, for a run that learns to classify.
    labelled_words
        The words whose categories were used by this run or by any of its ancestors.
    modified
        The versions, read by this run or by an ancestor, that had been changed in place.
    sources
        The files and Python objects that it read, other than stored versions. Empty before
        format 7.
    tuning
        The search that chose its settings, if `tune` trained it.
    device
        The type of the device that computes its versions. None before format 7.
    message
        The user's description of the run, which each of its versions also carries.
    recipe_hash
        The hash of everything that determines the result.
    keep
        Which iterations are stored.
    status
        Whether training has finished.
    step_count
        The number of training steps up to its latest versions.
    owner_token
        The token of the only process that may publish versions, while it is running.
    stored_settings_text
        For a record that was read from the store, the JSON text of its unmigrated settings.
    """

    name: str
    method: str
    settings: Mapping[str, Any]
    seed: int
    inputs: Mapping[str, RunInput]
    selected_words: list[str] | None = None
    word_selection: str | None = None
    word_changes: WordChanges | None = None
    start: RunStart | None = None
    corpus: CorpusRecord | None = None
    labels: Mapping[str, list[str]] | None = None
    labelled_words: list[str] | None = None
    modified: tuple[VersionProblem, ...] = ()
    sources: Sources = field(default_factory=dict)
    tuning: TuningRecord | None = None
    device: str | None = None
    message: str | None = None
    recipe_hash: str
    keep: KeepPolicy = KeepPolicy.ALL
    status: RunStatus = RunStatus.RUNNING
    step_count: int = 0
    owner_token: str | None = None
    stored_settings_text: str | None = None

    @property
    def settings_text(self) -> str:
        """The JSON text of the settings that is stored, and that `recipe_hash` covers."""
        return self.stored_settings_text or encode_settings(self.settings)

    @property
    def start_ref(self) -> str | None:
        """The exact reference of the version that it continues, if any."""
        return self.start.ref if self.start else None

    @property
    def corpus_hash(self) -> str | None:
        """The content hash of its corpus, if it has one."""
        return self.corpus.hash if self.corpus else None

    @property
    def training_method(self) -> str:
        """The method that computed its vectors. For an edit, that of the edited version."""
        return self.start.method if self.start else self.method

    @property
    def continuation_method(self) -> str:
        """The method that can train from its versions."""
        return "hmsge" if self.training_method == INGEST_METHOD else self.training_method

    def add_problems(self, problems: Iterable[VersionProblem]) -> Self:
        """Return a copy whose `modified` also has `problems`, without duplicates."""
        unique_problems = {
            (problem["ref"], problem["problem"]): problem for problem in (*self.modified, *problems)
        }
        return replace(self, modified=tuple(unique_problems.values()))

    @classmethod
    def from_properties(cls, properties: Mapping[str, Any]) -> Self:
        """Parse and migrate the properties of a `TrainingRun` node.

        Parameters
        ----------
        properties
            The stored properties, of any format. A missing one must be present as None.

        Returns
        -------
        RunRecord
            The run, in the current format.
        """
        json_values = {
            name: json.loads(properties[name] or "null") for name in _JSON_PROPERTY_NAMES
        }
        values = migrate_run_properties({**properties, **json_values})
        tuning = json.loads(values.get("tuning") or "null")
        changes = json.loads(values.get("changes") or "null")
        return cls(
            name=values["name"],
            method=values["method"],
            settings=values["settings"] or {},
            seed=values["seed"] or 0,
            inputs={
                modality: RunInput.from_dict(stored_input)
                for modality, stored_input in (values["inputs"] or {}).items()
            },
            selected_words=values["only"],
            word_selection=values.get("selection"),
            word_changes=WordChanges(**changes) if changes else None,
            start=RunStart.from_dict(values["start"]) if values["start"] else None,
            corpus=CorpusRecord.from_dict(values["corpus"]) if values["corpus"] else None,
            labels=values["labels"],
            labelled_words=values["labelled"],
            modified=decode_problems(values["modified"]),
            sources=parse_sources(json.loads(values.get("sources") or "{}")),
            tuning=TuningRecord(**tuning) if tuning else None,
            device=values.get("device"),
            message=values.get("message"),
            recipe_hash=values["recipe"] or "",
            keep=KeepPolicy(values["keep"]),
            status=RunStatus(values["status"]),
            step_count=values["steps"] or 0,
            owner_token=values["owner"],
            stored_settings_text=properties["settings"],
        )

    def to_properties(self) -> dict[str, Any]:
        """Return the properties of its `TrainingRun` node. Neo4j omits those that are None."""
        return {
            "name": self.name,
            "method": self.method,
            **self.to_version_properties(),
            "only": self.selected_words,
            "selection": self.word_selection,
            "changes": json.dumps(asdict(self.word_changes)) if self.word_changes else None,
            "start": json.dumps(self.start.to_dict()) if self.start else None,
            "corpus": json.dumps(self.corpus.to_dict()) if self.corpus else None,
            "labels": None if self.labels is None else encode_labels(self.labels),
            "labelled": self.labelled_words,
            "modified": encode_problems(self.modified),
            "sources": encode_sources(self.sources),
            "tuning": json.dumps(asdict(self.tuning)) if self.tuning else None,
            "recipe": self.recipe_hash,
            "keep": self.keep.value,
            "status": self.status.value,
            "steps": self.step_count,
            "owner": self.owner_token,
        }

    def to_version_properties(self) -> dict[str, Any]:
        """Return the properties that are stored on the run and on each of its versions."""
        annotations = {"device": self.device, "message": self.message}
        if self.training_method == INGEST_METHOD:
            return {"settings": None, "seed": None, "inputs": None, **annotations}
        inputs = {modality: run_input.to_dict() for modality, run_input in self.inputs.items()}
        return {
            "settings": self.settings_text,
            "seed": self.seed,
            "inputs": json.dumps(inputs),
            **annotations,
        }


def encode_settings(settings: Mapping[str, Any]) -> str:
    """Return the JSON text of `settings` that is stored, and that recipe hashes cover."""
    return json.dumps(settings, sort_keys=True)


def encode_labels(labels: Mapping[str, list[str]]) -> str:
    """Return the JSON text of `labels` that is stored, and that recipe hashes cover."""
    return json.dumps(labels)


def read_run(transaction: Transaction, name: str) -> RunRecord | None:
    """Return the run or edit `name` as `transaction` sees it, or None if there is none."""
    rows = transaction.run_statement("read_run", name=name)
    return RunRecord.from_properties(rows[0]["properties"]) if rows else None


def find_run(database: Database, name: str) -> RunRecord | None:
    """Return the run or edit `name`, or None if there is none."""
    return database.execute_read(lambda transaction: read_run(transaction, name))


def get_run(database: Database, name: str) -> RunRecord:
    """Return the run or edit `name`, or raise NotFoundError if there is none."""
    if run := find_run(database, name):
        return run
    raise NotFoundError(f"There is no run {name!r}. `wordstrata log` lists the runs.")


def list_labelled_words(database: Database, runs: Iterable[str]) -> list[str]:
    """Return the sorted words whose categories were used by any of `runs` or their ancestors."""
    return sorted(
        {word for name in set(runs) for word in get_run(database, name).labelled_words or ()}
    )


def has_tuned_run(database: Database) -> bool:
    """Return whether `tune` chose the settings of any run."""
    return bool(database.read_rows("has_tuned_run")[0]["exists"])


def read_start_refs(database: Database, run: str) -> dict[str, str]:
    """Return, by graph name, the exact references of the versions from which `run` starts."""
    return {row["graph"]: row["ref"] for row in database.read_rows("read_start_refs", name=run)}
