import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QFileDialog
from skimage import data
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    click_object,
    click_widget,
    drag_pointer,
    drop_files,
    press_keys,
    select_item,
    wait_for_labels,
)
from support.synthetic_images import make_nut_mask, make_samples

from shapescope.app.inspect.layers import LAYERS
from shapescope.app.inspect.renderer import STEPS
from shapescope.app.inspect.steps.skeleton import find_disc_at
from shapescope.core import Model, Settings

LEFT_BUTTON = Qt.MouseButton.LeftButton
HORSE_WIDTH = 371  # pixels


@pytest.fixture
def horse_path(tmp_path):
    path = tmp_path / "horse.png"
    Image.fromarray(np.pad(~data.horse(), 20)).save(path)
    return path


@pytest.fixture
def open_inspect(qtbot, open_window, horse_path, sketches):
    """Return a function that opens a window and inspects the largest shape of `source` at `step`."""

    def open_at_step(step, source=horse_path, model=sketches):
        window = open_window(source, model)
        window.resize(1270, 720)
        qtbot.waitUntil(lambda: window.state.selected_object is not None, timeout=WAIT_TIMEOUT_MS)
        press_keys(qtbot, window, "I", str(list(STEPS).index(step) + 1))
        wait_for_view_state(qtbot, window)
        return window

    return open_at_step


def wait_for_view_state(qtbot, window, label=""):
    canvas = window.inspect.target_canvas
    qtbot.waitUntil(
        lambda: canvas.view_state is not None and canvas.view_state.prediction_text.startswith(label),
        timeout=WAIT_TIMEOUT_MS,
    )
    assert window.active_workspace is window.inspect
    return canvas.view_state


def map_to_canvas(canvas, point):
    return QPointF(*canvas.compute_transform(canvas.view_state).to_screen(point)).toPoint()


def grab_image(widget):
    return widget.grab().toImage()


def click_row(qtbot, table, row):
    click_widget(qtbot, table.viewport(), table.visualRect(table.model().index(row, 0)).center())


def get_selected_row(table):
    return table.selectionModel().selectedRows()[0].row()


def train_with_point_limit(max_point_count):
    settings = Settings(
        fewest_points=3, most_points=max_point_count, codebook_size=40, dimensions=8, thickness_bins=1
    )
    return Model.train(make_samples(["star", "fish"], 1), settings, ["fast", "best", "bscp"])


def test_inspect_opens_shape_from_each_workspace(qtbot, open_window, photograph_path, trained_model):
    window = open_window(photograph_path, trained_model)
    wait_for_labels(qtbot, window, "heart", "star")
    click_object(qtbot, window, "star")
    live_shape = window.state.selected_object.shape
    live_canvas = window.live.canvas
    star_box = live_canvas.get_view_transform().map_object_box(live_canvas.geometries[1])
    qtbot.mouseDClick(live_canvas, LEFT_BUTTON, pos=star_box.center().toPoint())
    assert wait_for_view_state(qtbot, window, "star").shape.outline is live_shape.outline

    press_keys(qtbot, window, "Ctrl+2")
    qtbot.waitUntil(lambda: window.draw.result is not None)
    drag_pointer(qtbot, window, (100, 100), (900, 100), (500, 300), (100, 100))
    qtbot.waitUntil(lambda: bool(window.draw.result.best_prediction))
    press_keys(qtbot, window, "I")
    canvas = window.inspect.target_canvas
    qtbot.waitUntil(lambda: canvas.view_state.shape is window.draw.result.geometries[0].tracked_object.shape)

    press_keys(qtbot, window, "Ctrl+3")
    grid = window.teach.class_list.cards["crown"].grid
    qtbot.mouseDClick(grid, LEFT_BUTTON, pos=grid.get_tile_rect(0).center())
    assert wait_for_view_state(qtbot, window, "crown").shape.area == grid.samples[0].decode_shape().area


def test_each_layer_check_box_changes_canvas(open_inspect):
    window = open_inspect("layers")
    canvas = window.inspect.target_canvas
    rect_without_legend = canvas.rect().adjusted(0, 50, 0, -70)
    for name, check_box in window.inspect.step_panel.controls["layers"].check_boxes.items():
        initial_image = canvas.grab(rect_without_legend).toImage()
        check_box.click()
        assert canvas.grab(rect_without_legend).toImage() != initial_image, name
        check_box.click()


