"""Inputs and timing helpers. Wall times are reported beside a neural network's in the same run."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PySide6.QtCore import QAbstractEventDispatcher, QCoreApplication, QEventLoop
from PySide6.QtWidgets import QApplication

from shapescope.app.window.main_window import MainWindow
from shapescope.core import Model, Sample, Shape, read_dataset
from shapescope.core.geometry.augmentation import augment_shape

ROUND_COUNT = 5
BATCH_SIZE = 12  # calls, after which the product and the peer alternate
MAX_TIMED_ITEMS = 70  # shapes or images for each row


@dataclass
class Bench:
    mask_directory: Path
    video_path: Path
    photo_directory: Path | None
    peer_path: Path | None
    includes_large_inputs: bool
    temporary_directory: Path

    @cached_property
    def samples(self) -> list[Sample]:
        return read_dataset(self.mask_directory).samples

    def decode_shapes(self) -> list[Shape]:
        """Decode new shapes on each call, since a shape caches its geometry."""
        return [sample.decode_shape() for sample in subsample(self.samples)]

    def augment_samples(self, count: int) -> list[Sample]:
        """Return `count` tilted and rescaled copies of the samples."""
        rng = np.random.default_rng(0)
        originals = islice(cycle(self.samples[index] for index in rng.permutation(len(self.samples))), count)
        return [
            Sample.of(augment_shape(sample.decode_shape(), rng), sample.label, sample.group)
            for sample in originals
        ]

    def time_calls[Item](
        self,
        name: str,
        function: Callable[[Item], object],
        get_items: Callable[[], Iterable[Item]],
        round_count: int = ROUND_COUNT,
    ) -> float:
        """Print the time of `function` on one item, and return its median in milliseconds."""
        times = []
        peer_times = []
        for _ in range(round_count):
            batch = list(get_items())
            # Short batches give both the same fraction of a busy or throttled processor.
            for start in range(0, len(batch), BATCH_SIZE):
                times += _time_calls(function, batch[start : start + BATCH_SIZE])
                peer_times += _time_calls(self._infer, range(BATCH_SIZE)) if self.peer_path else []
        self.report(name, times, peer_times)
        return statistics.median(times)

    def report(self, name: str, times: list[float], peer_times: list[float] | None = None) -> None:
        """Print milliseconds that were measured just now."""
        if self.peer_path and not peer_times:
            peer_times = _time_calls(self._infer, range(ROUND_COUNT * BATCH_SIZE))
        median, percentile_95 = np.percentile(times, (50, 95))
        text = f"{median:8.2f} ms"
        if len(times) > 1:
            text += f"   95%: {percentile_95:8.2f} ms"
        if peer_times:
            peer_median = statistics.median(peer_times)
            text += f"   {median / peer_median:7.2f} × the peer's {peer_median:.2f} ms"
        print_row(name, text)

    @cached_property
    def _infer(self) -> Callable[[int], object]:
        return _create_inference(self.peer_path)


def print_row(name: str, text: str) -> None:
    print(f"  {name:<52} {text}", flush=True)


def subsample[Item](items: list[Item]) -> list[Item]:
    return items[:: -(-len(items) // MAX_TIMED_ITEMS)]


def read_process_status(process: int | str = "self") -> tuple[float, int]:
    """Return the resident megabytes and the thread count."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
    return int(status["VmRSS"].split()[0]) * 1024 / 1e6, int(status["Threads"])


@contextmanager
def use_temporary_home() -> Iterator[Path]:
    """Point the user's directories at a temporary one, so that a window finds no autosaved model."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_CONFIG_HOME"] = temporary_directory
        yield Path(temporary_directory)


@contextmanager
def open_window(model: Model, source: Path | None = None) -> Iterator[MainWindow]:
    application = QApplication.instance() or QApplication([])
    window = MainWindow(model, source)
    window.resize(1366, 768)
    window.show()
    yield window
    window.switch_workspace(window.live)  # which the next window starts in
    window.close()
    window.deleteLater()
    application.processEvents()


def wait_until(condition: Callable[[], object]) -> None:
    """Run the event loop until `condition` holds. It blocks between events, as it does in use."""
    loop = QEventLoop()
    idle = QAbstractEventDispatcher.instance().aboutToBlock
    if not condition():
        connection = idle.connect(lambda: loop.quit() if condition() else None)
        loop.exec()
        idle.disconnect(connection)


def time_action(function: Callable[[], object], until: Callable[[], object] = lambda: True) -> float:
    """Return the milliseconds from calling `function` until `until` holds and the window is painted."""
    start = time.perf_counter()
    function()
    wait_until(until)
    QCoreApplication.processEvents()
    return 1000 * (time.perf_counter() - start)


def _time_calls[Item](function: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    times = []
    for item in items:
        start = time.perf_counter()
        function(item)
        times.append((time.perf_counter() - start) * 1000)
    return times


def _create_inference(path: Path) -> Callable[[int], object]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    entry = session.get_inputs()[0]
    shape = [size if isinstance(size, int) else 1 for size in entry.shape]
    feed = {entry.name: np.random.default_rng(0).random(shape, np.float32)}
    return lambda _: session.run(None, feed)
