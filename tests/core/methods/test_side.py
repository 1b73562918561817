import numpy as np
from support.synthetic_images import make_figure_shape

from shapescope.core import Model, Sample, Settings


def test_side_svm_separates_up_from_down():
    rng = np.random.default_rng(0)
    angles = {"up": -1.57, "down": 1.57}
    samples = [
        Sample.of(make_figure_shape("arrow", 60, angle, rng), label, f"{label} {index}")
        for label, angle in angles.items()
        for index in range(6)
    ]
    model = Model.train(samples, Settings(upright=True), ["side-svm"])
    for label, angle in angles.items():
        assert model.classify(make_figure_shape("arrow", 90, angle + 0.1), "side-svm").label == label
