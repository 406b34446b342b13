"""Readers allocate no more than a file can fill, and report the size of a failed allocation."""

import gzip
import io
import resource
import struct
import sys
import tracemalloc
import zipfile
import zlib
from contextlib import contextmanager

import numpy as np
import psutil
import pytest
from numpy.lib.format import write_array_header_1_0

from support.reading import read_vectors
from wordstrata import InputError
from wordstrata.ingest.benchmarks.loader import load_benchmarks

WORDS = [f"w{index}" for index in range(20_000)]
GIBIBYTE = 1 << 30
MAT_HEADER = b"MATLAB 5.0".ljust(124) + b"\0\1IM"


def create_npy_header(shape, fortran_order=False):
    stream = io.BytesIO()
    write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": fortran_order, "shape": shape})
    return stream.getvalue()


def create_npz(vectors_content):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("vectors.npy", vectors_content)
    return stream.getvalue()


def create_mat_element(element_type, content, declared_size=None):
    tag = struct.pack("<II", element_type, declared_size or len(content))
    return tag + content + bytes(-len(content) % 8)


def create_mat_array(array_class, shape, content):
    flags = create_mat_element(6, struct.pack("<II", array_class, 0))
    dimensions = create_mat_element(5, struct.pack("<2i", *shape))
    return create_mat_element(14, flags + dimensions + create_mat_element(1, b"a") + content)


def compress_mat_element(element):
    data = zlib.compress(element)
    return struct.pack("<II", 15, len(data)) + data


CORRUPT_BIN = b"1000000 20000\nowl ".ljust(115, b"\1")
CORRUPT_NPY_LENGTH = b"\x93NUMPY\2\0" + struct.pack("<I", 3 * GIBIBYTE) + b"{"
CORRUPT_VECTOR_FILES = {
    "a.bin": CORRUPT_BIN,
    "a.bin.gz": gzip.compress(CORRUPT_BIN),
    "count.vec": b"20000 20000\n" + b"owl 1\n" * 20_000,
    "width.vec": b"900000 20000\n" + b"owl 1\n" * 20_000,
    "shape.npy": create_npy_header((20_000, 20_000)),
    "fortran.npy": create_npy_header((20_000, 20_000), True),
    "length.npy": CORRUPT_NPY_LENGTH,
    "shape.npz": create_npz(create_npy_header((20_000, 20_000))),
    "length.npz": create_npz(CORRUPT_NPY_LENGTH),
    "a.csv": "word," + ",".join(WORDS[:1_000]) + "\n" + "owl,1\n" * 200_000,
}
CORRUPT_DOUBLES = create_mat_array(6, (2, 2), create_mat_element(9, bytes(8), GIBIBYTE))
CORRUPT_MATRIX_FILES = {
    "size.mat": MAT_HEADER + CORRUPT_DOUBLES,
    "compressed.mat": MAT_HEADER + compress_mat_element(CORRUPT_DOUBLES),
    "cell.mat": MAT_HEADER + create_mat_array(1, (3_000, 3_000), b""),
    "nested.mat": MAT_HEADER + create_mat_array(1, (1, 1), create_mat_array(1, (12_000,) * 2, b"")),
    "version4.mat": struct.pack("<5i", 0, 2, 2, 0, GIBIBYTE) + bytes(200),
    "length.npy": CORRUPT_NPY_LENGTH,
    "ragged.csv": "1,\n" * 10_000 + ",".join("1" * 10_000),
}


@contextmanager
def assert_peak_memory_below(byte_count):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < byte_count
    finally:
        tracemalloc.stop()


@contextmanager
def limit_address_space(extra_bytes):
    """Act as `ulimit -v`, with `extra_bytes` above the current size of the process."""
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces RLIMIT_AS.")
    limits = resource.getrlimit(resource.RLIMIT_AS)
    soft_limit = psutil.Process().memory_info().vms + extra_bytes
    resource.setrlimit(resource.RLIMIT_AS, (soft_limit, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


@pytest.mark.parametrize("name", CORRUPT_VECTOR_FILES)
def test_read_modality_corrupt_header_raises_without_allocation(write_file, name):
    path = write_file(name, CORRUPT_VECTOR_FILES[name])
    with assert_peak_memory_below(50_000_000), pytest.raises(InputError, match=name):
        read_vectors(path, row_words=WORDS if ".np" in name else None)


@pytest.mark.parametrize("name", CORRUPT_MATRIX_FILES)
def test_load_benchmarks_corrupt_header_raises_without_allocation(write_file, name):
    path = write_file(name, CORRUPT_MATRIX_FILES[name])
    with assert_peak_memory_below(50_000_000), pytest.raises(InputError, match=name):
        load_benchmarks((), (), (), path, WORDS[:3], "utf-8")


def test_read_modality_long_table_over_available_memory_reports_size(write_file):
    lines = "".join(f"w{index},f{index % 19_000}\n" for index in range(50_000))
    path = write_file("a.csv", "word,feature\n" + lines)
    message = r"not enough memory to read .*a\.csv.* 3\.54 GiB .*\(50000, 19000\)"
    with limit_address_space(GIBIBYTE), pytest.raises(InputError, match=message):
        read_vectors(path)


def test_read_modality_growing_matrix_over_available_memory_reports_size():
    source = WORDS, np.broadcast_to(np.float32(1), (20_000, 20_000))
    message = r"not enough memory .* bytes for .* rows of 20,000 values"
    with limit_address_space(GIBIBYTE // 2), pytest.raises(InputError, match=message):
        read_vectors(source, limit=20_000)
