"""The dialog that adds an output: a log file, an OSC receiver or a serial port."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import override

from platformdirs import user_documents_path
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QRadioButton,
    QSpinBox,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from shapescope.app.widgets.factories import (
    create_action,
    create_combo_box,
    create_paragraph,
    create_row,
    create_text_button,
)
from shapescope.core import ShapescopeError
from shapescope.core.sinks.output_specs import (
    DEFAULT_BAUD_RATE,
    LOG_SUFFIXES,
    LogSpec,
    OscSpec,
    OutputSpec,
    SerialSpec,
    parse_output,
)

DIALOG_WIDTH = 520  # pixels
DEFAULT_LOG_NAME = "shapescope-log.csv"
DEFAULT_OSC_HOST = "127.0.0.1"
DEFAULT_OSC_PORT = 9000
BAUD_RATES = (9600, 19_200, 38_400, 57_600, DEFAULT_BAUD_RATE, 230_400, 460_800, 921_600)
NO_PORT_HINT = "No serial port was found. Plug the board in and press Refresh, or type the port's name."
PORT_HINT = "Close any serial monitor that uses the port. The rate must be the sketch's."


class _OutputForm(QWidget):
    """The fields of one kind of output."""

    TITLE: str
    REMEDY: str  # for fields that `parse_output` refuses

    def __init__(self, hint: str) -> None:
        super().__init__()
        self.hint_label = create_paragraph(hint, "muted")
        self.form_layout = QFormLayout()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 6, 0, 0)
        layout.addLayout(self.form_layout)
        layout.addWidget(self.hint_label)
        layout.addStretch()

    def build_spec(self, *, is_events_only: bool) -> OutputSpec:
        """Return the fields' values, unvalidated."""
        raise NotImplementedError


class LogForm(_OutputForm):
    """The path of a log."""

    TITLE = "Log file"
    REMEDY = "Give the log a name that ends in .csv or .jsonl."

    def __init__(self) -> None:
        super().__init__("CSV for a spreadsheet, or .jsonl for JSON lines. An existing log is added to.")
        documents_directory = user_documents_path()
        self._directory = documents_directory if documents_directory.is_dir() else Path.home()
        self.path_edit = QLineEdit(str(self._directory / DEFAULT_LOG_NAME))
        self.path_edit.setAccessibleName("File")
        browse_button = create_text_button(create_action(self, "Browse…", self._browse_for_path))
        self.form_layout.addRow("File", create_row(self.path_edit, browse_button))

    @override
    def build_spec(self, *, is_events_only: bool) -> OutputSpec:
        return LogSpec(self._get_path(), is_events_only=is_events_only)

    def _get_path(self) -> Path:
        """Resolve a relative name in the default directory, and make one without a suffix a CSV file."""
        text = self.path_edit.text().strip().strip('"')
        path = self._directory / os.path.expanduser(text)  # noqa: PTH111 - as in `parse_output`
        return path if path.suffix or os.path.isdir(path) else path.with_suffix(LOG_SUFFIXES[0])  # noqa: PTH112

    def _browse_for_path(self) -> None:
        filename, file_filter = QFileDialog.getSaveFileName(
            self,
            "Choose a log file",
            str(self._get_path()),
            "CSV (*.csv);;JSON lines (*.jsonl)",
            options=QFileDialog.Option.DontConfirmOverwrite,  # a log is only appended to
        )
        if filename:
            suffix = ".jsonl" if "jsonl" in file_filter else ".csv"
            self.path_edit.setText(filename if filename.lower().endswith(LOG_SUFFIXES) else filename + suffix)


class OscForm(_OutputForm):
    """The address of an OSC receiver."""

    TITLE = "OSC"
    REMEDY = f"Give the host as a name or an IP address, such as {DEFAULT_OSC_HOST}, without the port."

    def __init__(self) -> None:
        super().__init__(
            f"For Processing, Max, TouchDesigner or Python. {DEFAULT_OSC_HOST} is this computer."
        )
        self.host_edit = QLineEdit(DEFAULT_OSC_HOST)
        self.port_box = QSpinBox(minimum=1, maximum=65_535)
        self.port_box.setValue(DEFAULT_OSC_PORT)
        self.form_layout.addRow("Host", self.host_edit)
        self.form_layout.addRow("Port", self.port_box)

    @override
    def build_spec(self, *, is_events_only: bool) -> OutputSpec:
        return OscSpec(self.host_edit.text().strip(), self.port_box.value(), is_events_only=is_events_only)


