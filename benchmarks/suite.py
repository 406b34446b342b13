"""Measure every feature's time and memory at 509, 21,843 and 200,000 words, beside its peers."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from measurement import DATA_DIRECTORY_HELP
from suite_commands import report_commands
from suite_datasets import Dataset
from suite_methods import report_methods

_REPORTS = {"methods": report_methods, "commands": report_commands}


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_DIRECTORY_HELP)
    parser.add_argument("--size", choices=["nouns", "concepts", "large"], help="only this dataset")
    parser.add_argument("--only", choices=list(_REPORTS), help="only this part")
    arguments = parser.parse_args()
    nouns, concepts = arguments.data / "nouns", arguments.data / "concepts"
    with TemporaryDirectory() as directory:
        datasets = {
            "nouns": Dataset(nouns / "text.vec", nouns / "visual.csv", repeat_count=3),
            "concepts": Dataset(concepts / "definitions.npz", concepts / "visual.npz"),
            "large": Dataset.generate_large(200_000, Path(directory)),
        }
        for name in [arguments.size] if arguments.size else datasets:
            print(f"\n{name}")
            for part in [arguments.only] if arguments.only else _REPORTS:
                _REPORTS[part](datasets[name])


if __name__ == "__main__":
    main()
