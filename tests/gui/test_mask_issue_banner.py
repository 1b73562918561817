import numpy as np
from PySide6.QtCore import QRectF
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    click_banner_button,
    get_shapes,
    save_test_image,
    select_item,
    wait_for_labels,
)
from support.synthetic_images import make_scene_mask, render_photograph

from shapescope.app.widgets import canvas

SMALL_COMPONENTS = np.tile(np.pad(np.ones((14, 14), bool), 13), (6, 6))  # 36 squares in 240 × 240 pixels


def test_banner_button_removes_small_components(qtbot, open_window, tmp_path):
    mask = make_scene_mask("heart")
    mask[120:360, 300:540] = SMALL_COMPONENTS
    window = open_window(save_test_image(render_photograph(mask), tmp_path))
    select_item(qtbot, window.live.segmentation_panel.mode_box, "Threshold")
    click_banner_button(qtbot, window, "Ignore small pieces")
    wait_for_labels(qtbot, window, "heart")


def test_banner_does_not_cover_labels(qtbot, open_window, tmp_path, monkeypatch):
    mask = np.zeros((720, 480), bool)
    mask[70:170, 190:290] = True  # directly below the banner, which the small components trigger
    mask[420:660, 120:360] = SMALL_COMPONENTS
    window = open_window(save_test_image(render_photograph(mask), tmp_path))
    banner = window.live.mask_issue_banner
    select_item(qtbot, window.live.segmentation_panel.mode_box, "Threshold")
    qtbot.waitUntil(banner.isVisible, timeout=WAIT_TIMEOUT_MS)

    contexts = []
    paint_overlay = canvas.paint_overlay

    def paint_labels_only(context, _layers, _line_counts):
        contexts.append(context)
        paint_overlay(context, {"labels"})

    monkeypatch.setattr(canvas, "paint_overlay", paint_labels_only)
    window.live.canvas.grab()
    banner_rect = QRectF(banner.geometry())
    label_rects = [rect for rect in contexts[-1].occupied_rects if rect != banner_rect]
    assert label_rects
    assert not any(banner_rect.intersects(rect) for rect in label_rects)


def test_banner_offers_polarity_of_ambiguous_mask(qtbot, open_window, tmp_path):
    image = np.tri(200, 300, dtype=np.uint8) * 255
    window = open_window(save_test_image(image, tmp_path))
    click_banner_button(qtbot, window, "Light objects")
    qtbot.waitUntil(lambda: [shape.area for shape in get_shapes(window)] == [np.count_nonzero(image)])
    assert not window.live.mask_issue_banner.isVisible()
    assert window.live.segmentation_panel.polarity_box.isVisible()
