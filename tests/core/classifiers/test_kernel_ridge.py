import numpy as np
import pytest
from sklearn.datasets import make_blobs

from shapescope.core.classifiers import kernel_ridge


def test_choose_landmarks_balances_classes():
    _, labels = make_blobs(1200, 6, centers=3, random_state=0)
    assert np.bincount(labels[kernel_ridge.choose_landmarks(labels, 30)]).tolist() == [10, 10, 10]


def test_fit_ridge_on_landmarks_matches_exact_regression():
    points, labels = make_blobs(1200, 6, centers=3, random_state=0)
    points /= 10
    expected = np.linalg.solve(points.T @ points + 0.03 * np.eye(6), points.T @ (np.eye(3)[labels] - 1 / 3))
    landmarks = kernel_ridge.choose_landmarks(labels, 30)
    weights = kernel_ridge.fit_ridge(lambda rows: points[rows] @ points[landmarks].T, landmarks, labels, 0.03)
    assert points[landmarks].T @ weights == pytest.approx(expected, abs=1e-3)
