import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from PIL import Image

from shapescope.app.cli import main

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE")


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_without_display(*arguments, setup_code="", **extra_variables):
    environment = {name: value for name, value in os.environ.items() if name not in DISPLAY_VARIABLES}
    code = f"import sys; {setup_code}\nfrom shapescope.app.cli.main import main; main()"
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(
        command, env=environment | extra_variables, capture_output=True, text=True, timeout=200
    )


@pytest.mark.parametrize(
    "arguments",
    [
        "classify",
        "classify a.png --format xml",
        "classify a.png --method guess",
        "evaluate . --set norm=l3",
        "evaluate . --confusion a.txt",
        "evaluate . --predictions a.png",
        "train . -o a.png",
        "train . -o a.shapescope --set sides=0",
        "train . -o a.shapescope --set colour=red",
    ],
)
def test_usage_error_exits_with_2(run_cli, arguments):
    Image.new("RGB", (64, 48), "white").save("a.png")
    status, stdout, stderr = run_cli(*arguments.split())
    assert status == 2
    assert stdout == ""
    assert stderr


def test_classify_runs_without_qt(photograph_path):
    process = run_without_display("classify", photograph_path, setup_code="sys.modules['PySide6'] = None")
    assert process.returncode == 0
    assert process.stderr == ""
    assert "heart" in process.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_missing_display_is_reported_in_one_line():
    process = run_without_display(XDG_RUNTIME_DIR=".")
    assert process.returncode == 1
    assert process.stderr.count("\n") == 1
    assert "no display" in process.stderr


def test_missing_library_is_reported_in_one_line(tmp_path):
    (tmp_path / "PySide6.py").write_text("raise ImportError('libEGL.so.1: cannot open shared object file')")
    process = run_without_display()
    assert process.returncode == 1
    assert process.stderr.count("\n") == 1
    assert "libEGL.so.1" in process.stderr


@pytest.mark.parametrize(
    ("argument", "expected_names"),
    [("*.png", ["a1.png", "a[1].png"]), ("a[1].png", ["a[1].png"]), ("a[1].p?g", ["a[1].png"])],
)
def test_wildcards_are_expanded_on_windows(argument, expected_names, run_cli, monkeypatch):
    for name in ("a[1].png", "a1.png"):
        Image.new("L", (8, 8)).save(name)
    monkeypatch.setattr(main, "sys", SimpleNamespace(platform="win32", stdout=None))
    _, stdout, _ = run_cli("classify", argument, "--format", "jsonl")
    assert [json.loads(line)["source"] for line in stdout.splitlines()] == expected_names
