"""The Draw workspace, which classifies a drawing while it is being edited."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QGridLayout

from shapescope.app.draw.add_sample_panel import AddSamplePanel
from shapescope.app.draw.canvas import DrawCanvas
from shapescope.app.draw.image_actions import FrameProvider, ImageActions
from shapescope.app.draw.tool_panel import ToolPanel
from shapescope.app.models.file_actions import ModelFileActions
from shapescope.app.rendering.colours import get_object_colour
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.runtime.qt_executor import QtExecutor
from shapescope.app.state.app_state import AppState
from shapescope.app.state.drawing_analysis import DrawingResult, analyse_with_best, analyse_with_fast
from shapescope.app.state.drawing_editor import DrawingEditor, Tool
from shapescope.app.widgets.factories import create_label, create_row, create_text_button, create_tool_button
from shapescope.app.widgets.preferences import Control
from shapescope.app.widgets.ranking_bars import RankingBars, format_footnote
from shapescope.app.widgets.section import Section
from shapescope.app.widgets.workspace import InspectionTarget, MenuGroups, Workspace
from shapescope.core.methods.registry import Method

EMPTY_HINT = "Draw an outline, or drop or paste a picture."
NAVIGATION_HELP = "The wheel zooms, Space pans. No mouse? Arrows move, D clicks, and L draws straight sides."
TOOL_CURSORS = {Tool.MOVE: Qt.CursorShape.SizeAllCursor, Tool.ROTATE: Qt.CursorShape.OpenHandCursor}
PROGRESS_POLL_INTERVAL_MS = 300


class DrawWorkspace(Workspace):
    """Runs `fast` on every edit, and `best` once a stroke has ended, both off the GUI thread."""

    TITLE = "Draw"

    def __init__(
        self,
        state: AppState,
        model_actions: ModelFileActions,
        kernel_loader: KernelLoader,
        frame_provider: FrameProvider,
    ) -> None:
        super().__init__()
        self._state = state
        self._kernel_loader = kernel_loader
        self.editor = DrawingEditor()
        self.result: DrawingResult | None = None
        self.image_actions = ImageActions(self, state, self.editor, kernel_loader, frame_provider)
        self.add_sample_panel = AddSamplePanel(self.editor, state.model_store, model_actions)
        self.canvas = DrawCanvas(self.editor)
        self.tool_panel = ToolPanel(self.editor, self.add_sample_panel.undo)
        self.fast_bars = RankingBars("No shape")
        self.best_bars = RankingBars("A closer look, when the pen lifts")
        self._fast_label = create_label(style="muted")
        self._best_label = create_label(style="muted")
        self._executor = QtExecutor(self, "drawing analysis")

        self._add_image_buttons()
        ranking_section = self._create_ranking_section()
        self.build_layout(
            {self.canvas: 1}, {self.tool_panel: 0, ranking_section: 0, self.add_sample_panel: 1}
        )
        self._connect_signals()
        # Until the first result shows that the kernels are loaded, a tool would compile on the GUI thread.
        self._set_editing_enabled(is_enabled=False)
        self._show_compilation_progress()

    @override
    def get_menus(self) -> dict[str, MenuGroups]:
        tools = self.tool_panel
        images = self.image_actions
        return {
            "&File": ([images.open_action, images.camera_action, images.save_action],),
            "&Edit": (
                [tools.undo_action, tools.redo_action],
                [images.paste_action, tools.clear_action],
                tools.transform_actions,
            ),
            "&View": (self.canvas.zoom_actions,),
            "&Classify": ([self.inspect_action],),
            "&Tools": (list(tools.tool_actions.values()), tools.brush_size_actions),
        }

    @override
    def get_persistent_controls(self) -> dict[str, Control]:
        return {"brush": self.tool_panel.size_slider}

    @override
    def activate(self) -> None:
        self.canvas.setFocus()
        self._show_tool()
        self._analyse_drawing()

    @override
    def deactivate(self) -> None:
        self.editor.finish_gesture()

    @override
    def handle_drop(self, paths: list[Path], global_position: QPoint) -> None:
        self.image_actions.load_file(paths[0])

    @override
    def get_target_loader(self) -> Callable[[], InspectionTarget] | None:
        if self.result is None or not self.result.geometries:
            return None
        shape = self.result.geometries[0].tracked_object.shape
        return partial(InspectionTarget, shape, self.result.drawing.transformed_photograph, "A drawing")

    @override
    def cancel_operation(self) -> bool:
        if not self.editor.gesture_points:
            return False
        self.editor.cancel_gesture()
        self._analyse_drawing()
        return True

    @override
    def stop(self) -> None:
        self._executor.stop()
        self.image_actions.stop()

    def _add_image_buttons(self) -> None:
        row = create_row(
            create_tool_button(self.image_actions.open_action, "file-image-outline"),
            create_tool_button(self.image_actions.paste_action, "content-paste"),
            create_tool_button(self.image_actions.camera_action, "webcam"),
            create_tool_button(self.image_actions.save_action, "content-save-outline"),
            None,
            create_tool_button(self.canvas.zoom_out_action, "magnify-minus-outline"),
            create_tool_button(self.canvas.zoom_in_action, "magnify-plus-outline"),
            create_tool_button(self.canvas.zoom_to_fit_action, "fit-to-screen-outline"),
        )
        self.tool_panel.column_layout.addWidget(row)

    def _create_ranking_section(self) -> Section:
        grid = QGridLayout()
        grid.setSpacing(6)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(1, 1)
        grid.addWidget(self.fast_bars, 0, 0)
        grid.addWidget(self._fast_label, 1, 0)
        grid.addWidget(self.best_bars, 0, 1)
        grid.addWidget(self._best_label, 1, 1)
        section = Section("Ranking")
        section.column_layout.addLayout(grid)
        section.header_layout.addWidget(create_text_button(self.inspect_action))
        return section

    def _connect_signals(self) -> None:
        self._state.model_store.model_changed.connect(self._analyse_drawing)
        self._state.strictness_changed.connect(self._analyse_drawing)
        self.canvas.drawing_changed.connect(self._analyse_drawing)
        self.canvas.edit_failed.connect(self._show_hint)
        self.tool_panel.changed.connect(self._analyse_drawing)
        self.tool_panel.changed.connect(self._show_tool)
        self.image_actions.drawing_loaded.connect(self._on_drawing_loaded)
        self.image_actions.message_posted.connect(self.notification_bar.show_message)
        self._executor.failed.connect(self.notification_bar.show_message)
        self.add_sample_panel.sample_added.connect(self.canvas.setFocus)

    def _set_editing_enabled(self, *, is_enabled: bool) -> None:
        self.canvas.setEnabled(is_enabled)
        self.add_sample_panel.setEnabled(is_enabled)
        for action in (*self.tool_panel.transform_actions, self.image_actions.save_action):
            action.setEnabled(is_enabled)
        if is_enabled and self.isVisible():
            self.canvas.setFocus()

    def _show_compilation_progress(self) -> None:
        if self.result is not None:
            return
        progress_message = self._kernel_loader.format_progress()
        self.canvas.show_placeholder(progress_message)
        if progress_message:
            QTimer.singleShot(PROGRESS_POLL_INTERVAL_MS, self, self._show_compilation_progress)

    def _analyse_drawing(self) -> None:
        if not self.isVisible():
            return
        drawing = self.editor.drawing
        model = self._state.model_store.model
        strictness = self._state.strictness
        is_pen_down = bool(self.editor.gesture_points) and self.editor.tool == Tool.PEN

        def run_analysis() -> DrawingResult:
            self._kernel_loader.load()
            return analyse_with_fast(drawing, model, strictness, is_pen_down=is_pen_down)

        self.tool_panel.update_undo_actions()
        self._executor.submit(run_analysis, self._show_result)

    def _show_result(self, result: DrawingResult) -> None:
        if self.result is None:
            self._set_editing_enabled(is_enabled=True)
        self.result = result
        is_blank = not result.geometries and result.drawing.photograph is None
        hint = EMPTY_HINT if is_blank else ""
        if result.fast_prediction and result.fast_prediction.label is None:
            hint = result.fast_prediction.notice
        self.canvas.show_image(result.pixels, result.drawing.size, result.geometries, hint)
        self._show_rankings(result)
        if result.best_prediction is None:  # otherwise only the labels have changed
            self.target_changed.emit()
        if self._needs_best_prediction(result):
            self._executor.submit(
                partial(analyse_with_best, result, self._state.strictness), self._show_result
            )

    def _show_rankings(self, result: DrawingResult) -> None:
        colour = get_object_colour(1)
        self.fast_bars.hint = "No shape" if result.model.classes else "Add a drawing to a class below"
        self.fast_bars.show_prediction(result.fast_prediction, colour)
        self._fast_label.setText(format_footnote(result.fast_prediction, "as you draw"))
        self.best_bars.show_prediction(result.best_prediction, colour)
        self._best_label.setText(format_footnote(result.best_prediction, "when the pen lifts"))

    def _needs_best_prediction(self, result: DrawingResult) -> bool:
        is_current = result.drawing is self.editor.drawing and result.model is self._state.model_store.model
        is_finished = result.is_final and not self.editor.gesture_points
        can_classify = bool(result.geometries) and Method.BEST in result.model.classifiers
        return is_current and is_finished and can_classify and result.best_prediction is None

    def _show_tool(self) -> None:
        self.canvas.setCursor(TOOL_CURSORS.get(self.editor.tool, Qt.CursorShape.CrossCursor))
        self.status_changed.emit(f"{self.tool_panel.tool_hint}  ·  {NAVIGATION_HELP}")

    def _on_drawing_loaded(self) -> None:
        self.notification_bar.hide()
        self.canvas.zoom_to_fit()
        self._analyse_drawing()

    def _show_hint(self, text: str) -> None:
        self.canvas.hint = text
        self.canvas.update()
