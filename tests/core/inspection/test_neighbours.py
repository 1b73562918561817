import pytest

from shapescope.core import Inspection


@pytest.fixture(params=["trained", "extended"])
def model(request, models_by_kind):
    return models_by_kind[request.param]


def test_training_sample_is_nearest_neighbour_of_itself(model):
    sample = model.samples[-1]
    nearest = Inspection(model, sample.decode_shape()).neighbours[0]
    assert nearest.sample == sample
    assert nearest.label == sample.label


def test_descriptor_fractions_of_neighbour_sum_to_one(model):
    neighbours = Inspection(model, model.samples[-1].decode_shape()).neighbours
    assert [sum(neighbour.shares.values()) for neighbour in neighbours] == pytest.approx([1] * 5)


def test_neighbours_in_pretrained_model_have_no_samples(sketches, hand):
    assert {neighbour.sample for neighbour in Inspection(sketches, hand).neighbours} == {None}
