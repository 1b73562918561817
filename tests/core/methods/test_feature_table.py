import numpy as np
from support.synthetic_images import TRAINING_CLASSES, make_samples
from support.training_samples import make_disc_shape

from shapescope.core import Model
from shapescope.core.methods.registry import DEFAULT_METHODS


def test_feature_cache_does_not_change_scores():
    samples = make_samples(TRAINING_CLASSES[:3], 4)
    feature_cache = {}
    Model.train(samples[::-2], methods=()).fit_methods("fast", feature_cache=feature_cache)
    cached_model = Model.train(samples, methods=())
    reference_model = Model.train(samples)
    disc = make_disc_shape(30)
    for method in DEFAULT_METHODS:
        cached_model.fit_methods(method, feature_cache=feature_cache)
        expected = reference_model.classify(disc, method).scores
        np.testing.assert_array_equal(cached_model.classify(disc, method).scores, expected)
