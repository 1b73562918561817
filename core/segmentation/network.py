"""The segmentation network, run by OpenCV. trained/network/README.md is its card."""

import math
import threading
from enum import IntEnum
from importlib import resources

import cv2
import numpy as np

from shapescope.core.utils.array_types import Array, ImageArray

VIDEO_PIXELS = 47_000  # the input area at which the network runs at video rate
STRIDE = 32  # the input's sides are multiples of this many pixels
MAX_ASPECT_RATIO = 5.0  # of the input; a longer image is stretched
CLICK_RADIUS = 10.0  # input pixels, over which the click map falls by a factor of e, as in training

_thread_state = threading.local()  # a `cv2.dnn.Net` cannot be shared between threads


class Channel(IntEnum):
    """The outputs of the network."""

    OBJECT = 0  # an object or a pen stroke
    SKIN = 1  # a hand or its forearm
    FOREARM = 2  # defined within SKIN
    HOLDING = 3  # defined within SKIN: the hand holds an object or a sheet
    PERSON = 4  # a head or clothes
    CONTACT = 5  # where two objects meet
    SELECTED = 6  # the object under the click


def resize_for_network(image: ImageArray, pixel_count: float) -> ImageArray:
    """Resize an RGB image to about `pixel_count` pixels, with sides that are multiples of `STRIDE`."""
    aspect_ratio = min(max(image.shape[1] / image.shape[0], 1 / MAX_ASPECT_RATIO), MAX_ASPECT_RATIO)
    width, height = (
        STRIDE * max(round(math.sqrt(pixel_count * ratio) / STRIDE), 1)
        for ratio in (aspect_ratio, 1 / aspect_ratio)
    )
    # Halving averages every pixel, and is several times as fast as INTER_AREA at any other ratio.
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, (width, height))


def compute_logits(image: ImageArray, click: tuple[float, float] | None = None) -> Array:
    """Run the network.

    Parameters
    ----------
    image : ndarray of uint8, shape (height, width, 3)
        RGB, from `resize_for_network`.
    click : (x, y), optional
        The pixel of `image` whose object `Channel.SELECTED` marks.

    Returns
    -------
    logits : ndarray of float32, shape (len(Channel), height, width)
    """
    height, width = image.shape[:2]
    inputs = np.zeros((1, 4, height, width), np.float32)
    inputs[0, :3] = cv2.split(image)
    inputs[0, :3] *= 4 / 255
    inputs[0, :3] -= 2
    if click is not None:
        rows, columns = np.ogrid[:height, :width]
        inputs[0, 3] = 4 * np.exp(-np.hypot(columns - click[0], rows - click[1]) / CLICK_RADIUS)
    network = _get_network()
    network.setInput(inputs)
    return network.forward()[0]


def _get_network() -> cv2.dnn.Net:
    if not hasattr(_thread_state, "network"):
        content = (resources.files("shapescope.trained") / "segmentation.onnx").read_bytes()
        _thread_state.network = cv2.dnn.readNetFromONNX(np.frombuffer(content, np.uint8))
    return _thread_state.network
