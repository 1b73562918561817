"""The `auto` mode on generated photographs of the scenes that people show it."""

from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from skimage import data
from support.synthetic_images import (
    add_face,
    compute_iou,
    make_figure_mask,
    make_hand_mask,
    make_scene_mask,
    paint_mask,
    render_cluttered_background,
    render_photograph,
    simulate_camera,
)

from shapescope.core import Segmentation, Settings
from shapescope.core.detection.detector import ShapeDetector
from shapescope.core.geometry.outline import MAX_SHAPE_COUNT
from shapescope.core.segmentation import network
from shapescope.core.segmentation.modes import auto

SIZE = (480, 640)
SKIN = (215, 160, 130)


def detect(image, **options):
    return ShapeDetector().detect(image, Settings(), Segmentation(**options))


def draw_discs(centres, radius, size=SIZE):
    mask = np.zeros(size, np.uint8)
    for x, y in centres:
        cv2.circle(mask, (round(x), round(y)), radius, 1, -1)
    return mask > 0


def draw_polygon(points, size=SIZE):
    return cv2.fillPoly(np.zeros(size, np.uint8), [np.array(points, np.int32)], 1) > 0


def compose(background, *layers, size=SIZE):
    """Film (mask, colour) layers over a colour or an image."""
    image = np.broadcast_to(background, (*size, 3))
    for mask, colour in layers:
        image = paint_mask(image, mask, colour)
    return simulate_camera(image)


def get_labels(model, image):
    return sorted(model.classify(shape).caption for shape in model.find_shapes(image))


@pytest.mark.parametrize(("radius", "colour"), [(40, (150, 110, 50)), (62, (70, 70, 80))])
def test_auto_separates_touching_coins(sketches, radius, colour):
    centres = [
        (100 + radius * (2 * column + row), 170 + 1.72 * radius * row) for row, column in np.ndindex(2, 3)
    ]
    assert (
        get_labels(sketches, compose((235, 235, 228), (draw_discs(centres, radius), colour)))
        == ["circle"] * 6
    )


@pytest.mark.parametrize("name", ["dumb-bell", "fish", "cross", "heart"])
def test_auto_keeps_object_with_necks_whole(name):
    if name == "dumb-bell":
        mask = draw_discs([(200, 240), (440, 240)], 60) | draw_polygon(
            [(200, 222), (440, 222), (440, 258), (200, 258)]
        )
    else:
        mask = np.pad(make_figure_mask(name, 130), ((100,), (180,)))
    detection = detect(render_photograph(mask))
    assert len(detection.shapes) == 1
    assert compute_iou(detection.mask, mask) > 0.97


def test_auto_separates_objects_with_narrow_gap(sketches):
    square = draw_polygon([(200, 120), (430, 120), (430, 350), (200, 350)])
    gap = cv2.line(np.zeros(SIZE, np.uint8), (430, 120), (200, 350), 1, 6) > 0
    image = compose((175, 170, 160), (square, (135, 120, 110)), (square & ~gap, (25, 25, 30)))
    assert get_labels(sketches, image) == ["triangle"] * 2


def test_auto_drops_hard_shadows():
    discs = draw_discs([(200, 240), (310, 236), (420, 242)], 52)
    image = compose(
        (215, 200, 170), (np.roll(discs, (22, 10), (0, 1)), (80, 62, 50)), (discs, (120, 200, 250))
    )
    detection = detect(image)
    assert len(detection.shapes) == 3
    assert compute_iou(detection.mask, discs) > 0.93


def test_auto_drops_soft_shadow():
    disc = draw_discs([(300, 220)], 65)
    shadow = cv2.GaussianBlur(np.roll(disc, (18, 14), (0, 1)).astype(np.float32), (0, 0), 4)
    (shape,) = detect(compose(170 * (1 - 0.45 * shadow[..., None]), (disc, (245, 245, 235)))).shapes
    assert shape.area == pytest.approx(disc.sum(), rel=0.06)


def test_auto_drops_glow_on_dark_background():
    nail = draw_polygon([(170, 230), (470, 222), (500, 240), (470, 258), (170, 250)])
    glow = cv2.GaussianBlur(cv2.dilate(nail.astype(np.float32), np.ones((25, 25))), (0, 0), 14)
    assert compute_iou(detect(compose(14 + 40 * glow[..., None], (nail, (190, 190, 185)))).mask, nail) > 0.9


