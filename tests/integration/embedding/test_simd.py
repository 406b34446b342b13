"""The SIMD kernels, compiled for a CPU without AVX-512."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from support.paths import REPOSITORY_ROOT


@pytest.mark.slow
def test_simd_tests_on_generic_cpu_pass(tmp_path, cache):
    # Collecting the other modules would only add their import time.
    test_paths = [
        path
        for path in sorted((REPOSITORY_ROOT / "tests" / "unit").rglob("test_*.py"))
        if "mark.simd" in path.read_text("utf-8")
    ]
    assert {"test_kernel.py", "test_simd_kernel.py"} <= {path.name for path in test_paths}
    report_path = tmp_path / "report.xml"
    options = ["-n0", "-m", "simd", "-o", "junit_family=xunit1", f"--junit-xml={report_path}"]
    # Other test processes may be writing to Numba's default cache directory.
    overrides = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(cache.mkdir("numba-generic"))}
    process = subprocess.run(
        [sys.executable, "-m", "pytest", *options, *test_paths],
        cwd=REPOSITORY_ROOT,
        env=os.environ | overrides,
    )
    assert process.returncode == 0

    report = ElementTree.parse(report_path)
    passed_modules = {
        test_case.get("file")
        for test_case in report.iter("testcase")
        if test_case.find("skipped") is None
    }
    assert passed_modules == {str(path.relative_to(REPOSITORY_ROOT)) for path in test_paths}
    assert report.find(".//property[@name='lane_count']").get("value") == "8"
