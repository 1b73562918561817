"""The command as a subprocess: streaming, signals, pipes and exit statuses."""

import errno
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from shapescope.app.cli import entry_point

ENTRY_POINT_CODE = "from shapescope.app.cli.entry_point import run_program; run_program()"
COMMAND = [sys.executable, "-c", ENTRY_POINT_CODE]


@pytest.fixture(params=["video", "still"])
def streaming_process(request, video_path, photograph_path):
    """Start `classify` on 3,000 files, and wait for the first record."""
    path = video_path if request.param == "video" else photograph_path
    with subprocess.Popen(
        [*COMMAND, "classify", *[path.name] * 3000, "--format", "jsonl"],
        cwd=path.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=restore_interrupt_handler,
    ) as process:
        assert json.loads(process.stdout.readline())["shapes"][-1]["label"] == "star"
        yield process


def restore_interrupt_handler():
    """Undo the ignored SIGINT that a background job inherits."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_interrupt_ends_stream_without_message(streaming_process):
    os.killpg(streaming_process.pid, signal.SIGINT)  # a terminal signals the worker processes too
    assert streaming_process.stdout.read().count(b"\n") < 2000
    assert streaming_process.stderr.read() == b""
    assert streaming_process.wait() != 0


@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_termination_signal_unwinds_command_even_if_repeated(signal_name):
    code = f"""
import signal
from shapescope.app.cli.main import COMMANDS

def run_until_terminated():
    try:
        signal.raise_signal(signal.{signal_name})
    finally:
        signal.raise_signal(signal.{signal_name})
        print("closed")

COMMANDS["doctor"] = run_until_terminated
signal.signal(signal.{signal_name}, signal.SIG_DFL)
{ENTRY_POINT_CODE}"""
    process = subprocess.run([sys.executable, "-c", code, "doctor"], capture_output=True, text=True)
    assert process.returncode == 128 + signal.Signals[signal_name]
    assert (process.stdout, process.stderr) == ("closed\n", "")


@pytest.mark.parametrize(
    ("platform", "filename", "expected_status"),
    [("win32", None, 141), ("win32", "a?.png", 1), ("linux", None, 1)],
)
def test_invalid_argument_is_closed_pipe_only_on_windows(platform, filename, expected_status, monkeypatch):
    fake_sys = SimpleNamespace(platform=platform, stdout=io.StringIO(), stderr=io.StringIO())
    fake_os = Mock()
    error = OSError(errno.EINVAL, "Invalid argument", filename)
    monkeypatch.setattr(entry_point, "sys", fake_sys)
    monkeypatch.setattr(entry_point, "os", fake_os)
    monkeypatch.setattr(entry_point, "gc_tuning", Mock())
    monkeypatch.setattr(entry_point, "_run_command", Mock(side_effect=error))
    entry_point.run_program()
    fake_os._exit.assert_called_once_with(expected_status)
    assert bool(fake_sys.stderr.getvalue()) == (expected_status == 1)


def test_closed_pipe_ends_stream_without_message(streaming_process):
    streaming_process.stdout.close()
    assert streaming_process.stderr.read() == b""
    assert streaming_process.wait() != 0


@pytest.mark.parametrize(
    ("cause", "expected_status", "has_traceback"),
    [("KeyboardInterrupt", 130, False), ("ValueError", 1, True)],
)
def test_traceback_is_omitted_only_if_cause_is_interrupt(cause, expected_status, has_traceback):
    code = (
        "import shapescope.app.cli.main as main_module\n"
        f"def raise_error(): raise SystemError from {cause}()\n"
        "main_module.main = raise_error\n"
        f"{ENTRY_POINT_CODE}"
    )
    process = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert process.returncode == expected_status
    assert bool(process.stderr) == has_traceback


def test_version_option_prints_version():
    process = subprocess.run([*COMMAND, "--version"], capture_output=True, check=True)
    assert process.stdout.startswith(b"Shapescope 0.")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("fails_at_exit", [False, True])
def test_full_disk_is_reported_in_one_line(fails_at_exit, photograph_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    arguments = ["--version"] if fails_at_exit else ["classify", photograph_path]
    with Path("/dev/full").open("w") as full_device:
        process = subprocess.run(
            [*COMMAND, *arguments], stdout=full_device, stderr=subprocess.PIPE, text=True
        )
    assert process.returncode == 1
    assert process.stderr.count("\n") == 1
    assert "No space left" in process.stderr
