"""Download, verify and cache the benchmarks that can be given by name instead of by path."""

import os
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

lazy import pooch

from wordstrata.core.errors import InputError
from wordstrata.core.filesystem import get_cache_directory
from wordstrata.core.text import format_truncated_list
from wordstrata.ingest.io.input_file import FilePath, InputFile, resolve_input_files

type BenchmarkKind = Literal["ratings", "categories", "concreteness"]

_DEFAULT_BASE_URL = "https://raw.githubusercontent.com"
_VICCO_PATH = "ViCCo-Group/semantic_features_gpt_3/3b132af668bc61706b944dcfd6b01672d3a49c34/data"


class BenchmarkDownload(NamedTuple):
    """The location and checksum of a published benchmark.

    Attributes
    ----------
    path
        The file's path below the base URL. It includes a pinned commit.
    sha256
        The hexadecimal SHA-256 of the file.
    """

    path: str
    sha256: str


class _ChecksumError(Exception):
    """A downloaded file does not have the expected SHA-256."""


_SEMSIM_DOWNLOAD = BenchmarkDownload(
    "sdobnik/computational-semantics-vt21/bac504dd5afb6401f9f4167f8cf15d7edafdf1d7/"
    "02-vector-semantics/assignment/similarity_judgements.txt",
    "f4291593b6f3f54df6b16f215a3e91f5f0d6ac76e1c97946c43425693fc750a8",
)
NAMED_BENCHMARKS: dict[BenchmarkKind, dict[str, BenchmarkDownload]] = {
    "ratings": {
        "semsim": _SEMSIM_DOWNLOAD,
        "vissim": _SEMSIM_DOWNLOAD,
        "men": BenchmarkDownload(
            f"{_VICCO_PATH}/men/MEN_dataset_natural_form_full",
            "4596e169dd237228ca7701dde33585ca93263506ce7fca9de0f951aaab1aae36",
        ),
        "men-lemma": BenchmarkDownload(
            f"{_VICCO_PATH}/men/MEN_dataset_lemma_form_full",
            "d13c9c666691944c29aa4bdee7128fa69eb5f9734603f8c6048d1bc2ca08465a",
        ),
        "simlex": BenchmarkDownload(
            f"{_VICCO_PATH}/simlex999/SimLex-999.txt",
            "065b7f0406494d7daece5b51b38d67f34801fb3e130c319e533fea7661875b73",
        ),
    },
    "categories": {
        "mcrae": BenchmarkDownload(
            "roma-patel/proto/81eb553aa9e43b0cb4dff98ebd220f50ffdc0191/data/mcrae_typicality.yaml",
            "f438eb65ecac9f000233b5b86c8e9e7a5958c8c6cbe5f1fb1e5b4e0a188430cd",
        ),
        "ap": BenchmarkDownload(
            "vecto-ai/word-benchmarks/9b61d0e067e2e68af22160d09450f82d9544cd70/"
            "word-categorization/monolingual/en/ap.csv",
            "0efdcdf298946620f4d3db17743483b45ac09169c3ef943761d52ff9a0de8974",
        ),
    },
    "concreteness": {
        "usf": BenchmarkDownload(
            "wangshaonan/dynamicFusion/b6bf9a55056e59629a724813858ebf739662d99e/"
            "data/usf_concretness.txt",
            "32db4f369fd629259edf72b437591c90cf2501f74b67562b556c7f789338f2e0",
        ),
    },
}


def resolve_benchmark_file(kind: BenchmarkKind, source: FilePath, encoding: str) -> InputFile:
    """Resolve a path or a benchmark's name to a file, and download it if it is not cached.

    Parameters
    ----------
    kind
        The kind of benchmark.
    source
        A path, or a case-insensitive name from `NAMED_BENCHMARKS`. An existing file takes
        precedence over a benchmark of the same name.
    encoding
        The text encoding of a file that is given by path.

    Returns
    -------
    InputFile
        The file.

    Raises
    ------
    InputError
        If the file cannot be read, the name is unknown, or the download fails.
    """
    if not _is_benchmark_name(source):
        return resolve_input_files(source, encoding)[0]
    if download := NAMED_BENCHMARKS[kind].get(str(source).lower()):
        return InputFile(_fetch_benchmark(str(source), download))
    raise InputError(
        f"There is no file {source!r}. Give a path, or one of the named {kind} benchmarks: "
        f"{format_truncated_list(NAMED_BENCHMARKS[kind])}."
    )


def _is_benchmark_name(source: FilePath) -> bool:
    return (
        isinstance(source, str) and source.replace("-", "").isalnum() and not Path(source).is_file()
    )


def _fetch_benchmark(name: str, download: BenchmarkDownload) -> Path:
    """Return the path of the cached file, after downloading it if it is missing or corrupt."""

    def download_file(url: str, output_path: str, registry: object) -> None:
        pooch.downloaders.choose_downloader(url)(url, output_path, registry)
        # pooch would raise ValueError for a mismatch, as it does for an invalid URL.
        if pooch.file_hash(output_path) != download.sha256:
            raise _ChecksumError

    pooch.get_logger().setLevel("WARNING")
    base_url = os.environ.get("WORDSTRATA_BENCHMARKS_URL") or _DEFAULT_BASE_URL
    url = f"{base_url.rstrip('/')}/{download.path}"
    path = get_cache_directory() / "benchmarks" / PurePosixPath(download.path).name
    try:
        pooch.retrieve(url, download.sha256, path.name, path.parent, downloader=download_file)
    except _ChecksumError:
        reason = "the response has the wrong SHA-256"
    except (OSError, ValueError) as error:
        reason = type(error).__name__
    else:
        return path
    raise InputError(
        f"Cannot download {name!r} from {url}: {reason}. Save that file as {path}, or give a path "
        "instead of the name."
    )