class SerialForm(_OutputForm):
    """A listed or typed serial port, and its baud rate."""

    TITLE = "Serial port"
    REMEDY = "Choose a port from the list, or type its name, such as COM3 or /dev/ttyACM0."

    _ports_listed = Signal(object)  # emitted on another thread, with a description for each port's name

    def __init__(self) -> None:
        super().__init__("Looking for serial ports…")
        self.port_box = create_combo_box("Port")
        self.port_box.setEditable(True)
        self.baud_box = create_combo_box("Baud rate", ((f"{rate} baud", rate) for rate in BAUD_RATES))
        self.baud_box.setCurrentIndex(BAUD_RATES.index(DEFAULT_BAUD_RATE))
        refresh_button = create_text_button(create_action(self, "Refresh", self._request_ports))
        self.form_layout.addRow("Port", create_row(self.port_box, refresh_button))
        self.form_layout.addRow("Rate", self.baud_box)
        self._ports_listed.connect(self._show_ports)

    @override
    def build_spec(self, *, is_events_only: bool) -> OutputSpec:
        text = self.port_box.currentText()
        port_name = self.port_box.itemData(self.port_box.findText(text)) or text.strip()
        return SerialSpec(port_name, self.baud_box.currentData(), is_events_only=is_events_only)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._request_ports()

    def _request_ports(self) -> None:
        """List the ports in a thread, since Bluetooth drivers can take seconds."""

        def post_ports() -> None:
            ports = _list_serial_ports()
            with suppress(RuntimeError):  # the window has been destroyed meanwhile
                self._ports_listed.emit(ports)

        threading.Thread(target=post_ports, name="serial ports", daemon=True).start()

    def _show_ports(self, descriptions: dict[str, str]) -> None:
        previous_text = self.port_box.currentText()
        was_typed = self.port_box.findText(previous_text) < 0
        self.port_box.clear()
        for name, description in descriptions.items():
            self.port_box.addItem(f"{name} – {description}" if description else name, name)
        if previous_text and (was_typed or self.port_box.findText(previous_text) >= 0):
            self.port_box.setCurrentText(previous_text)
        self.hint_label.setText(PORT_HINT if descriptions else NO_PORT_HINT)


class OutputDialog(QDialog):
    """Passes a spec to `add_output`, and stays open with the message if that raises `ShapescopeError`."""

    def __init__(self, parent: QWidget, add_output: Callable[[OutputSpec], object]) -> None:
        super().__init__(parent)
        self._add_output = add_output
        self.log_form = LogForm()
        self.osc_form = OscForm()
        self.serial_form = SerialForm()
        self._forms = (self.log_form, self.osc_form, self.serial_form)
        self.tab_bar = QTabBar(expanding=False, drawBase=False)
        self.frames_button = QRadioButton("Every &frame: all objects in view")
        self.events_button = QRadioButton(
            "Only &events: an object appears, changes its name, crosses or leaves"
        )
        self.error_label = create_paragraph(style="error")
        self._create_layout()
        self.setWindowTitle("Add an output")
        self.frames_button.setChecked(True)

    @override
    def accept(self) -> None:
        try:
            self._add_output(self._build_spec())
        except ShapescopeError as error:
            self.error_label.setText(str(error))
        else:
            super().accept()

    @override
    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.error_label.clear()

    def _build_spec(self) -> OutputSpec:
        """Validate the fields by parsing their URL, so that a copied command accepts every output."""
        form = self._forms[self.tab_bar.currentIndex()]
        try:
            return parse_output(str(form.build_spec(is_events_only=self.events_button.isChecked())))
        except ShapescopeError:
            raise ShapescopeError(form.REMEDY) from None

    def _create_layout(self) -> None:
        form_stack = QStackedWidget()
        for form in self._forms:
            self.tab_bar.addTab(form.TITLE)
            form_stack.addWidget(form)
        self.tab_bar.currentChanged.connect(form_stack.setCurrentIndex)
        self.tab_bar.currentChanged.connect(self.error_label.clear)
        button_box = QDialogButtonBox()
        button_box.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        button_box.addButton("Add", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        button_box.accepted.connect(self.accept)
        button_box.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(16, 8, 16, 14)
        for widget in (
            self.tab_bar,
            form_stack,
            create_paragraph("What to send", "heading"),
            self.frames_button,
            self.events_button,
            self.error_label,
            button_box,
        ):
            layout.addWidget(widget)
        self.setMinimumWidth(DIALOG_WIDTH)


def _list_serial_ports() -> dict[str, str]:
    """Return a description for each port's name, with USB devices first. No port is opened."""
    from serial.tools import list_ports

    ports = sorted(list_ports.comports(), key=lambda port: (port.vid is None, port))
    return {port.device: "" if port.description == "n/a" else port.description for port in ports}
