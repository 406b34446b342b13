"""Read a dissimilarity matrix in long form: two words and their distance in each row."""

import re
from itertools import dropwhile

import numpy as np
import pandas as pd

from wordstrata.core.arrays import Float64Array
from wordstrata.core.errors import InputError
from wordstrata.ingest.benchmarks.labelled_array import (
    MAX_MATRIX_WORDS,
    MAX_VALUE_COUNT,
    LabelledArray,
    create_matrix_size_error,
)
from wordstrata.ingest.benchmarks.matrix_arrays import are_subject_labels
from wordstrata.ingest.benchmarks.matrix_shapes import MIN_PAIR_COUNT
from wordstrata.ingest.benchmarks.options import OptionMatcher
from wordstrata.ingest.benchmarks.ratings import ParticipantRatings, read_rating_table
from wordstrata.ingest.benchmarks.rows import SourceRows
from wordstrata.ingest.benchmarks.table import JudgementTable
from wordstrata.ingest.tabular.column_types import is_mostly_text

_SIMILARITY_HEADING_PATTERN = re.compile(r"(?<![a-z])(sim(ilarity)?|relatedness)(?![a-z])", re.I)
_MAX_COLUMN_COUNT = 6
_MIN_WIDE_COLUMNS = 4
_SAMPLE_ROW_COUNT = 50
_MIN_JUDGED_FRACTION = 0.5


def is_pair_table(rows: SourceRows) -> bool:
    """Return whether `rows` have two columns of text, unlike a matrix with one of labels."""
    sample = [cells for _, cells in rows.rows[1:][-_SAMPLE_ROW_COUNT:]]
    columns = list(zip(*sample, strict=False))
    return 2 < len(columns) <= _MAX_COLUMN_COUNT and sum(map(is_mostly_text, columns)) > 1


def melt_subject_columns(rows: SourceRows) -> SourceRows:
    """Convert pairs with a column for each subject to long form. Other tables are unchanged."""
    # A title has fewer cells than the header.
    table_rows = list(dropwhile(lambda row: sum(map(bool, row[1])) < _MIN_WIDE_COLUMNS, rows.rows))
    if len(table_rows) < 2:
        return rows
    (header_number, header), *body = table_rows
    subjects = {index: name for index, name in enumerate(header) if are_subject_labels([name])}
    if len(subjects) < 2 or not are_subject_labels(subjects.values()):
        return rows
    if any(len(cells) != len(header) for _, cells in body):
        return rows
    other_indices = [index for index in range(len(header)) if index not in subjects]
    word_rows = [(number, [*(cells[i] for i in other_indices), ""]) for number, cells in table_rows]
    if not is_pair_table(rows._replace(rows=word_rows)):
        return rows
    long_rows = [(header_number, [*(header[i] for i in other_indices), "subject", "distance"])]
    long_rows += [
        (row_number, [*(cells[i] for i in other_indices), name, cells[index]])
        for index, name in subjects.items()
        for row_number, cells in body
    ]
    return rows._replace(rows=long_rows, has_header=True)


def read_pair_matrix(rows: SourceRows) -> LabelledArray:
    """Arrange the distances of a table of pairs as a square matrix.

    Parameters
    ----------
    rows
        A table as for ratings, with one numeric column.

    Returns
    -------
    LabelledArray
        The matrix, or that of each participant, with NaN for each pair that is not listed.

    Raises
    ------
    InputError
        If the table has several numeric columns or a column of similarities, gives a pair two
        distances, or has no word in both columns.
    """
    table = JudgementTable.from_rows(rows)
    ratings, *other_ratings = read_rating_table("", table, OptionMatcher())
    if other_ratings or len(ratings.scales) > 1:
        raise InputError(
            f"{rows.name} has several text columns and several numeric columns. Keep one column of "
            "words for a matrix or an embedding, or one column of distances for pairs."
        )
    [distances], [report] = ratings.scales.values(), ratings.reports.values()
    first_words, second_words = zip(*ratings.pairs, strict=True)
    if _SIMILARITY_HEADING_PATTERN.search(report.roles["rating"]):
        raise InputError(
            f"{rows.name} has similarities in {report.roles['rating']}. Pass it as `ratings` "
            "(--ratings)."
        )
    if set(first_words).isdisjoint(second_words):
        raise InputError(
            f"{rows.name} is not a matrix of distances: no word is in both {report.roles['word']} "
            f"and {report.roles['word2']}."
        )
    words = list(dict.fromkeys(word for pair in ratings.pairs for word in pair))
    if len(words) > MAX_MATRIX_WORDS:
        raise create_matrix_size_error(rows.name)
    index_by_word = {word: index for index, word in enumerate(words)}
    indices = tuple(
        [index_by_word[word] for word in column] for column in (first_words, second_words)
    )
    matrix = np.full((len(words), len(words)), np.nan)
    matrix[indices] = distances
    for index in np.flatnonzero(matrix[indices] != distances)[:1]:
        raise InputError(
            f"{rows.name} has several distances for {ratings.pairs[index]}. To average them, add a "
            "column with the heading 'participant'."
        )
    layers = [matrix]
    notes: list[str] = []
    for rows_by_participant in ratings.participant_ratings.values():
        subject_matrices, notes = _split_participants(rows_by_participant, index_by_word)
        layers = subject_matrices or layers
    return LabelledArray(
        layers,
        words,
        report.roles["rating"],
        f"{report.roles['word']} and {report.roles['word2']}",
        averaged_count=report.averaged,
        notes=tuple(notes),
    )


def _split_participants(
    rows: ParticipantRatings, index_by_word: dict[str, int]
) -> tuple[list[Float64Array], list[str]]:
    """Return each participant's matrix, or none if they must be averaged, and the notes."""
    indices = np.sort([[index_by_word[word] for word in pair] for pair in rows.pairs])
    frame = pd.DataFrame(indices, columns=["row", "column"]).assign(
        participant=rows.participants, distance=rows.values
    )
    cells = frame.groupby(["participant", "row", "column"], sort=False, as_index=False).mean()
    participant_count = cells["participant"].nunique()
    pair_count = len(cells.drop_duplicates(["row", "column"]))
    if len(cells) < _MIN_JUDGED_FRACTION * participant_count * pair_count:
        return [], ["The participants are averaged, because they judged under half of the pairs."]
    if participant_count * len(index_by_word) ** 2 > MAX_VALUE_COUNT:
        return [], ["The participants are averaged, because their matrices would be too large."]
    matrices, notes = [], []
    for participant, group in cells.groupby("participant", sort=False):
        distances = group["distance"][group["row"] != group["column"]]
        if len(distances) < MIN_PAIR_COUNT or distances.min() == distances.max():
            notes.append(f"Excluded participant {participant!r}, who has too few distinct values.")
            continue
        matrices.append(np.full((len(index_by_word),) * 2, np.nan))
        matrices[-1][group["row"], group["column"]] = group["distance"]
    return (matrices, notes) if len(matrices) > 1 else ([], [])
