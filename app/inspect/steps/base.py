"""The base classes of Inspect's steps and of their controls."""

from collections.abc import Callable
from typing import Any, ClassVar

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QAbstractSlider, QVBoxLayout, QWidget

from shapescope.app.inspect.charts import Chart
from shapescope.app.inspect.legend import LegendEntry
from shapescope.app.inspect.palette import Palette
from shapescope.app.inspect.scene_painter import ScenePainter
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.core.utils.array_types import Points

type FieldChanges = dict[str, Any]  # new values for fields of `InspectViewState`
type ChangeCallback = Callable[..., None]  # takes `FieldChanges` as keyword arguments

HIT_RADIUS = 14  # screen pixels within which the pointer hits a point


class StepControls(QWidget):
    """A step's widgets in the side panel, which report the user's input through `on_change`."""

    def __init__(self, on_change: ChangeCallback) -> None:
        super().__init__()
        self._on_change = on_change
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(6)

    def show_view_state(self, view_state: InspectViewState) -> None:
        """Update the widgets without calling `on_change`."""


class Step:
    """One tab of Inspect. A step holds no state, so one instance serves all canvases and exports."""

    TITLE: ClassVar[str]
    DESCRIPTION: ClassVar[str]
    DEFAULT_LAYERS: ClassVar[frozenset[str]] = frozenset({"mask", "outline"})  # visible by default
    USES_FRAGMENTS: ClassVar[bool] = False  # if so, the step differs between `best` and `bscp`
    FOLLOWS_POINTER: ClassVar[bool] = False  # if so, the canvas repaints whenever the mouse moves
    CONTROLS_CLASS: ClassVar[type[StepControls]] = StepControls

    def get_rotation(self, view_state: InspectViewState) -> float | None:
        """Return the clockwise rotation of the view in radians, or None if this step never rotates it."""
        return None

    def paint_markers(self, scene: ScenePainter, view_state: InspectViewState) -> None:
        """Paint on top of the layers."""

    def build_legend(self, view_state: InspectViewState, palette: Palette) -> list[LegendEntry]:
        return []

    def build_charts(self, view_state: InspectViewState) -> list[Chart]:
        return []

    def handle_click(self, view_state: InspectViewState, point: Points, hit_radius: float) -> FieldChanges:
        """Return the changes that a click requests. `point` and `hit_radius` are in image pixels."""
        return {}


def update_slider(slider: QAbstractSlider, maximum: int, value: int) -> None:
    """Set the range, from 0 to `maximum`, and the value without emitting signals."""
    with QSignalBlocker(slider):
        slider.setRange(0, maximum)
        slider.setValue(value)
