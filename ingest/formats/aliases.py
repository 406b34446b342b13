"""Read the aliases with which a user respells a source's words."""

import os
import re
from collections.abc import Mapping

from wordstrata.core.errors import InputError
from wordstrata.core.vocabulary import sanitize_word
from wordstrata.ingest.benchmarks.rows import is_container, remove_invisible_characters
from wordstrata.ingest.formats.word_pairs import (
    PairSource,
    WordPair,
    read_pair_table,
    read_positional_pairs,
)
from wordstrata.ingest.io.input_file import InputFile
from wordstrata.ingest.io.memory import guard_memory

type AliasSource = PairSource

_ARROW_LINE_PATTERN = re.compile(r"(.+?)[ \t]*(?:→|[-=]>)[ \t]*(.+)")
_HEADING_PATTERN = re.compile(
    r"(word|concept|term|name|alias|spelling|old|new|from|to|source|target|original|canonical"
    r"|replacement|variant)[ _.]?[12]?",
    re.IGNORECASE,
)


@guard_memory
def read_aliases(source: AliasSource | None, encoding: str) -> dict[str, str]:
    """Read pairs of a source spelling and its replacement.

    Parameters
    ----------
    source
        A mapping, a Series, a DataFrame, an array, an iterable of pairs, or the path of a
        two-column table or of lines such as `bat1 -> bat`. None gives no aliases.
    encoding
        The encoding of a text file.

    Returns
    -------
    dict of str to str
        The replacement of each spelling.

    Raises
    ------
    InputError
        If a row is not a pair of words, or a spelling has two different replacements.
    """
    if source is None:
        return {}
    pairs: list[WordPair] = []
    if isinstance(source, str | os.PathLike):
        pairs = _read_arrow_lines(InputFile.from_path(source, encoding))
    elif isinstance(source, Mapping) and not any(map(is_container, source.values())):
        pairs = read_positional_pairs(source.items())
    pairs = pairs or read_pair_table(source, encoding, "aliases", _HEADING_PATTERN)
    aliases: dict[str, str] = {}
    for spelling, replacement in pairs:
        first_replacement = aliases.setdefault(sanitize_word(spelling), sanitize_word(replacement))
        if first_replacement != sanitize_word(replacement):
            raise InputError(
                f"`aliases` (--aliases) maps {spelling!r} to both {first_replacement!r} and "
                f"{replacement!r}. Each row must have the source's spelling first, and its "
                "replacement second."
            )
    return aliases


def _read_arrow_lines(file: InputFile) -> list[WordPair]:
    """Return the pairs of a file in which every line has an arrow, or else no pair."""
    if file.suffix in (".xlsx", ".parquet"):
        return []
    lines = [remove_invisible_characters(line) for _, line in file.iter_nonblank_lines()]
    matches = [_ARROW_LINE_PATTERN.fullmatch(line) for line in lines if not line.startswith("# ")]
    return [(match[1], match[2]) for match in matches if match] if all(matches) else []
