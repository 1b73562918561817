from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support.synthetic_images import make_figure_mask

from shapescope.core.pipeline import Pipeline
from shapescope.core.sinks.masks import MAX_LABEL, LabelImageSink, MaskSink
from shapescope.core.sources.base import Frame

MASK = make_figure_mask("star", 30)


@pytest.fixture(scope="module")
def frame_result(sketches):
    return Pipeline(sketches, None).process_frame(Frame(MASK, 0, "star.png", is_still=True))


def write_and_read(sink_class, frame_result, directory):
    sink = sink_class(directory / "output", "star")
    sink.open()
    with closing(sink):
        sink.write(frame_result)
    with Image.open(directory / "output" / "star.png") as image:
        return np.array(image)


def test_mask_sink_writes_0_and_255(frame_result, tmp_path):
    assert np.array_equal(write_and_read(MaskSink, frame_result, tmp_path), MASK * 255)


@pytest.mark.parametrize(("track_id", "expected_label"), [(MAX_LABEL, MAX_LABEL), (MAX_LABEL + 1, 1)])
def test_label_image_sink_wraps_track_ids(frame_result, tmp_path, track_id, expected_label):
    (tracked_object,) = frame_result.objects
    frame_result = replace(frame_result, objects=[replace(tracked_object, id=track_id)])
    assert np.array_equal(write_and_read(LabelImageSink, frame_result, tmp_path), MASK * expected_label)
