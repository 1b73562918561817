"""Modal dialogs and the wait cursor."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

ButtonRole = QMessageBox.ButtonRole


def ask_question(
    parent: QWidget, question: str, yes_text: str, no_text: str | None = None, cancel_text: str = "Cancel"
) -> bool | None:
    """Return True for the `yes_text` button, False for the `no_text` button, and None if the user cancels."""
    dialog = QMessageBox(QMessageBox.Icon.Question, "Shapescope", question, parent=parent)
    dialog.setTextFormat(Qt.TextFormat.PlainText)
    yes_button = dialog.addButton(yes_text, ButtonRole.AcceptRole)
    dialog.setDefaultButton(yes_button)
    if no_text:
        dialog.addButton(no_text, ButtonRole.DestructiveRole)
    cancel_button = dialog.addButton(cancel_text, ButtonRole.RejectRole)
    dialog.setEscapeButton(cancel_button)
    dialog.exec()
    dialog.deleteLater()
    if dialog.clickedButton() in (cancel_button, None):
        return None
    return dialog.clickedButton() is yes_button


def ask_save_path(parent: QWidget, title: str, default_path: Path, file_type: str) -> Path | None:
    """Return a path with the suffix of `default_path`, or None if the user cancels."""
    suffix = default_path.suffix
    filename, _ = QFileDialog.getSaveFileName(parent, title, str(default_path), f"{file_type} (*{suffix})")
    if not filename:
        return None
    if filename.lower().endswith(suffix):
        return Path(filename)
    # The dialog has confirmed overwriting only for the name without the suffix.
    path = Path(filename + suffix)
    if path.exists() and not ask_question(parent, f"{path.name} exists. Replace it?", "Replace"):
        return None
    return path


def make_file_filter(file_type: str, suffixes: Iterable[str]) -> str:
    patterns = " ".join(f"*{suffix}" for suffix in sorted(suffixes))
    return f"{file_type} ({patterns});;All files (*)"


@contextmanager
def show_wait_cursor() -> Iterator[None]:
    QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
    try:
        yield
    finally:
        QApplication.restoreOverrideCursor()
