"""The input versions of a run, with their spellings, glosses and thumbnails of the run's words."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from wordstrata.core.constants import INPUT_RUN
from wordstrata.explorer.request_context import QueryRow, RequestContext
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.lookups import read_words
from wordstrata.graphstore.references import find_version_by_hash
from wordstrata.graphstore.runs import RunRecord, get_run
from wordstrata.graphstore.versions import Version
from wordstrata.services.explanation.input_rows import InputRowFinder

type RowsByWord = dict[str, list[str]]


@dataclass(frozen=True)
class InputSpellings:
    """The spellings of a run's words in each of its inputs.

    Attributes
    ----------
    spellings_by_ref
        For each input that still exists, its rows for the run's words that it spells differently.
    deleted_refs
        The references of the others. A later ingest may have reused them.
    """

    spellings_by_ref: dict[str, RowsByWord]
    deleted_refs: set[str]

    @classmethod
    def from_store(cls, database: Database, run: RunRecord, version: Version) -> Self:
        """Read the inputs of `run`, and match them to the words of its `version`."""
        input_versions = {
            modality: input_version
            for modality, run_input in run.inputs.items()
            if (input_version := find_version_by_hash(database, run_input.ref, run_input.hash))
        }
        spellings_by_ref = _match_spellings(database, version, tuple(input_versions.items()))
        input_refs = {run_input.ref for run_input in run.inputs.values()}
        return cls(spellings_by_ref, input_refs - spellings_by_ref.keys())

    def list_rows(self, ref: str, word: str) -> list[str]:
        """Return the spellings of the run's `word` in the version `ref`, an input or not."""
        return self.spellings_by_ref.get(ref, {}).get(word, [word])


def read_word_details(
    context: RequestContext, inputs: InputSpellings, refs: Collection[str], words: Collection[str]
) -> dict[str, QueryRow]:
    """Read glosses and thumbnails from the input versions that a page is derived from.

    Parameters
    ----------
    context
        The request's context.
    inputs
        The inputs of its run.
    refs
        The displayed versions. Those that are inputs, edited or not, are also read.
    words
        The displayed words, in the run's or an input's spelling.

    Returns
    -------
    dict
        The `gloss` and the `thumbnail` of each word. Either can be None.
    """
    version_by_ref = {
        row["ref"]: row for versions in context.versions_by_run.values() for row in versions
    }
    # An edit has the hash of the ingested version, which alone has glosses and thumbnails.
    ingested_ref_by_hash = {
        row["hash"]: row["ref"] for row in context.versions_by_run.get(INPUT_RUN, ())
    }
    details_by_word: dict[str, QueryRow] = {
        word: {"gloss": None, "thumbnail": None} for word in words
    }
    for ref in dict.fromkeys([*inputs.spellings_by_ref, *refs]):
        if (row := version_by_ref.get(ref)) is None or ref in inputs.deleted_refs:
            continue
        ingested_ref = ref if row["run"] == INPUT_RUN else ingested_ref_by_hash.get(row["hash"])
        if ingested_ref is None:
            continue
        spelling_by_word = {word: inputs.list_rows(ref, word)[0] for word in words}
        parameters = {"words": sorted(set(spelling_by_word.values())), "ref": ingested_ref}
        result = context.query_runner.run_resolved_query("modalities.details", **parameters)
        context.record_query("modalities.details", **parameters)
        row_by_spelling = {record["word"]: record for record in result.to_records()}
        for word, details in details_by_word.items():
            for key in details:
                details[key] = details[key] or row_by_spelling[spelling_by_word[word]][key]
    return details_by_word


@lru_cache(8)
def _match_spellings(
    database: Database, version: Version, input_versions: tuple[tuple[str, Version], ...]
) -> dict[str, RowsByWord]:
    """Repeat the join that trained `version`. It reads every vocabulary, so it is cached."""
    if not input_versions:
        return {}
    run, words = get_run(database, version.run), read_words(database, version)
    finder = InputRowFinder(database, run, version, dict(input_versions), words)
    return {
        input_version.ref: finder.find_respelt_words(modality)
        for modality, input_version in input_versions
    }
