"""The measuring mat, from a rendered photograph to measured shapes."""

import math

import cv2
import numpy as np
import pytest
from support.mat_scenes import (
    compute_view,
    make_part,
    make_polygon,
    make_rectangle,
    project_points,
    render_scene,
)

from shapescope.core import Segmentation, Settings
from shapescope.core.detection.detector import ShapeDetector
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.pipeline import Pipeline
from shapescope.core.segmentation import mat_finder
from shapescope.core.segmentation.mat_finder import MatFinder
from shapescope.core.segmentation.mat_layout import MARKER_CORNERS
from shapescope.core.sources.base import Frame

SIZE = (720, 540)
VIEW = compute_view(SIZE, 2, tilt=30, rotation=80)
PARTS = [
    make_part([make_rectangle(80, 45)], (96, 80), 0.5),
    make_part([make_polygon(30), make_polygon(12)], (96, 185), colour=(170, 130, 50)),
]
THRESHOLD = Segmentation("threshold")


@pytest.fixture(scope="module")
def photograph(qapp):
    return render_scene(PARTS, VIEW, SIZE)


def cover_markers(image, *indices):
    covered = image.copy()
    for index in indices:
        centre = project_points(MARKER_CORNERS[index].mean(axis=0), VIEW)[0]
        cv2.circle(covered, centre.astype(int).tolist(), 36, (215, 213, 207), cv2.FILLED)
    return covered


def assert_parts_are_measured(shapes):
    plate, washer = sorted((shape.measure() for shape in shapes), key=lambda part: -part.length)
    assert (plate.length, plate.width, washer.length, washer.width) == pytest.approx(
        (80, 45, 60, 60), rel=0.02
    )
    assert washer.hole_diameters == pytest.approx((24,), rel=0.02)
    assert plate.unit == "mm"


def test_default_mode_measures_only_objects_on_tilted_mat(sketches, photograph):
    shapes = sketches.find_shapes(photograph)
    assert_parts_are_measured(shapes)
    for part in PARTS:
        centre = project_points(part.centre, VIEW)[0]
        assert min(math.dist(shape.centroid, centre) for shape in shapes) < 6
    assert {(shape.frame_size, shape.cut_off) for shape in shapes} == {(SIZE, False)}


def test_shape_is_classified_without_perspective(sketches, photograph):
    washer = next(shape for shape in sketches.find_shapes(photograph, THRESHOLD) if shape.holes)
    assert washer.measure(1).width < 0.9 * washer.measure(1).length
    assert np.array_equal(sketches.classify(washer).scores, sketches.classify(washer.rectified).scores)


@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(np.fliplr, id="mirrored"),
        pytest.param(np.rot90, id="rotated"),
        pytest.param(lambda image: image[..., 2], id="grey"),
        pytest.param(lambda image: cover_markers(image, 0, 1, 6), id="covered"),
        pytest.param(lambda image: image[:, 170:], id="cropped"),
        pytest.param(lambda image: cv2.resize(image, None, fx=2, fy=2), id="enlarged"),
    ],
)
def test_mat_is_found_in_altered_photograph(sketches, photograph, transform):
    assert_parts_are_measured(sketches.find_shapes(transform(photograph), THRESHOLD))


def test_object_over_marker_is_whole_and_one_over_edge_is_cut_off(sketches, qapp):
    parts = [
        make_part([make_rectangle(70, 14)], centre, colour=(170, 40, 35)) for centre in ((52, 92), (180, 130))
    ]
    cut, whole = sketches.find_shapes(render_scene(parts, VIEW, SIZE), THRESHOLD)
    assert whole.measure().length == pytest.approx(70, abs=4)  # its end is known to about a cell
    assert (whole.cut_off, cut.cut_off) == (False, True)


def test_one_column_of_markers_gives_no_scale(sketches, photograph):
    shapes = sketches.find_shapes(cover_markers(photograph, 0, 1, 2, 3), THRESHOLD)
    assert [shape.scale for shape in shapes] == [None, None]


def test_stray_markers_are_no_mat(photograph):
    assert MatFinder().find_mat(cover_markers(photograph, 1, 2, 3, 4, 5, 6), None) is None
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_100)
    board = cv2.aruco.GridBoard((10, 10), 1, 0.4, dictionary).generateImage((700, 700), marginSize=20)
    assert MatFinder().find_mat(board, None) is None


def test_finder_keeps_pose_while_markers_are_hidden_and_follows_movement(photograph):
    finder = MatFinder()
    mat = finder.find_mat(photograph, 0)
    assert finder.find_mat(cover_markers(photograph, *range(6)), 5) is mat
    assert finder.find_mat(cover_markers(photograph, *range(8)), 5.2) is mat
    moved = finder.find_mat(np.roll(photograph, 1, axis=1), 5.3)
    assert moved.corners - mat.corners == pytest.approx(np.tile((1, 0), (4, 1)), abs=0.2)
    assert finder.find_mat(cover_markers(photograph, *range(8)), 6) is None


def test_finder_searches_video_without_mat_twice_a_second(photograph, monkeypatch):
    searches = []
    monkeypatch.setattr(mat_finder, "detect_mat", lambda *arguments: searches.append(arguments))
    finder = MatFinder()
    for index in range(64):
        finder.find_mat(photograph, index / 32)
    assert len(searches) == 4


def test_mat_overrides_manual_scale(photograph):
    detection = ShapeDetector().detect(photograph, Settings(), THRESHOLD, scale=ManualScale(5))
    assert_parts_are_measured(detection.shapes)


def test_manual_scale_follows_resolution_of_video(sketches, qapp):
    image = render_scene(PARTS, compute_view(SIZE, 2), SIZE, has_print=False, desk_colour=(228, 226, 220))
    pipeline = Pipeline(sketches, None, THRESHOLD, scale=ManualScale(0.5))
    for index, frame_image in enumerate((image, cv2.resize(image, None, fx=1.5, fy=1.5))):
        result = pipeline.process_frame(Frame(frame_image, index, "clip", index / 30))
        assert_parts_are_measured(result.detection.shapes)
        assert result.detection.shapes[0].measure().length == pytest.approx(80, rel=0.005)
