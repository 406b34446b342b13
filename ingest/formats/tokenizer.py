"""Split running text into words."""

import regex

from wordstrata.core.vocabulary import normalize_unicode

MAX_WORD_LENGTH = 100
"""In characters. A longer token is usually a URL or encoded data, and is dropped."""

# The soft hyphen, the word joiner and the zero-width no-break space only control line breaking.
_INVISIBLE_CHARACTERS = "\u00ad\u2060\ufeff"
_PUNCTUATION_TRANSLATION = str.maketrans("’‐‑", "'--", _INVISIBLE_CHARACTERS)
_SEGMENT = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u200c\u200d]*+"
_WORD_PATTERN = regex.compile(
    rf"{_SEGMENT}(?:(?:['._-]|(?<=\d),(?=\d)){_SEGMENT})*+(?:_\([^()]+\))?"
)


def tokenize_chunk(chunk: str) -> list[str]:
    """Return the lower-case words of `chunk`, a string without ASCII whitespace."""
    if chunk.isascii() and chunk.isalnum():
        words = [chunk.lower()]
    else:
        text = normalize_unicode(chunk.translate(_PUNCTUATION_TRANSLATION).lower())
        words = _WORD_PATTERN.findall(text)
    return [word for word in words if len(word) <= MAX_WORD_LENGTH]


def normalize_token(chunk: str) -> list[str]:
    """Return `chunk` as one Unicode-normalised word, or no word if it is empty or too long."""
    return [normalize_unicode(chunk)] if 0 < len(chunk) <= MAX_WORD_LENGTH else []
