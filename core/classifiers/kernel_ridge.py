"""Kernel ridge regression on a bounded number of landmarks."""

from collections.abc import Callable

import numpy as np
import scipy

from shapescope.core.utils.array_types import Array

MAX_LANDMARK_COUNT = 2400
BATCH_SIZE = 512  # rows of the kernel matrix that are in memory together


def choose_landmarks(labels: Array, max_count: int) -> Array:
    """Return at most `max_count` sorted sample indices, drawn from the classes round-robin."""
    rng = np.random.default_rng(0)
    ranks = np.empty(len(labels))
    for label in np.unique(labels):
        ranks[labels == label] = rng.permutation(np.count_nonzero(labels == label))
    return np.sort(np.argsort(ranks, kind="stable")[:max_count])


def fit_ridge(
    compute_similarities: Callable[[Array], Array], landmarks: Array, labels: Array, regularisation: float
) -> Array:
    """Regress centred one-hot labels on the similarities to the landmarks.

    With more samples than landmarks this is Nyström's method, and no matrix grows with the sample count.

    Parameters
    ----------
    compute_similarities : callable
        Maps n sample indices to the (n, landmark_count) similarities of those samples.
    landmarks : ndarray of shape (landmark_count,)
        Sorted sample indices.
    labels : ndarray of shape (sample_count,), int
    regularisation : float
        The ridge penalty.

    Returns
    -------
    weights : ndarray of shape (landmark_count, class_count)
    """
    targets = np.eye(labels.max() + 1, dtype=np.float32)
    targets -= targets.mean()
    gram = compute_similarities(landmarks).astype(float)
    diagonal = np.diag_indices(len(gram))
    if len(landmarks) == len(labels):
        gram[diagonal] += regularisation
        return scipy.linalg.solve(gram, targets[labels], assume_a="sym", overwrite_a=True)
    gram[diagonal] += regularisation / 100  # duplicate samples and rounding would leave it singular
    normal_matrix = np.asfortranarray(regularisation * gram)
    right_side = np.zeros((len(gram), len(targets)))
    for start in range(0, len(labels), BATCH_SIZE):
        rows = np.arange(start, min(start + BATCH_SIZE, len(labels)))
        batch = compute_similarities(rows).astype(float)
        normal_matrix = scipy.linalg.blas.dsyrk(1.0, batch.T, beta=1.0, c=normal_matrix, overwrite_c=True)
        right_side += batch.T @ targets[labels[rows]]
    # SciPy's solver would warn of ill-conditioning, which is harmless: duplicates can split their weight
    # in any way without changing a score.
    return np.linalg.solve(np.triu(normal_matrix) + np.triu(normal_matrix, 1).T, right_side)