def test_hovering_over_skeleton_or_outline_shows_disc(qtbot, open_inspect):
    canvas = open_inspect("skeleton").inspect.target_canvas
    skeleton = canvas.view_state.shape.skeleton
    initial_image = grab_image(canvas)
    largest_index = skeleton.radii.argmax()
    for point in (skeleton.points[largest_index], skeleton.generating_points[largest_index, 0]):
        qtbot.mouseMove(canvas, map_to_canvas(canvas, point))
        disc_index = find_disc_at(canvas.view_state, canvas.pointer, 10).disc_index
        disc_points = np.vstack((skeleton.points[disc_index], skeleton.generating_points[disc_index]))
        assert np.hypot(*(disc_points - point).T).min() < 2
        assert grab_image(canvas) != initial_image


def test_pruning_controls_change_view_but_not_model(qtbot, open_inspect, sketches):
    window = open_inspect("skeleton")
    canvas = window.inspect.target_canvas
    controls = window.inspect.step_panel.controls["skeleton"]
    table = controls.table
    default_pruning = canvas.view_state.pruned_skeleton
    default_summary = controls.summary_label.text()

    qtbot.keyClick(controls.slider, Qt.Key.Key_End)
    pruning = canvas.view_state.pruned_skeleton
    row_count = table.model().rowCount()
    assert pruning.error < default_pruning.error
    assert controls.summary_label.text() != default_summary
    assert row_count > len(default_pruning.skeleton.branches)

    click_row(qtbot, table, 0)
    assert canvas.view_state.branch == pruning.branches.lengths.argmax()

    header = table.horizontalHeader()
    click_widget(qtbot, header.viewport(), header.rect().center())  # reverses the order by length
    assert get_selected_row(table) == row_count - 1

    second_longest_branch = pruning.skeleton.branches[pruning.branches.lengths.argsort()[-2]]
    midpoint = pruning.skeleton.points[second_longest_branch[len(second_longest_branch) // 2]]
    click_widget(qtbot, canvas, map_to_canvas(canvas, midpoint))
    assert get_selected_row(table) == row_count - 2

    assert window.model_store.model == sketches
    assert not window.model_actions.is_unsaved
    assert len(canvas.view_state.shape.skeleton.points) == len(default_pruning.skeleton.points)


def test_evolution_slider_ranges_from_outline_to_triangle(qtbot, open_inspect):
    window = open_inspect("evolution")
    for key, expected_count in ((Qt.Key.Key_Home, 512), (Qt.Key.Key_End, 3), (Qt.Key.Key_Left, 4)):
        qtbot.keyClick(window.inspect.step_panel.controls["evolution"].slider, key)
        assert window.inspect.target_canvas.view_state.vertex_count == expected_count


def test_fragment_selection_is_synchronised_between_canvas_and_table(qtbot, open_inspect):
    window = open_inspect("fragments")
    canvas = window.inspect.target_canvas
    table = window.inspect.step_panel.controls["fragments"].table
    fragments = canvas.view_state.inspection.fragments
    initial_charts = grab_image(window.inspect.step_panel.chart_view)
    critical_points = fragments.shape.even_outline[fragments.critical_indices]
    for point in critical_points[[9, 2]]:
        click_widget(qtbot, canvas, map_to_canvas(canvas, point))
    assert [index.data() for index in table.selectedIndexes()[:2]] == ["10", "3"]
    assert grab_image(window.inspect.step_panel.chart_view) != initial_charts

    qtbot.keyClick(table, Qt.Key.Key_Down)
    assert fragments.end_indices[canvas.view_state.fragment].tolist() == [9, 3]


def test_fragment_selection_stays_in_range_after_model_change(qtbot, open_inspect):
    fine_model = train_with_point_limit(12)
    coarse_model = train_with_point_limit(4)
    window = open_inspect("fragments", model=fine_model)
    select_item(qtbot, window.inspect.step_panel.method_box, "bscp")
    table = window.inspect.step_panel.controls["fragments"].table
    qtbot.keyClick(table, Qt.Key.Key_End, Qt.KeyboardModifier.ControlModifier)
    assert window.inspect.target_canvas.view_state.fragment > 100

    window.model_store.set_model(coarse_model)
    grab_image(window)  # painting raises if the index is out of range
    view_state = window.inspect.target_canvas.view_state
    assert view_state.inspection.method == "bscp"
    assert view_state.selected_fragment < 13


def test_side_dial_rotates_rays_to_horizontal(qtbot, open_inspect):
    window = open_inspect("sides")
    canvas = window.inspect.target_canvas
    for side in (1, 2, 3):
        qtbot.keyClick(window.inspect.step_panel.controls["sides"].dial, Qt.Key.Key_Up)
        rays = canvas.view_state.inspection.sides.rays(side)
        starts, ends = canvas.compute_transform(canvas.view_state).to_screen(rays).swapaxes(0, 1)
        assert ends[:, 1] == pytest.approx(starts[:, 1])
        assert (ends[:, 0] >= starts[:, 0] - 1e-6).all()


def test_neighbour_click_opens_comparison_with_shared_layers(qtbot, open_inspect, trained_model):
    window = open_inspect("neighbours", model=trained_model)
    nearest = window.inspect.target_canvas.view_state.inspection.neighbours[0]
    click_widget(qtbot, window.inspect.step_panel.chart_view, QPoint(20, 120))
    assert wait_for_view_state(qtbot, window, nearest.label).shape.area == nearest.sample.decode_shape().area

    press_keys(qtbot, window, "1")
    window.inspect.layer_actions["discs"].trigger()
    assert len(window.inspect.canvases) == 2
    for canvas in window.inspect.canvases:
        assert canvas.isVisible()
        assert "discs" in canvas.view_state.layers

    click_widget(qtbot, window.inspect.reference_canvas)
    press_keys(qtbot, window, "C")
    assert not window.inspect.reference_canvas.isVisible()
    assert window.inspect.target_canvas.view_state.shape.box[2] == HORSE_WIDTH


def test_evidence_step_compares_two_classes(qtbot, open_inspect):
    window = open_inspect("evidence")
    canvas = window.inspect.target_canvas
    controls = window.inspect.step_panel.controls["evidence"]
    inspection = canvas.view_state.inspection
    first_label, second_label = (label for label, _ in inspection.prediction.ranking[:2])
    initial_image = grab_image(canvas)
    select_item(qtbot, controls.against_box, controls.against_box.itemText(2))
    assert grab_image(canvas) != initial_image

    click_row(qtbot, controls.table, 0)
    assert canvas.view_state.fragment == inspection.evidence(first_label, second_label).fragments.argmax()


@pytest.mark.parametrize(
    "mask",
    [np.pad(np.ones((1, 1), bool), 9), np.pad(np.ones((1, 200), bool), 9), make_nut_mask(60, 0)],
    ids=["pixel", "line", "hole"],
)
@pytest.mark.parametrize("is_model_empty", [False, True])
def test_each_step_paints_unusual_shape(qtbot, open_inspect, tmp_path, mask, is_model_empty):
    Image.fromarray(mask).save(tmp_path / "mask.png")
    window = open_inspect("layers", tmp_path / "mask.png")
    if is_model_empty:
        press_keys(qtbot, window, "Ctrl+N", "Ctrl+4")
    previous_images = []
    for step in STEPS:
        window.inspect.set_step(step)
        window.inspect.update_view_state(layers=frozenset(LAYERS))
        image = grab_image(window)
        assert image not in previous_images
        previous_images.append(image)
    assert bool(window.inspect.target_canvas.view_state.prediction_text) != is_model_empty


def test_export_includes_both_compared_shapes(qtbot, open_inspect, photograph_path, tmp_path, monkeypatch):
    window = open_inspect("fragments")
    press_keys(qtbot, window, "C")
    drop_files(window, photograph_path)
    view_state = wait_for_view_state(qtbot, window, "heart")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out"), ""))
    for action in window.inspect.file_actions.export_actions:
        action.trigger()
    svg_text = "".join(ElementTree.parse(tmp_path / "out.svg").getroot().itertext())
    for canvas in window.inspect.canvases:
        assert canvas.view_state.prediction_text in svg_text
    assert Image.open(tmp_path / "out.png").width > 6000
    assert json.loads((tmp_path / "out.json").read_text())["area"] == view_state.shape.area
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")

    assert not window.inspect.file_actions.label_action.isChecked()  # the loop has toggled it
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "unlabelled"), ""))
    window.inspect.file_actions.export_actions[0].trigger()
    svg_text = "".join(ElementTree.parse(tmp_path / "unlabelled.svg").getroot().itertext())
    assert "outline" in svg_text
    assert view_state.prediction_text not in svg_text
