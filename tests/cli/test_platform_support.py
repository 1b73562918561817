"""Advice, process priority and key names on each platform, with fakes."""

import platform
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from PySide6.QtGui import QKeySequence

from shapescope.app.runtime import process_priority, qt_application
from shapescope.app.widgets import factories
from shapescope.core import ShapescopeError


class MissingLibraryModule:
    def __getattr__(self, name):
        raise ImportError("libEGL.so.1: cannot open shared object file")


@pytest.mark.parametrize(
    ("platform_name", "release", "expected_remedy"),
    [
        ("linux", {"ID": "debian"}, "apt install"),
        ("linux", {"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}, "apt install"),
        ("linux", {"ID": "fedora"}, "package of your distribution"),
        ("linux", OSError(), "package of your distribution"),
        ("win32", OSError(), "pip install"),
        ("darwin", OSError(), "pip install"),
    ],
)
def test_remedy_for_missing_library_suits_system(platform_name, release, expected_remedy, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(qt_application, "sys", SimpleNamespace(platform=platform_name))
        patch.setattr(platform, "freedesktop_os_release", Mock(side_effect=[release]))
        patch.setitem(sys.modules, "PySide6.QtCore", MissingLibraryModule())
        with pytest.raises(ShapescopeError, match=f"libEGL.*{expected_remedy}"):
            qt_application.start_qt([])


def test_priority_is_lowered_on_windows(monkeypatch):
    fake_ctypes = Mock()
    monkeypatch.setattr(process_priority, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(process_priority, "ctypes", fake_ctypes)
    process_priority.lower_process_priority()
    _, priority_class = fake_ctypes.windll.kernel32.SetPriorityClass.call_args.args
    assert priority_class == 0x4000


def test_tooltip_shows_native_key_names(qtbot, monkeypatch):
    class MacKeySequence(QKeySequence):
        def toString(self, text_format):
            text = super().toString()
            return text.replace("Ctrl+", "⌘") if text_format == self.SequenceFormat.NativeText else text

    monkeypatch.setattr(factories, "QKeySequence", MacKeySequence)
    assert factories.create_action(None, "&Undo", Mock(), "Ctrl+Z").toolTip() == "Undo (⌘Z)"
