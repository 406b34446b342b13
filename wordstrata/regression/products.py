"""Large matrix products, on the same thread pool as SciPy's factorisations.

The wheels of NumPy and SciPy each bundle an OpenBLAS, whose idle threads spin. Code that alternates
between the two is therefore slower on several threads than on one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scipy.linalg import blas
from threadpoolctl import ThreadpoolController

from wordstrata.core.arrays import Float32Array


@contextmanager
def limit_numpy_threads() -> Iterator[None]:
    """Run NumPy's bundled BLAS on one thread. A BLAS that SciPy shares is not limited."""
    controller = ThreadpoolController()
    library_paths = [
        library["filepath"]
        for library in controller.info()
        if Path(library["filepath"]).parent.name == "numpy.libs"
    ]
    with controller.select(filepath=library_paths).limit(limits=1):
        yield


def multiply_matrices(left: Float32Array, right: Float32Array) -> Float32Array:
    """Return `left @ right` in row-major order. A contiguous argument is not copied."""
    if not (left.size and right.size):
        return left @ right
    # BLAS is column-major, so this computes the transposed product.
    first, second = (matrix if matrix.flags.f_contiguous else matrix.T for matrix in (right, left))
    product: Float32Array = blas.sgemm(
        1, first, second, trans_a=first is right, trans_b=second is left
    )
    return product.T
