"""Sets `AppState.scale` from a dragged line or a clicked coin, whose real size the user types."""

import math

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QInputDialog

from shapescope.app.live.canvas import LiveCanvas
from shapescope.app.live.pointer_tools import PointerTools
from shapescope.app.state.app_state import AppState
from shapescope.app.widgets.factories import create_action
from shapescope.core import Shape
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.utils.array_types import Points

MIN_COIN_ASPECT_RATIO = 0.93  # its width over its length
MIN_COIN_CIRCULARITY = 0.85
LENGTH_RANGE = (0.001, 1_000_000)  # millimetres
LENGTH_DECIMALS = 3
DEFAULT_LENGTH = 25.0  # millimetres
MAX_ASPECT_RATIO_CHANGE = 0.02  # relative; beyond it, a camera has cropped its view
MAT_MESSAGE = "The mat is in view, and gives the scale itself. Remove it to set a scale of your own."
NOT_ROUND_MESSAGE = (
    "That is not a whole, round object seen from above: click a coin, or drag along a known length."
)
CROPPED_MESSAGE = (
    "The picture's proportions have changed. The scale assumes that its shorter side shows the same view: "
    "check it on something of known size."
)


class ScaleCalibration(QObject):
    """Asks for the size of what the scale tool has marked, and provides the action that clears the scale."""

    message_posted = Signal(str)

    def __init__(self, state: AppState, canvas: LiveCanvas, pointer_tools: PointerTools) -> None:
        super().__init__(canvas)
        self._state = state
        self._canvas = canvas
        self._pointer_tools = pointer_tools
        self._previous_length = DEFAULT_LENGTH
        self._previous_frame_size: tuple[int, int] | None = None
        self.clear_action = create_action(
            canvas, "C&lear the scale", lambda: state.set_scale(None), "Shift+K"
        )
        canvas.line_drawn.connect(self._calibrate_from_line)
        canvas.reference_clicked.connect(self._calibrate_from_coin)
        state.scale_changed.connect(self._update_action)
        state.frame_changed.connect(self._check_aspect_ratio)
        self._update_action()

    def _calibrate_from_line(self, ends: Points) -> None:
        if not self._report_mat():
            self._ask_length("Length of the line, in millimetres:", math.dist(*ends))

    def _calibrate_from_coin(self, shape: Shape) -> None:
        if self._report_mat():
            return
        pixels = shape.filled.measure(1)
        is_round = pixels.width > MIN_COIN_ASPECT_RATIO * pixels.length
        if is_round and pixels.circularity > MIN_COIN_CIRCULARITY and not shape.cut_off:
            self._ask_length("Diameter of the coin, in millimetres:", pixels.equivalent_diameter)
        else:
            self.message_posted.emit(NOT_ROUND_MESSAGE)

    def _report_mat(self) -> bool:
        """Return whether the mat overrides any scale of the user's. If so, say that and end the tool."""
        display_frame = self._state.display_frame
        if not (display_frame and display_frame.mat and display_frame.mat.is_accurate):
            return False
        self._pointer_tools.cancel_operation()
        self.message_posted.emit(MAT_MESSAGE)
        return True

    def _ask_length(self, prompt: str, pixel_length: float) -> None:
        frame_size = self._canvas.image_size  # frames keep arriving while the dialog is open
        length, is_accepted = QInputDialog.getDouble(
            self._canvas, "Set the scale", prompt, self._previous_length, *LENGTH_RANGE, LENGTH_DECIMALS
        )
        if is_accepted:
            self._previous_length = length
            self._state.set_scale(ManualScale(length / pixel_length, frame_size))
        if self._pointer_tools.has_active_tool:
            self._pointer_tools.cancel_operation()

    def _update_action(self) -> None:
        self.clear_action.setEnabled(self._state.scale is not None)

    def _check_aspect_ratio(self) -> None:
        scale = self._state.scale
        display_frame = self._state.display_frame
        if display_frame is None or display_frame.frame_size == self._previous_frame_size:
            return
        size = self._previous_frame_size = display_frame.frame_size
        if scale and scale.frame_size:
            ratios = [max(sides) / min(sides) for sides in (size, scale.frame_size)]
            if not math.isclose(*ratios, rel_tol=MAX_ASPECT_RATIO_CHANGE):
                self.message_posted.emit(CROPPED_MESSAGE)
