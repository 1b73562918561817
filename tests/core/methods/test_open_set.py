"""How `fast` and `best` use orientation, size and holes."""

import pytest
from support.synthetic_images import make_figure_shape, make_nut_mask, trace_largest_shape
from support.training_samples import (
    ARROW_ANGLES,
    NUT_RADII,
    make_arrow_samples,
    make_disc_shape,
    make_nut_samples,
)

from shapescope.core import Model, Sample, Settings
from shapescope.core.methods.registry import DEFAULT_METHODS


@pytest.fixture(scope="module", params=DEFAULT_METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module", params=[1, 5])
def nut_model(request, method):
    return Model.train(make_nut_samples(request.param), Settings(sized=True), [method])


def make_coin_samples(count):
    return [Sample.of(make_disc_shape(40 + 7 * index), "coin", f"coin{index}") for index in range(count)]


@pytest.mark.parametrize("count", [1, 5])
def test_upright_separates_four_directions(method, count):
    model = Model.train(make_arrow_samples(ARROW_ANGLES, count), Settings(upright=True), [method])
    for name, angle in ARROW_ANGLES.items():
        assert model.classify(make_figure_shape("arrow", 90, angle + 0.1), method).ranking[0][0] == name


def test_sized_separates_sizes_of_one_shape(nut_model, method):
    for angle in (0.2, 0.5, 0.9):
        for name, radius in NUT_RADII.items():
            shape = trace_largest_shape(make_nut_mask(radius + 0.5, angle))
            assert nut_model.classify(shape, method).label == name


def test_sized_rejects_unseen_size(nut_model, method):
    assert nut_model.classify(trace_largest_shape(make_nut_mask(110, 0)), method).label is None


@pytest.mark.parametrize("count", [1, 4])
def test_hole_separates_washer_from_coin(method, count):
    washers = [
        Sample.of(make_disc_shape(42 + 7 * index, 0.45), "washer", f"washer{index}") for index in range(count)
    ]
    model = Model.train(make_coin_samples(count) + washers, methods=[method])
    assert model.classify(make_disc_shape(55), method).label == "coin"
    assert model.classify(make_disc_shape(55, 0.45), method).label == "washer"
    assert model.classify(make_disc_shape(55, 0.25), method).ranking[0][0] == "washer"


@pytest.mark.parametrize("count", [1, 4])
def test_model_of_coins_rejects_washer(method, count):
    model = Model.train(make_coin_samples(count), methods=[method])
    assert model.classify(make_disc_shape(55), method).label == "coin"
    assert model.classify(make_disc_shape(55, 0.45), method).label is None
