"""Skip the records of a word2vec file whose word is blank or cut inside a UTF-8 character."""

import codecs
import math
import re
from collections.abc import Sequence

from wordstrata.core.errors import InputError
from wordstrata.ingest.io.input_file import SEPARATOR_WHITESPACE, InputFile, format_undecoded_text
from wordstrata.ingest.row_filter import RowSelector

# `surrogateescape` decodes the invalid byte 0xNN as U+DCNN.
_UNDECODED_BYTE_PATTERN = re.compile("[\udc80-\udcff]")
_CUT_WORD_PATTERN = re.compile(
    "(?P<prefix>[^\udc80-\udcff]*)(?P<lead>[\udcc2-\udcf4])(?P<continuation>[\udc80-\udcbf]{0,2})"
)
_STRAY_CONTINUATION_PATTERN = re.compile("[^\udcc0-\udcff]*")
_LATIN_LEAD_BYTES = "\udcc2\udcc3"
_VALID_WORDS_PER_INVALID_WORD = 10
_MAX_PENDING_WORDS = 1_000
"""The excess of invalid words at which reading stops, before the end of the file."""


class DamagedWordFilter:
    """A stage before a `RowSelector` that drops the records whose word cannot be stored.

    word2vec truncates long words at a byte count, so a UTF-8 file can have a few invalid words. In
    a file in another encoding, every word that is not ASCII is invalid, and skipping them would
    remove part of the vocabulary. An invalid word that is not evidently truncated is therefore
    skipped only in proportion to the file's valid non-ASCII words.

    Parameters
    ----------
    file
        The file, whose words are decoded with `surrogateescape`.
    row_unit
        What the row numbers count: "line" or "record".
    selector
        The selector that receives the other records.

    Attributes
    ----------
    skipped
        Each dropped `item` and its `reason`, for `IngestReport.skipped`.
    """

    def __init__(self, file: InputFile, row_unit: str, selector: RowSelector) -> None:
        self.skipped: list[dict[str, str]] = []
        self._file, self._row_unit, self._selector = file, row_unit, selector
        self._is_utf8 = codecs.lookup(file.encoding).name.startswith("utf-8")
        self._row_count, self._multibyte_word_count = 0, 0
        self._invalid_words: list[tuple[str, str]] = []
        """The location and the text of each word that could be valid in another encoding."""

    def select_rows(
        self, row_numbers: Sequence[int], words: list[str]
    ) -> tuple[Sequence[int], list[str]]:
        """Select the candidate rows of the next batch.

        Parameters
        ----------
        row_numbers
            Each row's one-based position in the file.
        words
            Each row's word.

        Returns
        -------
        indices : sequence of int
            The candidates' indices in `words`.
        spellings : list of str
            Their words, as `RowSelector.select_rows` returns them.

        Raises
        ------
        InputError
            If too many words are invalid for the file to be in its declared encoding.
        """
        self._row_count += len(words)
        text, intact_indices = "".join(words), None
        if not all(words) or _has_irregular_characters(text):
            intact_indices = [
                index
                for index, word in enumerate(words)
                if not self._skip_damaged_word(row_numbers[index], word)
            ]
            words = [words[index] for index in intact_indices]
        if not text.isascii():
            self._multibyte_word_count += len([word for word in words if not word.isascii()])
            self._validate_encoding(_MAX_PENDING_WORDS)
        indices, spellings = self._selector.select_rows(words)
        if intact_indices is not None:
            indices = [intact_indices[index] for index in indices]
        return indices, spellings

    def validate_words(self) -> None:
        """Raise `InputError` if too many of the file's words are invalid, or none is intact."""
        self._validate_encoding(0)
        if self.skipped and len(self.skipped) == self._row_count:
            raise InputError(
                f"{self._file} has no intact word. In {self.skipped[0]['item']}, "
                f"{self.skipped[0]['reason']}."
            )

    def _validate_encoding(self, tolerated_count: int) -> None:
        if not self._invalid_words:
            return
        location, word = self._invalid_words[0]
        max_count = math.ceil(self._multibyte_word_count / _VALID_WORDS_PER_INVALID_WORD)
        if _STRAY_CONTINUATION_PATTERN.fullmatch(word):  # The remainder of a cut character.
            max_count = max(max_count, 1)
        if len(self._invalid_words) > max_count + tolerated_count:
            raise self._file.create_decoding_error(location, word)

    def _skip_damaged_word(self, row_number: int, word: str) -> bool:
        """Report `word` if it is damaged, and return whether it is."""
        is_blank = not word.strip(SEPARATOR_WHITESPACE)
        if not (is_blank or _UNDECODED_BYTE_PATTERN.search(word)):
            return False
        location = f"{self._row_unit} {row_number:,}"
        if is_blank:
            self.skipped.append({"item": location, "reason": "the word is blank"})
            return True
        if not self._is_utf8:
            raise self._file.create_decoding_error(location, word)
        if _is_truncated(word):
            reason = "the word is cut inside a UTF-8 character"
        else:
            reason = "the word is not valid UTF-8"
            self._invalid_words.append((location, word))
        item = f"{location} ({format_undecoded_text(word)})"
        self.skipped.append({"item": item, "reason": reason})
        return True


def _has_irregular_characters(text: str) -> bool:
    """Test for an undecoded byte, a tab or a line break, faster than a regular expression can."""
    try:
        text.encode()
    except UnicodeError:
        return True
    return "\t" in text or "\r" in text or "\n" in text


def _is_truncated(word: str) -> bool:
    """Test for an incomplete final character. A lone byte after ASCII may be Latin-1 instead."""
    match = _CUT_WORD_PATTERN.fullmatch(word)
    return match is not None and bool(
        match["continuation"] or match["lead"] in _LATIN_LEAD_BYTES or not match["prefix"].isascii()
    )
