"""What a trained model answers for occluded shapes, and for shapes of none of its classes."""

from dataclasses import replace

import numpy as np
import pytest
from support.synthetic_images import make_blob_mask, make_figure_shape, make_samples, trace_largest_shape

from shapescope.core import Model, Sample
from shapescope.core.geometry.augmentation import occlude_shape
from shapescope.core.methods.registry import DEFAULT_METHODS

NAMES = ("star", "heart", "cross", "arrow", "fish", "crown")

pytestmark = pytest.mark.parametrize("method", DEFAULT_METHODS)


@pytest.fixture(scope="module")
def model():
    return Model.train(make_samples(NAMES, 6))


def cut_quarter(shape, angle):
    """Hide a quarter of the area behind a straight edge."""
    mask = shape.mask(margin=2)
    rows, columns = np.indices(mask.shape)
    depths = rows * np.sin(angle) + columns * np.cos(angle)
    return trace_largest_shape(mask & (depths > np.quantile(depths[mask], 0.25)))


def test_shape_with_quarter_hidden_is_ranked_first(model, method):
    is_correct = [
        model.classify(cut_quarter(make_figure_shape(name), angle), method).ranking[0][0] == name
        for name in NAMES
        for angle in np.arange(8) * 0.8
    ]
    assert np.mean(is_correct) >= 0.85


def test_shape_with_known_occluder_is_ranked_first(model, method):
    rng = np.random.default_rng(1)
    shapes = [
        (name, occlude_shape(make_figure_shape(name), rng, is_cause_known=True))
        for name in NAMES
        for _ in range(8)
    ]
    assert np.mean([model.classify(shape, method).ranking[0][0] == name for name, shape in shapes]) >= 0.85


def test_random_blobs_are_unknown_with_low_confidence(model, method):
    predictions = [model.classify(trace_largest_shape(make_blob_mask(seed)), method) for seed in range(20)]
    unknown_predictions = [prediction for prediction in predictions if prediction.label is None]
    assert len(unknown_predictions) >= 18
    for prediction in unknown_predictions:
        assert prediction.ranking[0][1] == pytest.approx(prediction.confidence)
        assert prediction.confidence < 0.5


def test_known_shape_keeps_high_confidence(model, method):
    assert model.classify(make_figure_shape("star"), method).confidence > 0.85


def test_small_component_is_unknown_unless_samples_are_as_small(method):
    def train_at_radius(radius):
        samples = [
            Sample.of(make_figure_shape(name, radius + 0.2 * index), name, f"{name} {index}")
            for name in ("circle", "triangle")
            for index in range(4)
        ]
        return Model.train(samples, methods=[method])

    small_shape = make_figure_shape("circle", 4.2)
    assert train_at_radius(60).classify(small_shape, method).label is None
    assert train_at_radius(4).classify(small_shape, method).label == "circle"


def test_mostly_occluded_outline_is_unknown(model, method):
    shape = make_figure_shape("star")
    is_occluded = np.arange(len(shape.outline)) < 0.7 * len(shape.outline)
    assert model.classify(replace(shape, occluded=is_occluded), method).label is None
