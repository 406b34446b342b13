"""Store attributes on vocabulary words. A stored value is overwritten only on request."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from wordstrata.core.constants import INPUT_RUN
from wordstrata.core.errors import ConflictError, InputError
from wordstrata.core.vocabulary_join import join_vocabularies
from wordstrata.graphstore.attributes import (
    AttributeChanges,
    AttributeUpdate,
    WordAttributes,
    preview_attribute_update,
    write_attribute_update,
)
from wordstrata.graphstore.database import Database
from wordstrata.graphstore.references import get_head_versions
from wordstrata.graphstore.version_reader import VersionReader
from wordstrata.graphstore.versions import Version
from wordstrata.ingest.formats.aliases import AliasSource, read_aliases
from wordstrata.ingest.formats.attributes import read_attributes
from wordstrata.ingest.result import WordAttribute
from wordstrata.ingest.row_filter import RowFilter
from wordstrata.ingest.tabular.column_options import AttributeColumns, ColumnKey, ColumnOptions
from wordstrata.ingest.tabular.factory import open_table
from wordstrata.results.ingestion import Annotated
from wordstrata.services.context import ServiceContext


def annotate_words(
    context: ServiceContext,
    source: object,
    *,
    attributes: AttributeColumns | None,
    word_column: ColumnKey | None,
    sheet: str | None,
    aliases: AliasSource | None,
    replace: bool,
    dry_run: bool,
    encoding: str,
) -> Annotated:
    """Store the columns of a table as properties of its words.

    Parameters
    ----------
    context
        The workspace's connection and progress receiver.
    source, attributes, word_column, sheet, aliases, replace, dry_run, encoding
        As for `Workspace.annotate`.

    Returns
    -------
    Annotated
        The summary of what was stored, or with `dry_run` of what would be.

    Raises
    ------
    InputError
        If the table cannot be read, or has no attribute value.
    ConflictError
        If a word already has another value, and `replace` is False.
    """
    column_options = ColumnOptions(word_column=word_column, attributes=attributes, sheet=sheet)
    row_filter = RowFilter(aliases=read_aliases(aliases, encoding))
    table = open_table(source, column_options, encoding)
    word_attributes, report = read_attributes(table, column_options, row_filter)
    words = sorted({word for attribute in word_attributes.values() for word in attribute.values})
    if not words:
        raise InputError("No word of `source` has a value in the attribute columns.")

    database = context.connection.get_database_for_write(dry_run=dry_run)
    vocabularies = {}
    if database:
        vocabularies = read_vocabularies(database, get_head_versions(database, INPUT_RUN))
    spelling_map = match_stored_spellings(words, vocabularies.values())
    update = build_attribute_update(word_attributes, spelling_map, replace=replace)
    if not database:
        changes = update.compute_changes({})
    elif dry_run:
        changes = preview_attribute_update(database, update)
    else:
        changes = write_attribute_update(database, update)
    matched_words = set(spelling_map.values())
    return Annotated(
        changed=bool(changes.values),
        dry_run=dry_run,
        words=len(words),
        attributes=count_attribute_values(word_attributes),
        attributes_kept=dict(changes.kept_words),
        matches={
            stored_word: source_word
            for stored_word, source_word in sorted(spelling_map.items())
            if stored_word != source_word
        },
        unmatched=[word for word in words if word not in matched_words],
        ignored=report.ignored,
        skipped=report.skipped,
        aliases=report.aliases,
        unused_aliases=report.unused_aliases,
        **report.get_role_fields(),
    )


def read_vocabularies(database: Database, versions: Mapping[str, Version]) -> dict[str, list[str]]:
    """Return the words in `database` of each of `versions`, under the same keys."""
    return {name: VersionReader.open(database, version).words for name, version in versions.items()}


def match_stored_spellings(
    source_words: list[str], vocabularies: Iterable[list[str]]
) -> dict[str, str]:
    """Match the stored words to the words of a source.

    Parameters
    ----------
    source_words
        The words of the source.
    vocabularies
        The words of each stored modality.

    Returns
    -------
    dict
        The source's spelling of each stored word that it has. An exact match takes precedence.
    """
    spelling_map = {}
    for vocabulary in vocabularies:
        join = join_vocabularies({"stored": vocabulary, "source": source_words})
        stored_indices, source_indices = (indices.tolist() for indices in join.row_indices.values())
        for stored_index, source_index in zip(stored_indices, source_indices, strict=True):
            if stored_index >= 0 and source_index >= 0:
                spelling_map[vocabulary[stored_index]] = source_words[source_index]
    return spelling_map | {word: word for word in set(source_words).intersection(spelling_map)}


def build_attribute_update(
    attributes: Mapping[str, WordAttribute], spelling_map: Mapping[str, str], *, replace: bool
) -> AttributeUpdate:
    """Build the update that gives words, and their stored spellings, a source's attributes.

    Parameters
    ----------
    attributes
        The source's attributes, by name.
    spelling_map
        The source's spelling of each stored word that it has.
    replace
        Whether an attribute that the user requested overwrites a different stored value.

    Returns
    -------
    AttributeUpdate
        The update. Its `compute_changes` has no side effect, so a transaction may retry it. It
        raises ConflictError if a requested value differs from a stored one without `replace`.
    """
    source_values: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, attribute in attributes.items():
        respelt_values = {
            stored_word: attribute.values[source_word]
            for stored_word, source_word in spelling_map.items()
            if source_word in attribute.values
        }
        for word, value in (respelt_values | attribute.values).items():
            source_values[word][name] = value
    compute_changes = partial(_compute_changes, attributes, dict(source_values), replace=replace)
    return AttributeUpdate(list(source_values), compute_changes)


def count_attribute_values(attributes: Mapping[str, WordAttribute]) -> dict[str, int]:
    """Return the number of words that have a value, for each of `attributes`."""
    return {name: len(attribute.values) for name, attribute in attributes.items()}


def _compute_changes(
    attributes: Mapping[str, WordAttribute],
    source_values: WordAttributes,
    stored_values: WordAttributes,
    *,
    replace: bool,
) -> AttributeChanges:
    """Return the source's values, less those that are stored or must not overwrite another."""
    new_values = {word: dict(values) for word, values in source_values.items()}
    kept_words = defaultdict(list)
    for word, stored_properties in stored_values.items():
        for name, value in source_values[word].items():
            if name not in stored_properties:
                continue
            attribute, stored_value = attributes[name], stored_properties[name]
            if stored_value != value:
                if attribute.is_requested and replace:
                    continue
                if attribute.is_requested and word in attribute.values:
                    raise ConflictError(
                        f"Nothing was stored: {word!r} already has the {name} "
                        f"{stored_value!r:.60}, not {value!r:.60}. Pass `replace` (--replace), or "
                        f"rename the attribute in `attributes`, as in --attributes {name}2={name}."
                    )
                kept_words[name].append(word)
            del new_values[word][name]
    changed_values = {word: values for word, values in new_values.items() if values}
    return AttributeChanges(changed_values, dict(kept_words))
