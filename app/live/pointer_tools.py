"""Turns gestures on the canvas into segmentation options: clicks, a region, colours or a GrabCut prompt.

It also sets the counting line.
"""

from enum import Enum, auto
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction

from shapescope.app.live.canvas import Gesture, LiveCanvas
from shapescope.app.live.segmentation_panel import SegmentationPanel
from shapescope.app.state.app_state import AppState
from shapescope.app.widgets.factories import create_action, create_tool_button
from shapescope.core import CountingLine, Shape
from shapescope.core.segmentation.modes.colour import pick_colours
from shapescope.core.segmentation.options import Click, GrabCutPrompt, GrabCutStroke, Mode, Region
from shapescope.core.sources.base import Frame
from shapescope.core.utils.array_types import Points

CORRECTION_HINT = "Drag over what is missing. Right-drag or Shift-drag over what does not belong. Esc ends."
SCALE_HINT = "Drag along something of known length, or click a coin."
COUNTING_HINT = "Drag a line across the path of the objects. Each one that crosses it is counted."


class _Tool(Enum):
    PICK_OBJECT = auto()
    PICK_BACKDROP = auto()
    CUTOUT = auto()
    SCALE = auto()  # `ScaleCalibration` handles its gestures
    COUNTING_LINE = auto()


