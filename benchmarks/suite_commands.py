"""Time each command as a process and as a call, beside the same job with other tools."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

import numpy as np
from gensim_environment import time_process_and_call, write_binary
from measurement import measure_python_process, measure_seconds, print_row
from suite_datasets import Dataset, write_random_benchmarks
from suite_store import report_store
from workspaces import measure_database_megabytes, open_temporary_workspace

from support.store import get_server_process
from wordstrata import HMSGE, Workspace


class CommandBenchmark:
    """The commands that a user runs on a new workspace. Its methods must be called in order."""

    def __init__(self, workspace: Workspace, directory: Path, dataset: Dataset) -> None:
        self._workspace, self._directory, self._dataset = workspace, directory, dataset
        self._unique_names = map("n{}".format, count())
        self._benchmark_paths: dict[str, Path] = {}
        self._measure_command = partial(
            measure_python_process, "-P", "-m", "wordstrata", "--workspace", directory / "workspace"
        )

    def report_first_commands(self) -> None:
        """Start the server, ingest both modalities and train the run `base`."""
        dataset, measure_command = self._dataset, self._measure_command
        print_row("", "Command (s)", "Peak (MB)", "Call (s)", "Peer process (s)", "Peer call (s)")
        self._report_command("--help", ["--help"])
        print_row("server start", *measure_command("server", "start"))
        print_row(
            "First ingest", *measure_command("ingest", dataset.text_path, "--modality", "text")
        )
        ingest_visual = partial(self._workspace.ingest, dataset.visual_path, "visual")
        print_row("Second ingest", "", "", measure_seconds(ingest_visual))
        train_arguments = ["train", "hmsge", "--name", "base", "--keep", dataset.keep]
        print_row("First train hmsge", *measure_command(*train_arguments))
        server_process = get_server_process(self._directory / "workspace")
        print_row("Server memory (MB)", server_process.memory_info().rss // 10**6)

    def report_read_commands(self) -> None:
        """Query, diff, export and evaluate the run `base`."""
        workspace, report_command = self._workspace, self._report_command
        words = np.random.default_rng(0).permutation(workspace.vectors("base").index).tolist()
        word, base_path = words[0], self._export_for_gensim("base")
        self._benchmark_paths = write_random_benchmarks(self._directory, words)
        report_command(
            "neighbours",
            ["neighbours", word, "--at", "base"],
            partial(workspace.neighbours, word, "base"),
            ("find_neighbours", base_path, word),
            repeat_count=5,
        )
        report_command(
            "history",
            ["history", word, "--at", "base/visual"],
            partial(workspace.history, word, "base/visual"),
            repeat_count=5,
        )
        report_command("log", ["log"], workspace.log, repeat_count=5)
        report_command(
            "communities", ["communities", "--at", "base"], partial(workspace.communities, "base")
        )
        refs, peer_job = ("base/text", "base/visual"), ()
        if not self._dataset.is_large:
            peer_job = ("count_changed_neighbours", *map(self._export_for_gensim, refs))
        report_command("diff", ["diff", *refs], partial(workspace.diff, *refs), peer_job)
        export_path = self._directory / "base.bin"
        report_command(
            "export",
            ["export", "base", export_path],
            partial(workspace.export, "base", export_path),
        )
        for kind, path in self._benchmark_paths.items():
            report_command(
                f"evaluate --{kind}",
                ["evaluate", "base", f"--{kind}", path],
                partial(workspace.evaluate, "base", **{kind: path}),
                ("evaluate_ratings", base_path, str(path)) if kind == "ratings" else (),
            )
        self._report_queries(words)

    def report_write_commands(self) -> None:
        """Verify, back up, train and delete. The large dataset omits calls and further runs."""
        workspace, is_large = self._workspace, self._dataset.is_large
        backup_path = self._directory / "all.zip"
        for arguments, method in (
            (["verify"], workspace.verify),
            (["backup", backup_path], partial(workspace.backup, backup_path)),
        ):
            self._report_command(
                arguments[0], arguments, None if is_large else method, repeat_count=1
            )
        print_row("Backup size (MB)", backup_path.stat().st_size // 10**6)
        if not is_large:
            self._report_training()
        print_row("delete", *self._measure_command("delete", "base"))
        print_row("server reclaim", *self._measure_command("server", "reclaim"))

    def _report_training(self) -> None:
        repeat_count, modalities = self._dataset.repeat_count, "text,visual"
        cases = [
            (HMSGE(), "all"),
            *((method, "final") for method in (HMSGE(), *self._dataset.baselines)),
        ]
        for method, keep in cases:
            labels = self._benchmark_paths["categories"] if method.requires_labels else None
            options = [
                "--name",
                next(self._unique_names),
                "--modalities",
                modalities,
                "--keep",
                keep,
            ]
            options += ["--labels", labels] if labels else []
            cells = [*self._measure_command("train", method.name, *options)]
            if method.name == "hmsge" or repeat_count > 1:
                train = partial(
                    self._train_new_run, method, modalities=modalities, keep=keep, labels=labels
                )
                cells.append(measure_seconds(train, repeat_count))
            print_row(f"train {method.name} --keep {keep}", *cells)

    def _train_new_run(self, method: HMSGE, **options: object) -> None:
        self._workspace.train(method, next(self._unique_names), **options)

    def _report_queries(self, words: list[str]) -> None:
        """Time each pack query, with different words in each call."""
        unused_words, is_large = iter(words), self._dataset.is_large

        def run_query(name: str, example: dict[str, object]) -> None:
            overrides = {
                "word": next(unused_words),
                "word2": next(unused_words),
                "words": words[:100],
            }
            if name == "versions.edits":
                overrides["at"] = "base"
            elif name == "modalities.disagreement" or is_large:
                # A large input has no stored edges, so the run's graphs are queried instead.
                overrides |= {"before": "base/text", "other": "base/text"}
                overrides["at"] = str(example.get("at")).replace("input", "base")
            parameters = {key: overrides.get(key, value) for key, value in example.items()}
            self._workspace.query(name, parameters)

        for name, example in self._workspace.query()[["name", "example"]].to_numpy():
            seconds = measure_seconds(partial(run_query, name, example), 1 if is_large else 3)
            print_row(name, "", "", seconds)

    def _report_command(
        self,
        title: str,
        arguments: list[object],
        method: Callable[[], object] | None = None,
        peer_job: tuple[str, ...] = (),
        repeat_count: int | None = None,
    ) -> None:
        repeat_count = repeat_count or self._dataset.repeat_count
        measurements = [self._measure_command(*arguments) for _ in range(repeat_count)]
        seconds, peak_megabytes = zip(*measurements, strict=True)
        call_seconds = measure_seconds(method, repeat_count) if method else ""
        peer_seconds = time_process_and_call(*peer_job) if peer_job else ()
        print_row(title, median(seconds), max(peak_megabytes), call_seconds, *peer_seconds)

    def _export_for_gensim(self, ref: str) -> str:
        """Write a version in the binary word2vec format, which gensim loads fastest."""
        frame = self._workspace.vectors(ref)
        path = self._directory / f"{next(self._unique_names)}.bin"
        return str(write_binary(frame.index, frame.to_numpy(), path))


def report_commands(dataset: Dataset) -> None:
    """Print the time and memory of every command on `dataset`, and the size of the database."""
    with open_temporary_workspace() as (workspace, directory):
        benchmark = CommandBenchmark(workspace, directory, dataset)
        benchmark.report_first_commands()
        benchmark.report_read_commands()
        report_store(workspace, dataset)
        benchmark.report_write_commands()
        if dataset.is_large:
            print_row("Database size (MB)", measure_database_megabytes(workspace))
        else:
            _report_restore(directory / "all.zip")


def _report_restore(backup_path: Path) -> None:
    with open_temporary_workspace() as (workspace, _):
        workspace.server_start()
        print_row("restore", "", "", measure_seconds(partial(workspace.restore, backup_path)))
        initial_megabytes = measure_database_megabytes(workspace)
        print_row("Database size with the inputs and one run (MB)", initial_megabytes)
        workspace.train(HMSGE(), "second", seed=1)
        added_megabytes = measure_database_megabytes(workspace) - initial_megabytes
        print_row("Added by a second run (MB)", added_megabytes)
