"""Run the jobs of gensim_jobs.py in their own environment, which uv creates at first use."""

import json
import subprocess
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from measurement import measure_seconds
from uv import find_uv_bin

_SCRIPT = Path(__file__).with_name("gensim_jobs.py")


@cache
def prepare_environment() -> str:
    """Install the script's dependencies if necessary, and return the interpreter's path."""
    command = [find_uv_bin(), "sync", "--quiet", "--compile-bytecode", "--script", _SCRIPT]
    subprocess.run(command, check=True)
    command = [find_uv_bin(), "python", "find", "--script", _SCRIPT]
    return subprocess.check_output(command, text=True).strip()


def run_job(job_name: str, *arguments: object) -> Any:
    """Run a job in a new process, and return its result. Paths are passed as strings."""
    command = [prepare_environment(), _SCRIPT, job_name, json.dumps(arguments, default=str)]
    return json.loads(subprocess.check_output(command))


def time_process_and_call(job_name: str, *arguments: object) -> tuple[float, float]:
    """Return the seconds of a job as a whole process, and as a call within one."""
    prepare_environment()
    process_seconds = measure_seconds(partial(run_job, job_name, *arguments))
    return process_seconds, run_job("time_job", job_name, *arguments)


def write_binary(words: Sequence[str], vectors: np.ndarray, path: Path) -> Path:
    """Write a binary word2vec file with gensim."""
    npz_path = path.with_suffix(".npz")
    np.savez(npz_path, words=list(words), vectors=vectors.astype(np.float32, copy=False))
    run_job("convert_to_binary", npz_path, path)
    npz_path.unlink()
    return path
