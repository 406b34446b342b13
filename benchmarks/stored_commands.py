"""Time the commands that store, delete and restore versions, beside another installation.

Java's ahead-of-time cache must already exist, or its builder runs beside the commands.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from measurement import DATA_DIRECTORY_HELP, measure_process, print_row

_BYTES_PER_MEGABYTE = 10**6

type Measurement = tuple[str, float]


def measure_commands(python: Path, concepts_directory: Path) -> Iterator[Measurement]:
    """Run each command once with the interpreter `python`, and yield its seconds or megabytes."""
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        backup_path = directory / "backup.zip"

        def run_command(*arguments: object, name: str = "workspace") -> tuple[float, int]:
            return measure_process(
                python, "-P", "-m", "wordstrata", *arguments, "--workspace", directory / name
            )

        yield "server start, the first", run_command("server", "start")[0]
        for modality in ("definitions", "visual"):
            path = concepts_directory / f"{modality}.npz"
            seconds, peak_megabytes = run_command("ingest", path, "--modality", modality)
            yield f"ingest {modality}", seconds
        yield "ingest, peak MB", peak_megabytes
        seconds, peak_megabytes = run_command("train", "hmsge", "--name", "all")
        yield "train hmsge", seconds
        yield "train hmsge, peak MB", peak_megabytes
        yield "backup", run_command("backup", backup_path)[0]
        yield "--keep final", run_command("train", "hmsge", "--name", "final", "--keep", "final")[0]
        yield "diff", run_command("diff", "all/definitions", "all/visual")[0]
        yield "Server, resident MB", _measure_server_megabytes(directory / "workspace")
        run_command("server", "stop")
        yield "Database, MB", _measure_directory_megabytes(directory / "workspace")
        yield "log on a stopped server", run_command("log")[0]
        seconds, _ = run_command("delete", "all")
        run_command("server", "stop")  # Its reclaimer must not run beside the next measurement.
        yield "delete", seconds
        for name, arguments in (("restore", [backup_path]), ("demo", [])):
            seconds, _ = run_command(name, *arguments, name=name)
            run_command("server", "stop", name=name)
            yield name, seconds


def _measure_server_megabytes(workspace_directory: Path) -> int:
    home_option = f"--home-dir={workspace_directory / 'neo4j-store'}"
    [process] = (
        process
        for process in psutil.process_iter(["cmdline"])
        if home_option in (process.info["cmdline"] or ())
    )
    return process.memory_info().rss // _BYTES_PER_MEGABYTE


def _measure_directory_megabytes(workspace_directory: Path) -> int:
    paths = (workspace_directory / "neo4j-store/data/databases").rglob("*")
    return sum(path.stat().st_size for path in paths) // _BYTES_PER_MEGABYTE


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=DATA_DIRECTORY_HELP)
    parser.add_argument("--baseline", type=Path, help="the Python of another installation")
    arguments = parser.parse_args()
    concepts_directory = arguments.data / "concepts"
    interpreters = [Path(sys.executable), *filter(None, [arguments.baseline])]
    print_row("", "This installation", *(["Baseline", "Ratio"] if arguments.baseline else []))
    # The installations alternate, since the machine's speed drifts.
    generators = [measure_commands(python, concepts_directory) for python in interpreters]
    for (title, value), *baselines in zip(*generators, strict=True):
        print_row(
            title, value, *(cell for _, other in baselines for cell in (other, value / other))
        )


if __name__ == "__main__":
    main()
