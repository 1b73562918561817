"""The `doctor` command: check the installation, the display, the cameras and the cache directory."""

import importlib.util
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from enum import StrEnum
from importlib import metadata
from typing import NamedTuple

import typer

from shapescope.app.cli.console import EXIT_FAILURE, escape_unprintable
from shapescope.app.runtime.error_logging import get_log_path
from shapescope.core import Model, ShapescopeError
from shapescope.core.io.images import HEIC_REMEDY
from shapescope.core.model.model import PRETRAINED_MODELS
from shapescope.core.sources.camera import list_cameras
from shapescope.core.utils.jit import CACHE_DIRECTORY

OPENCV_PACKAGE = "opencv-python-headless"
CONFLICTING_PACKAGES = ("opencv-python", "opencv-contrib-python", "opencv-contrib-python-headless")
CHECK_TIMEOUT_SECONDS = 30  # for Qt to start


class CheckStatus(StrEnum):
    """The first column of the output. Only a failure changes the exit status."""

    OK = "ok"
    NOTE = "note"
    FAILURE = "FAULT"


class CheckResult(NamedTuple):
    """One line of the output."""

    status: CheckStatus
    subject: str
    message: str


def run_doctor() -> None:
    """Check the cameras, the display's libraries and the install."""
    exit_status = 0
    for result in _run_checks():
        print(f"{result.status:<6} {result.subject:<8} {escape_unprintable(result.message)}", flush=True)
        if result.status == CheckStatus.FAILURE:
            exit_status = EXIT_FAILURE
    raise typer.Exit(exit_status)


def _run_checks() -> Iterator[CheckResult]:
    versions = f"{metadata.version('shapescope')}, on Python {platform.python_version()}"
    yield CheckResult(CheckStatus.OK, "Version", versions)
    yield _check_opencv()
    yield _check_display()
    yield _check_cameras()
    yield _check_models()
    yield _check_cache()
    yield _check_heic()
    yield CheckResult(CheckStatus.OK, "Log", str(get_log_path()))


def _check_opencv() -> CheckResult:
    conflicts = [name for name in CONFLICTING_PACKAGES if any(metadata.distributions(name=name))]
    if not conflicts:
        return CheckResult(CheckStatus.OK, "OpenCV", "no other wheel clashes with it")
    remedy = (
        f"run `pip uninstall {' '.join(conflicts)} {OPENCV_PACKAGE}`, then `pip install {OPENCV_PACKAGE}`"
    )
    message = f"{conflicts[0]} overwrites the files of {OPENCV_PACKAGE}: {remedy}."
    return CheckResult(CheckStatus.FAILURE, "OpenCV", message)


def _check_display() -> CheckResult:
    """Start Qt in a subprocess, since Qt aborts the process in which it fails."""
    try:
        process = subprocess.run(
            [sys.executable, "-P", "-m", "shapescope.app.runtime.qt_application"],
            capture_output=True,
            text=True,
            timeout=CHECK_TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return CheckResult(CheckStatus.FAILURE, "Display", "It does not answer: check the variable DISPLAY.")
    if process.returncode:
        last_line = process.stderr.strip().rpartition("\n")[2]
        return CheckResult(CheckStatus.FAILURE, "Display", last_line.removeprefix("shapescope: "))
    return CheckResult(CheckStatus.OK, "Display", f"Qt starts on {process.stdout.strip()}")


def _check_cameras() -> CheckResult:
    cameras = list_cameras()
    if not cameras:
        message = "None was found. Videos, images and the demo scene work without one."
        return CheckResult(CheckStatus.NOTE, "Cameras", message)
    message = "; ".join(f"{camera.index}: {camera.name}" for camera in cameras)
    return CheckResult(CheckStatus.OK, "Cameras", message)


def _check_models() -> CheckResult:
    try:
        model_names = [Model.load(name).name for name in PRETRAINED_MODELS]
    except ShapescopeError as error:
        return CheckResult(CheckStatus.FAILURE, "Models", f"{error} Install Shapescope again.")
    return CheckResult(CheckStatus.OK, "Models", ", ".join(model_names))


def _check_cache() -> CheckResult:
    try:
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=CACHE_DIRECTORY).close()
    except OSError as error:
        message = f"{CACHE_DIRECTORY} cannot be written ({error.strerror}): set NUMBA_CACHE_DIR."
        return CheckResult(CheckStatus.FAILURE, "Cache", message)
    return CheckResult(CheckStatus.OK, "Cache", str(CACHE_DIRECTORY))


def _check_heic() -> CheckResult:
    if importlib.util.find_spec("pillow_heif") is None:
        return CheckResult(CheckStatus.NOTE, "HEIC", f"To read it, {HEIC_REMEDY}.")
    return CheckResult(CheckStatus.OK, "HEIC", "can be read")
