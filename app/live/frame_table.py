"""The base class of the tables that follow the displayed frame."""

from collections.abc import Sequence
from typing import override

from PySide6.QtGui import QHideEvent, QShowEvent

from shapescope.app.live.data_table import Column, DataTable
from shapescope.app.state.app_state import AppState
from shapescope.app.widgets.throttle import Throttle

REFRESH_INTERVAL_MS = 250  # figures that change faster are unreadable


class FrameTable(DataTable):
    """A table that is refreshed a few times a second, and observes no frames while it is hidden."""

    def __init__(self, state: AppState, title: str, columns: Sequence[Column]) -> None:
        super().__init__(title, columns)
        self._state = state
        self._throttle = Throttle(self, self._refresh_rows)
        self._throttle.setInterval(REFRESH_INTERVAL_MS)

    def request_refresh(self) -> None:
        if self.isVisible():
            self._throttle()

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._state.frame_changed.connect(self.request_refresh, unique=True)
        self._refresh_rows()

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        self._state.frame_changed.disconnect(self.request_refresh)
        self._throttle.stop()

    def _refresh_rows(self) -> None:
        raise NotImplementedError
