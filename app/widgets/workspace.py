"""The base class of the four workspaces: their interface to the main window, and their layout."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMenu, QScrollArea, QVBoxLayout, QWidget

from shapescope.app.state.app_state import AppState
from shapescope.app.widgets.factories import create_action
from shapescope.app.widgets.notification_bar import NotificationBar
from shapescope.app.widgets.preferences import Control
from shapescope.core import Sample, Shape
from shapescope.core.utils.array_types import ImageArray

type MenuGroups = Sequence[Sequence[QAction | QMenu]]  # the items of one menu; separators divide the groups


class InspectionTarget(NamedTuple):
    """A shape to open in the Inspect workspace."""

    shape: Shape
    image: ImageArray | None  # in which the shape was found
    title: str = ""

    @classmethod
    def from_sample(cls, sample: Sample) -> InspectionTarget:
        return cls(sample.decode_shape(), None, f"A sample of {sample.label}: {sample.group}")


def get_selection_loader(state: AppState) -> Callable[[], InspectionTarget] | None:
    """Return a loader for the object that is selected in the current frame, if there is one."""
    if state.selected_object is None or state.display_frame is None:
        return None
    frame = state.display_frame.frame
    return partial(InspectionTarget, state.selected_object.shape, frame.image, frame.name)


class Workspace(QWidget):
    """One tab of the main window. Workspaces share data through `AppState`, and never import each other."""

    TITLE: ClassVar[str]
    SIDE_PANEL_WIDTH: ClassVar[int] = 340  # pixels
    SHOWS_SOURCE: ClassVar[bool] = False  # if not, analysis is suspended while this workspace is active
    HAS_OVERLAY: ClassVar[bool] = True  # whether the View menu lists the overlay's layers

    status_changed = Signal(str)
    inspection_requested = Signal()  # for the target of `get_target_loader`
    target_changed = Signal()  # the result of `get_target_loader`, other than through `AppState`

    def __init__(self) -> None:
        super().__init__()
        self.notification_bar = NotificationBar()
        self.inspect_action = create_action(self, "&Inspect", self.inspection_requested.emit, "I")
        self.side_panel = QScrollArea(widgetResizable=True)

    def get_menus(self) -> dict[str, MenuGroups]:
        """Return the menus, by title, that are merged with the window's while this workspace is active."""
        return {}

    def get_persistent_controls(self) -> dict[str, Control]:
        """Return the controls whose values are saved between runs, by QSettings key."""
        return {}

    def inherit_from(self, previous: Workspace) -> None:
        """Take over context from `previous`, which is still active."""

    def activate(self) -> None:
        """Handle becoming the visible workspace."""

    def deactivate(self) -> None:
        """Handle being replaced by another workspace."""

    def handle_drop(self, paths: list[Path], global_position: QPoint) -> None:
        """Handle files that were dropped at `global_position`, in screen coordinates."""

    def get_target_loader(self) -> Callable[[], InspectionTarget] | None:
        """Return a loader for the selected shape. It may call kernels, so it runs off the GUI thread."""
        return None

    def cancel_operation(self) -> bool:
        """Cancel the operation in progress, and return whether there was one."""
        return False

    def set_presentation_mode(self, *, is_enabled: bool) -> None:
        """Handle the window entering or leaving full screen."""

    def stop(self) -> None:
        """Stop background work, because the window is closing."""

    def build_layout(self, main_widgets: Mapping[QWidget, int], side_widgets: Mapping[QWidget, int]) -> None:
        """Fill the main column and the side panel from the top. Each widget maps to its stretch factor."""
        self._fill_side_panel(side_widgets)
        main_column = QVBoxLayout()
        main_column.addWidget(self.notification_bar)
        for widget, stretch in main_widgets.items():
            main_column.addWidget(widget, stretch)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(main_column, 1)
        layout.addWidget(self.side_panel)

    def _fill_side_panel(self, widgets: Mapping[QWidget, int]) -> None:
        contents = QWidget()
        column = QVBoxLayout(contents)
        column.setContentsMargins(14, 10, 14, 8)
        column.setSpacing(10)
        for widget, stretch in widgets.items():
            column.addWidget(widget, stretch)
        self.side_panel.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.side_panel.setFixedWidth(self.SIDE_PANEL_WIDTH)
        self.side_panel.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.side_panel.setWidget(contents)
        contents.setMinimumWidth(1)  # rows shrink instead of extending under the scroll bar