@pytest.mark.parametrize("surroundings", ["black", "clutter"])
def test_auto_finds_objects_on_board(sketches, surroundings):
    board = draw_polygon([(70, 50), (580, 50), (580, 430), (70, 430)])
    objects = draw_polygon([(130, 280), (230, 280), (180, 193)]) | draw_discs([(470, 240)], 45)
    objects |= draw_polygon([(280, 195), (365, 195), (365, 280), (280, 280)])
    background = render_cluttered_background() if surroundings == "clutter" else (10, 10, 12)
    image = compose(background, (board, (235, 245, 235)), (objects, (20, 20, 20)))
    assert get_labels(sketches, image) == ["circle", "square", "triangle"]


def test_auto_finds_objects_that_line_the_border():
    size = (360, 800)
    mask = np.zeros(size, bool)
    for row, column in np.ndindex(2, 3):
        mask[210 * row :][:150, 20 + 70 * row + 260 * column :][:, :150] = True
    texture = np.random.default_rng(0).normal(120, 14, (*size, 1)).clip(0, 255)
    shapes = detect(np.where(mask[..., None], texture, 255).repeat(3, axis=2).astype(np.uint8)).shapes
    assert [shape.area for shape in shapes] == pytest.approx([150**2] * 6, rel=0.03)


def test_auto_takes_spots_for_no_holes():
    leaf = cv2.ellipse(np.zeros(SIZE, np.uint8), (320, 240), (230, 110), 20, 0, 360, 1, -1) > 0
    spots = draw_discs([(220, 200), (300, 270), (350, 210), (430, 290)], 10)
    (shape,) = detect(compose((228, 226, 220), (leaf, (50, 80, 45)), (spots, (120, 125, 110)))).shapes
    assert shape.holes == ()


def test_auto_keeps_printed_band_in_its_object():
    square = draw_polygon([(220, 140), (419, 140), (419, 339), (220, 339)])
    band = draw_polygon([(220, 200), (419, 200), (419, 226), (220, 226)])
    (shape,) = detect(compose((250, 250, 250), (square, (30, 35, 60)), (band, (200, 188, 175)))).shapes
    assert shape.area == pytest.approx(40_000, rel=0.02)


def test_auto_finds_drawing_without_ruled_lines(sketches):
    lines = np.zeros(SIZE, np.uint8)
    for y in range(15, 480, 42):
        cv2.line(lines, (0, y), (640, y + 14), 1, 2)
    ink = cv2.circle(np.zeros(SIZE, np.uint8), (330, 230), 110, 1, 4)
    (shape,) = sketches.find_shapes(
        compose((200, 196, 180), (lines > 0, (155, 160, 185)), (ink > 0, (35, 35, 40)))
    )
    assert sketches.classify(shape).label == "circle"
    assert shape.area == pytest.approx(np.pi * 112**2, rel=0.03)


def test_auto_keeps_small_seeds_beside_large_object():
    seeds = draw_discs([(60 + 45 * column, 120 + 55 * row) for row, column in np.ndindex(5, 8)], 2)
    image = compose((185, 185, 188), (seeds, (110, 85, 45)), (draw_discs([(540, 80)], 40), (110, 50, 160)))
    assert len(detect(image).shapes) == 41


@pytest.mark.parametrize(("radius", "spacing"), [(7, 30), (9, 26)])
def test_auto_finds_two_thousand_objects(radius, spacing):
    size = (40 * spacing + 50, 50 * spacing + 50)
    centres = [(40 + spacing * column, 40 + spacing * row) for row, column in np.ndindex(40, 50)]
    grains = draw_discs(centres, radius, size)
    detection = detect(compose((200, 205, 210), (grains, (70, 45, 30)), size=size))
    assert (len(detection.shapes), detection.excess_count) == (2000, 0)


def test_detector_counts_objects_past_limit():
    detection = detect(np.tile(np.pad(np.ones((6, 6), bool), 9), (45, 50)))
    assert (len(detection.shapes), detection.excess_count) == (MAX_SHAPE_COUNT, 45 * 50 - MAX_SHAPE_COUNT)


