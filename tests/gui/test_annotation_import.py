import pytest
from PySide6.QtWidgets import QFileDialog, QLabel
from support.annotation_files import make_coco, write_json
from support.gui_actions import WAIT_TIMEOUT_MS, drop_files, press_keys

from shapescope.core import Model
from shapescope.core.data.training_set import TrainingSet


@pytest.mark.parametrize("is_dropped", [True, False])
def test_teach_imports_coco_file_and_names_invalid_annotation(
    qtbot, open_window, photograph_path, tmp_path, monkeypatch, is_dropped
):
    content = make_coco()
    content["annotations"][3]["segmentation"] = [[1, 2]]
    path = write_json(tmp_path / "a.json", content)
    window = open_window(photograph_path, Model.from_training_set(TrainingSet()))
    press_keys(qtbot, window, "Ctrl+3")
    if is_dropped:
        drop_files(window, path)
    else:
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, **__: ([str(path)], ""))
        window.teach.import_annotations_action.trigger()
    qtbot.waitUntil(window.teach.notification_bar.isVisible, timeout=WAIT_TIMEOUT_MS)
    cards = window.teach.class_list.cards
    assert {name: len(card.grid.samples) for name, card in cards.items()} == {"wedge": 2, "bar": 1}
    assert any("a.json#12" in label.text() for label in window.teach.notification_bar.findChildren(QLabel))
