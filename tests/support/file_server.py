"""Serve a directory over HTTP on the loopback interface, as a download mirror."""

import hashlib
import os
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from unittest import mock

from wordstrata.ingest.benchmarks.downloads import NAMED_BENCHMARKS, BenchmarkDownload

SEMSIM_CONTENT = b"Pair\tSemantic\tVisual\nw01#w02\t5\t4\nw01#w30\t1\t2\nw02#w40\t2\t1\n"


@dataclass
class Mirror:
    """The only file of a running mirror, and the paths of the requests that it has received."""

    served_file: Path
    requested_paths: list[str] = field(default_factory=list)


@contextmanager
def serve_file(directory, relative_path, content, url_variable):
    """Yield a `Mirror` of one file, with its URL in `url_variable` and an empty download cache."""
    mirror = Mirror(directory / "mirror" / relative_path)
    mirror.served_file.parent.mkdir(parents=True)
    mirror.served_file.write_bytes(content)

    class RecordingHandler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            mirror.requested_paths.append(self.path)

    handler = partial(RecordingHandler, directory=directory / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        variables = {
            url_variable: f"http://127.0.0.1:{server.server_port}/",
            "WORDSTRATA_CACHE": str(directory / "cache"),
            "no_proxy": "127.0.0.1",
        }
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            with mock.patch.dict(os.environ, variables):
                yield mirror
        finally:
            server.shutdown()


@contextmanager
def serve_semsim(directory):
    """Yield a `Mirror` of `SEMSIM_CONTENT`, whose `semsim` and `vissim` are the only ratings."""
    download = BenchmarkDownload("commit/pairs.txt", hashlib.sha256(SEMSIM_CONTENT).hexdigest())
    with (
        serve_file(directory, download.path, SEMSIM_CONTENT, "WORDSTRATA_BENCHMARKS_URL") as mirror,
        mock.patch.dict(NAMED_BENCHMARKS, ratings={"semsim": download, "vissim": download}),
    ):
        yield mirror
