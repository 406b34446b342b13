"""The decorator for Numba kernels that are cached on disk."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# A module-level import. Parsing each module with `ast` would slow every start.
_IMPORT_PATTERN = re.compile(r"^(?:lazy )?(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)


class _RuntimeOnlyCache(FunctionCache):  # type: ignore[misc]
    """A disk cache that loads machine code without importing Numba's compiler and SciPy."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)


def cached_njit[**P, T](**options: Any) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Return a decorator like `njit(cache=True)`, for a kernel that is called from Python.

    The cache key covers every module of this package that the kernel's module imports, directly
    or indirectly. If the cache cannot be read or written, the kernel is compiled in memory.
    The kernel must not call BLAS or LAPACK, which a cache hit does not load.

    Parameters
    ----------
    **options
        Passed to `numba.njit`.
    """
    options |= {"no_cfunc_wrapper": True}  # Only a kernel that is passed to another needs one.

    def decorate_kernel(function: Callable[P, T]) -> Callable[P, T]:
        # Numba checks only the kernel's own source file, but names cache files by `__qualname__`.
        sources = sorted(read_imported_sources(function.__module__).items())
        function.__qualname__ += f"_{hashlib.sha256(repr(sources).encode()).hexdigest()[:16]}"
        uncached: Callable[P, T] = njit(**options)(function)
        dispatcher: Callable[P, T] = njit(**options)(function)
        with suppress(RuntimeError):  # Numba found no writable cache directory.
            vars(dispatcher)["_cache"] = _RuntimeOnlyCache(function)

        @wraps(function)
        def call_kernel(*arguments: P.args, **keywords: P.kwargs) -> T:
            nonlocal dispatcher
            try:
                return dispatcher(*arguments, **keywords)
            except OSError:  # Only the cache does I/O, and before the kernel starts.
                dispatcher = uncached
                return uncached(*arguments, **keywords)

        return call_kernel

    return decorate_kernel


def read_imported_sources(module_name: str) -> dict[str, str]:
    """Return the source of a module and of its transitive imports in the same top-level package."""
    package_name = module_name.partition(".")[0]
    sources: dict[str, str] = {}
    pending_names = [module_name]
    while pending_names:
        name = pending_names.pop()
        if name in sources or name.partition(".")[0] != package_name:
            continue
        # In `from module import name`, the name is usually an attribute and not a submodule.
        parent_name = name.rpartition(".")[0]
        parent = find_spec(parent_name) if parent_name else None
        if parent and parent.submodule_search_locations is None:
            continue
        if not (spec := find_spec(name)) or not spec.origin:
            continue
        sources[name] = Path(spec.origin).read_text("utf-8")
        for base, targets in _IMPORT_PATTERN.findall(sources[name]):
            names = re.findall(r"(?:^|[(,])\s*([\w.]+)", targets)
            if base:
                base = resolve_name(base, spec.parent)
                names = [base, *(f"{base}.{target}" for target in names)]
            pending_names += names
    return sources
