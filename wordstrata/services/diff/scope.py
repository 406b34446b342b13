"""Select the words that a diff compares."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np

from wordstrata.core.arrays import Int64Array
from wordstrata.core.errors import InputError, NotFoundError
from wordstrata.core.text import format_truncated_list
from wordstrata.core.validation import validate_integer
from wordstrata.core.vocabulary import Vocabulary, WordSelection, sanitize_word


@dataclass(frozen=True)
class VersionVocabulary:
    """The words of one compared version.

    Attributes
    ----------
    ref
        The version's reference, for error messages.
    words
        Its words, sorted.
    count_by_word
        The corpus count of each word. Empty if the version was not trained on a corpus.
    """

    ref: str
    words: list[str]
    count_by_word: Mapping[str, int]


@dataclass(frozen=True, kw_only=True, eq=False)
class DiffScope:
    """The words that a diff compares and reports.

    Attributes
    ----------
    shared_words
        The sorted words of both versions, except rare ones. Only these can be neighbours.
    query_indices
        The indices in `shared_words` of the words to report.
    selected_words
        The words to report, including those that only one version has.
    added_words, removed_words
        The sorted selected words that only the later or only the earlier version has.
    matches
        The stored spellings of each listed word that was found under another spelling.
    missing_words
        The listed words that neither version has.
    has_word_list
        Whether `word` or `words` restricts the diff.
    has_rare_words
        Whether `min_count` excludes any word.
    min_count
        The corpus count below which a word is excluded, or 0.
    """

    shared_words: list[str]
    query_indices: Int64Array
    selected_words: set[str]
    added_words: list[str]
    removed_words: list[str]
    matches: dict[str, list[str]]
    missing_words: list[str]
    has_word_list: bool
    has_rare_words: bool
    min_count: int


def select_diff_scope(
    before: VersionVocabulary,
    after: VersionVocabulary,
    *,
    word: str | None = None,
    words: list[str] | None = None,
    min_count: int | None = None,
) -> DiffScope:
    """Select the words to compare between two versions.

    Parameters
    ----------
    before, after
        The words of the two versions.
    word
        A word to report, which both versions must have.
    words
        More words to report. If this and `word` are None, all words are reported.
    min_count
        Exclude the words whose corpus count is lower in either version. Their vectors are noisy,
        so they are neither compared nor counted as neighbours.

    Returns
    -------
    DiffScope
        The selection.

    Raises
    ------
    InputError
        If `min_count` is invalid, excludes every word, or is given for versions without counts.
    NotFoundError
        If `word` is rare or missing from a version, or no word of `words` is in both versions.
    """
    rare_words = set() if min_count is None else _find_rare_words(before, after, min_count)
    words_before, words_after = (
        list(filterfalse(rare_words.__contains__, side.words)) if rare_words else side.words
        for side in (before, after)
    )
    shared_words, added_words, removed_words = _partition_words(words_before, words_after)

    if word is not None:
        word = Vocabulary(after.words).resolve_word(sanitize_word(word), after.ref)
        if word in rare_words:
            raise NotFoundError(
                f"The count of {word!r} is below `min_count` (--min-count), which is {min_count:,}."
            )
        if word in added_words:
            raise NotFoundError(f"{word!r} is in {after.ref}, but not in {before.ref}.")
        words = [word, *(words or ())]

    selected_words = {*words_after, *removed_words}
    query_indices = np.arange(len(shared_words))
    selection = WordSelection([], {}, [])
    if words is not None:
        vocabulary = Vocabulary(sorted(words_after + removed_words))
        selection = vocabulary.select_words(words)
        selected_words = {vocabulary.words[index] for index in selection.indices}
        query_indices = np.flatnonzero([shared in selected_words for shared in shared_words])
        if not len(query_indices):
            raise NotFoundError(
                f"No word of `words` (--words) is in both {before.ref} and {after.ref}: "
                f"{format_truncated_list(words)}."
            )
    return DiffScope(
        shared_words=shared_words,
        query_indices=query_indices,
        selected_words=selected_words,
        added_words=[added for added in added_words if added in selected_words],
        removed_words=[removed for removed in removed_words if removed in selected_words],
        matches=selection.matches,
        missing_words=selection.missing,
        has_word_list=words is not None,
        has_rare_words=bool(rare_words),
        min_count=min_count or 0,
    )


def _partition_words(before: list[str], after: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Return the words of both lists, those only in `after`, and those only in `before`."""
    if before == after:
        return after, [], []
    shared_words = set(before).intersection(after)
    return (
        list(filter(shared_words.__contains__, after)),
        list(filterfalse(shared_words.__contains__, after)),
        list(filterfalse(shared_words.__contains__, before)),
    )


def _find_rare_words(
    before: VersionVocabulary, after: VersionVocabulary, min_count: int
) -> set[str]:
    validate_integer("`min_count` (--min-count)", min_count, 1)
    count_tables = [version.count_by_word for version in (before, after) if version.count_by_word]
    if not count_tables:
        raise InputError(
            f"`min_count` (--min-count) does not apply: neither {before.ref} nor {after.ref} has "
            "word counts. Only skip-gram stores them."
        )
    rare_words = {
        word for counts in count_tables for word, count in counts.items() if count < min_count
    }
    if any(rare_words >= counts.keys() for counts in count_tables):
        raise InputError(
            f"No word has a count of at least {min_count:,} in both versions. Use a lower "
            "`min_count` (--min-count)."
        )
    return rare_words