class PointerTools(QObject):
    """Holds the active tool. With none, a click adds or removes an object and a box sets the region."""

    hint_changed = Signal()
    pause_requested = Signal()

    def __init__(self, state: AppState, canvas: LiveCanvas, panel: SegmentationPanel) -> None:
        super().__init__(canvas)
        self._state = state
        self._canvas = canvas
        self._frame: Frame | None = None
        self._tool: _Tool | None = None
        self._mode: Mode | None = None
        self._actions: dict[_Tool, QAction] = {}
        self.pick_object_action = self._add_tool(_Tool.PICK_OBJECT, "Pick &object", "O")
        self.pick_backdrop_action = self._add_tool(_Tool.PICK_BACKDROP, "Pick back&drop", "Shift+O")
        self.cutout_action = self._add_tool(_Tool.CUTOUT, "C&ut out of a still", "X")
        self.scale_action = self._add_tool(_Tool.SCALE, "Set the &scale", "K")
        self.line_action = self._add_tool(_Tool.COUNTING_LINE, "&Draw a counting line", "D")
        self.clear_line_action = create_action(
            canvas, "Clear the li&ne", partial(state.reporting.set_line, None), "Shift+D"
        )
        self.reset_totals_action = create_action(
            canvas, "&Reset the totals", state.reporting.reset_totals, "0"
        )
        self.line_action.setIconText("Draw a line")
        self.reset_totals_action.setIconText("Reset")
        self.clear_line_action.setIconText("Clear line")
        panel.add_mode_button(self.pick_object_action, Mode.COLOUR)
        panel.add_mode_button(self.pick_backdrop_action, Mode.COLOUR)
        panel.header_layout.insertWidget(2, create_tool_button(self.cutout_action, "content-cut"))

        state.segmentation_changed.connect(self._on_segmentation_changed)
        canvas.box_drawn.connect(self._apply_box)
        canvas.stroke_drawn.connect(self._apply_stroke)
        canvas.background_clicked.connect(self._add_object)
        canvas.removal_requested.connect(self.remove_object)
        canvas.counting_line_dragged.connect(self._apply_counting_line)
        state.reporting.line_changed.connect(self._update_line_actions)
        self._update_line_actions()
        self._on_segmentation_changed()

    @property
    def has_active_tool(self) -> bool:
        return self._tool is not None

    @property
    def hint(self) -> str:
        match self._tool:
            case None:
                return ""
            case _Tool.PICK_OBJECT:
                return "Click or drag on the object."
            case _Tool.PICK_BACKDROP:
                return "Click or drag on the backdrop."
            case _Tool.SCALE:
                return SCALE_HINT
            case _Tool.COUNTING_LINE:
                return COUNTING_HINT
            case _Tool.CUTOUT:
                return CORRECTION_HINT if self._state.segmentation.cutout else "Drag a box round the object."

    def set_frame(self, frame: Frame | None) -> None:
        """Expire a GrabCut prompt with its frame, and clicks with their still or video."""
        is_new_frame = frame is not self._frame
        is_cutout_expired = is_new_frame and self._state.segmentation.cutout is not None
        self._frame = frame
        if is_new_frame and (frame is None or frame.is_still):
            self._clear_clicks()
        if self._tool is _Tool.CUTOUT and (frame is None or is_cutout_expired):
            self._set_tool(None)

    def remove_object(self, shape: Shape) -> None:
        x, y = shape.centroid.tolist()
        self._append_click(Click(x, y, shape.box))

    def cancel_operation(self) -> bool:
        """Cancel a line's drag, the tool, or else all clicks. Return whether there was anything to cancel."""
        if self._canvas.cancel_line_drag():
            return True
        if self.has_active_tool:
            self._set_tool(None)
            return True
        has_clicks = bool(self._state.segmentation.clicks)
        self._clear_clicks()
        return has_clicks

    def _add_tool(self, tool: _Tool, text: str, shortcut: str) -> QAction:
        action = create_action(self._canvas, text, partial(self._toggle_tool, tool), shortcut, checked=False)
        self._actions[tool] = action
        return action

    def _toggle_tool(self, tool: _Tool) -> None:
        self._set_tool(None if tool is self._tool else tool)

    def _set_tool(self, active_tool: _Tool | None) -> None:
        self._tool = active_tool
        for tool, action in self._actions.items():
            action.setChecked(tool is active_tool)
        if active_tool is _Tool.CUTOUT:
            self.pause_requested.emit()
        if self._state.segmentation.cutout:
            self._state.update_segmentation(cutout=None)
        self._update_canvas()

    def _on_segmentation_changed(self) -> None:
        options = self._state.segmentation
        self._canvas.segmentation = options
        if options.mode != self._mode:
            self._mode = options.mode
            needs_colours = options.mode == Mode.COLOUR and not options.colours
            self._set_tool(_Tool.PICK_OBJECT if needs_colours else None)
        self._update_canvas()

    def _update_canvas(self) -> None:
        needs_cutout_box = self._tool is _Tool.CUTOUT and not self._state.segmentation.cutout
        if self._tool is _Tool.SCALE:
            self._canvas.gesture = Gesture.LINE
        elif self._tool is _Tool.COUNTING_LINE:
            self._canvas.gesture = Gesture.COUNTING_LINE
        else:
            self._canvas.gesture = Gesture.BOX if self._tool is None or needs_cutout_box else Gesture.STROKE
        self._canvas.is_line_editable = self._tool is None
        self._canvas.setCursor(Qt.CursorShape.CrossCursor if self._tool else Qt.CursorShape.ArrowCursor)
        self.hint_changed.emit()

    def _apply_counting_line(self, line: CountingLine) -> None:
        self._state.reporting.set_line(line)
        if self._tool is _Tool.COUNTING_LINE:
            self._set_tool(None)

    def _update_line_actions(self) -> None:
        for action in (self.clear_line_action, self.reset_totals_action):
            action.setEnabled(self._state.reporting.line is not None)

    def _add_object(self, point: Points) -> None:
        if self._tool is None:
            self._append_click(Click(*point.tolist()))

    def _append_click(self, click: Click) -> None:
        self._state.update_segmentation(clicks=(*self._state.segmentation.clicks, click))

    def _clear_clicks(self) -> None:
        if self._state.segmentation.clicks:
            self._state.update_segmentation(clicks=())

    def _apply_box(self, corners: Points) -> None:
        if self._tool is _Tool.CUTOUT:
            self.pause_requested.emit()
            self._state.update_segmentation(cutout=GrabCutPrompt(corners))
        else:
            fractions = np.clip((corners + 0.5) / self._canvas.get_view_transform().size, 0, 1)
            self._state.update_segmentation(region=Region(*fractions.ravel().tolist()))

    def _apply_stroke(self, stroke: GrabCutStroke) -> None:
        if cutout := self._state.segmentation.cutout:
            self._state.update_segmentation(cutout=GrabCutPrompt(cutout.corners, (*cutout.strokes, stroke)))
        elif self._frame:
            colours = pick_colours(self._frame.image, stroke.points)
            is_backdrop = self._tool is _Tool.PICK_BACKDROP
            self._state.update_segmentation(mode=Mode.COLOUR, colours=colours, backdrop=is_backdrop)
            self._set_tool(None)
