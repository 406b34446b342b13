"""Progress reporting, decoupled from the work that reports it."""

from __future__ import annotations

__lazy_modules__ = ["rich", "rich.console", "rich.progress"]

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

import rich.progress
from rich.console import Console

type Advance = Callable[[float], object]
"""Adds an amount of completed work to the current stage."""

type _UpdateDisplay = Callable[[float, str], None]

_LOG_INTERVAL_SECONDS = 30


class Progress(Protocol):
    """A receiver of progress reports."""

    def __call__(
        self, title: str, total: int | None, /, unit: str = ""
    ) -> AbstractContextManager[Advance]:
        """Open a stage of work.

        Parameters
        ----------
        title
            The description of the stage.
        total
            The amount of work, or None if it is unknown.
        unit
            The unit of work. If it is not empty, the rate is reported too.

        Returns
        -------
        context manager
            Yields the stage's `Advance` callback.
        """


@contextmanager
def ignore_progress(title: str, total: int | None, unit: str = "") -> Iterator[Advance]:
    """Implement `Progress` with no output."""
    yield lambda amount: None


@contextmanager
def display_progress(title: str, total: int | None, unit: str = "") -> Iterator[Advance]:
    """Implement `Progress` on standard error: a bar on a terminal, and log lines otherwise."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    start_time, completed = time.perf_counter(), 0.0

    def format_rate() -> str:
        return f"{completed / (time.perf_counter() - start_time):,.0f} {unit}/s" if unit else ""

    open_display = _open_bar if console.is_terminal or console.is_jupyter else _open_log
    with open_display(console, title, total) as update_display:

        def add_completed(amount: float) -> None:
            nonlocal completed
            completed += amount
            update_display(completed, format_rate())

        yield add_completed
        summary = f"{title}: {completed:,.0f} {unit}, {format_rate()}"
    if unit:
        console.print(summary)


@contextmanager
def _open_bar(console: Console, title: str, total: int | None) -> Iterator[_UpdateDisplay]:
    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
        rich.progress.TextColumn("{task.fields[rate]}"),
        console=console,
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task_id = bar.add_task(title, total=total, rate="")
        yield lambda completed, rate: bar.update(task_id, completed=completed, rate=rate)


@contextmanager
def _open_log(console: Console, title: str, total: int | None) -> Iterator[_UpdateDisplay]:
    console.print(f"{title}...")
    last_log_time = time.perf_counter()

    def log_rate(completed: float, rate: str) -> None:
        nonlocal last_log_time
        if rate and time.perf_counter() > last_log_time + _LOG_INTERVAL_SECONDS:
            last_log_time = time.perf_counter()
            console.print(f"  {completed / total:.0%}, {rate}" if total else f"  {rate}")

    yield log_rate
