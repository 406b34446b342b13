"""Read and write word attributes: `VocabularyWord` properties, which belong to no version."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Any

from wordstrata.graphstore.database import Database, Transaction

type WordAttributes = Mapping[str, Mapping[str, Any]]
"""Attribute values by word, and then by attribute name."""

_BATCH_WORDS = 20_000


@dataclass(frozen=True)
class AttributeChanges:
    """The effect of an attribute update.

    Attributes
    ----------
    values
        The attributes to set.
    kept_words
        By attribute name, the words whose different stored value is not overwritten.
    """

    values: WordAttributes = field(default_factory=dict)
    kept_words: Mapping[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class AttributeUpdate:
    """A read-modify-write operation on word attributes.

    Attributes
    ----------
    words
        The words whose stored attributes are read.
    compute_changes
        Takes the stored properties of those `words` that have attributes. It must have no side
        effects, because its transaction may be retried. An exception rolls the transaction back.
    """

    words: Sequence[str]
    compute_changes: Callable[[WordAttributes], AttributeChanges]


def preview_attribute_update(database: Database, update: AttributeUpdate) -> AttributeChanges:
    """Return the changes that `update` would make, without writing them."""
    return database.execute_read(lambda transaction: _compute_changes(transaction, update))


def write_attribute_update(database: Database, update: AttributeUpdate) -> AttributeChanges:
    """Apply `update` in its own locked transaction, and return its changes."""
    return database.execute_locked_write(
        lambda transaction: apply_attribute_update(transaction, update)
    )


def apply_attribute_update(transaction: Transaction, update: AttributeUpdate) -> AttributeChanges:
    """Apply `update` inside a locked `transaction`, and return its changes."""
    changes = _compute_changes(transaction, update)
    for words in batched(changes.values, _BATCH_WORDS, strict=False):
        attributes = [changes.values[word] for word in words]
        transaction.run_statement("set_attributes", words=list(words), attributes=attributes)
    return changes


def _compute_changes(transaction: Transaction, update: AttributeUpdate) -> AttributeChanges:
    stored_attributes: dict[str, Mapping[str, Any]] = {}
    for words in batched(update.words, _BATCH_WORDS, strict=False):
        [row] = transaction.run_statement("read_attributes", words=list(words))
        stored_attributes.update(zip(row["words"], row["attributes"], strict=True))
    return update.compute_changes(stored_attributes)
