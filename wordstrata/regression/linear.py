"""Ridge regression on the concatenated predictors, either raw or standardised."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wordstrata.core.arrays import Float32Array
from wordstrata.regression.inputs import (
    Predictors,
    centre_rows,
    compute_column_moments,
    iter_blocks,
    iter_column_scales,
)
from wordstrata.regression.products import multiply_matrices
from wordstrata.regression.ridge import RidgeModel, Spectrum, compute_held_out_error, fit_ridge


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A ridge regression on the centred, scaled and concatenated predictors.

    Attributes
    ----------
    means
        The mean vector of each modality, which a word that lacks the modality receives.
    scale
        The factor of each column.
    ridge
        The regression.
    """

    means: Sequence[Float32Array]
    scale: Float32Array
    ridge: RidgeModel

    def predict_targets(self, predictors: Predictors) -> Float32Array:
        """Return the centred targets of the words with these `predictors`."""
        return self.ridge.predict_targets(_build_design(predictors, self.means, self.scale))


def fit_linear_model(
    predictors: Predictors, targets: Float32Array, held_out_count: int
) -> tuple[LinearModel, Float32Array]:
    """Fit raw and standardised columns, and return the fit with the lower leave-one-out error.

    Parameters
    ----------
    predictors, targets
        The training words' vectors, and their centred features.
    held_out_count
        The number of leave-one-out predictions, at most one block.

    Returns
    -------
    model : LinearModel
        The regression.
    held_out : ndarray
        The leave-one-out predictions of the first words.
    """
    return min(
        _iter_fits(predictors, targets, held_out_count),
        key=lambda fit: compute_held_out_error(fit[1], targets),
    )


def _iter_fits(
    predictors: Predictors, targets: Float32Array, held_out_count: int
) -> Iterator[tuple[LinearModel, Float32Array]]:
    means, deviations = zip(*map(compute_column_moments, predictors.matrices), strict=True)
    for scale in iter_column_scales(np.concatenate(deviations)):
        if predictors.dimensions < len(targets) - 1:
            blocks = (
                _build_design(predictors.select_rows(block), means, scale)
                for block in iter_blocks(len(targets))
            )
            spectrum = Spectrum.from_design(blocks, targets, held_out_count)
            ridge, held_out = fit_ridge(spectrum, targets, is_gaussian=True)
        else:
            design = _build_design(predictors, means, scale)
            matrix = multiply_matrices(design, design.T)
            spectrum = Spectrum.from_kernel(matrix, targets, held_out_count)
            dual, held_out = fit_ridge(spectrum, targets, is_gaussian=True)
            ridge = RidgeModel(design.mean(axis=0), multiply_matrices(design.T, dual.coefficients))
        yield LinearModel(means, scale, ridge), held_out


def _build_design(
    predictors: Predictors, means: Sequence[Float32Array], scale: Float32Array
) -> Float32Array:
    design = np.hstack(list(map(centre_rows, predictors.matrices, means, strict=True)))
    design *= scale
    return design
