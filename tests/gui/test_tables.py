"""Live's tables, and the command that reproduces what they list."""

import csv
import json
import shlex
from collections import Counter

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QMenu
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    click_widget,
    drag_pointer,
    get_shapes,
    press_keys,
    save_test_image,
)

from shapescope.app.live import object_table
from shapescope.app.live.data_table import Column, DataTable, Row
from shapescope.app.widgets import dialogs
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.segmentation.options import Mode, Region


@pytest.fixture
def window(qtbot, open_window, tmp_path):
    """Show a square of 90 pixels, a bar of 200 × 20 and a square of 40, whose ids are in this order."""
    image = np.zeros((240, 320), np.uint8)
    image[20:110, 20:110] = image[150:170, 20:220] = image[40:80, 250:290] = 255
    window = open_window(save_test_image(image, tmp_path))
    qtbot.waitUntil(lambda: len(get_shapes(window)) == 3, timeout=WAIT_TIMEOUT_MS)
    return window


@pytest.fixture
def table(qtbot):
    table = DataTable("Parts", [Column("name", "Name", is_text=True), Column("length", "Length")])
    qtbot.addWidget(table)
    table.horizontalHeader().setSortIndicator(1, Qt.SortOrder.AscendingOrder)
    table.show()
    return table


def create_rows(lengths_by_name):
    return [Row(name, (name, length), (name, str(length))) for name, length in lengths_by_name.items()]


def get_column_texts(table, column_index):
    return [table.item(index, column_index).text() for index in range(table.rowCount())]


def read_clipboard_rows():
    return list(csv.DictReader(QApplication.clipboard().text().splitlines(), delimiter="\t"))


def test_hidden_table_measures_nothing(qtbot, window, monkeypatch):
    press_keys(qtbot, window, "Ctrl+T")
    qtbot.waitUntil(lambda: window.live.object_table.rowCount() == 3)
    press_keys(qtbot, window, "Ctrl+T")
    monkeypatch.setattr(window.live.object_table.executor, "submit", pytest.fail)
    window.state.set_scale(ManualScale(0.5))
    qtbot.waitUntil(lambda: get_shapes(window)[0].scale is not None)
    assert window.live.canvas.height() > 0.75 * window.height()


def test_selection_is_synchronised_between_sorted_table_and_canvas(qtbot, window):
    table = window.live.object_table
    press_keys(qtbot, window, "Ctrl+T")
    qtbot.waitUntil(lambda: table.rowCount() == 3)
    header = table.horizontalHeader()
    click_widget(qtbot, header.viewport(), QPoint(header.sectionViewportPosition(3) + 20, 10))
    assert get_column_texts(table, 0) == ["3", "1", "2"]
    click_widget(qtbot, table.viewport(), table.visualItemRect(table.item(2, 1)).center())
    assert window.state.selected_object.shape.box == (20, 150, 200, 20)
    drag_pointer(qtbot, window, (270, 60))
    assert [index.row() for index in table.selectionModel().selectedRows()] == [0]


def test_copied_command_gives_table_objects(qtbot, window, run_cli, tmp_path, monkeypatch):
    table = window.live.object_table
    window.state.update_segmentation(mode=Mode.THRESHOLD, region=Region(0, 0, 0.75, 1))
    window.state.set_scale(ManualScale(0.25))
    press_keys(qtbot, window, "Ctrl+T")
    qtbot.waitUntil(lambda: table.rowCount() == 2 and table.item(1, 3).text().endswith(" mm"))
    assert float(table.item(1, 3).text().removesuffix(" mm")) == pytest.approx(50, rel=0.01)
    press_keys(qtbot, window, "Ctrl+C")
    copied_rows = read_clipboard_rows()
    monkeypatch.setattr(dialogs, "ask_save_path", lambda *_: tmp_path / "objects.csv")
    window.live.table_panel.save_action.trigger()
    assert list(csv.DictReader((tmp_path / "objects.csv").read_text().splitlines())) == copied_rows

    press_keys(qtbot, window, "Ctrl+Shift+C")
    _, *arguments = shlex.split(QApplication.clipboard().text())
    shapes = json.loads(run_cli(*arguments, "--format", "jsonl").stdout)["shapes"]
    for row, shape in zip(copied_rows, shapes, strict=True):
        assert row["label"] == (shape["label"] or "unknown")
        assert row["hole_diameters"] == ""
        assert all(row[name] == str(value) for name, value in shape["measurements"].items() if value != [])


def test_copied_command_names_captured_background(qtbot, window, tmp_path, monkeypatch):
    background_path = tmp_path / "empty scene.png"
    monkeypatch.setattr(dialogs, "ask_question", lambda *_: True)
    monkeypatch.setattr(dialogs, "ask_save_path", lambda *_: background_path)
    press_keys(qtbot, window, "C", "Ctrl+Shift+C")
    assert shlex.split(QApplication.clipboard().text())[-2:] == ["--background", str(background_path)]
    assert background_path.exists()


def test_columns_match_measurement_fields(window):
    (row, *_) = object_table.build_rows(window.state.display_frame)
    names = [column.name for column in object_table.COLUMNS]
    measurements = get_shapes(window)[0].measure()
    for name, value in zip(names[3:], row.values[3:], strict=False):
        assert value == pytest.approx(getattr(measurements, name), rel=1e-3)


def test_shortcuts_and_mnemonics_are_unambiguous(window):
    shortcuts = [keys.toString() for action in window.actions() for keys in action.shortcuts()]
    shortcuts += [QKeySequence.mnemonic(action.text()).toString() for action in window.menuBar().actions()]
    for menu in window.menuBar().findChildren(QMenu):
        if menu.title() in ("&Measure", "&Outputs"):
            shortcuts += [
                menu.title() + QKeySequence.mnemonic(action.text()).toString()
                for action in menu.actions()
                if not action.isSeparator()
            ]
    assert [keys for keys, count in Counter(shortcuts).items() if count > 1] == []


def test_jitter_does_not_reorder_rows(table):
    table.show_rows(create_rows({"a": 100.0, "b": 101.0, "c": None}))
    table.select_key("a")
    table.show_rows(create_rows({"a": 102.0, "b": 99.0, "c": None}), is_jittering=True)
    assert get_column_texts(table, 1) == ["102.0", "99.0", "None"]
    table.show_rows(create_rows({"a": 120.0, "b": 99.0, "c": None}), is_jittering=True)
    assert get_column_texts(table, 0) == ["b", "a", "c"]
    assert table.selectedItems()[0].text() == "a"


def test_scrolled_table_fills_rows_and_keeps_position(table):
    rows = create_rows({str(number): number for number in range(2000)})
    table.show_rows(rows)
    table.select_key("0")
    table.scrollToBottom()
    table.show_rows(rows)
    assert table.item(1999, 0).text() == "1999"
    assert table.rowAt(0) > 1900
    assert table.item(1000, 0) is None


def test_exported_name_stays_one_text_cell(table):
    table.show_rows(create_rows({"=a\tb\nc": 1.5}))
    assert table.format_text("\t") == 'name\tlength\n"\'=a\tb\nc"\t1.5\n'
