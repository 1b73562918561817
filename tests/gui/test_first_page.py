import numpy as np
import pytest
from PIL import Image
from support.gui_actions import WAIT_TIMEOUT_MS, drop_files, press_keys
from support.synthetic_images import make_scene_mask


@pytest.mark.parametrize("shortcut", ["Ctrl+2", "Ctrl+4"])
def test_workspace_reports_further_pages(shortcut, qtbot, open_window, tmp_path):
    pages = [Image.fromarray(make_scene_mask(name) * np.uint8(255)) for name in ("star", "heart", "fish")]
    path = tmp_path / "stack.tif"
    pages[0].save(path, save_all=True, append_images=pages[1:])
    window = open_window(path)
    press_keys(qtbot, window, shortcut)
    drop_files(window, path)
    notification_bar = window.active_workspace.notification_bar
    qtbot.waitUntil(notification_bar.isVisible, timeout=WAIT_TIMEOUT_MS)
    assert "first of 3 pages in stack.tif" in notification_bar.label.text()
