"""An LRU cache of sample thumbnails, which are rendered on demand in a worker thread."""

from collections import OrderedDict

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QPixmap

from shapescope.app.rendering.qt_arrays import to_qimage
from shapescope.app.rendering.thumbnail import render_thumbnail
from shapescope.app.runtime.qt_executor import QtExecutor
from shapescope.core import Sample
from shapescope.core.utils.array_types import Array

MAX_PIXMAP_COUNT = 1500
MAX_PENDING_COUNT = 300  # older requests have probably scrolled out of view
BATCH_SIZE = 12  # thumbnails in one job

type _Key = tuple[bytes, int]  # a sample's PNG, and the side length in device pixels


class ThumbnailCache(QObject):
    """Renders the most recent requests first, because those are in view."""

    pixmaps_added = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pixmaps: OrderedDict[_Key, QPixmap] = OrderedDict()
        self._pending_keys: OrderedDict[_Key, None] = OrderedDict()  # an ordered set, most recent last
        self._is_rendering = False
        self._shows_crops = False
        self._executor = QtExecutor(self, "thumbnails")

    def set_shows_crops(self, *, shows_crops: bool) -> None:
        """Choose between the samples' crops and their masks."""
        if shows_crops != self._shows_crops:
            self._shows_crops = shows_crops
            self.pixmaps_added.emit()

    def select_png(self, sample: Sample) -> bytes:
        """Return the file that the tile of `sample` shows."""
        return sample.crop if self._shows_crops and sample.crop else sample.png

    def get_pixmap(self, png: bytes, side_length: int) -> QPixmap | None:
        """Return a square of `side_length` device pixels, or request it and return None."""
        key = (png, side_length)
        if key in self._pixmaps:
            self._pixmaps.move_to_end(key)
            return self._pixmaps[key]
        self._pending_keys[key] = None
        self._pending_keys.move_to_end(key)
        if len(self._pending_keys) > MAX_PENDING_COUNT:
            self._pending_keys.popitem(last=False)
        self._render_next_batch()
        return None

    def stop(self) -> None:
        self._executor.stop()

    def _render_next_batch(self) -> None:
        if self._pending_keys and not self._is_rendering:
            self._is_rendering = True
            keys = list(self._pending_keys)[-BATCH_SIZE:]
            self._executor.submit(lambda: {key: render_thumbnail(*key) for key in keys}, self._store_batch)

    def _store_batch(self, images: dict[_Key, Array]) -> None:
        for key, image in images.items():
            self._pending_keys.pop(key, None)
            self._pixmaps[key] = QPixmap.fromImage(to_qimage(image).copy())
        while len(self._pixmaps) > MAX_PIXMAP_COUNT:
            self._pixmaps.popitem(last=False)
        self._is_rendering = False
        self._render_next_batch()
        self.pixmaps_added.emit()
