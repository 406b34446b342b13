"""Set up .venv in this checkout, and run the demo or the tests. Needs only Python."""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parent
SCRIPTS_DIRECTORY = REPOSITORY_ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")


def install_package(requirement: str) -> None:
    """Create .venv if necessary, and install `requirement` with uv, which is faster than pip."""
    python = SCRIPTS_DIRECTORY / "python"
    options = []
    # pip's versioned launcher is absent from an environment of another Python version.
    if not any(SCRIPTS_DIRECTORY.glob(f"pip{sys.version_info.major}.{sys.version_info.minor}*")):
        venv.create(SCRIPTS_DIRECTORY.parent, clear=True, with_pip=True, symlinks=os.name != "nt")
        # Compiling every module takes a minute, and Python normally caches those that it imports.
        if sys.dont_write_bytecode:
            options.append("--compile-bytecode")
    if not any(SCRIPTS_DIRECTORY.glob("uv*")):
        subprocess.run([python, "-m", "pip", "install", "--quiet", "uv"], check=True)
    uv_command = [
        SCRIPTS_DIRECTORY / "uv",
        "pip",
        "install",
        "--quiet",
        "--python",
        python,
        *options,
    ]
    subprocess.run([*uv_command, "--editable", requirement], cwd=REPOSITORY_ROOT, check=True)


def main() -> int:
    """Run the task named on the command line, and return its exit code."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["demo", "test", "setup"])
    parser.add_argument("options", nargs=argparse.REMAINDER, help="passed to the demo or to pytest")
    arguments = parser.parse_args()
    if sys.version_info < (3, 15):
        sys.exit("Wordstrata needs Python 3.15 or later.")
    print("Installing into .venv...", file=sys.stderr)
    try:
        install_package("." if arguments.task == "demo" else ".[dev]")
    except subprocess.CalledProcessError as error:
        return error.returncode
    if arguments.task == "demo":
        return subprocess.call([SCRIPTS_DIRECTORY / "wordstrata", "demo", *arguments.options])
    if arguments.task == "test":
        return subprocess.call(
            [SCRIPTS_DIRECTORY / "pytest", *arguments.options], cwd=REPOSITORY_ROOT
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
