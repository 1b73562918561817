"""Loads the drawing from a file, the clipboard or the source's mask, and saves its mask as a PNG."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np
from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from shapescope.app.rendering.qt_arrays import to_array
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.runtime.qt_executor import QtExecutor
from shapescope.app.state.app_state import AppState
from shapescope.app.state.display_frame import DisplayFrame
from shapescope.app.state.drawing_editor import DrawingEditor
from shapescope.app.state.first_page import read_first_page
from shapescope.app.widgets.dialogs import ask_save_path, make_file_filter
from shapescope.app.widgets.factories import create_action
from shapescope.core import Settings, ShapescopeError
from shapescope.core.data.drawing import Drawing
from shapescope.core.detection.detector import find_shapes
from shapescope.core.io.cutout import CutoutMask
from shapescope.core.io.images import IMAGE_SUFFIXES, convert_to_image
from shapescope.core.io.writers import save_image
from shapescope.core.segmentation.binary_image import extract_binary_mask
from shapescope.core.utils.array_types import ImageArray, Mask

NO_MASK_MESSAGE = "The camera has no mask yet: see Live for what it needs."


class FrameProvider(Protocol):
    """Analyses the source's latest frame on request, since analysis is suspended while Draw is active."""

    @property
    def has_frame(self) -> bool: ...

    def request_analysis(self, callback: Callable[[DisplayFrame], None]) -> None: ...


class ImageActions(QObject):
    """The Draw workspace's import and export actions. Images are segmented off the GUI thread."""

    drawing_loaded = Signal()
    message_posted = Signal(str)

    def __init__(
        self,
        parent: QWidget,
        state: AppState,
        editor: DrawingEditor,
        kernel_loader: KernelLoader,
        frame_provider: FrameProvider,
    ) -> None:
        super().__init__(parent)
        self._dialog_parent = parent
        self._state = state
        self._editor = editor
        self._kernel_loader = kernel_loader
        self._frame_provider = frame_provider
        self.open_action = create_action(parent, "&Open a picture…", self._ask_for_image, "Ctrl+O")
        self.paste_action = create_action(parent, "&Paste a picture", self._paste_image, "Ctrl+V")
        self.camera_action = create_action(parent, "Take the &camera's mask", self._request_camera_mask, "C")
        self.save_action = create_action(parent, "Save the mas&k as PNG…", self._save_mask, "Ctrl+E")
        self._executor = QtExecutor(self, "image loading")
        self._executor.failed.connect(self.message_posted)

    def load_file(self, path: Path) -> None:
        self._segment_image(lambda: read_first_page(path), path)

    def load_mime_data(self, mime_data: QMimeData | None) -> None:
        """Load the first local file in `mime_data`, or else its image."""
        mime_data = mime_data or QMimeData()
        file_names = [url.toLocalFile() for url in mime_data.urls() if url.isLocalFile()]
        if file_names:
            self.load_file(Path(file_names[0]))
            return
        image = QImage(mime_data.imageData()) if mime_data.hasImage() else QImage()
        if image.isNull():
            self.message_posted.emit("There is no picture to paste: copy an image, or its file.")
            return
        pixels = to_array(image)
        self._segment_image(lambda: (convert_to_image(pixels), ""))

    def stop(self) -> None:
        self._executor.stop()

    def _ask_for_image(self) -> None:
        file_filter = make_file_filter("Images", IMAGE_SUFFIXES)
        name, _ = QFileDialog.getOpenFileName(self._dialog_parent, "Open a picture", filter=file_filter)
        if name:
            self.load_file(Path(name))

    def _paste_image(self) -> None:
        self.load_mime_data(QApplication.clipboard().mimeData())

    def _segment_image(
        self, load_image: Callable[[], tuple[ImageArray, str]], path: Path | None = None
    ) -> None:
        """Segment the image that `load_image` returns, and post the notice that it returns with it."""
        segmentation = self._state.file_segmentation

        def build_drawing() -> tuple[Drawing, str]:
            self._kernel_loader.load()
            image, notice = load_image()
            mask, _ = find_shapes(image, Settings(), segmentation, path)
            return _create_drawing(mask, image), notice

        self._executor.submit(build_drawing, lambda result: self._set_drawing(*result))

    def _request_camera_mask(self) -> None:
        if self._frame_provider.has_frame:
            self._frame_provider.request_analysis(self._load_display_frame)
        else:
            self.message_posted.emit(NO_MASK_MESSAGE)

    def _load_display_frame(self, display_frame: DisplayFrame) -> None:
        if display_frame.mask is None:
            self.message_posted.emit(NO_MASK_MESSAGE)
        else:
            self._set_drawing(_create_drawing(display_frame.mask, display_frame.frame.image))

    def _set_drawing(self, drawing: Drawing, notice: str = "") -> None:
        self._editor.replace_drawing(drawing)
        self.drawing_loaded.emit()
        if notice:
            self.message_posted.emit(notice)

    def _save_mask(self) -> None:
        path = ask_save_path(self._dialog_parent, "Save the mask", Path("drawing.png"), "PNG")
        if path is None:
            return
        try:
            save_image(self._editor.drawing.mask * np.uint8(255), path)
        except ShapescopeError as error:
            self.message_posted.emit(str(error))
        else:
            self.message_posted.emit(f"Saved {path}")


def _create_drawing(mask: Mask, image: ImageArray) -> Drawing:
    """Keep `image` behind the mask as a guide for corrections, unless it is itself a binary image."""
    if isinstance(image, CutoutMask):
        return Drawing.from_mask(mask, image.colours)
    is_photograph = extract_binary_mask(image) is None
    return Drawing.from_mask(mask, image if is_photograph else None)
