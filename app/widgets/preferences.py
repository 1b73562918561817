"""Saves and restores the window's geometry and the values of its controls."""

from collections.abc import Mapping

from platformdirs import user_config_path
from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QSlider, QTabBar, QWidget

type Control = QAction | QSlider | QComboBox | QTabBar

MAX_CONTROL_VALUE = 999  # a larger saved value is corrupt, and could overflow Qt's int


def open_settings() -> QSettings:
    return QSettings(str(user_config_path("shapescope") / "window.ini"), QSettings.Format.IniFormat)


def save_preferences(window: QWidget, controls: Mapping[str, Control]) -> None:
    settings = open_settings()
    settings.setValue("geometry", window.saveGeometry())
    for key, control in controls.items():
        settings.setValue(key, _get_control_value(control))
    settings.sync()


def restore_geometry(window: QWidget) -> None:
    geometry = open_settings().value("geometry")
    if isinstance(geometry, QByteArray):
        window.restoreGeometry(geometry)


def restore_controls(controls: Mapping[str, Control]) -> None:
    """Set each control to its saved value, emitting its signals. Missing and invalid values are skipped."""
    settings = open_settings()
    for key, control in controls.items():
        text = str(settings.value(key))
        if text.isdecimal() and int(text) <= MAX_CONTROL_VALUE:
            _set_control_value(control, int(text))


def _get_control_value(control: Control) -> int:
    match control:
        case QAction():
            return int(control.isChecked())
        case QSlider():
            return control.value()
        case _:
            return control.currentIndex()


def _set_control_value(control: Control, value: int) -> None:
    match control:
        case QAction():
            if control.isChecked() != bool(value):
                control.trigger()
        case QSlider():
            control.setValue(value)
        case _ if value < control.count():
            control.setCurrentIndex(value)
