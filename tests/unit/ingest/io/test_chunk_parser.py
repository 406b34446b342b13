"""The compiled scanner agrees with the cell-by-cell parser."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.reading import read_source
from wordstrata import InputError
from wordstrata.ingest.formats import text_layout
from wordstrata.ingest.io import chunk_parser, input_file
from wordstrata.ingest.io.input_file import InputFile, LineReader
from wordstrata.ingest.tabular import row_reader, text_table

IRREGULAR_CELLS = [
    *['"', '"a"', '"a,b"', '"a""b"', '"a\nb"', " a", "a ", "a b", "", "é", "'=1", "w1", "\0"],
    *["", "nan", "1e400", "+1", "1.", ".5", "-", "1e", "1,5", "1.5", '"1"', " 1", "1_0"],
]
SEPARATORS_BY_SUFFIX = {".txt": " .", ".vec": " ,", ".csv": ",.", ".tsv": "\t.", ".semi.csv": ";,"}
"""The delimiter and the decimal mark of each file."""


def read_in_small_chunks(path, unscanned_chunk_count, **options):
    """Return the modality's hash and report, or the error message."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(input_file, "CHUNK_SIZE", 100)
        monkeypatch.setattr(text_layout, "_SAMPLE_LINE_COUNT", 10)
        monkeypatch.setattr(row_reader, "_SAMPLE_LINE_COUNT", 10)
        monkeypatch.setattr(text_table, "SAMPLE_ROW_COUNT", 20)
        monkeypatch.setattr(chunk_parser, "MAX_UNSCANNED_CHUNK_COUNT", unscanned_chunk_count)
        try:
            result = read_source(path, **options)
        except InputError as error:
            return str(error)
    return result.modality.compute_hash(), result.report


@settings(max_examples=200)
@given(
    st.sampled_from(list(SEPARATORS_BY_SUFFIX)),
    st.lists(
        st.tuples(st.integers(20, 49), st.integers(0, 2), st.sampled_from(IRREGULAR_CELLS)),
        max_size=2,
    ),
    st.sampled_from(["\n", "\r\n", " \n", "\n\n"]),
    st.sampled_from([{}, {"limit": 35}, {"selected_words": ["w7", "w40", "a"]}]),
)
def test_read_modality_with_and_without_scanner_gives_equal_result_or_error(
    write_file, suffix, replacements, line_end, options
):
    delimiter, decimal_mark = SEPARATORS_BY_SUFFIX[suffix]
    rows = [[f"w{index}", f"{index}{decimal_mark}5", f"-{index}e-2"] for index in range(50)]
    for row_index, column, cell in replacements:
        rows[row_index][column] = cell
    path = write_file(f"a{suffix}", "".join(delimiter.join(row) + line_end for row in rows))
    assert read_in_small_chunks(path, 0, **options) == read_in_small_chunks(path, 10**6, **options)


@pytest.mark.parametrize(("name", "delimiter"), [("a.vec", " "), ("a.csv", ",")])
def test_read_modality_error_after_scanned_chunks_names_its_line(write_file, name, delimiter):
    lines = [f"w{index} 1.5 2.5\n" for index in range(300)]
    lines[240], lines[290] = "\n", "owl 1.5 many\n"
    path = write_file(name, "".join(lines).replace(" ", delimiter))
    assert " 291, column " in read_in_small_chunks(path, 0)


def test_iter_chunks_after_partial_read_numbers_lines_consecutively(write_file, monkeypatch):
    monkeypatch.setattr(input_file, "CHUNK_SIZE", 20)
    lines = [f"w{index} {'many' if index == 17 else index}\n" for index in range(40)]
    line_reader = LineReader(InputFile(write_file("a.vec", "".join(lines))))
    next(iter(line_reader))
    chunks = list(chunk_parser.iter_chunks(line_reader, " ", ".", 2, [1]))
    assert [line for chunk in chunks for line in chunk.iter_lines()] == [*enumerate(lines, 1)][1:]
    assert sum(chunk.cells is None for chunk in chunks) == 1  # That with "many".


@pytest.mark.parametrize("number_format", ["{!r}", "{:.18e}", "{:.5g}", "{:.25f}", "{:.9E}"])
def test_scan_chunk_any_number_format_equals_python_float_in_float32(number_format):
    rng = np.random.default_rng(0)
    values = rng.standard_normal(4_000) * 10.0 ** rng.integers(-12, 12, 4_000)
    float32_values = values[:200].astype(np.float32)
    midpoints = (
        float32_values.astype(float) + np.nextafter(float32_values, np.float32(np.inf))
    ) / 2
    scanned_count = 0
    for cell in map(number_format.format, [*values.tolist(), *midpoints.tolist()]):
        if cells := chunk_parser.scan_chunk(f"w {cell}\n", " ", ".", np.array([-1, 0])):
            assert np.float32(cells.numbers[0, 0]) == np.float32(float(cell))
            scanned_count += 1
    assert scanned_count >= len(values)


@given(st.lists(st.tuples(st.text("abé", max_size=3), st.text("ab", max_size=2)), min_size=1))
def test_scan_chunk_repeated_text_cells_are_preserved(rows):
    text = "".join(f"{word},1,{feature}\n" for word, feature in rows)
    cells = chunk_parser.scan_chunk(text, ",", ".", np.array([-1, 0, -1]))
    assert list(zip(*cells.text_by_column.values(), strict=True)) == rows
