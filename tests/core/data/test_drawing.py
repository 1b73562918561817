import numpy as np
import pytest
from support.synthetic_images import compute_iou, make_figure_mask, render_photograph

from shapescope.core import ShapescopeError
from shapescope.core.data.drawing import MAX_SIDE_LENGTH, Drawing
from shapescope.core.geometry.augmentation import make_rotation_matrix
from shapescope.core.geometry.outline import trace_shapes

CANVAS_CENTRE = np.array((512.0, 512))
SQUARE_VERTICES = np.array(((-1.0, -1), (1, -1), (1, 1), (-1, 1)))


def make_circle_points(revolutions, radius):
    """Return points around the canvas centre, at `revolutions` clockwise from the top."""
    angles = 2 * np.pi * revolutions
    return CANVAS_CENTRE + radius * np.column_stack((np.sin(angles), -np.cos(angles)))


def trace_single_shape(drawing):
    (shape,) = trace_shapes(drawing.mask)
    return shape


@pytest.fixture(scope="module")
def disc():
    return Drawing().with_stroke(make_circle_points(np.linspace(0, 1, 60), 200))


@pytest.fixture(scope="module")
def annulus(disc):
    return disc.with_brush_stroke(CANVAS_CENTRE[None], 150, erase=True)


@pytest.mark.parametrize("radius", [60, 200, 480])
@pytest.mark.parametrize(
    ("label", "stroke_revolutions"),
    [
        pytest.param("circle", [np.linspace(0, 0.93, 60)], id="gap"),
        pytest.param("star", [np.arange(6) * 0.4], id="self-intersection"),
        pytest.param("triangle", [np.array((0.006, 0.327)) + side / 3 for side in range(3)], id="separate"),
    ],
)
def test_pen_strokes_are_closed_and_filled_at_any_scale(sketches, label, stroke_revolutions, radius):
    strokes = tuple(make_circle_points(revolutions, radius) for revolutions in stroke_revolutions)
    shape = trace_single_shape(Drawing(strokes=strokes))
    assert sketches.classify(shape).label == label
    assert shape.holes == ()
    assert shape.area > radius**2


@pytest.mark.parametrize(
    ("points", "is_visible"),
    [
        ([(5, 5)], True),
        ([(-900, 40), (-800, 90)], False),
        ([(1100, 1100), (3000, 1200)], False),
        ([(-50, 5), (2000, 5)], True),
    ],
)
def test_dot_or_off_canvas_stroke_sets_only_pixels_it_touches(points, is_visible):
    mask = Drawing().with_stroke(np.array(points, float)).mask
    assert mask.any() == is_visible
    assert not mask[40:].any()


def test_erasing_inside_pen_stroke_leaves_hole(annulus):
    assert len(trace_single_shape(annulus).holes) == 1


def test_flood_fill_restores_erased_hole(disc, annulus):
    assert (annulus.with_flood_fill(CANVAS_CENTRE).mask == disc.mask).all()


def test_flood_fill_erases_connected_component(disc):
    assert not disc.with_flood_fill(CANVAS_CENTRE, erase=True).mask.any()


def test_flood_fill_rejects_unenclosed_region(annulus):
    with pytest.raises(ShapescopeError, match="open all round"):
        annulus.with_flood_fill(np.array((20, 20)))


def test_self_intersecting_polygon_has_no_holes():
    pentagram = Drawing().with_polygon(make_circle_points(np.arange(5) * 0.4, 300))
    assert trace_single_shape(pentagram).holes == ()


def test_repeated_transforms_neither_blur_nor_clip_mask():
    original = Drawing().with_polygon(CANVAS_CENTRE + 150 * SQUARE_VERTICES)
    original = original.with_stroke(CANVAS_CENTRE + 30 * SQUARE_VERTICES + 300)
    drawing = original
    for x_translation in (900, -900):
        drawing = drawing.with_transform(np.eye(2), np.array((x_translation, 0)), CANVAS_CENTRE)
    for _ in range(36):
        drawing = drawing.with_transform(make_rotation_matrix(np.pi / 18), np.zeros(2), CANVAS_CENTRE)
    assert compute_iou(drawing.mask, original.mask) > 0.999


def test_transform_applies_to_mask_and_photograph():
    mask = make_figure_mask("fish", angle=0.5)
    drawing = Drawing.from_mask(mask, render_photograph(mask))
    flipped = drawing.with_transform(np.diag((-1, 1)), np.zeros(2), np.full(2, (len(mask) - 1) / 2))
    assert (flipped.mask == mask[:, ::-1]).all()
    assert (flipped.transformed_photograph == drawing.photograph[:, ::-1]).all()


def test_from_mask_downscales_large_image():
    image_shape = (1000, 2 * MAX_SIDE_LENGTH)
    drawing = Drawing.from_mask(np.ones(image_shape, bool), np.zeros(image_shape, np.uint8))
    assert drawing.size == (MAX_SIDE_LENGTH, 500)
    assert drawing.transformed_photograph.shape == (500, MAX_SIDE_LENGTH)
