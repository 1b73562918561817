"""The images and strokes that scenes are composed of. The README describes the archives."""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from shapescope.trained.network.labels import Array, PixelClass, Rng

# Values of the alpha channel in the directories of `LABELLED_KINDS`.
CODE_PERSON = 40
CODE_IGNORED = 85
CODE_HAND = 170
CODE_OBJECT = 255
LABELLED_KINDS = ("rooms", "photos", "clothing", "groceries")
HEAD_FRACTION = 0.4  # of a person's height, in which skin is taken to be a face


class Assets:
    """Decoded images, keyed by their directory in the archives.

    Images of `LABELLED_KINDS` and people have a `PixelClass` as their last channel.
    """

    def __init__(self, archive_paths: Iterable[Path]) -> None:
        self.images: dict[str, list[Array]] = defaultdict(list)
        self.drawings: list[list[list[list[int]]]] = []
        for path in archive_paths:
            with zipfile.ZipFile(path) as archive, ThreadPoolExecutor() as executor:
                names = archive.namelist()
                list(executor.map(self._add_entry, names, map(archive.read, names)))

    def choose_image(self, rng: Rng, kind: str) -> Array:
        return self.images[kind][rng.integers(len(self.images[kind]))]

    def _add_entry(self, name: str, content: bytes) -> None:
        if name.endswith(".json"):
            self.drawings += json.loads(content)
            return
        kind = name.split("/")[0]
        mode = {"textures": "RGB", "silhouettes": "L"}.get(kind, "RGBA")
        image = np.array(Image.open(io.BytesIO(content)).convert(mode))
        if kind == "people":
            image = np.dstack((image, _classify_people(image, image[..., 3] > 0)))
        elif kind in LABELLED_KINDS:
            image[..., 3] = _decode_classes(image, has_unlabelled_people="intel" in name)
        self.images[kind].append(image)


def _decode_classes(image: Array, *, has_unlabelled_people: bool) -> Array:
    codes = image[..., 3]
    classes = _classify_people(image, codes == CODE_PERSON)
    if has_unlabelled_people:
        classes[:] = PixelClass.BACKGROUND_OR_PERSON
    classes[codes == CODE_IGNORED] = PixelClass.UNKNOWN
    classes[codes == CODE_HAND] = PixelClass.HOLDING_SKIN
    classes[codes == CODE_OBJECT] = PixelClass.OBJECT
    return classes


def _classify_people(image: Array, is_person: Array) -> Array:
    """Label people, whose hands are not annotated: skin colour below the head may be a hand."""
    classes = is_person * np.uint8(PixelClass.PERSON)
    red, green, blue = cv2.split(cv2.blur(image[..., :3], (3, 3)).astype(np.float32))
    is_skin = (red > 1.08 * green) & (red < 2 * green) & (green > 0.9 * blue)
    is_skin = cv2.dilate(is_skin.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    _, components, boxes, _ = cv2.connectedComponentsWithStats(is_person.view(np.uint8))
    chin_rows = boxes[:, cv2.CC_STAT_TOP] + HEAD_FRACTION * boxes[:, cv2.CC_STAT_HEIGHT]
    is_below_head = np.arange(len(image))[:, None] > chin_rows[components.astype(int)]
    classes[is_person & is_skin & is_below_head] = PixelClass.PERSON_OR_HAND
    return classes
