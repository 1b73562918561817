"""Track ids, and temporal smoothing of labels."""

import numpy as np
import pytest
from support.synthetic_images import (
    TRAINING_CLASSES,
    make_blob_mask,
    make_figure_mask,
    make_figure_shape,
    paint_mask,
    simulate_camera,
    trace_largest_shape,
)

from shapescope.core import Model, Sample, Segmentation
from shapescope.core.pipeline import Pipeline
from shapescope.core.segmentation.options import Mode
from shapescope.core.sources.base import Frame


def track_frames(pipeline, images):
    return [
        pipeline.process_frame(Frame(image, index, "", index / 30)).objects
        for index, image in enumerate(images)
    ]


def test_tracker_keeps_ids_through_crossing_and_dropout(trained_model):
    def draw_frame(step):
        mask = np.zeros((300, 640), bool)
        mask[10:130, 12 * step :][:, :120] = make_figure_mask("star", 50)
        mask[160:280, 500 - 12 * step :][:, :120] = make_figure_mask("heart", 50) * (step not in (20, 21, 22))
        return mask

    history = track_frames(Pipeline(trained_model), map(draw_frame, range(40)))
    assert (
        len({(tracked.id, tracked.smoothed_prediction.label) for frame in history for tracked in frame}) == 2
    )


def test_smoothed_label_ignores_outlier_and_follows_change(trained_model):
    names = ["star"] * 10 + ["heart"] + ["star"] * 10 + ["heart"] * 9
    history = [frame[0] for frame in track_frames(Pipeline(trained_model), map(make_figure_mask, names))]
    assert [tracked.prediction.label for tracked in history] == names
    assert {tracked.smoothed_prediction.label for tracked in history[:21]} == {"star"}
    assert (history[-1].smoothed_prediction.label, history[-1].id) == ("heart", 1)


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("seed", [1, 2])
def test_ambiguous_object_keeps_label_and_id_under_noise(mode, seed, sketches):
    mask = np.pad(make_blob_mask(seed, 40), 20)
    empty = np.full((*mask.shape, 3), (190, 205, 220), np.uint8)
    images = (
        simulate_camera(paint_mask(empty, mask, (140, 95, 70)), seed=index, noise_sigma=5)
        for index in range(90)
    )
    history = track_frames(Pipeline(sketches, segmentation=Segmentation(mode, background=empty)), images)
    assert (
        len(
            {tuple((tracked.id, tracked.smoothed_prediction.label) for tracked in frame) for frame in history}
        )
        == 1
    )
    assert len(history[0]) == 1


@pytest.mark.parametrize("method", ["fast", "best"])
@pytest.mark.parametrize(("classes", "count"), [(2, 5), (4, 8)])
def test_classify_rejects_untrained_classes(method, classes, count):
    rng = np.random.default_rng(0)

    def draw_shape(name):
        return make_figure_shape(name, rng.uniform(40, 80), rng.uniform(0, 7), rng)

    names = TRAINING_CLASSES[:classes]
    model = Model.train(
        [Sample.of(draw_shape(name), name, f"{name}{n}") for name in names for n in range(count)]
    )
    assert np.mean([model.classify(draw_shape(name), method).label == name for name in names * 10]) >= 0.8
    unknown_shapes = [
        draw_shape("star"),
        draw_shape("moon"),
        draw_shape("ring"),
        *(trace_largest_shape(make_blob_mask(seed)) for seed in range(3)),
    ]
    assert [model.classify(shape, method).label for shape in unknown_shapes] == [None] * 6
    assert model.classify(unknown_shapes[0], method, strictness=0).label in names
    assert len(model.classify(unknown_shapes[0], method).ranking) == classes
