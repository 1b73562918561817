"""The table of outputs and their states, with the actions that add and remove them."""

from functools import cached_property
from typing import TYPE_CHECKING, override

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QShowEvent

from shapescope.app.live.data_table import CellValue, Column, DataTable, Row
from shapescope.app.rendering.colours import GREY, OBJECT_COLOURS
from shapescope.app.state.app_state import AppState
from shapescope.app.widgets.factories import create_action, create_icon_button
from shapescope.app.widgets.icons import get_icon
from shapescope.app.widgets.text_formatting import format_count
from shapescope.core.sinks.output_specs import LogSpec, OscSpec, OutputSpec, SerialSpec
from shapescope.core.sinks.queued import OutputState, OutputStatus
from shapescope.core.sources.registry import format_source_name

if TYPE_CHECKING:
    from shapescope.app.live.output_dialog import OutputDialog

POLL_INTERVAL_MS = 500
COLUMNS = (
    Column("output", "Output", 350, is_text=True),
    Column("sends", "Sends", 100, is_text=True),
    Column("state", "State", 100, is_text=True),
    Column("sent", "Sent", 80, is_text=True),
    Column("dropped", "Dropped", 80, is_text=True),
    Column("last_error", "Last error", is_text=True),
)
TOO_SLOW_STATE = "too slow"  # connected, but its queue has overflowed since the previous poll
STATE_COLOURS: dict[str, QColor] = {
    OutputState.CONNECTING: GREY,
    OutputState.CONNECTED: QColor(OBJECT_COLOURS[2]),
}
PROBLEM_COLOUR = QColor(OBJECT_COLOURS[1])
PLACEHOLDER = (
    "Nothing is being sent. Add an output to log the results to a file, or to send them to another program "
    "or an Arduino. No picture is ever sent."
)


class OutputTable(DataTable):
    """Polls the outputs while there are any. `summary_button` shows their state while the table is hidden."""

    def __init__(self, state: AppState) -> None:
        super().__init__("Outputs", COLUMNS)
        self._state = state
        self._previous_statuses: dict[OutputSpec, OutputStatus] = {}
        self.add_action = create_action(self, "&Add an output…", lambda: self.dialog.open())
        self.remove_action = create_action(self, "Remove", self._remove_selected_output)
        self.header_actions = [self.add_action, self.remove_action]
        self.summary_button = create_icon_button("export-variant", "Show the outputs")
        self.summary_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.placeholder_label.setText(PLACEHOLDER)
        self._poll_timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self._refresh_statuses)
        state.reporting.outputs_changed.connect(self._refresh_statuses)
        self._refresh_statuses()

    @cached_property
    def dialog(self) -> OutputDialog:
        from shapescope.app.live.output_dialog import OutputDialog

        return OutputDialog(self.window(), self._add_output)

    def stop(self) -> None:
        self._poll_timer.stop()

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_statuses()

    def _add_output(self, spec: OutputSpec) -> None:
        names = [format_source_name(self._state.source_spec), *self._state.model_store.model.classes]
        self._state.reporting.add_output(spec, names)
        self.select_key(spec, should_scroll=True)

    def _remove_selected_output(self) -> None:
        for spec in self._state.reporting.get_output_statuses():
            if spec == self.selected_key:
                self._state.reporting.remove_output(spec)

    def _refresh_statuses(self) -> None:
        statuses = self._state.reporting.get_output_statuses()
        states = {
            spec: _get_state(status, self._previous_statuses.get(spec, status))
            for spec, status in statuses.items()
        }
        self._previous_statuses = statuses
        if statuses:
            self._poll_timer.start()
        else:
            self._poll_timer.stop()
        if self.selected_key not in statuses:
            self.selected_key = next(iter(statuses), None)
        self.remove_action.setEnabled(bool(statuses))
        self._show_summary(list(states.values()))
        if self.isVisible():
            self.show_rows([_build_row(spec, status, states[spec]) for spec, status in statuses.items()])

    def _show_summary(self, states: list[str]) -> None:
        problems = [state for state in states if state not in STATE_COLOURS]
        text = format_count(len(states), "output")
        if problems:
            text += f": {problems.count(problems[0])} {problems[0]}" if states[1:] else f": {problems[0]}"
        self.summary_button.setVisible(bool(states))
        if states and text != self.summary_button.text():
            self.summary_button.setText(text)
            self.summary_button.setIcon(get_icon("alert" if problems else "export-variant"))


def _get_state(status: OutputStatus, previous: OutputStatus) -> str:
    is_connected = status.state == previous.state == OutputState.CONNECTED
    return TOO_SLOW_STATE if is_connected and status.dropped_count > previous.dropped_count else status.state


def _build_row(spec: OutputSpec, status: OutputStatus, state: str) -> Row:
    values: list[CellValue] = [
        _describe_destination(spec),
        "Only events" if spec.is_events_only else "Every frame",
        state.capitalize(),
        status.sent_count,
        status.dropped_count,
        status.last_error or "",
    ]
    texts = [f"{value:,}" if isinstance(value, int) else str(value) for value in values]
    return Row(spec, values, texts, STATE_COLOURS.get(state, PROBLEM_COLOUR))


def _describe_destination(spec: OutputSpec) -> str:
    match spec:
        case LogSpec():
            return f"Log {spec.path.name}, in {spec.path.parent}"
        case OscSpec():
            return f"OSC to {spec.host}, port {spec.port}"
        case SerialSpec():
            return f"Serial port {spec.port_name}, {spec.baud_rate:,} baud"
