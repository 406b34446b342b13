"""Run a command in a child process, and inject a fault at a named function call."""

import io
import multiprocessing
import os
import pkgutil
import resource
import shutil
import signal
import sys
import threading
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import count

import psutil

from support.store import get_server_process
from wordstrata.cli.main import main

OPEN_SESSION = "wordstrata.graphstore.database.Database.open_session"

_PRELOADED_MODULES = [
    "wordstrata.services.training.trainer",
    "wordstrata.embedding.hmsge.learner",
    __name__,
]
_FILLER_FILE_NAME = "filler"


class FaultKind(StrEnum):
    """The failures that can be injected."""

    KILL_CLIENT = "client killed"
    KILL_SERVER = "server killed"
    FILE_SIZE_LIMIT = "file size limit"
    FULL_DISK = "disk full"


@dataclass(frozen=True)
class Fault:
    """A failure, and the point of a command at which it occurs.

    Attributes
    ----------
    kind
        The failure.
    function_name, call_index
        The fault is injected before this call, counted from 0, of the function with this
        qualified name.
    delay_seconds
        The delay before a process is killed, with which the kill can occur inside a statement.
    free_bytes
        The number of bytes that can still be written.
    """

    kind: FaultKind
    function_name: str = OPEN_SESSION
    call_index: int = 0
    delay_seconds: float = 0
    free_bytes: int = 0


@dataclass(frozen=True)
class CommandResult:
    """A command's error message, or None, and its number of calls of the patched function."""

    error: str | None
    call_count: int


def run_command(workspace_directory, arguments, fault=None):
    """Run the CLI on a workspace whose server is running. A full disk is left full.

    Without a `fault`, the result's `call_count` is the number of database sessions.
    """
    arguments = ["--workspace", str(workspace_directory), *arguments]
    return start_command(arguments, fault, workspace_directory)()


def start_command(arguments, fault=None, workspace_directory=None):
    """Start the CLI, and return a function that waits for its `CommandResult`.

    The child has this process's environment, and is forked from one that has imported torch. A
    `fault` needs the `workspace_directory` of the server.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED_MODULES)
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(
        target=_run_in_child, args=(arguments, dict(os.environ), fault, workspace_directory, sender)
    )
    child.start()

    def wait_for_result():
        child.join()
        if child.exitcode == -signal.SIGKILL and fault and fault.kind == FaultKind.KILL_CLIENT:
            return CommandResult("killed", fault.call_index)
        assert not child.exitcode, f"{arguments} ended in a traceback after {fault}."
        return receiver.recv()

    return wait_for_result


def free_disk(workspace_directory):
    """Undo a `FULL_DISK` or `FILE_SIZE_LIMIT` fault."""
    (workspace_directory.parent / _FILLER_FILE_NAME).unlink(missing_ok=True)
    if server_process := get_server_process(workspace_directory):
        server_process.rlimit(resource.RLIMIT_FSIZE, resource.getrlimit(resource.RLIMIT_FSIZE))


def _run_in_child(arguments, environment, fault, workspace_directory, sender):
    os.environ.clear()
    os.environ.update(environment)
    owner_name, _, attribute_name = (fault.function_name if fault else OPEN_SESSION).rpartition(".")
    owner = pkgutil.resolve_name(owner_name)
    original_function, call_indices = getattr(owner, attribute_name), count()

    def call_with_fault(*call_arguments, **call_keywords):
        if next(call_indices) == (fault and fault.call_index):
            _inject_fault(workspace_directory, fault)
        return original_function(*call_arguments, **call_keywords)

    setattr(owner, attribute_name, call_with_fault)
    sys.argv = ["wordstrata", *arguments]
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            main()
    except SystemExit as exit_request:
        error = str(exit_request.code) if exit_request.code else None
        sender.send(CommandResult(error, next(call_indices)))


def _inject_fault(workspace_directory, fault):
    server_process = get_server_process(workspace_directory)
    match fault.kind:
        case FaultKind.KILL_CLIENT:
            _kill_process(psutil.Process(), fault.delay_seconds)
        case FaultKind.KILL_SERVER:
            _kill_process(server_process, fault.delay_seconds)
        case FaultKind.FILE_SIZE_LIMIT:
            log_pattern = "neo4j-store/data/transactions/neo4j/neostore.transaction.db.*"
            log_path = max(workspace_directory.glob(log_pattern), key=os.path.getmtime)
            hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
            server_limit = log_path.stat().st_size + fault.free_bytes
            server_process.rlimit(resource.RLIMIT_FSIZE, (server_limit, hard_limit))
            resource.setrlimit(resource.RLIMIT_FSIZE, (fault.free_bytes, hard_limit))
        case FaultKind.FULL_DISK:
            _fill_disk(workspace_directory.parent, fault.free_bytes)


def _kill_process(process, delay_seconds):
    if delay_seconds:
        threading.Timer(delay_seconds, process.kill).start()
    else:
        process.kill()


def _fill_disk(directory, free_bytes):
    with (directory / _FILLER_FILE_NAME).open("wb") as filler:
        while (excess_bytes := shutil.disk_usage(directory).free - free_bytes) > 0:
            with suppress(OSError):  # The server has concurrently used some of that space.
                os.posix_fallocate(filler.fileno(), filler.seek(0, os.SEEK_END), excess_bytes)
