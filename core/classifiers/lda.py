"""Metric learning by linear discriminant analysis (LDA) with shrinkage."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from shapescope.core.classifiers.prototypes import compute_prototypes
from shapescope.core.utils.array_types import Array

MAX_COMPONENT_COUNT = 96
# In all classes together. Few classes are split into subclasses, or there would be too few components.
TARGET_SUBCLASS_COUNT = 32
SHRINKAGE = 0.015  # of the mean within-class variance
MIN_EIGENVALUE_FRACTION = 1e-5  # of the largest eigenvalue
MAX_DUAL_ROW_FRACTION = 0.4  # of the vector size; up to it, the dual form is faster


@dataclass(frozen=True, eq=False)
class LdaProjection:
    """An affine map that separates the classes."""

    centre: Array  # (size,)
    matrix: Array  # (size, component_count)

    @classmethod
    def fit(cls, vectors: Array, labels: Array) -> Self:
        """Fit to (sample_count, copy_count, size) float32 `vectors` with (sample_count,) `labels`."""
        unique_labels = np.unique(labels)
        subclass_count = max(TARGET_SUBCLASS_COUNT // len(unique_labels), 1)
        sample_count, copy_count, size = vectors.shape

        def iterate_classes() -> Iterator[Array]:
            return (vectors[labels == label].reshape(-1, size) for label in unique_labels)

        means = np.concatenate([compute_prototypes(members, subclass_count) for members in iterate_classes()])
        centre = means.mean(axis=0)
        means -= centre
        residuals = (members - members.mean(axis=0) for members in iterate_classes())
        has_few_rows = sample_count * copy_count <= MAX_DUAL_ROW_FRACTION * size
        directions = _solve_dual(residuals, means) if has_few_rows else _solve_primal(residuals, means)
        return cls(centre, _compute_discriminants(directions, means))

    def project(self, vectors: Array) -> Array:
        """Map (..., size) vectors to (..., component_count), without normalising."""
        return (vectors - self.centre) @ self.matrix

    def embed_samples(self, vectors: Array) -> Array:
        """Return the mean unit embedding of each sample's copies, as (sample_count, component_count).

        Parameters
        ----------
        vectors : ndarray of shape (sample_count, copy_count, size)
        """
        # Centring after the product avoids a copy of `vectors`.
        return normalise_l2(vectors @ self.matrix - self.centre @ self.matrix).mean(axis=1)

    def compute_contributions(self, vector: Array, direction: Array) -> Array:
        """Split the dot product of a vector's unit embedding and `direction` into (size,) terms."""
        offset = vector - self.centre
        return offset * (self.matrix @ direction) / (np.linalg.norm(offset @ self.matrix) + 1e-12)


def normalise_l2(vectors: Array) -> Array:
    """Scale (..., size) vectors to unit length."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def _solve_primal(residual_blocks: Iterable[Array], means: Array) -> Array:
    """Return S⁻¹ `means`ᵀ, where S is the shrunk covariance of the rows of `residual_blocks`."""
    size = means.shape[1]
    scatter = np.zeros((size, size), np.float32, order="F")
    row_count = 0
    for block in residual_blocks:
        scatter = scipy.linalg.blas.ssyrk(1.0, block.T, beta=1.0, c=scatter, overwrite_c=True)
        row_count += len(block)
    scatter /= row_count
    scatter[np.diag_indices(size)] += _compute_ridge(np.trace(scatter), size)
    return scipy.linalg.cho_solve(scipy.linalg.cho_factor(scatter, overwrite_a=True), means.T)


def _solve_dual(residual_blocks: Iterable[Array], means: Array) -> Array:
    """Return the same by the Woodbury identity, whose matrix has a side of the row count, not of the size."""
    residuals = np.concatenate(list(residual_blocks), dtype=float)  # the last subtraction cancels digits
    residuals /= np.sqrt(len(residuals))
    gram = residuals @ residuals.T
    ridge = _compute_ridge(np.trace(gram), means.shape[1])
    gram[np.diag_indices(len(gram))] += ridge
    coefficients = scipy.linalg.solve(gram, residuals @ means.T, assume_a="pos", overwrite_a=True)
    return (means.T - residuals.T @ coefficients) / ridge


def _compute_ridge(total_variance: float, size: int) -> float:
    return SHRINKAGE * total_variance / size + 1e-10


def _compute_discriminants(directions: Array, centred_means: Array) -> Array:
    """Return the (size, component_count) discriminants within the span of `directions`."""
    eigenvalues, eigenvectors = np.linalg.eigh((centred_means @ directions).astype(float))
    rank = np.count_nonzero(eigenvalues > MIN_EIGENVALUE_FRACTION * eigenvalues.max())
    leading = np.argsort(-eigenvalues)[: np.clip(rank, 1, MAX_COMPONENT_COUNT)]
    matrix = directions @ (eigenvectors[:, leading] / np.sqrt(np.abs(eigenvalues[leading]) + 1e-12))
    return matrix.astype(np.float32)
