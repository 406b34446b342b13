"""Row normalisation, whitening and principal components of torch matrices."""

import torch
from torch import Tensor

from wordstrata.embedding.devices import allocate_like

_GRAM_BLOCK_COLUMNS = 96


def normalize_rows(matrix: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Scale each row to unit Euclidean norm.

    Parameters
    ----------
    matrix
        Shape (..., dimensions).
    out
        The tensor to write to, which may be `matrix`. By default, a new one.

    Returns
    -------
    Tensor
        The unit vectors. A zero row stays zero.
    """
    if out is None and not matrix.requires_grad:
        out = allocate_like(matrix)
    return torch.nn.functional.normalize(matrix, dim=-1, out=out)


def standardise_rows(matrix: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Normalise the rows of `matrix`, subtract their mean, and normalise them again, into `out`."""
    unit_vectors = normalize_rows(matrix, out=out)
    return normalize_rows(unit_vectors.sub_(unit_vectors.mean(0)), out=unit_vectors)


def min_max_scale_rows(matrix: Tensor) -> Tensor:
    """Return `matrix` with each row shifted and scaled to span [-1, 1]."""
    minima, maxima = matrix.aminmax(dim=1, keepdim=True)
    return 2 * (matrix - minima) / (maxima - minima).clamp_min(1e-12) - 1


def reduce_columns_by_qr(matrix: Tensor) -> Tensor:
    """Return rows with the inner products of those of `matrix`, in at most row_count columns."""
    if matrix.shape[1] <= matrix.shape[0]:
        return matrix
    upper_triangle: Tensor = torch.linalg.qr(matrix.T, mode="r").R
    return upper_triangle.T.contiguous()


def select_rows(matrix: Tensor, mask: Tensor) -> Tensor:
    """Return `matrix[mask]`, or `matrix` itself if `mask` selects every row."""
    return matrix if mask.all() else matrix[mask]


def compute_gram(matrix: Tensor) -> Tensor:
    """Return `matrix.T @ matrix`, of which only the blocks of one triangle are multiplied."""
    gram = matrix.new_zeros(matrix.shape[1], matrix.shape[1])
    for start in range(0, len(gram), _GRAM_BLOCK_COLUMNS):
        block = slice(start, start + _GRAM_BLOCK_COLUMNS)
        gram[block, start:] = matrix[:, block].T @ matrix[:, start:]
    return gram.triu() + gram.triu(1).T


def compute_cosine_std(unit_vectors: Tensor, gram: Tensor) -> float:
    """Compute the standard deviation of the cosines between distinct rows, in linear time.

    Parameters
    ----------
    unit_vectors
        Shape (word_count, dimensions).
    gram
        `unit_vectors.T @ unit_vectors`, whose squared entries have the same sum as the squared
        cosines.

    Returns
    -------
    float
        The standard deviation, at least 0.001.
    """
    pair_count = len(unit_vectors) * (len(unit_vectors) - 1)
    trace = gram.double().trace()
    mean = (unit_vectors.sum(0).double().square().sum() - trace) / pair_count
    mean_square = (gram.double().square().sum() - trace) / pair_count
    return float((mean_square - mean**2).clamp_min(1e-6).sqrt())


def compute_top_eigenpairs(matrix: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Compute the largest eigenvalues of a symmetric matrix, and their eigenvectors.

    Parameters
    ----------
    matrix
        Shape (size, size).
    count
        The maximum number of eigenpairs.

    Returns
    -------
    eigenvalues : Tensor
        In descending order.
    eigenvectors : Tensor
        One in each column. Its entry of largest magnitude is positive, so that the signs do not
        depend on the device.
    """
    eigenvalues, eigenvectors = (
        factor.flip(-1)[..., :count] for factor in torch.linalg.eigh(matrix.double())
    )
    largest_entries = eigenvectors.gather(0, eigenvectors.abs().argmax(0, keepdim=True))
    return eigenvalues.to(matrix.dtype), (eigenvectors * largest_entries.sign()).to(matrix.dtype)


def compute_principal_axes(gram: Tensor, count: int) -> Tensor:
    """Return the `count` leading eigenvectors of the Gram matrix `gram`, one in each column."""
    return compute_top_eigenpairs(gram, count)[1]


def whiten_rows(unit_vectors: Tensor, strength: float, gram: Tensor) -> Tensor:
    """Raise the standard deviation along each principal axis to the power `1 - strength`.

    Parameters
    ----------
    unit_vectors
        Shape (word_count, dimensions).
    strength
        From 0, which returns `unit_vectors` itself, to 1, which is full whitening.
    gram
        The Gram matrix of the rows from which the axes and their variances are estimated.

    Returns
    -------
    Tensor
        All rows, whitened and standardised.
    """
    if not strength:
        return unit_vectors
    variances, axes = compute_top_eigenpairs(gram, unit_vectors.shape[1])
    axis_scales = (variances / variances[0]).clamp_min(1e-4) ** (-strength / 2)
    whitened = torch.mm(
        unit_vectors, (axes * axis_scales) @ axes.T, out=allocate_like(unit_vectors)
    )
    return standardise_rows(whitened, out=whitened)


def compute_principal_components(matrix: Tensor, count: int) -> Tensor:
    """Project the centred rows of a matrix onto its leading principal axes.

    Parameters
    ----------
    matrix
        Shape (row_count, dimensions).
    count
        The maximum number of components.

    Returns
    -------
    Tensor
        Shape (row_count, min(count, dimensions, row_count - 1)).
    """
    centred = reduce_columns_by_qr(matrix - matrix.mean(0))
    return centred @ compute_principal_axes(compute_gram(centred), min(count, len(centred) - 1))
