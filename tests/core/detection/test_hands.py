"""Detection with the setting `only_hands`."""

import json
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.segmentation import ROOM, SKIN, YELLOW
from support.synthetic_images import (
    compute_iou,
    make_figure_mask,
    make_hand_mask,
    make_samples,
    make_scene_mask,
    paint_mask,
    render_photograph,
)

from shapescope.core import Model, Segmentation, Settings
from shapescope.core.detection.detector import ShapeDetector
from shapescope.core.segmentation.hand_selection import find_hand_instances
from shapescope.core.segmentation.instances import InstanceKind
from shapescope.core.segmentation.network import Channel

SETTINGS = Settings(only_hands=True)
ARM = make_hand_mask()
STAR = make_scene_mask("star")
ROWS = np.arange(len(ARM))[:, None]
WRIST_ROWS = range(320, 385)
ABOVE_WRIST = ARM & (ROWS < 320)
BELOW_WRIST = ARM & (ROWS >= 385)


def detect(image, segmentation=None, timestamp=None):
    return ShapeDetector().detect(image, SETTINGS, segmentation, timestamp)


def paint_shape(shape, size):
    mask = np.zeros(size, bool)
    mask[shape.box_slices] = shape.mask()
    return mask


def assert_is_cut_hand(shapes):
    (hand,) = shapes
    x, y, width, height = hand.box
    assert hand.is_hand
    assert not hand.cut_off
    assert (x, y, x + width) == pytest.approx((348, 103, 571), abs=8)
    assert y + height in WRIST_ROWS


@pytest.mark.parametrize("degrees", [0, 70, 180, 300])
@pytest.mark.parametrize("scale", [0.3, 1.5])
def test_mask_is_cut_at_wrist_in_any_pose(degrees, scale):
    matrix = cv2.getRotationMatrix2D((470, 290), degrees, scale)
    matrix[:, 2] += (-70, 110)

    def transform(mask):
        return cv2.warpAffine(mask.view(np.uint8), matrix, (800, 800)) > 0

    (hand,) = detect(transform(ARM)).shapes
    hand_mask = paint_shape(hand, (800, 800))
    assert hand_mask[transform(ABOVE_WRIST)].mean() > 0.99
    assert not hand_mask[transform(BELOW_WRIST)].any()


def test_fist_in_mask_is_told_from_its_forearm():
    mask = cv2.circle(np.zeros((400, 300), np.uint8), (150, 100), 55, 1, -1)
    cv2.fillConvexPoly(mask, np.array(((116, 120), (184, 120), (205, 399), (95, 399))), 1)
    (fist,) = detect(mask > 0).shapes
    assert fist.box[1] == 45
    assert 110 < fist.box[3] < 150


def test_detection_mask_keeps_forearm():
    detection = detect(ARM)
    assert_is_cut_hand(detection.shapes)
    assert compute_iou(detection.mask, ARM) > 0.999


@pytest.mark.parametrize(
    "mask",
    [
        ARM & (ROWS < 335),
        STAR,
        make_figure_mask("heart"),
        np.pad(np.ones((40, 200), bool), 9),
        np.eye(9, dtype=bool),
    ],
    ids=["cut hand", "star", "heart", "bar", "line"],
)
def test_mask_without_forearm_stays_whole(mask):
    (shape,) = detect(mask).shapes
    assert shape.area == mask.sum()
    assert not shape.is_hand


@pytest.mark.parametrize("timestamp", [None, 0.0], ids=["still", "video"])
@pytest.mark.parametrize(
    "segmentation",
    [
        Segmentation(),
        Segmentation(without_people=True),
        Segmentation("skin"),
        Segmentation("threshold"),
        Segmentation(colours=[(220, 215, 205)], backdrop=True, without_people=True),
        Segmentation(background=render_photograph(np.zeros_like(ARM))),
    ],
    ids=["auto", "auto without people", "skin", "threshold", "colour", "background"],
)
def test_every_mode_finds_only_hand(segmentation, timestamp):
    image = paint_mask(render_photograph(STAR), ARM, (165, 110, 85))
    assert_is_cut_hand(detect(image, segmentation, timestamp).shapes)


def test_hand_in_clutter_is_only_shape():
    assert_is_cut_hand(detect(paint_mask(paint_mask(ROOM, STAR, YELLOW), ARM, SKIN)).shapes)


def test_hand_that_holds_object_is_kept():
    logits = np.full((len(Channel), 96, 128), -8, np.float32)
    logits[Channel.OBJECT, 20:50, 30:70] = 8
    logits[[Channel.SKIN, Channel.HOLDING], 50:80, 35:65] = 8
    instances = find_hand_instances(logits)
    assert np.array_equal(instances.kinds[instances.labels] == InstanceKind.HAND, logits[Channel.SKIN] > 0)


def test_glove_alone_in_still_is_kept():
    assert_is_cut_hand(detect(render_photograph(ARM & (ROWS < 450), (30, 70, 200))).shapes)


@pytest.mark.parametrize("colours", [[], [(30, 70, 200)]], ids=["auto", "colour"])
def test_glove_keeps_its_fingers_in_video(colours):
    (glove,) = detect(render_photograph(ARM, (30, 70, 200)), Segmentation(colours=colours), 0.0).shapes
    assert paint_shape(glove, ARM.shape)[ABOVE_WRIST].mean() > 0.95


def test_several_objects_in_still_are_left_out():
    detection = detect(render_photograph(make_scene_mask("heart", "star", "fish")))
    assert detection.shapes == []
    assert not detection.mask.any()


@pytest.mark.parametrize(
    "background", [None, render_photograph(np.zeros_like(ARM))], ids=["auto", "background"]
)
def test_sole_object_in_video_is_left_out(background):
    image = render_photograph(make_scene_mask("heart"))
    assert detect(image, Segmentation(background=background), 0.0).shapes == []


@pytest.mark.parametrize("only_hands", [False, True])
def test_setting_is_written_only_if_on(tmp_path, only_hands):
    path = tmp_path / "model.shapescope"
    Model.train(make_samples(["star"], 1), Settings(only_hands=only_hands), methods=[]).save(path)
    with zipfile.ZipFile(path) as file:
        assert ("only_hands" in json.loads(file.read("manifest.json"))["settings"]) == only_hands
    assert Model.load(path).settings.only_hands == only_hands


@pytest.mark.parametrize("name", ["fingers", "hands"])
def test_shipped_model_counts_open_hand_with_forearm(name):
    model = Model.load(name)
    (hand,) = model.find_shapes(ARM)
    assert model.classify(hand).ranking[0][0] == "5"
    assert compute_iou(paint_shape(hand, ARM.shape), ARM & (ROWS < 350)) > 0.9


def test_model_built_on_hands_inherits_setting_and_may_turn_it_off():
    training_set = Model.load("hands").editable_training_set.with_samples(make_samples(["star"], 1))
    assert training_set.settings.only_hands
    assert not training_set.with_settings(
        replace(training_set.settings, only_hands=False)
    ).settings.only_hands
