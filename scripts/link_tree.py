"""Mirror the installed package layout under build/typed, with symbolic links.

mypy, import-linter and editors cannot follow the `package-dir` mapping in pyproject.toml.
"""

import shutil
import tomllib
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    """Rebuild the tree."""
    pyproject = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text())
    tree_directory = REPOSITORY_ROOT / "build" / "typed"
    shutil.rmtree(tree_directory, ignore_errors=True)
    for package, directory in pyproject["tool"]["setuptools"]["package-dir"].items():
        for source in (REPOSITORY_ROOT / directory).rglob("*.py"):
            link = tree_directory.joinpath(
                *package.split("."), source.relative_to(REPOSITORY_ROOT / directory)
            )
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)


if __name__ == "__main__":
    main()
