import itertools

import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter
from support.synthetic_images import make_figure_mask

from shapescope.app.rendering.layers.base import PaintContext
from shapescope.app.rendering.overlay import ALL_LAYERS, paint_overlay
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.state.overlay_geometry import build_object_geometry
from shapescope.core.pipeline import Pipeline
from shapescope.core.sources.base import Frame

CROWDED_MASK = np.tile(make_figure_mask("star", 22), (4, 6))


def paint_mask_overlay(model, mask, layers):
    """Paint the overlay of `mask` at its own size, and return the `PaintContext`."""
    height, width = mask.shape
    geometries = build_object_geometry(Pipeline(model).process_frame(Frame(mask, 0, "")).objects)
    image = QImage(width, height, QImage.Format.Format_RGB32)
    area = QRectF(image.rect())
    with QPainter(image) as painter:
        context = PaintContext(painter, geometries, ViewTransform((width, height), area), area)
        paint_overlay(context, layers)
    return context


@pytest.fixture(scope="module")
def crowded_label_rects(qapp, sketches):
    return paint_mask_overlay(sketches, CROWDED_MASK, ALL_LAYERS).occupied_rects


def test_crowded_scene_has_several_labels(crowded_label_rects):
    assert len(crowded_label_rects) >= 8


def test_crowded_labels_stay_inside_image(crowded_label_rects):
    height, width = CROWDED_MASK.shape
    assert all(QRectF(0, 0, width, height).contains(rect) for rect in crowded_label_rects)


def test_crowded_labels_do_not_overlap(crowded_label_rects):
    assert not any(
        first.intersects(second) for first, second in itertools.combinations(crowded_label_rects, 2)
    )


def test_label_without_free_space_is_placed_on_its_own_object(qapp, sketches):
    # The preferred position of both labels is the gap between the objects.
    mask = np.zeros((720, 720), bool)
    mask[5:200, 300:420] = True
    mask[260:600, 260:460] = True
    lower_label, upper_label = paint_mask_overlay(sketches, mask, {"labels"}).occupied_rects
    assert 200 < lower_label.center().y() < 260
    assert QRectF(300, 5, 120, 195).contains(upper_label.center())
