import numpy as np
import pytest
from skimage import data
from support.synthetic_images import make_hand_mask, make_nut_mask, make_samples, trace_largest_shape

from shapescope.core import Model, Sample, Settings


@pytest.fixture(scope="session")
def shapes_by_name():
    masks = {
        "horse": ~data.horse(),
        "hand": make_hand_mask(),
        "nut": make_nut_mask(70, 0.2),
        "disc": np.hypot(*np.ogrid[-70:70, -70:70]) < 60,
        "pixel": np.ones((1, 1), bool),
        "line": np.ones((1, 300), bool),
    }
    return {name: trace_largest_shape(mask) for name, mask in masks.items()}


@pytest.fixture(params=["horse", "hand", "nut", "disc", "pixel", "line"])
def shape(request, shapes_by_name):
    return shapes_by_name[request.param]


@pytest.fixture(scope="session")
def horse(shapes_by_name):
    return shapes_by_name["horse"]


@pytest.fixture(scope="session")
def hand(shapes_by_name):
    return shapes_by_name["hand"]


@pytest.fixture(scope="session")
def models_by_kind(sketches, trained_model, horse):
    return {
        "pretrained": sketches,
        "trained": trained_model,
        "extended": sketches.extended([Sample.of(horse, "horse", "a")]),
        "sized": Model.train(make_samples(["star", "fish"], 3), Settings(upright=True, sized=True)),
    }
