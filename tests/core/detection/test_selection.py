import cv2
import numpy as np
import pytest
from support.synthetic_images import make_scene_mask, paint_mask, simulate_camera

from shapescope.core.detection import selection
from shapescope.core.segmentation.options import Click

WHOLE_WINDOW = np.s_[0:480, 0:640]
STAR_MASK = np.roll(make_scene_mask("star"), 60, axis=1)
CLICKS = (Click(185, 215),)


@pytest.fixture(autouse=True)
def disable_network(monkeypatch):
    monkeypatch.setattr(selection, "segment_at_point", lambda *_: None)


def render_scene(mask):
    """Render a light object with dark print, on dark tiles."""
    tiles = np.random.default_rng(0).integers(20, 130, (12, 16, 3), np.uint8)
    image = paint_mask(cv2.resize(tiles, (640, 480), interpolation=cv2.INTER_NEAREST), mask, (225, 225, 235))
    is_print = (np.indices(mask.shape)[0] % 14 == 0) & mask
    return simulate_camera(paint_mask(image, is_print, (60, 60, 60)))


def compute_iou(patch, mask):
    found_mask = patch.crop_mask(WHOLE_WINDOW)
    return (found_mask & mask).sum() / (found_mask | mask).sum()


def test_click_selects_and_tracks_object_that_network_misses():
    click_selection = selection.ClickSelection()
    for index in range(8):
        mask = np.roll(STAR_MASK, 12 * index, axis=1)
        (patch,) = click_selection.segment_selected(render_scene(mask), CLICKS, index / 30)
        assert compute_iou(patch, mask) > 0.85


def test_selection_is_unchanged_when_still_is_analysed_again():
    click_selection = selection.ClickSelection()
    image = render_scene(STAR_MASK)
    (first_patch,) = click_selection.segment_selected(image, CLICKS, 0)
    (second_patch,) = click_selection.segment_selected(image, CLICKS, 0)
    assert np.array_equal(first_patch.mask, second_patch.mask)


def test_removed_object_is_not_replaced_by_background():
    click_selection = selection.ClickSelection()
    assert click_selection.segment_selected(render_scene(STAR_MASK), CLICKS, 0)
    assert click_selection.segment_selected(render_scene(np.zeros_like(STAR_MASK)), CLICKS, 0.03) == []


def test_click_on_shaded_wall_selects_nothing():
    wall = np.broadcast_to(np.linspace(90, 220, 640).astype(np.uint8)[:, None], (480, 640, 3))
    assert selection.ClickSelection().segment_selected(simulate_camera(wall.copy()), CLICKS, 0) == []
