"""The light and dark themes, as a Qt palette and a style sheet."""

from importlib import resources
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

# The keys are the placeholders in assets/style.qss.
LIGHT_COLOURS = {
    "window": "#f3f4f7", "base": "#ffffff", "text": "#1c2029", "muted": "#5f6879",
    "line": "#d6dae2", "accent": "#1f6fb5", "notice": "#fff3d1", "record": "#c92a21",
}  # fmt: skip
DARK_COLOURS = {
    "window": "#1b1e26", "base": "#272b36", "text": "#e8eaf0", "muted": "#9aa3b5",
    "line": "#363c4a", "accent": "#6cb8ee", "notice": "#40361a", "record": "#ff7a70",
}  # fmt: skip
ColorRole = QPalette.ColorRole
PALETTE_ROLES = {
    "window": (ColorRole.Window,),
    "base": (ColorRole.Base, ColorRole.Button, ColorRole.ToolTipBase, ColorRole.HighlightedText),
    "text": (ColorRole.Text, ColorRole.WindowText, ColorRole.ButtonText, ColorRole.ToolTipText),
    "muted": (ColorRole.PlaceholderText,),
    "accent": (ColorRole.Highlight, ColorRole.Accent),
}


def is_system_theme_dark() -> bool:
    """Return whether the desktop prefers a dark theme, or states no preference."""
    return QApplication.styleHints().colorScheme() != Qt.ColorScheme.Light


def apply_theme(window: QWidget, *, is_dark: bool) -> None:
    colours = DARK_COLOURS if is_dark else LIGHT_COLOURS
    palette = QPalette(QColor(colours["base"]), QColor(colours["window"]))
    for name, roles in PALETTE_ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(colours[name]))
    for role in PALETTE_ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours["muted"]))
    if QApplication.style().name() != "fusion":  # setting it polishes every widget again
        QApplication.setStyle("Fusion")
    QApplication.setPalette(palette)
    template = (resources.files("shapescope.assets") / "style.qss").read_text(encoding="utf-8")
    window.setStyleSheet(Template(template).substitute(colours))