def test_threshold_drops_many_small_components():
    mask = draw_discs([(900, 500)], 300, (1000, 1300))
    mask |= draw_discs([(50 + 40 * index, 100) for index in range(12)], 5, mask.shape)
    detection = detect(render_photograph(mask), mode="threshold")
    assert (len(detection.shapes), detection.small_count) == (1, 12)


def test_detector_keeps_many_small_components_of_mask():
    mask = draw_discs([(900, 500)], 300, (1000, 1300))
    mask |= draw_discs([(50 + 40 * index, 100) for index in range(12)], 5, mask.shape)
    assert len(detect(mask).shapes) == 13


@pytest.mark.parametrize("timestamp", [None, 0.0])
def test_auto_keeps_threads_at_source_resolution(timestamp):
    size = (720, 1280)
    rows, columns = np.indices(size)
    screw = (np.abs(columns - 640) < 400) & (np.abs(rows - 360) < 50 + 6 * np.sin(columns * 2 * np.pi / 14))
    mask = ShapeDetector().detect(render_photograph(screw), Settings(), timestamp=timestamp).mask
    is_thread = (np.abs(np.abs(rows - 360) - 50) <= 6) & (np.abs(columns - 640) < 390)
    assert np.mean(mask[is_thread] == screw[is_thread]) > 0.93


@pytest.mark.parametrize("timestamp", [None, 0.0])
def test_auto_keeps_stem_thinner_than_network_pixel(timestamp):
    size = (720, 1280)
    stem = cv2.line(np.zeros(size, np.uint8), (600, 360), (1000, 250), 1, 2) > 0
    image = render_photograph(draw_discs([(500, 360)], 130, size) | stem)
    (shape,) = ShapeDetector().detect(image, Settings(), timestamp=timestamp).shapes
    assert shape.box[0] + shape.box[2] == pytest.approx(1001, abs=4)


def test_auto_cuts_free_hand_at_wrist(sketches):
    detection = detect(
        simulate_camera(paint_mask(add_face(render_cluttered_background()), make_hand_mask(), SKIN))
    )
    (shape,) = detection.shapes
    assert sketches.classify(shape).label == "hand"
    assert 300 < shape.box[1] + shape.box[3] < 400
    assert compute_iou(detection.foreground, make_hand_mask()) > 0.85


def test_auto_leaves_out_free_hand_without_people():
    assert (
        detect(
            simulate_camera(paint_mask(render_cluttered_background(), make_hand_mask(), SKIN)),
            without_people=True,
        ).shapes
        == []
    )


def test_auto_finds_nothing_on_head_and_shoulders():
    assert detect(cv2.resize(data.astronaut()[:300, 60:400], None, fx=2, fy=2)).shapes == []


@pytest.mark.parametrize("quality", [None, 95, 60])
def test_mask_passes_through_without_network(monkeypatch, quality):
    monkeypatch.delattr(network, "_get_network")
    mask = make_scene_mask("star", "ring") | draw_discs([(400, 400), (459, 400)], 30)
    image = mask * np.uint8(255)
    if quality:
        image = cv2.imdecode(cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1], 0)
    assert np.array_equal(detect(image).mask, mask)


@pytest.fixture
def network_spy(monkeypatch):
    spy = Mock(wraps=network.compute_logits)
    monkeypatch.setattr(auto, "compute_logits", spy)
    return spy


def test_auto_reuses_key_frame_of_static_scene_until_it_expires(network_spy):
    image = render_photograph(make_scene_mask("star"))
    detector = ShapeDetector()
    for seed, timestamp in enumerate((0, 0.03, 0.06, 0.09)):
        detector.detect(simulate_camera(image, seed=seed), Settings(), timestamp=timestamp)
    assert network_spy.call_count == 1
    detector.detect(image, Settings(), timestamp=auto.MAX_KEY_FRAME_AGE_SECONDS)
    assert network_spy.call_count == 2


def test_auto_finds_new_object_in_next_frame():
    detector = ShapeDetector()
    detector.detect(render_photograph(make_scene_mask("star")), Settings(), timestamp=0)
    detection = detector.detect(
        render_photograph(make_scene_mask("star", "heart")), Settings(), timestamp=0.03
    )
    assert len(detection.shapes) == 2
