"""The time that a method takes to classify one shape."""

import statistics
import time
from collections.abc import Sequence

from shapescope.core.data.samples import Sample
from shapescope.core.methods.base import Classifier

MAX_TIMED_SAMPLE_COUNT = 30


def measure_prediction_time(classifier: Classifier, samples: Sequence[Sample]) -> float:
    """Return the median time in seconds, on one thread, from a traced shape to its scores.

    Evenly spaced `samples` are timed. The median ignores the first call's loading of kernels.
    """
    durations = []
    for sample in samples[:: len(samples) // MAX_TIMED_SAMPLE_COUNT + 1]:
        shape = sample.decode_shape()  # a new one, whose skeleton no other method has cached
        start_time = time.perf_counter()
        classifier.predict_scores(classifier.compute_features(shape))
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)
