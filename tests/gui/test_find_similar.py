"""Find similar, driven by real input events."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QFileDialog
from support.gui_actions import WAIT_TIMEOUT_MS, click_widget, drag_pointer, press_keys
from support.synthetic_images import make_figure_mask

from shapescope.core import Sample
from shapescope.core.sources.synthetic_shapes import generate_figure

pytestmark = pytest.mark.usefixtures("search_cache_directory")


@pytest.fixture
def directory(tmp_path):
    directory = tmp_path / "shapes"
    directory.mkdir()
    for name in ("fish", "heart", "moon", "star"):
        Image.fromarray(make_figure_mask(name, 50, angle=1)).save(directory / f"{name}.png")
    return directory


@pytest.fixture
def window(qtbot, open_window, directory):
    window = open_window(directory / "heart.png")
    window.resize(1200, 800)
    press_keys(qtbot, window, "Ctrl+F")
    return window


def choose_directory(qtbot, monkeypatch, window, directory):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(directory))
    (button,) = (
        widget
        for widget in window.similar_panel.directory_action.associatedObjects()
        if widget.isWidgetType()
    )
    click_widget(qtbot, button)


def wait_for_best_match(qtbot, window, expected_text):
    match_list = window.similar_panel.match_list
    qtbot.waitUntil(
        lambda: match_list.count() > 0 and match_list.item(0).text() == expected_text, timeout=WAIT_TIMEOUT_MS
    )


def test_click_on_a_match_compares_it_with_the_query(qtbot, monkeypatch, window, directory):
    choose_directory(qtbot, monkeypatch, window, directory)
    wait_for_best_match(qtbot, window, "heart.png")
    match_list = window.similar_panel.match_list
    for row in (1, 2):  # from Live, and then from Inspect
        item = match_list.item(row)
        click_widget(qtbot, match_list.viewport(), match_list.visualItemRect(item).center())
        assert window.active_workspace is window.inspect
        qtbot.waitUntil(
            lambda item=item: (
                [canvas.view_state and canvas.view_state.title for canvas in window.inspect.canvases]
                == ["heart.png", item.text()]
            )
        )
    assert window.inspect.reference_canvas.isVisible()


def test_matches_follow_a_stroke_in_progress(qtbot, monkeypatch, window, directory):
    choose_directory(qtbot, monkeypatch, window, directory)
    press_keys(qtbot, window, "Ctrl+2")
    qtbot.waitUntil(lambda: window.draw.result is not None, timeout=WAIT_TIMEOUT_MS)
    outline = 512 + 350 * generate_figure("star", None)[0]
    drag_pointer(qtbot, window, *np.vstack((outline, outline[:1])), should_release=False)
    wait_for_best_match(qtbot, window, "star.png")
    assert window.draw.editor.gesture_points


def test_matches_include_a_new_sample(qtbot, window):
    assert "stores no samples" in window.similar_panel.status_label.text()
    qtbot.waitUntil(lambda: window.state.selected_object is not None, timeout=WAIT_TIMEOUT_MS)
    sample = Sample.of(window.state.selected_object.shape, "mine", "group")
    window.model_store.edit(window.model_store.training_set.with_samples([sample]))
    wait_for_best_match(qtbot, window, "mine #1")
