import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.svm import SVC

from shapescope.core.classifiers.svm import count_votes, fit_crammer_singer, fit_one_against_one


@pytest.mark.parametrize("class_count", [2, 5])
def test_count_votes_matches_scikit_learn(class_count):
    points, labels = make_blobs(100, 4, centers=class_count, cluster_std=4, random_state=0)
    weights = fit_one_against_one(points, labels, 1)
    expected = SVC(C=1, kernel="linear", tol=0.01, break_ties=True).fit(points, labels).predict(points)
    assert [count_votes(weights, point).argmax() for point in points] == expected.tolist()


@pytest.mark.filterwarnings("error")
def test_crammer_singer_fits_one_sample_per_class_without_warning():
    weights = fit_crammer_singer(np.eye(30), np.arange(30), 10)
    assert weights.argmax(axis=1).tolist() == list(range(30))
