"""Invalidation and failure of the compiled kernels' disk cache."""

import os
import subprocess
import sys

import pytest

from wordstrata.core.jit import read_imported_sources

PACKAGE_FILES = {
    "__init__.py": "",
    "constants.py": "FACTOR = 2\n",
    "helpers.py": """
from numba import njit
from sample.constants import (
    FACTOR,
)

@njit
def multiply(value):
    return FACTOR * value
""",
    "kernel.py": """
from sample import helpers
from wordstrata.core.jit import cached_njit

@cached_njit()
def compute(value):
    return helpers.multiply(value)
""",
}
CALL_KERNEL = "from sample.kernel import compute; print(compute(5))"


@pytest.fixture
def run_python(tmp_path):
    """Run code in a new process, with the package `sample` and an empty cache directory."""
    (tmp_path / "sample").mkdir()
    for name, source in PACKAGE_FILES.items():
        (tmp_path / "sample" / name).write_text(source)

    def run_code(code, **variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables
        command = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    return run_code


def test_cached_njit_after_indirect_import_changes_recompiles(run_python, tmp_path):
    assert run_python(CALL_KERNEL) == "10\n"
    output = run_python(CALL_KERNEL, NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in output
    assert "data saved" not in output
    (tmp_path / "sample/constants.py").write_text("FACTOR = 3\n")
    assert run_python(CALL_KERNEL) == "15\n"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no RLIMIT_FSIZE")
def test_cached_njit_when_cache_write_fails_returns_result(run_python):
    limit_file_size = "from resource import *; setrlimit(RLIMIT_FSIZE, (100, 100)); "
    assert run_python(limit_file_size + CALL_KERNEL) == "10\n"


def test_kernels_without_writable_cache_directory_import_and_run(run_python, write_file):
    code = """
import numpy as np
import wordstrata.embedding.neighbours.simd_kernel, wordstrata.embedding.skipgram.kernel
from wordstrata.ingest.io.numeric_scanner import scan_lines

line, numbers = np.frombuffer(b"owl 0.5\\n", np.uint8), np.zeros((1, 1), np.float32)
scan_lines(line, ord(" "), ord("."), np.array([-1, 0]), numbers, np.empty_like(line))
print(numbers.item())
"""
    # File permissions do not restrict root, so the only candidate is a path below a regular file.
    output = run_python(
        code,
        NUMBA_CACHE_DIR=str(write_file("regular-file", "") / "cache"),
        NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator",
    )
    assert output == "0.5\n"


@pytest.mark.parametrize(
    ("kernel", "dependency"),
    [
        ("embedding.neighbours.simd_kernel", "embedding.simd"),
        ("embedding.skipgram.kernel", "embedding.simd"),
        ("embedding.skipgram.kernel", "embedding.skipgram.visual_loss"),
        ("embedding.skipgram.kernel", "core.constants"),
    ],
)
def test_read_imported_sources_of_kernel_includes_inlined_module(kernel, dependency):
    assert f"wordstrata.{dependency}" in read_imported_sources(f"wordstrata.{kernel}")
