"""Lets two workspaces show the same widgets in turn, without importing each other."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QVBoxLayout, QWidget

from shapescope.app.widgets.notification_bar import NotificationBar
from shapescope.app.widgets.workspace import MenuGroups


class FlagSetter(Protocol):
    """A method that turns one feature of a widget on or off."""

    def __call__(self, *, is_enabled: bool) -> None: ...


class SourcePreview(NamedTuple):
    """The widgets and actions of Live that the main window passes to Teach."""

    canvas: QWidget
    option_panels: Sequence[QWidget]
    notification_bar: NotificationBar  # receives the messages about the source
    mirror_action: QAction
    next_object_action: QAction
    segment_menu: MenuGroups
    cancel_pointer_operation: Callable[[], bool]  # returns whether there was one
    set_selection_boxed: FlagSetter
    set_recording_samples: FlagSetter  # shows the recording indicator


class SharedWidgetHost(QWidget):
    """A container that reparents its widgets on request, since a widget has only one parent at a time."""

    def __init__(self, *widgets: QWidget) -> None:
        super().__init__()
        self._widgets = widgets
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(10)

    def acquire_widgets(self) -> None:
        for widget in self._widgets:
            self._layout.addWidget(widget)
