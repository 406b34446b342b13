"""Duplicate rows, zero vectors and averages."""

import numpy as np

from support.reading import read_source, read_vectors
from wordstrata.core.ingest_report import IngestReport
from wordstrata.ingest.modality_builder import build_read_result


def test_build_result_duplicate_and_zero_rows_are_reported(write_file):
    result = read_source(write_file("a.txt", "cat 0 1\nowl 3 2\nowl 3 2\nvoid 0 0\n"))
    assert result.modality.words == ["cat", "owl"]
    assert (result.report.repeats, result.report.zero_vectors) == (1, ["void"])


def test_build_result_average_counts_duplicate_rows_but_not_zero_rows(write_file):
    path = write_file("a.txt", "cat 1 1\nowl 1 0\ncat 1 1\ncat 0 0\nowl -1 0\nemu 1 2\ncat 4 7\n")
    result = read_source(path, average=True, limit=2)
    assert (result.modality.vectors.tolist(), result.report.zero_vectors) == ([[2, 3]], ["owl"])


def test_build_result_average_of_listed_vectors_returns_mean():
    assert read_vectors({"cat": [[1, 1], [3, 5]]}, average=True) == {"cat": [2, 3]}


def test_build_read_result_zero_vector_is_added_to_given_report():
    vectors = np.array([[1, 2], [0, 0], [3, 4]])
    result = build_read_result("The list", ["owl", "emu", "cat"], vectors, IngestReport(repeats=2))
    assert result.modality.words == ["cat", "owl"]
    assert result.report == IngestReport(repeats=2, zero_vectors=["emu"])
