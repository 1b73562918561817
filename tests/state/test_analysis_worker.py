from queue import SimpleQueue
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from support.synthetic_images import make_figure_mask

from shapescope.app.state.analysis_worker import AnalysisWorker, PipelineConfig
from shapescope.app.state.sink_group import SinkGroup
from shapescope.core import Segmentation, ShapescopeError
from shapescope.core.methods.registry import Method
from shapescope.core.sources.base import Frame

TIMEOUT_SECONDS = 120  # the first analysis may compile kernels
STAR_MASK = make_figure_mask("star")


class QueueSink:
    def __init__(self):
        self.results = SimpleQueue()

    def open(self):
        pass

    def write(self, result):
        self.results.put(result)

    def close(self):
        pass

    def wait_for_frame(self, index):
        while True:
            result = self.results.get(timeout=TIMEOUT_SECONDS)
            if result.frame.index == index:
                return result


@pytest.fixture
def sinks():
    return SinkGroup()


@pytest.fixture
def error_messages():
    return SimpleQueue()


@pytest.fixture
def worker(sketches, sinks, error_messages):
    config = PipelineConfig(sketches, Method.FAST, Segmentation(), strictness=0.5)
    kernel_loader = SimpleNamespace(format_progress=lambda **_: "")
    analysis_worker = AnalysisWorker(config, kernel_loader, sinks, lambda: None, error_messages.put)
    analysis_worker.start()
    yield analysis_worker
    analysis_worker.stop()


def test_sink_receives_results_that_are_never_displayed(worker, sinks):
    sink = QueueSink()
    sinks.add(sink)
    for index in range(3):
        worker.submit_frame(Frame(STAR_MASK, index, "star"), is_consecutive=True)
        assert len(sink.wait_for_frame(index).objects) == 1
    worker.stop()
    assert worker.take_result().frame.index == 2
    assert worker.take_result() is None


def test_sink_error_is_reported_and_frame_is_still_displayed(worker, sinks, error_messages):
    sinks.add(Mock(write=Mock(side_effect=ShapescopeError("The disk is full."))))
    worker.submit_frame(Frame(STAR_MASK, 0, "star"), is_consecutive=False)
    assert error_messages.get(timeout=TIMEOUT_SECONDS) == "The disk is full."
    worker.stop()
    assert len(worker.take_result().geometries) == 1
