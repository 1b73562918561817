"""The banner over the canvas that reports a poor mask and offers a remedy."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QBoxLayout, QFrame, QHBoxLayout, QVBoxLayout

from shapescope.app.live.background_capture import BackgroundCapture
from shapescope.app.live.canvas import LiveCanvas
from shapescope.app.live.pointer_tools import PointerTools
from shapescope.app.live.segmentation_panel import POLARITY_TITLES, SegmentationPanel
from shapescope.app.state.app_state import AppState
from shapescope.app.state.display_frame import DisplayFrame
from shapescope.app.state.presets import PRESETS
from shapescope.app.widgets.factories import (
    create_action,
    create_label,
    create_text_button,
    create_tool_button,
)
from shapescope.core.mask_diagnostics import MaskIssue
from shapescope.core.segmentation.options import Mode, Polarity

DEBOUNCE_SECONDS = 1.0  # for which an issue must be present, or absent, before the banner follows
RESERVED_WIDTH = 72  # pixels for the margins and the dismiss button
ITEM_SPACING = 6  # pixels
MAX_AREA_RATIO = 5  # "Ignore small pieces" drops objects this many times smaller than the largest
ISSUE_DESCRIPTIONS = {
    MaskIssue.AMBIGUOUS_POLARITY: "Either tone of this mask could be the object.",
    MaskIssue.TOO_MUCH_FOREGROUND: "The mask covers most of the picture.",
    MaskIssue.TOO_MANY_COMPONENTS: "The mask is in dozens of pieces.",
    MaskIssue.CUT_OFF: "The shape is cut off.",
}


class _Remedy(NamedTuple):
    advice: str = ""
    actions: Sequence[QAction] = ()


class MaskIssueBanner(QFrame):
    """Shows the debounced `DisplayFrame.mask_issue`. A dismissed issue stays hidden for that source."""

    preset_selected = Signal(object)  # a `ScenePreset`

    def __init__(
        self,
        state: AppState,
        canvas: LiveCanvas,
        panel: SegmentationPanel,
        pointer_tools: PointerTools,
        background_capture: BackgroundCapture,
    ) -> None:
        super().__init__()
        self.setObjectName("guidance")
        self._state = state
        self._canvas = canvas
        self._panel = panel
        self._pointer_tools = pointer_tools
        self._background_capture = background_capture
        self._latest_issue: MaskIssue | None = None
        self._latest_issue_start = -math.inf  # the timestamp of the frame in which it appeared
        self._reported_issue: MaskIssue | None = None
        self._dismissed_issues: set[MaskIssue | None] = set()
        self._suggested_min_area = 0

        self.label = create_label()
        self.preset_actions = [
            create_action(canvas, preset.title, partial(self.preset_selected.emit, preset), f"Alt+{number}")
            for number, preset in enumerate(PRESETS, 1)
        ]
        self.buttons = [create_text_button(action) for action in self.preset_actions]
        self._ignore_small_action = create_action(
            self, "Ignore small pieces", lambda: panel.min_area_box.setValue(self._suggested_min_area)
        )
        self._polarity_actions = [
            create_action(self, POLARITY_TITLES[polarity], partial(self._set_polarity, polarity))
            for polarity in (Polarity.DARK, Polarity.LIGHT)
        ]
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(14, 6, 6, 6)
        for widget in (self.label, *self.buttons):
            self._layout.addWidget(widget)
        self._layout.addWidget(
            create_tool_button(create_action(self, "Dismiss", self._dismiss_issue), "close")
        )
        # The banner floats over the canvas, so that the image does not move when it appears.
        QVBoxLayout(canvas).addWidget(self, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignHCenter)
        canvas.floating_widgets.append(self)
        state.segmentation_changed.connect(self._clear_issue)
        self.hide()

    def reset_source(self) -> None:
        self._dismissed_issues.clear()
        self._clear_issue()

    def show_issue(
        self, display_frame: DisplayFrame, *, is_video: bool, is_playing: bool, is_suppressed: bool
    ) -> None:
        timestamp = display_frame.frame.timestamp
        if display_frame.mask_issue != self._latest_issue or timestamp < self._latest_issue_start:
            self._latest_issue = display_frame.mask_issue
            self._latest_issue_start = timestamp
        is_stable = not is_playing or timestamp - self._latest_issue_start >= DEBOUNCE_SECONDS
        if is_stable and self._latest_issue != self._reported_issue:
            self._reported_issue = self._latest_issue
            areas = [geometry.tracked_object.shape.area for geometry in display_frame.geometries]
            self._suggested_min_area = 1 + max(areas, default=0) // MAX_AREA_RATIO
            if self._reported_issue:
                self._set_contents(self._reported_issue, is_video=is_video)
        has_issue = self._reported_issue is not None and self._reported_issue not in self._dismissed_issues
        self.setVisible(has_issue and not is_suppressed)
        if self.isVisible():
            self._update_direction()

    def _update_direction(self) -> None:
        """Lay the contents out in a row, or in a column if the canvas is too narrow."""
        widgets = [widget for widget in (self.label, *self.buttons) if not widget.isHidden()]
        row_width = RESERVED_WIDTH + sum(widget.sizeHint().width() + ITEM_SPACING for widget in widgets)
        if row_width <= self._canvas.width():
            self._layout.setDirection(QBoxLayout.Direction.LeftToRight)
        else:
            self._layout.setDirection(QBoxLayout.Direction.TopToBottom)

    def _set_contents(self, issue: MaskIssue, *, is_video: bool) -> None:
        remedy = self._choose_remedy(issue, is_video=is_video)
        self.label.setText(f"{ISSUE_DESCRIPTIONS[issue]} {remedy.advice}".strip())
        for index, button in enumerate(self.buttons):
            has_action = index < len(remedy.actions)
            button.setVisible(has_action)
            if has_action:
                button.removeAction(button.defaultAction())
                button.setDefaultAction(remedy.actions[index])

    def _choose_remedy(self, issue: MaskIssue, *, is_video: bool) -> _Remedy:
        options = self._state.segmentation
        match issue, options.mode:
            case MaskIssue.AMBIGUOUS_POLARITY, _:
                return _Remedy(actions=self._polarity_actions)
            case MaskIssue.CUT_OFF, _ if options.region:
                return _Remedy(actions=[self._panel.clear_region_action])
            case MaskIssue.CUT_OFF, _:
                return _Remedy("Bring all of it into view." if is_video else "")
            case _, Mode.BACKGROUND:
                return _Remedy(actions=[self._background_capture.capture_action])
            case MaskIssue.TOO_MANY_COMPONENTS, _:
                return _Remedy(actions=[self._ignore_small_action])
            case _, Mode.COLOUR:
                return _Remedy(actions=[self._pointer_tools.pick_object_action])
            case _, Mode.SKIN if options.region:
                return _Remedy("Move your hand back.")
            case _, Mode.SKIN:
                return _Remedy(actions=[self._panel.centre_region_action])
        if is_video:
            return _Remedy("What will you show?", self.preset_actions)
        return _Remedy(actions=[self._pointer_tools.cutout_action])

    def _set_polarity(self, polarity: Polarity) -> None:
        self._state.update_segmentation(polarity=polarity)

    def _clear_issue(self) -> None:
        self._latest_issue = None
        self._reported_issue = None
        self.hide()

    def _dismiss_issue(self) -> None:
        self._dismissed_issues.add(self._reported_issue)
        self.hide()
