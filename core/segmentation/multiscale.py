"""Multi-scale inference for stills, which have time for a better mask than a video frame.

The network is most reliable on objects of moderate size. Large ones therefore get a further pass on a
padded image.
"""

import cv2
import numpy as np

from shapescope.core.segmentation.image_ops import compute_label_sums, dilate_mask, label_components
from shapescope.core.segmentation.network import VIDEO_PIXELS, Channel, compute_logits, resize_for_network
from shapescope.core.utils.array_types import Array, ImageArray

# For each pass over the whole image: the input's area in pixels, and whether it is mirrored.
PASSES = ((VIDEO_PIXELS, False), (65_000, True), (90_000, False), (125_000, True))
REGION_CHANNELS = np.s_[: Channel.CONTACT]  # contacts are thin lines, which blending would blur
PADDING_FRACTION = 0.25  # of the image's longer side, on each side of the padded view
PADDED_VIEW_WEIGHT = 0.6  # against the passes over the whole image
MIN_LARGE_FRACTION = 0.06  # of the image's area, for an object to take the padded view
MAX_CONTACT_FRACTION = 0.01  # of a large object's area; with more contact pixels it is a cluster
MAX_CROWD_PIXELS = 3_000_000  # the input's area, in the pass for many small objects
TILE_SIDE = 384  # pixels; the network was trained on views of about this size
TILE_MARGIN = 32  # pixels of context on each side of a tile


def compute_multiscale_logits(image: ImageArray) -> tuple[Array, ImageArray]:
    """Combine the network's logits over several scales of an RGB image.

    Returns
    -------
    logits : ndarray of float32, shape (len(Channel), rows, columns)
    coarse_image : ndarray of uint8, shape (rows, columns, 3)
    """
    coarse_image = resize_for_network(image, PASSES[-1][0])
    logits = np.zeros((len(Channel), *coarse_image.shape[:2]), np.float32)
    for pixel_count, is_mirrored in PASSES:
        columns = np.s_[::-1] if is_mirrored else np.s_[:]
        pass_logits = compute_logits(resize_for_network(image, pixel_count)[:, columns])[..., columns]
        logits += _resize_logits(pass_logits, coarse_image.shape) / len(PASSES)
    _blend_padded_view(logits, coarse_image)
    return logits, coarse_image


def compute_tiled_logits(image: ImageArray, pixel_count: float) -> tuple[Array, ImageArray]:
    """Run the network tile by tile, at about `pixel_count` pixels. Returns as `compute_multiscale_logits`."""
    coarse_image = resize_for_network(image, min(pixel_count, MAX_CROWD_PIXELS))
    rows = []
    for top in range(0, coarse_image.shape[0], TILE_SIDE):
        tiles = []
        for left in range(0, coarse_image.shape[1], TILE_SIDE):
            y = min(top, TILE_MARGIN)
            x = min(left, TILE_MARGIN)
            tile = coarse_image[
                top - y : top + TILE_SIDE + TILE_MARGIN, left - x : left + TILE_SIDE + TILE_MARGIN
            ]
            tiles.append(compute_logits(tile)[:, y : y + TILE_SIDE, x : x + TILE_SIDE])
        rows.append(tiles)
    return np.block(rows), coarse_image


def _resize_logits(logits: Array, shape: tuple[int, ...]) -> Array:
    interpolation = cv2.INTER_AREA if logits.shape[2] > shape[1] else cv2.INTER_LINEAR
    return np.stack([cv2.resize(channel, shape[1::-1], interpolation=interpolation) for channel in logits])


def _blend_padded_view(logits: Array, coarse_image: ImageArray) -> None:
    """Blend in a view with more margin, where that shows a large object or arm."""
    padding = int(PADDING_FRACTION * max(coarse_image.shape))
    padded = cv2.copyMakeBorder(coarse_image, padding, padding, padding, padding, cv2.BORDER_REPLICATE)
    view_logits = _resize_logits(compute_logits(resize_for_network(padded, VIDEO_PIXELS)), padded.shape)
    view_logits = view_logits[:, padding:-padding, padding:-padding]
    is_foreground = np.maximum(view_logits[Channel.OBJECT], view_logits[Channel.SKIN]) > 0
    count, labels = label_components(is_foreground)
    areas = compute_label_sums(labels, count, is_foreground)
    contact_areas = compute_label_sums(labels, count, logits[Channel.CONTACT] > 0)
    is_large = (areas > MIN_LARGE_FRACTION * labels.size) & (contact_areas < MAX_CONTACT_FRACTION * areas)
    weights = cv2.blur(dilate_mask(is_large.take(labels), 3).astype(np.float32), (9, 9))
    logits[REGION_CHANNELS] += PADDED_VIEW_WEIGHT * weights * (view_logits - logits)[REGION_CHANNELS]
