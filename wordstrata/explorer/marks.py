"""The pairs that a user marks to link or cut, and the files and the command that apply them."""

import base64
import hashlib
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from wordstrata.core.constants import EditKind
from wordstrata.core.errors import InputError
from wordstrata.core.filesystem import write_csv
from wordstrata.core.text import escape_formula
from wordstrata.core.vocabulary import UnknownWordError, Vocabulary, sanitize_word
from wordstrata.explorer.errors import InvalidArgumentError
from wordstrata.explorer.request_context import RequestContext
from wordstrata.graphstore.lookups import contains_words, read_words
from wordstrata.graphstore.runs import find_run
from wordstrata.graphstore.tags import list_tags
from wordstrata.graphstore.versions import Version
from wordstrata.services.editing.editable_version import EditableVersion, sort_pair, validate_edits

MAX_MARK_COUNT = 200
"""Each link of a page repeats every mark."""

_COLUMNS = ("word", "word2")
_TAG_STEM = "corrected"
_FILE_HASH_LENGTH = 6


class Mark(NamedTuple):
    """A pair to link or cut, as the argument `marks` lists it."""

    kind: str
    word: str
    word2: str


@dataclass(frozen=True)
class ReviewedMark:
    """A mark that was checked against a version.

    Attributes
    ----------
    mark
        The mark. It has the version's spellings unless there is an `error`.
    error
        The reason why it cannot be applied, if any.
    alternatives
        Marks that replace an unknown word with a similar one, by that word.
    """

    mark: Mark
    error: str | None = None
    alternatives: dict[str, Mark] = field(default_factory=dict)


@dataclass(frozen=True)
class PairsFile:
    """A file for `--pairs`.

    Attributes
    ----------
    name
        Its name. It includes a hash, so that the command cannot read an earlier download.
    content
        Its bytes.
    """

    name: str
    content: bytes

    @property
    def data_url(self) -> str:
        """The content as a URL that a link can download."""
        return f"data:application/octet-stream;base64,{base64.b64encode(self.content).decode()}"


@dataclass(frozen=True)
class Correction:
    """The means to apply marks to a version.

    Attributes
    ----------
    tag
        The unused name that the edit will have.
    files
        One file for each kind of mark.
    command
        The shell command that reads `files` from the working directory.
    error
        The reason why the command would fail, if it would.
    """

    tag: str
    files: list[PairsFile]
    command: str
    error: str | None


def parse_marks(text: str) -> list[Mark]:
    """Parse the argument `marks`.

    Parameters
    ----------
    text
        A JSON array of `[kind, word, word2]`.

    Returns
    -------
    list of Mark
        The marks, in order.

    Raises
    ------
    InvalidArgumentError
        If `text` has another structure, or more than `MAX_MARK_COUNT` marks.
    """
    try:
        items = json.loads(text)
    except ValueError, RecursionError:
        items = None
    if not (isinstance(items, list) and len(items) <= MAX_MARK_COUNT and all(map(_is_mark, items))):
        raise InvalidArgumentError(
            f"marks must be a JSON array of at most {MAX_MARK_COUNT} pairs, such as "
            f'[["link", "owl", "hawk"], ["cut", "owl", "cat"]], not {text!r:.100}.',
            "marks",
        )
    return [Mark(*map(sanitize_word, item)) for item in items]


def review_marks(
    context: RequestContext, version: Version, marks: Sequence[Mark]
) -> list[ReviewedMark]:
    """Resolve the words of marks, as `edge link` and `edge cut` would.

    Parameters
    ----------
    context
        The request's context.
    version
        The version to edit.
    marks
        The marks, oldest first.

    Returns
    -------
    list of ReviewedMark
        One for each of `marks`.
    """
    words = list({word for mark in marks for word in (mark.word, mark.word2)})
    if words and not contains_words(context.database, version, words):
        words = read_words(context.database, version)
    vocabulary = Vocabulary(words)
    return [_review_mark(mark, vocabulary, version.ref) for mark in marks]


def select_latest_marks(reviewed_marks: Sequence[ReviewedMark]) -> list[ReviewedMark]:
    """Return the last of `reviewed_marks` for each unordered pair of words."""
    return list({frozenset(item.mark[1:]): item for item in reviewed_marks}.values())


def build_correction(
    context: RequestContext, version: Version, marks: Sequence[Mark]
) -> Correction:
    """Build the files and the command that store marks as an edit.

    Parameters
    ----------
    context
        The request's context.
    version
        The version to edit.
    marks
        Marks of distinct pairs, in the version's spelling.

    Returns
    -------
    Correction
        The files and the command. Nothing is written.
    """
    tag = _choose_unused_tag(context)
    files: list[PairsFile] = []
    commands = []
    for kind in (EditKind.CUT, EditKind.LINK):  # A cut can make room for a link.
        if pairs := [(mark.word, mark.word2) for mark in marks if mark.kind == kind]:
            file, at = build_pairs_file(kind, pairs), tag if files else version.ref
            files.append(file)
            commands.append(context.format_command(f"edge {kind}", pairs=file.name, at=at, tag=tag))
    edits = {sort_pair((mark.word, mark.word2)): EditKind(mark.kind) for mark in marks}
    error_message = None
    try:
        validate_edits({**EditableVersion(context.database, version).state.edits, **edits}, version)
    except InputError as error:
        error_message = str(error)
    return Correction(tag, files, " &&\n".join(commands), error_message)


def build_pairs_file(kind: str, pairs: Sequence[tuple[str, str]]) -> PairsFile:
    """Serialise pairs so that `read_pairs` returns exactly their words.

    Parameters
    ----------
    kind
        "link" or "cut", for the file's name.
    pairs
        The pairs.

    Returns
    -------
    PairsFile
        A CSV file. It is JSON instead if a spreadsheet would evaluate a word as a formula, or the
        table reader could take one for a comment, a quoted cell or several rows.
    """
    if all(_is_safe_cell(word) for pair in pairs for word in pair):
        write_csv(stream := io.BytesIO(), _COLUMNS, pairs)
        suffix, content = "csv", stream.getvalue()
    else:
        records = [dict(zip(_COLUMNS, pair, strict=True)) for pair in pairs]
        suffix, content = "json", f"{json.dumps(records, ensure_ascii=False, indent=1)}\n".encode()
    content_hash = hashlib.sha256(content).hexdigest()[:_FILE_HASH_LENGTH]
    return PairsFile(f"{kind}s-{content_hash}.{suffix}", content)


def _is_mark(item: object) -> bool:
    match item:
        case [EditKind.LINK | EditKind.CUT, str(), str()]:
            return True
    return False


def _is_safe_cell(word: str) -> bool:
    return word == escape_formula(word) and word.isprintable() and not word.startswith(("#", "'"))


def _review_mark(mark: Mark, vocabulary: Vocabulary, ref: str) -> ReviewedMark:
    for name in _COLUMNS:
        try:
            mark = mark._replace(**{name: vocabulary.resolve_word(getattr(mark, name), ref)})
        except UnknownWordError as error:
            alternatives = {word: mark._replace(**{name: word}) for word in error.suggestions}
            return ReviewedMark(mark, str(error), alternatives)
    if mark.word == mark.word2:
        return ReviewedMark(mark, "An edit needs two distinct words.")
    return ReviewedMark(mark)


def _choose_unused_tag(context: RequestContext) -> str:
    tags = list_tags(context.database)
    names = (_TAG_STEM if number == 1 else f"{_TAG_STEM}-{number}" for number in count(1))
    return next(name for name in names if name not in tags and not find_run(context.database, name))
