"""The papers' linear support vector machines. scikit-learn fits them, and prediction needs only NumPy."""

import threading
import warnings

import numpy as np
import scipy

from shapescope.core.utils.array_types import Array

# scikit-learn's random state and Python's warning filters are shared by all threads.
_FIT_LOCK = threading.Lock()


def fit_crammer_singer(vectors: Array, labels: Array, alpha: float) -> Array:
    """Fit the multi-class SVM of Eq. 10 in Shen et al., 2016.

    Parameters
    ----------
    vectors : ndarray of shape (sample_count, size)
        Mostly zeros.
    labels : ndarray of shape (sample_count,)
        From 0 without a gap.
    alpha : float
        The paper's weight on the hinge loss.

    Returns
    -------
    weights : ndarray of shape (size, class_count), float32
    """
    from sklearn.svm import LinearSVC  # takes a second, so only fitting imports it

    class_count = labels.max() + 1
    if class_count == 1:
        return np.zeros((vectors.shape[1], 1), np.float32)
    # scikit-learn halves the squared weights, which the paper does not.
    svm = LinearSVC(C=alpha / 2, multi_class="crammer_singer", fit_intercept=False, tol=0.1, random_state=0)
    # scikit-learn warns if the classes have few samples, or the solver stops at its iteration limit.
    with _FIT_LOCK, warnings.catch_warnings(action="ignore", category=UserWarning):
        svm.fit(scipy.sparse.csr_matrix(vectors), labels)
    weights = svm.coef_.T.astype(np.float32)
    if class_count == 2:  # scikit-learn keeps only the difference of the two columns
        return np.hstack((-weights, weights)) / 2
    return np.ascontiguousarray(weights)


def fit_one_against_one(vectors: Array, labels: Array, cost: float) -> Array:
    """Fit a linear SVM for each pair of classes.

    Parameters
    ----------
    vectors : ndarray of shape (sample_count, size)
    labels : ndarray of shape (sample_count,)
        From 0 without a gap.
    cost : float
        The penalty C.

    Returns
    -------
    weights : ndarray of shape (pair_count, size + 1), float32
        The last column is the bias. A positive margin votes for the pair's first class.
    """
    from sklearn.svm import SVC

    class_count = labels.max() + 1
    if class_count == 1:
        return np.zeros((0, vectors.shape[1] + 1), np.float32)
    # scikit-learn warns if the classes have few samples.
    with _FIT_LOCK, warnings.catch_warnings(action="ignore", category=UserWarning):
        svm = SVC(C=cost, kernel="linear", tol=0.01).fit(vectors, labels)
    weights = np.column_stack((svm.coef_, svm.intercept_)).astype(np.float32)
    return -weights if class_count == 2 else weights  # scikit-learn reverses the sign for two classes


def count_votes(weights: Array, vector: Array) -> Array:
    """Count each class's votes under the `weights` of `fit_one_against_one`.

    Returns
    -------
    ndarray of shape (class_count,)
        The margins add less than one vote, which breaks ties.
    """
    margins = weights[:, :-1] @ vector + weights[:, -1]
    class_count = round((1 + np.sqrt(1 + 8 * len(margins))) / 2)
    pairwise_margins = np.zeros((class_count, class_count))
    pairwise_margins[np.triu_indices(class_count, 1)] = margins
    pairwise_margins -= pairwise_margins.T
    return (pairwise_margins > 0).sum(axis=1) + np.tanh(pairwise_margins.mean(axis=1)) / 3
