"""One vector, in each form in which people save it."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from wordstrata import InputError
from wordstrata.ingest.formats.single_vector import VectorSpace, read_query_vector

VALUES = [0.5, -1.25, 0.0, 3e-05]
NAMES = ["wings", "fur", "fins", "legs"]
FRAME = pd.DataFrame([VALUES], pd.Index(["owl"], name="word"), NAMES)


def read_values(source, features=None):
    """Return the aligned values, at the scale of `VALUES`."""
    space = VectorSpace("input/a@0", 4, features)
    return pytest.approx(list(1.25 * read_query_vector(source, [space]).align_values(space)))


@pytest.mark.parametrize(
    "text",
    [
        "0.5 -1.25 0 3e-05",
        "\ufeff0.5, -1.25, 0.0, 3e-05\r\n\r\n",
        "0.5\t-1.25\t0\t3E-05\t\n",
        "0,5;-1,25;0;3e-05\n",
        "0,5\n-1,25\n0\n3e-05\n",
        "# A query\n0.5\n-1.25\n0\n3e-05\n",
        "owl 0.5 -1.25 0 3e-05\n",
        "Query\nof the pilot study\n0.5,-1.25,0,3e-05\n",
        "Query of 3 May\n0,5;-1,25;0;3e-05\n",
        "Query, new\nof 3 May, pilot\nowl, raw\n0.5 -1.25 0 3e-05\n",
        "1 4\nowl 0.5 -1.25 0 3e-05\n",
        "1984 0.5 -1.25 0.0 3e-05\n",
        "Query of 3 May,,,,\n\nword,d0,d1,d2,d3\nice cream,0.5,-1.25,0,3e-05\n",
        'id,word,embedding\n7,owl,"[0.5, -1.25, 0.0, 3e-05]"\n',
        '"V1" "V2" "V3" "V4"\n"1" 0.5 -1.25 0 3e-05\n',
        pd.DataFrame([VALUES]).to_csv(),
        pd.DataFrame([VALUES]).to_csv(index=False),
        pd.Series(VALUES).to_csv(),
        pd.Series(VALUES).to_csv(index=False),
        pd.Series(VALUES, name="owl").to_csv(),
        json.dumps(VALUES, indent=1),
        json.dumps([VALUES]),
        json.dumps({"data": [{"index": 0, "embedding": VALUES}], "usage": {"total_tokens": 2}}),
        pd.Series(VALUES)[::-1].to_json(),
        pd.DataFrame([VALUES]).to_json(orient="records"),
        str(np.array(VALUES)),
        repr(np.array([VALUES])),
        "tensor([0.5, -1.25,\n        0.0, 3e-05], device='cuda:0')",
    ],
)
def test_read_query_vector_from_text_returns_values(write_file, text):
    assert read_values(write_file("query.txt", text)) == VALUES


@pytest.mark.parametrize(
    ("file_name", "save_vector"),
    [
        ("a.npy", lambda path: np.save(path, VALUES)),
        ("a.npy", lambda path: np.save(path, np.array([VALUES]).T)),
        ("a.npz", lambda path: np.savez(path, words=["owl"], vectors=[VALUES])),
        ("a.txt.gz", lambda path: np.savetxt(path, VALUES)),
        ("a.parquet", FRAME.to_parquet),
        ("a.parquet", pd.DataFrame({"id": [7], "embedding": [VALUES]}).to_parquet),
        ("a.xlsx", FRAME.to_excel),
        ("a.bin", lambda path: path.write_bytes(b"1 4\nowl " + np.float32(VALUES).tobytes())),
    ],
)
def test_read_query_vector_from_binary_file_returns_values(tmp_path, file_name, save_vector):
    save_vector(tmp_path / file_name)
    assert read_values(tmp_path / file_name) == VALUES


@pytest.mark.parametrize(
    "source",
    [
        VALUES,
        np.array([VALUES]),
        csr_array([VALUES]),
        {"owl": VALUES},
        FRAME,
        FRAME.T,
        FRAME.iloc[0],
    ],
)
def test_read_query_vector_from_object_returns_values(source):
    assert read_values(source) == VALUES


@given(
    st.lists(st.floats(-1e6, 1e6), min_size=3, max_size=12).filter(any),
    st.sampled_from([" ", ",", ";", "\t", "\n"]),
    st.sampled_from(["%.17g", "%.18e"]),
)
def test_read_query_vector_from_savetxt_round_trips(tmp_path, values, delimiter, number_format):
    np.savetxt(tmp_path / "a.txt", [values], number_format, delimiter)
    space = VectorSpace("input/a@0", len(values), None)
    assert read_query_vector(tmp_path / "a.txt", [space]).values.tolist() == values


def test_align_values_with_feature_names_matches_by_name(write_file):
    reversed_frame, nonzero_values = FRAME.iloc[:, ::-1], FRAME.iloc[0].drop("fins")
    for source in (
        reversed_frame,
        write_file("row.csv", reversed_frame.to_csv()),
        nonzero_values.to_dict(),
        write_file("pairs.csv", nonzero_values.to_csv()),
        write_file("notes.csv", "value,note,name\n0.5,a,wings\n-1.25,b,fur\n3e-05,,legs"),
    ):
        assert read_values(source, NAMES) == VALUES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no numbers"),
        ("0.5 1.5 2.5", "has 3 values, but the vectors of input/a@0 have 4"),
        ("0 0 0 0", "only zeros"),
        ("0.5 1.5 nan 2.5", "row 1, column 3: expected a number, found 'nan'"),
        ("0.5,,1.5,2.5", "column 2: expected a number, found an empty cell"),
        ("0.5\nx\n1.5\n2.5", "row 2, column 1: expected a number"),
        ("[0.5, 1, NaN, 2]", "value 3 is nan"),
        ("[0.5, 1, null, 2]", "but has None"),
        ("[0.5 ... 2.5]", "abbreviated"),
        ("[0.5, 1", "neither JSON nor"),
        ("[[1, 2], [3, 4]]", r"one vector, but has the shape \(2, 2\)"),
        ("owl 0.5 1.5\nemu 2.5 3.5", "one row or one column"),
        ('{"wings": 1, "tail": 1}', "'tail', which input/a@0 lacks"),
        ("wings,fur\n0.5,1.5", "no number for 'fins', 'legs'"),
        ("feature,value\nwings,NaN\nfur,1\nfins,2", "row 2, column 2: expected a number"),
    ],
)
def test_read_query_vector_from_invalid_text_names_cause(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_values(write_file("query.txt", text), NAMES)
