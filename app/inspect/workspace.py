"""The Inspect workspace, which explains the classification of one shape, or of two side by side."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, override

from PySide6.QtCore import QEvent, QPoint
from PySide6.QtWidgets import QMenu, QTabBar

from shapescope.app.inspect.canvas import InspectCanvas
from shapescope.app.inspect.file_actions import InspectFileActions
from shapescope.app.inspect.layers import LAYERS
from shapescope.app.inspect.palette import DARK_PALETTE, LIGHT_PALETTE
from shapescope.app.inspect.panel import StepPanel
from shapescope.app.inspect.renderer import STEPS
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.runtime.qt_executor import QtExecutor
from shapescope.app.state.app_state import AppState
from shapescope.app.state.first_page import read_first_page
from shapescope.app.state.inspect_view_state import SHARED_FIELDS, Crop, InspectViewState
from shapescope.app.widgets.factories import create_action, create_menu_button, create_row, create_text_button
from shapescope.app.widgets.workspace import InspectionTarget, MenuGroups, Workspace
from shapescope.core import Inspection, Sample, Shape
from shapescope.core.descriptors.pixel_crop import attach_pixels
from shapescope.core.detection.detector import find_shapes
from shapescope.core.methods.registry import Method
from shapescope.core.utils.errors import make_no_shape_error

EMPTY_HINT = "Press I on a shape in Live or Draw, double-click a sample in Teach, or drop a picture here."
COMPARE_HINT = "Now inspect another shape, or drop a picture: it appears on the right."
STATUS_HELP = "1 to 7 choose a step. The wheel zooms, 0 fits, and Space pans. Nothing here changes the model."


class InspectWorkspace(Workspace):
    """Holds an `InspectViewState` in each of two canvases. The left one is visible only while comparing."""

    TITLE = "Inspect"
    SIDE_PANEL_WIDTH = 420
    HAS_OVERLAY = False

    def __init__(self, state: AppState, kernel_loader: KernelLoader) -> None:
        super().__init__()
        self._state = state
        self._kernel_loader = kernel_loader
        self._step_name = next(iter(STEPS))
        self._layers_by_step = {name: step.DEFAULT_LAYERS for name, step in STEPS.items()}
        self._executor = QtExecutor(self, "inspection")

        self.reference_canvas = InspectCanvas()  # on the left: the reference of a comparison
        self.target_canvas = InspectCanvas()  # on the right: receives each new target
        self.canvases = (self.reference_canvas, self.target_canvas)
        self.canvas = self.target_canvas  # the active canvas, which the side panel describes
        self.step_panel = StepPanel(self.update_view_state)
        self.file_actions = InspectFileActions(self, list(self.canvases), lambda: self.canvas.view_state)
        self._create_actions()
        self._create_layout()
        self._connect_signals()
        self.step_panel.show_step(self._step_name)
        self._refresh_widgets()

    @override
    def get_menus(self) -> dict[str, MenuGroups]:
        return {
            "&File": ([self.file_actions.open_action, *self.file_actions.export_actions],),
            "&View": (
                self._step_actions,
                [self._layer_menu, self.compare_action],
                self.target_canvas.zoom_actions,
            ),
        }

    @override
    def inherit_from(self, previous: Workspace) -> None:
        load_target = previous.get_target_loader()
        if load_target and not self.canvas.view_state:
            self.inspect_target(load_target)

    @override
    def activate(self) -> None:
        self.canvas.setFocus()
        self.status_changed.emit(STATUS_HELP)
        self._update_inspections()

    @override
    def handle_drop(self, paths: list[Path], global_position: QPoint) -> None:
        self.inspect_file(paths[0])

    @override
    def get_target_loader(self) -> Callable[[], InspectionTarget] | None:
        """Return a loader for the reference of a comparison, or else for the only shape."""
        view_state = self.reference_canvas.view_state or self.target_canvas.view_state
        if view_state is None:
            return None
        return partial(InspectionTarget, view_state.inspection.shape, None, view_state.title)

    @override
    def stop(self) -> None:
        self._executor.stop()

    @override
    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._refresh_widgets()

    def inspect_file(self, path: Path) -> None:
        """Inspect the largest shape in the image at `path`."""
        model = self._state.model_store.model
        segmentation = self._state.file_segmentation

        def load_largest_shape() -> tuple[InspectionTarget, str]:
            image, notice = read_first_page(path)
            _, shapes = find_shapes(image, model.settings, segmentation, path)
            if not shapes:
                raise make_no_shape_error(path)
            return InspectionTarget(shapes[0], image, path.name), notice

        self._load_view_state(load_largest_shape)

    def inspect_target(self, load_target: Callable[[], InspectionTarget]) -> None:
        """Call `load_target` off the GUI thread, and show its shape in the right canvas."""
        self._load_view_state(lambda: (load_target(), ""))

    def compare_targets(
        self, reference: InspectionTarget, load_target: Callable[[], InspectionTarget]
    ) -> None:
        """Show `reference` in the left canvas, and the result of `load_target` in the right."""
        create_inspection = self._get_inspection_factory()
        # A shape that is already inspected keeps its photograph and its selections.
        view_states = [canvas.view_state for canvas in self.canvases if canvas.view_state]
        existing = next((state for state in view_states if state.inspection.shape is reference.shape), None)

        def build_view_states() -> tuple[InspectViewState, InspectViewState]:
            self._kernel_loader.load()
            reference_state = existing or _build_view_state(reference, create_inspection)
            return reference_state, _build_view_state(load_target(), create_inspection)

        self._executor.submit(build_view_states, lambda pair: self._show_comparison(*pair))

    def show_view_state(self, view_state: InspectViewState) -> None:
        """Show `view_state`, adopting its step and method."""
        self.step_panel.method_box.setCurrentText(view_state.inspection.method)
        self.set_step(view_state.step)
        self._set_latest_view_state(view_state)

    def set_step(self, step_name: str) -> None:
        if step_name != self._step_name:
            self._step_name = step_name
            self._step_tab_bar.setCurrentIndex(list(STEPS).index(step_name))
            self.step_panel.show_step(step_name)
            self.update_view_state(step=step_name, layers=self._layers_by_step[step_name])

    def update_view_state(self, **fields: Any) -> None:
        """Replace fields of the active view state. Those in `SHARED_FIELDS` apply to both canvases."""
        if "layers" in fields:
            self._layers_by_step[self._step_name] = fields["layers"]
        shared_fields = {name: value for name, value in fields.items() if name in SHARED_FIELDS}
        for canvas in self.canvases:
            canvas_fields = fields if canvas is self.canvas else shared_fields
            if canvas.view_state and canvas_fields:
                canvas.view_state = replace(canvas.view_state, **canvas_fields)
        self._refresh_widgets()

    def _create_actions(self) -> None:
        self.compare_action = create_action(self, "&Compare", self._apply_compare_mode, "C", checked=False)
        self.compare_action.setToolTip("Keep this shape, and show the next one beside it (C)")
        self._step_actions = [
            create_action(self, STEPS[name].TITLE, partial(self.set_step, name), str(number))
            for number, name in enumerate(STEPS, 1)
        ]
        self.layer_actions = {
            name: create_action(self, layer.title, partial(self._toggle_layer, name), checked=False)
            for name, layer in LAYERS.items()
        }

    def _create_layout(self) -> None:
        self._step_tab_bar = QTabBar(drawBase=False, expanding=False)
        self._step_tab_bar.setObjectName("steps")
        self._step_tab_bar.setAccessibleName("Step")
        for step in STEPS.values():
            self._step_tab_bar.addTab(step.TITLE)
        self._layer_menu = QMenu("&Layers", self)
        self._layer_menu.addActions(list(self.layer_actions.values()))
        export_menu = QMenu(self)
        export_menu.addActions(self.file_actions.export_actions)
        toolbar = create_row(
            self._step_tab_bar,
            None,
            create_text_button(self.compare_action),
            create_menu_button("layers-outline", "Layers", self._layer_menu),
            create_menu_button("export-variant", "Export", export_menu),
        )
        toolbar.setContentsMargins(6, 2, 10, 2)
        self.reference_canvas.hide()
        self.target_canvas.show_placeholder(EMPTY_HINT)
        self.build_layout({toolbar: 0, create_row(*self.canvases): 1}, {self.step_panel: 1})

    def _connect_signals(self) -> None:
        self._state.model_store.model_changed.connect(self._update_inspections)
        self._state.strictness_changed.connect(self._update_inspections)
        self._step_tab_bar.currentChanged.connect(lambda index: self.set_step(list(STEPS)[index]))
        self.step_panel.chart_view.row_activated.connect(self._compare_with_sample)
        self.step_panel.method_box.activated.connect(self._update_inspections)
        self.file_actions.image_selected.connect(self.inspect_file)
        self.file_actions.message_posted.connect(self.notification_bar.show_message)
        self._executor.failed.connect(self.notification_bar.show_message)
        for canvas in self.canvases:
            canvas.clicked.connect(partial(self._on_canvas_clicked, canvas))

    def _get_inspection_factory(self) -> Callable[[Shape], Inspection]:
        """Bind the current model, method and strictness into a function that any thread can call."""
        model = self._state.model_store.model
        method = self.step_panel.method_box.currentText()
        if method not in model.classifiers:
            method = Method.BEST
        return partial(Inspection, model, method=method, strictness=self._state.strictness)

    def _load_view_state(self, load_target: Callable[[], tuple[InspectionTarget, str]]) -> None:
        """Show the target that `load_target` returns, with its notice unless that is empty."""
        create_inspection = self._get_inspection_factory()

        def build_view_state() -> tuple[InspectViewState, str]:
            self._kernel_loader.load()
            target, notice = load_target()
            return _build_view_state(target, create_inspection), notice

        self._executor.submit(build_view_state, lambda result: self._set_latest_view_state(*result))

    def _show_comparison(self, reference: InspectViewState, view_state: InspectViewState) -> None:
        layers = self._layers_by_step[self._step_name]
        self.compare_action.setChecked(True)
        self.reference_canvas.view_state = replace(reference, step=self._step_name, layers=layers)
        self.reference_canvas.zoom_to_fit()
        self._set_latest_view_state(view_state)

    def _set_latest_view_state(self, view_state: InspectViewState, notice: str = "") -> None:
        reference = self.reference_canvas.view_state
        if reference and self.compare_action.isChecked():
            shared_fields = {name: getattr(reference, name) for name in SHARED_FIELDS}
            view_state = replace(view_state, **shared_fields)
        layers = self._layers_by_step[self._step_name]
        self.canvas = self.target_canvas
        self.target_canvas.view_state = replace(view_state, step=self._step_name, layers=layers)
        self.target_canvas.zoom_to_fit()
        if notice:
            self.notification_bar.show_message(notice)
        else:
            self.notification_bar.hide()
        self._update_inspections()
        self.target_changed.emit()

    def _update_inspections(self) -> None:
        """Bring both view states up to date with the model, method and strictness."""
        if not self.isVisible():
            return
        create_inspection = self._get_inspection_factory()
        for canvas in self.canvases:
            if view_state := canvas.view_state:
                inspection = create_inspection(view_state.inspection.shape)
                canvas.view_state = _replace_inspection(view_state, inspection)
        self._refresh_widgets()

    def _toggle_layer(self, layer_name: str) -> None:
        self.update_view_state(layers=self._layers_by_step[self._step_name] ^ {layer_name})

    def _on_canvas_clicked(self, canvas: InspectCanvas, fields: dict[str, Any]) -> None:
        self.canvas = canvas
        self.update_view_state(**fields)

    def _apply_compare_mode(self) -> None:
        """Move the active shape to the left canvas when comparing starts, and to the right when it ends."""
        view_state = self.canvas.view_state
        is_comparing = self.compare_action.isChecked()
        self.canvas = self.reference_canvas if is_comparing else self.target_canvas
        for canvas in self.canvases:
            canvas.view_state = view_state if canvas is self.canvas else None
        self.target_canvas.show_placeholder(COMPARE_HINT if is_comparing else EMPTY_HINT)
        for canvas in self.canvases:
            canvas.zoom_to_fit()
        self._refresh_widgets()
        self.target_changed.emit()

    def _compare_with_sample(self, sample: Sample) -> None:
        self.compare_action.setChecked(True)
        self._apply_compare_mode()
        self.inspect_target(partial(InspectionTarget.from_sample, sample))

    def _refresh_widgets(self) -> None:
        is_dark_theme = self.palette().window().color().lightness() < 128
        palette = DARK_PALETTE if is_dark_theme else LIGHT_PALETTE
        has_two_shapes = all(canvas.view_state for canvas in self.canvases)
        self.reference_canvas.setVisible(self.compare_action.isChecked())
        for canvas in self.canvases:
            if canvas.view_state:
                is_framed = has_two_shapes and canvas is self.canvas
                canvas.show_view_state(canvas.view_state, palette, is_framed=is_framed)
        for name, action in self.layer_actions.items():
            action.setChecked(name in self._layers_by_step[self._step_name])
        for action in (self.compare_action, *self.file_actions.export_actions):
            action.setEnabled(self.canvas.view_state is not None)
        if self.canvas.view_state:
            self.step_panel.show_view_state(self.canvas.view_state, palette)


def _build_view_state(
    target: InspectionTarget, create_inspection: Callable[[Shape], Inspection]
) -> InspectViewState:
    """Create a view state and fill its cached properties, so that the GUI thread does not compute them."""
    shape, image, title = target
    shape = attach_pixels(shape, image)  # the model may gain the setting `appearance` later
    view_state = InspectViewState(create_inspection(shape), Crop.from_shape(shape, image), title)
    _ = view_state.prediction_text
    _ = view_state.shape.skeleton
    return view_state


def _replace_inspection(view_state: InspectViewState, new: Inspection) -> InspectViewState:
    """Return `view_state` with `new`, unless its inspection is equivalent and so keeps its cached results."""
    old = view_state.inspection
    if (old.model, old.method, old.strictness) == (new.model, new.method, new.strictness):
        return view_state
    if old.method == new.method == Method.BEST:  # only `best` has the same fragments under every model
        return replace(view_state, inspection=new)
    return replace(view_state, inspection=new, fragment=None, anchor=None)
