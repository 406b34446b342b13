"""The `:edges` directive, which declares the word pairs in a query's rows that may be drawn."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

_ENDPOINT_REGEX = r"\(((?:\$|previous\.)?\w+)\)"
_SYNTAX_PATTERN = re.compile(rf"{_ENDPOINT_REGEX}-\[:(NEAR|EDIT)\]-(>?){_ENDPOINT_REGEX}")


@dataclass(frozen=True)
class EdgePattern:
    """One pattern of an `:edges` line, such as `($word)-[:NEAR]->(word)`.

    Attributes
    ----------
    source, target
        A `column`, the same in the preceding row as `previous.column`, or a `$parameter`. Its value
        is a word or a list of words.
    relationship_type
        `NEAR` or `EDIT`.
    is_directed
        Whether only a relationship from `source` to `target` matches.
    """

    source: str
    target: str
    relationship_type: str
    is_directed: bool

    @classmethod
    def from_text(cls, text: str) -> Self | None:
        """Return the pattern that `text` denotes, or None if `text` is malformed."""
        if not (match := _SYNTAX_PATTERN.fullmatch("".join(text.split()))):
            return None
        source, relationship_type, arrowhead, target = match.groups()
        return cls(source, target, relationship_type, bool(arrowhead))

    def iter_word_pairs(
        self, records: Sequence[Mapping[str, Any]], parameters: Mapping[str, Any]
    ) -> Iterator[tuple[str, str]]:
        """Yield the source and target words in a query's result.

        Parameters
        ----------
        records
            The rows, by column name.
        parameters
            The parameters that the query received.

        Yields
        ------
        tuple of str
            Two distinct words. Values other than strings are skipped.
        """

        def list_words(endpoint: str, row_index: int) -> list[str]:
            if endpoint.startswith("$"):
                value = parameters.get(endpoint[1:])
            elif (column := endpoint.removeprefix("previous.")) != endpoint:
                value = records[row_index - 1].get(column) if row_index else None
            else:
                value = records[row_index].get(column)
            values = value if isinstance(value, list) else [value]
            return [word for word in values if isinstance(word, str)]

        for row_index in range(len(records)):
            for source in list_words(self.source, row_index):
                for target in list_words(self.target, row_index):
                    if source != target:
                        yield source, target
