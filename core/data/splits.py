"""Train/test splits that never divide a group of samples."""

from enum import StrEnum

import numpy as np

from shapescope.core.utils.array_types import Array
from shapescope.core.utils.errors import ShapescopeError


class SplitProtocol(StrEnum):
    """How test sets are selected. The values are those of the command line's `--protocol`."""

    HALF = "half"
    LEAVE_ONE_OUT = "leave-one-out"
    LEAVE_ONE_GROUP_OUT = "leave-one-group-out"
    RETRIEVAL = "retrieval"  # nothing is trained: each sample is a query among all


def make_test_splits(
    protocol: SplitProtocol, labels: Array, groups: Array, repeat_count: int = 10, seed: int = 0
) -> list[Array]:
    """Select the test set of each split of an evaluation.

    Parameters
    ----------
    protocol : SplitProtocol
        Both leave-one-out protocols hold out one of `groups` at a time.
    labels, groups : ndarray of int, shape (sample_count,)
        As from `encode_labels`.
    repeat_count, seed : int
        The number of random splits of `SplitProtocol.HALF`, and the seed of their generator.

    Returns
    -------
    list of ndarray of int
        The test indices of each split. A split is omitted if none of its test classes has a training sample.

    Raises
    ------
    ShapescopeError
        If every split is omitted.
    """
    if protocol == SplitProtocol.HALF:
        rng = np.random.default_rng(seed)
        splits = [_select_random_half(labels, groups, rng) for _ in range(repeat_count)]
    else:
        splits = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    splits = [indices for indices in splits if np.isin(labels[indices], np.delete(labels, indices)).any()]
    if not splits:
        raise ShapescopeError("Nothing can be held out: give a class at least two images, or two groups.")
    return splits


def make_group_folds(labels: Array, groups: Array, max_fold_count: int) -> list[Array]:
    """Partition the samples into folds, spreading each class's groups evenly over them.

    scikit-learn's `StratifiedGroupKFold` balances sample counts instead of group counts, and rejects
    datasets that are too small for the requested number of folds.

    Parameters
    ----------
    labels, groups : ndarray of int, shape (sample_count,)
        As from `encode_labels`.
    max_fold_count : int

    Returns
    -------
    list of ndarray of int
        The test indices of each non-empty fold.
    """
    group_counts = np.zeros((max_fold_count, labels.max() + 1))  # by fold and class
    sample_folds = np.empty(len(labels), int)
    order = np.argsort(groups, kind="stable")
    for group_indices in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        group_labels = np.unique(labels[group_indices])
        fold = group_counts[:, group_labels].sum(axis=1).argmin()
        sample_folds[group_indices] = fold
        group_counts[fold, group_labels] += 1
    return [np.flatnonzero(sample_folds == fold) for fold in np.unique(sample_folds)]


def _select_random_half(labels: Array, groups: Array, rng: np.random.Generator) -> Array:
    """Return the sample indices of half of each class's groups, rounded down.

    A group that spans several classes is assigned once, with the first of them.
    """
    is_test = np.zeros(groups.max() + 1, bool)
    is_assigned = np.zeros_like(is_test)
    for label in np.unique(labels):
        class_groups = np.unique(groups[labels == label])
        unassigned_groups = rng.permutation(class_groups[~is_assigned[class_groups]])
        missing_count = max(len(class_groups) // 2 - is_test[class_groups].sum(), 0)
        is_test[unassigned_groups[:missing_count]] = True
        is_assigned[class_groups] = True
    return np.flatnonzero(is_test[groups])
