"""Make the modules of tests/support importable as `support.<name>`, as they are in the tests."""

from pathlib import Path

__path__ = [str(Path(__file__).resolve().parents[1] / "tests" / "support")]
