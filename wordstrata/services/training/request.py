"""The arguments of a training request, and the checks on them that need no database."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace

from wordstrata.core.errors import InputError
from wordstrata.core.validation import validate_integer
from wordstrata.embedding.base import Method
from wordstrata.graphstore.provenance import Sources
from wordstrata.ingest.formats.corpus_source import CorpusSource
from wordstrata.ingest.formats.word_list import WordList
from wordstrata.services.ingestion.source_recorder import record_sources
from wordstrata.services.training.run_inputs import ModalitySelection
lazy from wordstrata.ingest.benchmarks.sources import BenchmarkSource

MAX_SEED = 2**63 - 1
"""The largest integer that Neo4j stores."""

LISTED_WORDS = "listed"
"""The `word_selection` of a run on a word list."""


@dataclass(frozen=True, kw_only=True)
class TrainingRequest:
    """The arguments of `Workspace.train` that determine a run's result.

    An argument that the caller omitted is None.

    Attributes
    ----------
    name
        The name of the run.
    modalities, words, shuffle
        A fusion method's input versions, vocabulary and shuffled modalities.
    corpus, visual
        A corpus method's text and visual modality.
    labels
        The word categories for a classifier.
    from_
        The reference of the version to continue from.
    add_words
        The words to add to the run of `from_`.
    update
        Whether to follow the added, changed and removed words of the inputs of that run.
    seed
        The random seed. None means the seed of the run of `from_`, or else 0.
    encoding
        The text encoding of the word lists and the labels.
    """

    name: str
    modalities: ModalitySelection | None = None
    words: WordList | None = None
    shuffle: str | Iterable[str] | None = None
    corpus: CorpusSource | None = None
    visual: str | None = None
    labels: BenchmarkSource | None = None
    from_: str | None = None
    add_words: WordList | None = None
    update: bool = False
    seed: int | None = None
    encoding: str = "utf-8"

    @property
    def incremental_parameter(self) -> str | None:
        """The parameter and option, of `update` and `add_words`, that the request has, if any."""
        if self.update:
            return "`update` (--update)"
        return None if self.add_words is None else "`add_words` (--add-words)"

    def get_seed(self, default: int = 0) -> int:
        """Return `seed`, or `default` if the caller omitted it."""
        return default if self.seed is None else self.seed

    def list_sources(self) -> dict[str, list[object]]:
        """Return the paths or Python objects that each parameter supplies, or else None."""
        sources = {
            "words": _list_word_sources(self.words),
            "add_words": _list_word_sources(self.add_words),
        }
        if self.corpus:
            sources["corpus"] = [*map(str, self.corpus.files)] or [self.corpus.lines]
        return sources | {"labels": [self.labels]}


def record_tuning_sources(
    ratings: object, rdm: object, rdm_words: object, words: object, encoding: str
) -> Sources:
    """Hash the files that `tune` reads. The parameters are those of `Workspace.tune`."""
    arguments = {"rdm_words": [rdm_words], "words": _list_word_sources(words)}
    for parameter, argument in {"ratings": ratings, "rdm": rdm}.items():
        items = list(argument) if isinstance(argument, list | tuple) else [argument]
        # A sequence without a path can be the rows of one source.
        has_path = any(isinstance(item, str | os.PathLike) for item in items)
        arguments[parameter] = [argument] if items and not has_path else items
    with record_sources(arguments, encoding) as get_sources:
        return get_sources()


def classify_selection(words: object) -> str:
    """Return "all", "shared" or `LISTED_WORDS` for a `words` argument. None selects all words."""
    if words is None:
        return "all"
    return words if isinstance(words, str) and words in ("all", "shared") else LISTED_WORDS


def _list_word_sources(words: object) -> list[object]:
    return [words] if words is None or classify_selection(words) == LISTED_WORDS else []


def validate_request(method: Method, request: TrainingRequest) -> TrainingRequest:
    """Check a request against the capabilities that its method declares.

    Parameters
    ----------
    method
        The result of `resolve_method`.
    request
        The other arguments.

    Returns
    -------
    TrainingRequest
        A copy of `request` whose `seed` is a built-in integer or None.

    Raises
    ------
    InputError
        If the seed is out of range, an argument does not apply to the method, or two arguments
        exclude each other.
    """
    if request.seed is not None:
        seed = validate_integer("`seed` (--seed)", request.seed, 0, MAX_SEED)
        request = replace(request, seed=seed)
    if not isinstance(request.update, bool):
        raise InputError(f"`update` must be True or False, not {request.update!r}.")
    reject_unsupported_arguments(type(method), request)
    if request.update and request.add_words is not None:
        raise InputError(
            "`update` (--update) cannot be combined with `add_words` (--add-words). It adds words "
            "too: select them with `words` (--words)."
        )
    return request


def reject_unsupported_arguments(method_class: type[Method], request: TrainingRequest) -> None:
    """Raise InputError if `request` has an argument that `method_class` does not accept."""
    learns_from_corpus = method_class.learns_from_corpus
    is_supported_by_parameter = {
        "corpus": learns_from_corpus,
        "visual": learns_from_corpus,
        "modalities": not learns_from_corpus,
        "words": not learns_from_corpus,
        "shuffle": not learns_from_corpus,
        "add_words": method_class.supports_add_words,
        "update": method_class.supports_add_words,
        "labels": method_class.requires_labels or method_class.accepts_labels,
    }
    advice = "Only hmsge can be updated. Train a new run without `from_` (--from)."
    defaults = TrainingRequest(name=request.name)
    for parameter, is_supported in is_supported_by_parameter.items():
        if not is_supported and getattr(request, parameter) is not getattr(defaults, parameter):
            raise InputError(
                f"`{parameter}` (--{parameter.replace('_', '-')}) does not apply to the method "
                f"{method_class.name!r}. {advice if parameter == 'update' else 'Omit it.'}"
            )
