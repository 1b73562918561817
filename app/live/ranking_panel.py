"""The selected object's two class rankings: one computed for every frame, and one on demand."""

import time
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout

from shapescope.app.rendering.colours import get_object_colour
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.runtime.qt_executor import QtExecutor
from shapescope.app.state.app_state import AppState, MethodSelection
from shapescope.app.widgets.factories import (
    create_action,
    create_combo_box,
    create_label,
    create_row,
    create_slider,
    create_text_button,
    create_tool_button,
)
from shapescope.app.widgets.ranking_bars import RankingBars, format_footnote
from shapescope.app.widgets.section import Section
from shapescope.app.widgets.throttle import Throttle
from shapescope.core import Prediction
from shapescope.core.detection.tracking import TrackedObject
from shapescope.core.methods.registry import Method

METHOD_TOOLTIPS = {
    Method.FAST: "Sides, turning, layout and holes in a learned metric",
    Method.BEST: "BSCP joined with the fast descriptors",
    Method.SIDE: "The side descriptor with KNN, as published",
    Method.SIDE_SVM: "The side descriptor with SVMs, as published",
    Method.BSCP: "Bag of skeleton-associated contour parts, as published",
}
COOLDOWN_RATIO = 1.5  # the pause after an on-demand classification, as a multiple of its duration


class _TimedPrediction(NamedTuple):
    prediction: Prediction
    seconds: float


