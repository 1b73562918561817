import gc
import os
import signal
import sys
from importlib.metadata import entry_points
from typing import NamedTuple

import pytest

pytest.register_assert_rewrite(f"{__package__}.support")


class CommandResult(NamedTuple):
    status: int
    stdout: str
    stderr: str


@pytest.fixture
def run_command(capsys, monkeypatch, qapp, tmp_path):
    """Run the installed `shapescope` entry point in this process, with `tmp_path` as working directory."""
    (entry_point,) = entry_points(group="console_scripts", name="shapescope")
    monkeypatch.chdir(tmp_path)

    def run_entry_point(*arguments):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as exit_info:
            patch.setattr(sys, "argv", ["shapescope", *map(str, arguments)])
            patch.setattr(os, "_exit", sys.exit)
            sys.exit(entry_point.load()())
        return CommandResult(exit_info.value.code or 0, *capsys.readouterr())

    # The entry point changes both for the whole process.
    gc_threshold, interrupt_handler = gc.get_threshold(), signal.getsignal(signal.SIGINT)
    yield run_entry_point
    gc.set_threshold(*gc_threshold)
    signal.signal(signal.SIGINT, interrupt_handler)
