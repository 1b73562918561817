import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.synthetic_images import (
    TRAINING_CLASSES,
    make_blob_mask,
    make_figure_mask,
    make_figure_shape,
    trace_largest_shape,
)

from shapescope.core import Model, Sample, ShapescopeError
from shapescope.core.methods.registry import DEFAULT_METHODS, Method
from shapescope.core.model.model import PRETRAINED_MODELS
from shapescope.core.pipeline import Pipeline
from shapescope.core.sources.demo import DemoSource
from shapescope.core.sources.synthetic_shapes import FIGURES
from shapescope.trained.figure_samples import GENERATORS, render_clean_figure


@pytest.fixture(scope="module", params=PRETRAINED_MODELS)
def pretrained_model(request):
    return Model.load(request.param)


def make_posed_shape(name, radius, angle, is_mirrored):
    mask = make_figure_mask(name, radius, angle)
    if is_mirrored:
        mask = mask[:, ::-1]
    return trace_largest_shape(np.pad(mask, int(radius) % 17))


@pytest.mark.parametrize("method", ["fast", "best", "side", "bscp"])
@given(st.sampled_from(TRAINING_CLASSES), st.floats(35, 250), st.floats(0, 2 * math.pi), st.booleans())
def test_classify_is_invariant_to_pose(trained_model, method, name, radius, angle, is_mirrored):
    assert trained_model.classify(make_posed_shape(name, radius, angle, is_mirrored), method).label == name


def test_pretrained_model_rejects_method_that_needs_samples(sketches):
    with pytest.raises(ShapescopeError, match="no samples to learn bscp"):
        sketches.classify(make_figure_shape("star"), "bscp")


@pytest.mark.parametrize("name", FIGURES)
@pytest.mark.parametrize("method", DEFAULT_METHODS)
def test_sketches_classifies_clean_figures_at_any_angle(sketches, method, name):
    shapes = [make_posed_shape(name, 50 + 9 * step, step * 0.53, step % 2) for step in range(12)]
    assert {sketches.classify(shape, method).label for shape in shapes} == {name}


@pytest.mark.parametrize("method", DEFAULT_METHODS)
def test_sketches_names_further_figures_and_desk_objects_at_any_angle_and_size(sketches, method):
    for name in GENERATORS.keys() - FIGURES.keys():
        shapes = [
            render_clean_figure(name, radius, radians) for radius, radians in ((60, 0.3), (110, 2), (250, 4))
        ]
        assert {sketches.classify(shape, method).label for shape in shapes} == {name}


@pytest.mark.parametrize(("name", "min_unknown_count"), [("sketches", 14), ("fingers", 18), ("hands", 19)])
def test_shipped_model_calls_blobs_unknown(name, min_unknown_count):
    model = Model.load(name)
    blobs = [trace_largest_shape(make_blob_mask(seed)) for seed in range(20)]
    for method in DEFAULT_METHODS:
        assert [model.classify(blob, method).label for blob in blobs].count(None) >= min_unknown_count


def test_sketches_labels_tracked_objects_of_demo_source(sketches):
    source = DemoSource()
    pipeline = Pipeline(sketches)
    source.seek(150)
    for _ in range(3):
        tracked_objects = pipeline.process_frame(source.read()).objects
    labels = sorted(tracked_object.smoothed_prediction.label for tracked_object in tracked_objects)
    assert labels == sorted(name for name, _ in source.compute_figures(152))
    assert sorted(tracked_object.id for tracked_object in tracked_objects) == [1, 2, 3, 4, 5, 6]


def test_pretrained_model_has_no_samples(pretrained_model):
    assert pretrained_model.samples == ()


@pytest.mark.parametrize("mask", [np.ones((1, 1), bool), np.ones((1, 300), bool), np.eye(3, dtype=bool)])
@pytest.mark.parametrize("method", DEFAULT_METHODS)
def test_pretrained_model_ranks_degenerate_shapes(pretrained_model, method, mask):
    prediction = pretrained_model.classify(pretrained_model.find_shapes(mask)[0], method, strictness=0)
    assert prediction.scores.sum() == pytest.approx(1)
    assert prediction.ranking[0] == (prediction.label, prediction.confidence)
    assert len(prediction.ranking) == 5


@pytest.mark.parametrize("names", [["star"], ["star", "fish"]])
@pytest.mark.parametrize("method", Method)
def test_train_accepts_one_sample_per_class(method, names):
    model = Model.train([Sample.of(make_figure_shape(name), name, name) for name in names], methods=())
    assert [model.classify(make_figure_shape(name, 60), method).label for name in names] == names
    line = trace_largest_shape(np.ones((1, 90), bool))
    assert model.classify(line, method).scores.sum() == pytest.approx(1)
