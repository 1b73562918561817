import os
import tempfile
from types import SimpleNamespace
from typing import NamedTuple

os.environ["QT_QPA_PLATFORM"] = "offscreen"

from shapescope import app  # noqa: F401 - imported first, since it limits the libraries to one thread

# isort: split
import cv2
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image
from support.synthetic_images import TRAINING_CLASSES, make_figure_mask, make_scene_mask, render_photograph
from support.training_process import serve_requests_at_normal_priority

from shapescope.app.cli.main import main
from shapescope.app.state import training_process
from shapescope.app.widgets import dialogs
from shapescope.app.window.main_window import MainWindow
from shapescope.core import Model, read_dataset
from shapescope.core.retrieval import cache
from shapescope.core.sources import camera

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

CAMERA_INDEX = 3  # of the fake camera


class CommandResult(NamedTuple):
    exit_status: int
    stdout: str
    stderr: str


@pytest.fixture(autouse=True)
def isolate_user_directories(tmp_path_factory, monkeypatch):
    """Redirect the recent-file list and autosaves to temporary directories."""
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        # `mktemp` would list all earlier directories, to number the new one.
        monkeypatch.setenv(name, tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp()))


@pytest.fixture
def search_cache_directory(tmp_path_factory, monkeypatch):
    """Redirect the cached search indexes, but not the compiled kernels, and return their directory."""
    directory = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr(cache, "user_cache_path", lambda _: directory)
    return directory / "search"


@pytest.fixture(autouse=True)
def keep_training_priority(monkeypatch):
    monkeypatch.setattr(training_process, "_serve_requests", serve_requests_at_normal_priority)


@pytest.fixture(scope="session")
def sketches():
    """Load the pretrained model `sketches`."""
    return Model.load("sketches")


@pytest.fixture(scope="session")
def dataset_directory(tmp_path_factory):
    """Write a dataset of eight masks of each of `TRAINING_CLASSES`, with random proportions and poses."""
    directory = tmp_path_factory.mktemp("figures")
    rng = np.random.default_rng(0)
    for name in TRAINING_CLASSES:
        (directory / name).mkdir()
        for index in range(8):
            mask = make_figure_mask(name, rng.uniform(40, 80), rng.uniform(0, 7), rng)
            Image.fromarray(mask).save(directory / name / f"{index}.png")
    return directory


@pytest.fixture(scope="session")
def trained_model(dataset_directory):
    """Train a model on `dataset_directory`."""
    return Model.train(read_dataset(dataset_directory).samples)


@pytest.fixture(scope="session")
def video_path(tmp_path_factory):
    """Write a 20-frame video of a star that moves right by four pixels per frame, and return its path."""
    path = tmp_path_factory.mktemp("clip") / "star.mp4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, (320, 240))
    for index in range(20):
        mask = np.zeros((240, 320), bool)
        mask[50:190, 20 + 4 * index : 160 + 4 * index] = make_figure_mask("star", 60, index / 20)
        writer.write(render_photograph(mask)[..., ::-1])
    writer.release()
    return path


@pytest.fixture
def photograph_path(tmp_path):
    """Write a photograph of a heart and a smaller star, 641 × 480 pixels, and return its path."""
    path = tmp_path / "still.png"
    Image.fromarray(render_photograph(make_scene_mask("heart", "star", size=(480, 641)))).save(path)
    return path


@pytest.fixture
def install_camera(monkeypatch):
    """Hide all real cameras, and return a function that installs a fake one.

    Its argument `make_capture` receives the real `cv2.VideoCapture` class whenever the camera is opened, and
    returns the capture object.
    """

    def install_fake_camera(make_capture):
        real_capture_class = cv2.VideoCapture

        def open_capture(source, *arguments):
            if source == CAMERA_INDEX:
                return make_capture(real_capture_class)
            return real_capture_class(source, *arguments)

        camera_info = SimpleNamespace(index=CAMERA_INDEX, name="Desk camera", vid=1, pid=2, path=None)
        monkeypatch.setattr(camera, "enumerate_cameras", lambda backend: [camera_info])
        monkeypatch.setattr(cv2, "VideoCapture", open_capture)

    monkeypatch.setattr(camera, "enumerate_cameras", lambda backend: [])
    return install_fake_camera


@pytest.fixture
def run_cli(capsys, qapp):
    """Return a function that runs the command line in this process, and returns a `CommandResult`."""

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return CommandResult(exit_info.value.code, *capsys.readouterr())

    return run_command


@pytest.fixture
def open_window(qtbot, sketches, install_camera, monkeypatch):
    """Return a function that shows and activates a `MainWindow`, closed unsaved after the test."""

    def decline_saving(_):
        monkeypatch.setattr(dialogs, "ask_question", lambda *_: False)

    def show_window(source=None, model=sketches):
        window = MainWindow(model, source)
        qtbot.addWidget(window, before_close_func=decline_saving)
        window.show()

        def request_activation():
            window.activateWindow()
            return window.isActiveWindow()

        qtbot.waitUntil(request_activation)
        return window

    return show_window
