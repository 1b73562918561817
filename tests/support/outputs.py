"""Synthetic tracked results, and receivers for outputs."""

import socket
import time
from types import SimpleNamespace

import numpy as np
from pythonosc.osc_message import OscMessage

from shapescope.core import Prediction
from shapescope.core.detection.tracking import Tracker
from shapescope.core.pipeline import FrameResult
from shapescope.core.sources.base import Frame
from support.synthetic_images import trace_largest_shape

TIMEOUT_SECONDS = 30
IMAGE = np.zeros((120, 200), bool)
DETECTION = SimpleNamespace(is_noise=False)  # all that a record may read of it


class ScriptedPipeline:
    """Tracks a rectangle of 21 × 11 pixels at given positions, in frames of 200 × 120 at 30 per second."""

    def __init__(self, classes=("nut", "bolt")):
        self.classes = classes
        self.tracker = Tracker()
        self.next_index = 0

    def create_result(self, x, y=60, class_index=0):
        """Return the next frame's result. With `x` None, the frame is empty."""
        frame = Frame(IMAGE, self.next_index, "clip", self.next_index / 30)
        self.next_index += 1
        shapes = []
        if x is not None:
            mask = IMAGE.copy()
            mask[y - 5 : y + 6, x - 10 : x + 11] = True
            shapes.append(trace_largest_shape(mask))
        prediction = Prediction(self.classes, np.eye(2)[class_index], "fast", 0.1, class_index)
        return FrameResult(
            frame, DETECTION, self.tracker.update(shapes, [prediction] * len(shapes), frame.timestamp)
        )

    def seek(self, index):
        """Replace the tracker, as the window does."""
        self.tracker = Tracker()
        self.next_index = index


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def open_udp_receiver(port=0):
    receiver = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    receiver.bind(("127.0.0.1", port))
    receiver.settimeout(TIMEOUT_SECONDS)
    return receiver


def receive_osc_messages(receiver, count):
    messages = [OscMessage(receiver.recv(4096)) for _ in range(count)]
    return [(message.address, *message.params) for message in messages]
