from dataclasses import replace

import numpy as np
from support.synthetic_images import trace_largest_shape

from shapescope.app.rendering.overlay import annotate_image
from shapescope.app.state.overlay_geometry import build_object_geometry
from shapescope.core import Prediction
from shapescope.core.detection.tracking import TrackedObject


def build_cut_bar_geometry():
    """Return the geometry of a bar in rows 100 to 159, whose end at column 50 is occluded."""
    mask = np.zeros((300, 400), bool)
    mask[100:160, 50:300] = True
    shape = trace_largest_shape(mask)
    shape = replace(shape, occluded=shape.outline[:, 0] < 49.9)
    prediction = Prediction.create_empty()
    return build_object_geometry([TrackedObject(1, shape, prediction, prediction)])


def test_overlay_dashes_only_occluded_stretch(qapp):
    image = annotate_image(np.zeros((300, 400, 3), np.uint8), build_cut_bar_geometry(), {"outline"})
    is_painted = image.max(axis=2) > 128
    assert is_painted[105:155, 299].all()
    assert is_painted[100, 55:295].all()
    assert 0.4 < is_painted[105:155, 49].mean() < 0.7


def test_geometry_omits_spurs_and_corners_of_occluder():
    (geometry,) = build_cut_bar_geometry()
    assert geometry.critical_points[:, 0].round(-1).tolist() == [300, 300]
    assert sorted(geometry.endpoints[:, 0].round(-1)) == [80, 300, 300]
