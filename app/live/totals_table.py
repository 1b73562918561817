"""The table of each class's totals: in view, and across the counting line."""

from collections import Counter
from collections.abc import Mapping
from typing import override

from PySide6.QtGui import QAction

from shapescope.app.live.data_table import Column, Row
from shapescope.app.live.frame_table import FrameTable
from shapescope.app.rendering.counting_line import ARROWS, map_directions
from shapescope.app.state.app_state import AppState
from shapescope.core.classifiers.prediction import UNKNOWN_CAPTION
from shapescope.core.detection.counting_line import Direction
from shapescope.core.events import TotalKey

COUNT_WIDTH = 120  # pixels
CLASS_COLUMN = Column("label", "Class", 220, is_text=True)
IN_VIEW_COLUMN = Column("in_view", "In view", COUNT_WIDTH)
CROSSED_COLUMN = Column("crossed", "Crossed", COUNT_WIDTH)
LAST_PASS_COLUMN = Column("last_pass", "Last pass", COUNT_WIDTH)
PLACEHOLDER = "Nothing to count yet. Show some objects, or draw a line to count those that cross it."
LINE_PLACEHOLDER = "Nothing has crossed the line yet. Play a video, or move an object across it."


class TotalsTable(FrameTable):
    """A row for each class that is in view or has crossed. Directions are named as the picture shows them."""

    def __init__(self, state: AppState, mirror_action: QAction) -> None:
        super().__init__(state, "Totals", [CLASS_COLUMN, IN_VIEW_COLUMN])
        self._mirror_action = mirror_action
        mirror_action.toggled.connect(self.request_refresh)
        state.reporting.line_changed.connect(self.request_refresh)

    @override
    def _refresh_rows(self) -> None:
        counters = self._count_labels()
        rows = []
        for label in set().union(*counters.values()):
            caption = label or UNKNOWN_CAPTION
            counts = [counter[label] for counter in counters.values()]
            rows.append(Row((label,), [caption, *counts], [caption, *(f"{count:,}" for count in counts)]))
        self.placeholder_label.setText(LINE_PLACEHOLDER if self._state.reporting.line else PLACEHOLDER)
        self.set_columns([CLASS_COLUMN, *counters])
        self.show_rows(rows)

    def _count_labels(self) -> dict[Column, Counter[str | None]]:
        display_frame = self._state.display_frame
        geometries = display_frame.geometries if display_frame else []
        labels = (geometry.tracked_object.smoothed_prediction.label for geometry in geometries)
        counters = {IN_VIEW_COLUMN: Counter(labels)}
        if counts := self._state.reporting.line_counts:
            frame_size = display_frame.frame_size if display_frame else (1, 1)
            directions = map_directions(counts.line, frame_size, is_mirrored=self._mirror_action.isChecked())
            counters[CROSSED_COLUMN] = _sum_by_label(counts.totals)
            for shown, source in directions.items():
                column = Column(shown.value, f"{ARROWS[shown]} {shown.capitalize()}", COUNT_WIDTH)
                counters[column] = _sum_by_label(counts.totals, source)
            if counts.previous_totals:
                counters[LAST_PASS_COLUMN] = _sum_by_label(counts.previous_totals)
        return counters


def _sum_by_label(
    totals: Mapping[TotalKey, int], only_direction: Direction | None = None
) -> Counter[str | None]:
    sums: Counter[str | None] = Counter()
    for (label, direction), total in totals.items():
        if only_direction in (None, direction):
            sums[label] += total
    return sums
