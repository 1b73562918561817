import pickle

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from support.synthetic_images import make_figure_mask, trace_largest_shape

from shapescope.core import ShapescopeError
from shapescope.core.estimators import BscpDescriptor, ShapeClassifier, SideDescriptor

RNG = np.random.default_rng(0)
FIGURE_BY_LABEL = {10: "star", 9: "moon", -1: "crown"}
LABELS = np.repeat(list(FIGURE_BY_LABEL), 4)
MASKS = [make_figure_mask(FIGURE_BY_LABEL[label], RNG.uniform(40, 70), 0, RNG) for label in LABELS]


@pytest.fixture(scope="module")
def unpickled_classifier():
    return pickle.loads(pickle.dumps(ShapeClassifier("best").fit(MASKS, LABELS)))


@pytest.mark.parametrize(
    ("descriptor", "grid"),
    [
        (SideDescriptor(), {"sidedescriptor__sides": [4, 8]}),
        (BscpDescriptor(thickness_bins=1, dimensions=16), {"bscpdescriptor__codebook_size": [40, 80]}),
    ],
)
def test_descriptor_supports_grid_search_in_pipeline(descriptor, grid):
    pipeline = make_pipeline(descriptor, KNeighborsClassifier(1))
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(MASKS, LABELS)
    assert search.best_score_ > 0.8
    assert search.predict([make_figure_mask("moon", 90)]).tolist() == [9]


def test_classifier_predicts_original_labels():
    assert cross_val_score(ShapeClassifier(), MASKS, LABELS, cv=2).mean() == 1


def test_predict_proba_matches_model(unpickled_classifier):
    (scores,) = unpickled_classifier.predict_proba(MASKS[:1])
    prediction = unpickled_classifier.model_.classify(trace_largest_shape(MASKS[0]), "best")
    scores_by_class = dict(zip(map(str, unpickled_classifier.classes_), scores, strict=True))
    assert scores_by_class == pytest.approx(dict(zip(prediction.classes, prediction.scores, strict=True)))


def test_predict_rejects_empty_mask(unpickled_classifier):
    with pytest.raises(ShapescopeError, match=r"X\[1\] shows no shape"):
        unpickled_classifier.predict([MASKS[0], np.zeros((9, 9), bool)])


def test_classifier_converts_numpy_parameters():
    grid = {"sized": np.array([True, False])}
    search = GridSearchCV(ShapeClassifier(), grid, cv=2, error_score="raise").fit(MASKS, LABELS)
    assert type(search.best_estimator_.model_.settings.sized) is bool