class RankingPanel(Section):
    """Shows the rankings, and sets `AppState.methods` and `AppState.strictness`."""

    on_demand_finished = Signal()
    failed = Signal(str)

    def __init__(self, state: AppState, kernel_loader: KernelLoader) -> None:
        super().__init__("Ranking")
        self._state = state
        self._kernel_loader = kernel_loader
        self._tracked_object: TrackedObject | None = None
        self._generation = 0  # incremented when the object, image or model changes, to drop late results
        self._on_demand_footnote = ""
        self._executor = QtExecutor(self, "on-demand classification", COOLDOWN_RATIO)
        self._refresh_footnote_throttled = Throttle(self, self._refresh_footnote)
        self._create_controls()
        self._create_layout()

        self._executor.failed.connect(self.failed)
        self.per_frame_method_box.activated.connect(self._apply_methods)
        self.on_demand_method_box.activated.connect(self._apply_methods)
        self.strictness_slider.valueChanged.connect(lambda: state.set_strictness(self.strictness))
        state.methods_changed.connect(self._show_methods)
        state.strictness_changed.connect(self._show_strictness)
        state.model_store.model_changed.connect(self._on_model_changed)
        self._show_methods()
        self._on_model_changed()
        self.show_object(None, are_track_ids_preserved=False)

    @property
    def strictness(self) -> float:
        """The slider's value, from 0 to 1."""
        return self.strictness_slider.value() / 100

    def format_on_demand_result(self) -> str:
        prediction = self.on_demand_bars.prediction
        if prediction is None:
            return ""
        text = f"{prediction.method}: {prediction.caption}"
        return text if prediction.label is None else f"{text}, {prediction.confidence:.0%}"

    def show_object(self, tracked_object: TrackedObject | None, *, are_track_ids_preserved: bool) -> None:
        """Show the per-frame ranking. The on-demand ranking stays while the same object is tracked."""
        previous = self._tracked_object
        if not (are_track_ids_preserved and tracked_object and previous and tracked_object.id == previous.id):
            self._clear_on_demand_result()
        self._tracked_object = tracked_object
        prediction = tracked_object.smoothed_prediction if tracked_object else None
        colour = get_object_colour(tracked_object.id if tracked_object else 1)
        self.per_frame_bars.show_prediction(prediction, colour)
        self._per_frame_label.setText(format_footnote(prediction, "every frame"))
        is_fitted = self._state.methods.on_demand in self._state.model_store.model.classifiers
        self.run_action.setEnabled(tracked_object is not None and is_fitted)
        if self.keep_running_action.isChecked():
            self._classify_on_demand()

    def stop(self) -> None:
        self._executor.stop()

    def _create_controls(self) -> None:
        self.run_action = create_action(self, "&Run BSCP", self._classify_on_demand, "B")
        self.run_action.setToolTip(
            "A closer look by the method on the right: best is BSCP joined with fast (B)"
        )
        self.run_button = create_text_button(self.run_action, "primary")
        self.keep_running_action = create_action(
            self, "&Keep BSCP running", self._classify_on_demand, "Shift+B", checked=False
        )
        self.per_frame_method_box = create_combo_box("The method for every frame")
        self.on_demand_method_box = create_combo_box("The method that Run BSCP uses")
        self.per_frame_bars = RankingBars("No shape")
        self.on_demand_bars = RankingBars("Run BSCP (B) for a closer look")
        self._per_frame_label = create_label(style="muted")
        self._on_demand_label = create_label(style="muted")
        strictness_percent = round(100 * self._state.strictness)
        self.strictness_slider = create_slider("How readily a shape is unknown", 0, 100, strictness_percent)

    def _create_layout(self) -> None:
        rows = (
            (self.per_frame_method_box, self.on_demand_method_box),
            (self.per_frame_bars, self.on_demand_bars),
            (self._per_frame_label, self._on_demand_label),
            (create_label("Strictness for “unknown”", "muted"), self.strictness_slider),
        )
        grid = QGridLayout()
        grid.setSpacing(6)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(1, 1)
        for row, (left_widget, right_widget) in enumerate(rows):
            grid.addWidget(left_widget, row, 0)
            grid.addWidget(right_widget, row, 1)
        self.column_layout.addLayout(grid)
        self.header_layout.addWidget(
            create_row(self.run_button, create_tool_button(self.keep_running_action, "autorenew"))
        )

    def _apply_methods(self) -> None:
        per_frame = Method(self.per_frame_method_box.currentText())
        on_demand = Method(self.on_demand_method_box.currentText())
        self._state.set_methods(MethodSelection(per_frame, on_demand))

    def _show_methods(self) -> None:
        self._fill_method_box(self.per_frame_method_box, self._state.methods.per_frame)
        self._fill_method_box(self.on_demand_method_box, self._state.methods.on_demand)

    def _fill_method_box(self, box: QComboBox, current_method: Method) -> None:
        box.clear()
        for index, method in enumerate(self._state.available_methods):
            box.addItem(method)
            box.setItemData(index, METHOD_TOOLTIPS[method], Qt.ItemDataRole.ToolTipRole)
        box.setCurrentText(current_method)

    def _show_strictness(self) -> None:
        with QSignalBlocker(self.strictness_slider):
            self.strictness_slider.setValue(round(100 * self._state.strictness))

    def _on_model_changed(self) -> None:
        has_classes = bool(self._state.model_store.model.classes)
        self.per_frame_bars.hint = "No shape" if has_classes else "No classes yet: add some in Teach"
        self._clear_on_demand_result()

    def _classify_on_demand(self) -> None:
        tracked_object = self._tracked_object
        model = self._state.model_store.model
        method = self._state.methods.on_demand
        strictness = self._state.strictness
        if tracked_object is None or method not in model.classifiers:
            return

        def classify_shape() -> _TimedPrediction:
            self._kernel_loader.load()
            start_time = time.perf_counter()
            prediction = model.classify(tracked_object.shape, method, strictness)
            return _TimedPrediction(prediction, time.perf_counter() - start_time)

        on_finished = partial(self._show_on_demand_result, self._generation, tracked_object.id)
        self._executor.submit(classify_shape, on_finished)

    def _show_on_demand_result(self, generation: int, object_id: int, result: _TimedPrediction) -> None:
        if generation != self._generation:
            return
        self.on_demand_bars.show_prediction(result.prediction, get_object_colour(object_id))
        self._on_demand_footnote = format_footnote(result.prediction, f"{result.seconds * 1000:.0f} ms")
        self._refresh_footnote_throttled()
        self.on_demand_finished.emit()

    def _clear_on_demand_result(self) -> None:
        self._generation += 1
        self.on_demand_bars.show_prediction(None, get_object_colour(1))
        self._on_demand_footnote = ""
        self._refresh_footnote()

    def _refresh_footnote(self) -> None:
        self._on_demand_label.setText(self._on_demand_footnote)
