"""The split of word categories into training labels and held-out words."""

from collections import Counter

import pytest

from support.samples import WORDS
from support.training import write_labels
from wordstrata import InputError
from wordstrata.services.training.label_split import read_training_labels


def test_read_training_labels_holds_out_words_of_each_category_equally(tmp_path):
    labels = read_training_labels(write_labels(tmp_path / "labels.csv"), "utf-8", WORDS, 0.25)
    category_sizes = Counter(category for [category] in labels.values())
    assert category_sizes == {f"k{cluster}": 9 for cluster in range(5)}


def test_read_training_labels_counts_unlabelled_words_as_held_out(tmp_path):
    labels_path = write_labels(tmp_path / "labels.csv", WORDS[::2])
    assert list(read_training_labels(labels_path, "utf-8", WORDS, 0.5)) == WORDS[::2]


def test_read_training_labels_with_one_category_raises(tmp_path):
    labels_path = write_labels(tmp_path / "labels.csv", WORDS[:12])
    with pytest.raises(InputError, match=r"needs 2 categories.*has 1 for the 12 words"):
        read_training_labels(labels_path, "utf-8", WORDS, 0.25)


def test_read_training_labels_from_generator_equals_file(tmp_path):
    labels_path = write_labels(tmp_path / "labels.csv")
    rows = (line.split(",") for line in labels_path.read_text().splitlines())
    expected = read_training_labels(labels_path, "utf-8", WORDS, 0.25)
    assert read_training_labels(rows, "utf-8", WORDS, 0.25) == expected
