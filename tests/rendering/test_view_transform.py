import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPointF, QRectF

from shapescope.app.rendering.view_transform import ViewTransform

IMAGE_SIZE = (40, 30)
AREA = QRectF(10, 20, 80, 60)
IMAGE_CORNERS = np.array(((-0.5, -0.5), (39.5, 29.5)))  # top left and bottom right
TRANSFORMS = {
    "scaled": ViewTransform(IMAGE_SIZE, AREA),
    "stretched": ViewTransform((40, 7), AREA),
    "mirrored": ViewTransform(IMAGE_SIZE, AREA, is_mirrored=True),
    "rotated": ViewTransform(IMAGE_SIZE, AREA, rotation=0.7),
    "combined": ViewTransform((40, 7), AREA, is_mirrored=True, rotation=-2, origin=(100, -30)),
}


@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize("array_shape", [(2,), (0, 2), (5, 2), (5, 2, 2)])
def test_round_trip_restores_image_coordinates(name, array_shape):
    transform = TRANSFORMS[name]
    points = np.random.default_rng(0).uniform(-50, 50, array_shape)
    assert_allclose(transform.to_image(transform.to_screen(points)), points, strict=True)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_qtransform_matches_to_screen(name):
    transform = TRANSFORMS[name]
    screen_point = transform.to_qtransform().map(QPointF(3, 17))
    assert_allclose(screen_point.toTuple(), transform.to_screen(np.array((3, 17))))


def test_image_corners_map_to_area_corners():
    assert_allclose(TRANSFORMS["scaled"].to_screen(IMAGE_CORNERS), ((10, 20), (90, 80)))


def test_mirroring_swaps_left_and_right():
    assert_allclose(TRANSFORMS["mirrored"].to_screen(IMAGE_CORNERS), ((90, 20), (10, 80)))


def test_rotation_is_clockwise_about_area_centre():
    transform = ViewTransform(IMAGE_SIZE, AREA, rotation=np.pi / 2)
    assert_allclose(transform.to_screen(IMAGE_CORNERS), ((80, 10), (20, 90)))


@pytest.mark.parametrize(("zoom", "expected"), [(1, ((20, 20), (80, 80))), (0.5, ((35, 35), (65, 65)))])
def test_fit_points_centres_bounding_box(zoom, expected):
    points = np.array(((100.0, 200.0), (110.0, 210.0)))
    assert_allclose(ViewTransform.fit_points(points, AREA, zoom).to_screen(points), expected)


def test_fit_points_accepts_collinear_points():
    points = np.array(((0.0, 5.0), (8.0, 5.0)))
    assert_allclose(ViewTransform.fit_points(points, AREA).to_screen(points), ((10, 50), (90, 50)))
