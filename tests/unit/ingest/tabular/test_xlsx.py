"""The selection of a workbook's sheet."""

import pandas as pd
import pytest

from support.reading import read_vectors
from support.source_formats import LONG_FRAME, VECTORS
from wordstrata import InputError


@pytest.fixture(scope="module")
def workbook_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("workbook") / "a.xlsx"
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame({"about": ["These are norms."]}).to_excel(writer, sheet_name="Notes")
        LONG_FRAME.to_excel(writer, sheet_name="Norms", index=False)
    return path


def test_read_modality_named_sheet_returns_its_vectors(workbook_path):
    assert read_vectors(workbook_path, sheet="Norms") == VECTORS


def test_read_modality_several_sheets_without_name_raises(workbook_path):
    with pytest.raises(InputError, match=r"'Notes', 'Norms'.*--sheet"):
        read_vectors(workbook_path)


def test_read_modality_unknown_sheet_raises(workbook_path):
    with pytest.raises(InputError, match=r"--sheet.*not 'Data'"):
        read_vectors(workbook_path, sheet="Data")
