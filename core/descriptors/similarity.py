"""Kernels that measure the similarity of descriptor vectors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shapescope.core.utils.array_types import Array

type SimilarityKernel = Callable[[Array, Array], Array]  # (m, size) and (n, size) give (m, n)

BATCH_SIZE = 16  # vectors whose permutations are in memory together
MIN_MATRIX_PRODUCT_ROWS = 4  # a matrix product first copies both operands, which fewer rows do not repay


def compute_dot_products(vectors: Array, references: Array) -> Array:
    """Return the (m, n) linear kernel of (m, size) `vectors` and (n, size) `references`."""
    return vectors @ references.T


@dataclass(frozen=True, eq=False)
class InvariantRbfKernel:
    """A Gaussian kernel of unit vectors, summed over the rotations and reflections of one of them.

    Attributes
    ----------
    permutations : ndarray of shape (permutation_count, size)
        How each rotation or reflection of a shape reorders its vector.
    gamma : float
        The factor in ``exp(-gamma * squared_distance)``.
    """

    permutations: Array
    gamma: float

    def __call__(self, vectors: Array, references: Array) -> Array:
        """Return the (m, n) similarities, normalised to 1 between a vector and itself."""
        batches = [
            self.compute_half_normalised(vectors[start : start + BATCH_SIZE], references)
            for start in range(0, len(vectors), BATCH_SIZE)
        ]
        return np.concatenate(batches) / self.compute_norms(references)

    def compute_half_normalised(self, vectors: Array, references: Array) -> Array:
        """Return the (m, n) similarities before their division by the norms of `references`.

        A caller with fixed references can fold that division into its weights.
        """
        permuted = vectors[:, self.permutations]
        rows = permuted.reshape(-1, references.shape[1])
        if len(rows) < MIN_MATRIX_PRODUCT_ROWS:
            products = np.matvec(references, rows)
        else:
            products = (references @ rows.T).T.copy()
        sums = self._sum_gaussians(products.reshape(*permuted.shape[:2], -1))
        return sums / self._sum_gaussians(permuted @ vectors[..., None]) ** 0.5

    def compute_norms(self, vectors: Array) -> Array:
        """Return the (n,) norms of (n, size) `vectors` in the kernel's feature space."""
        products = np.array(
            [np.einsum("ij,ij->i", vectors[:, permutation], vectors) for permutation in self.permutations]
        )
        return np.sqrt(self._sum_gaussians(products[None])[0])

    def _sum_gaussians(self, products: Array) -> Array:
        """Sum over axis 1 of (m, permutation_count, n) dot products, which are overwritten."""
        products -= 1
        products *= 2 * self.gamma
        return np.exp(products, out=products).sum(axis=1)
