"""Java options with which the tests' many servers start and run in less time.

The product's ahead-of-time cache for them is built once. No server of the tests starts a builder,
since each finds that cache.
"""

import os
from unittest import mock

from wordstrata.core.progress import ignore_progress
from wordstrata.graphstore.local.aot_builder import build_cache
from wordstrata.graphstore.local.aot_cache import AotCache
from wordstrata.graphstore.local.jar_cache import fetch_jars

# On such small data, Java's optimising compiler takes far more time than it saves.
_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -Xverify:none"


def build_java_options():
    """Return a value for WORDSTRATA_JAVA_OPTIONS, after building the cache if that is missing."""
    with mock.patch.dict(os.environ):
        build_cache(AotCache.for_server(fetch_jars(ignore_progress), _OPTIONS.split()), wait=True)
    return _OPTIONS
