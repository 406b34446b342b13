"""The validation of several output paths."""

import pytest

from wordstrata import InputError
from wordstrata.core.filesystem import FileKind, validate_output_paths

TABLE_FILE = FileKind.from_signature("a table", b"word,")


def validate_paths(first, second, *, force=False, **options):
    outputs = {"`first`": (first, TABLE_FILE), "`second`": (second, TABLE_FILE)}
    return validate_output_paths(outputs, force=force, **options)


def test_validate_output_paths_returns_paths_in_order(write_file, tmp_path):
    table_path, new_path = write_file("table.csv", "word,a\n"), tmp_path / "new.CSV"
    paths = validate_paths(str(table_path), new_path, required_suffix=".csv")
    assert paths == [table_path, new_path]
    assert validate_paths(None, new_path) == [None, new_path]


@pytest.mark.parametrize(
    ("content", "is_input", "expected_message"),
    [("owl,1\n", False, "is not a table"), ("word,a\n", True, "also an input")],
)
def test_validate_output_paths_with_protected_file_requires_force(
    write_file, content, is_input, expected_message
):
    path = write_file("ratings.csv", content)
    inputs = [path] if is_input else []
    with pytest.raises(InputError, match=expected_message):
        validate_paths(None, path, inputs=inputs)
    assert validate_paths(None, path, force=True, inputs=inputs) == [None, path]


@pytest.mark.parametrize(
    ("second", "expected_message"),
    [
        ("./a.csv", "`first` and `second` both name a.csv"),
        ("a.npz", "`second` must be a path that ends in .csv, not 'a.npz'"),
        (True, "`second` must be a path, not True"),
    ],
)
def test_validate_output_paths_with_invalid_second_path_raises(
    second, expected_message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=expected_message):
        validate_paths("a.csv", second, force=True, required_suffix=".csv")
