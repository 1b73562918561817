"""The source that reads image files."""

from contextlib import suppress
from pathlib import Path
from typing import override

from shapescope.core.io.images import ImageFile
from shapescope.core.sources.base import Frame, Source
from shapescope.core.utils.errors import ShapescopeError

MAX_COUNTED_FILES = 200  # whose pages are counted at once; those of later files, when they are read


class ImageSource(Source):
    """Unrelated image files, with one still frame for each page."""

    frame_rate = 1.0
    is_video = False

    def __init__(self, paths: list[Path], name: str) -> None:
        self.name = name
        self.frame_count = len(paths)
        self._pages = [(path, 0) for path in paths]  # the file and page index of each frame
        self._counted_paths: set[Path] = set()
        self._file: ImageFile | None = None
        self._next_index = 0
        for index in reversed(range(min(len(paths), MAX_COUNTED_FILES))):
            with suppress(ShapescopeError):  # `read` reports it
                self._open_file(index)

    @override
    def read(self) -> Frame | None:
        index = self._next_index
        if index >= len(self._pages):
            return None
        self._next_index += 1  # before reading, so that the next call skips an unreadable file
        path, page_index = self._pages[index]
        file = self._open_file(index)
        image = file.read_page(page_index)
        is_page = file.page_count > 1
        if page_index == file.page_count - 1:
            self.close()
        return Frame(image, index, path.name, is_still=True, path=path, is_page=is_page)

    @override
    def seek(self, index: int) -> None:
        self._next_index = index

    @override
    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _open_file(self, index: int) -> ImageFile:
        """Open the file of frame `index`. The first time, insert a frame for each of its further pages."""
        path, _ = self._pages[index]
        if self._file is None or self._file.path != path:
            self.close()
            self._file = ImageFile(path)
        if path not in self._counted_paths:
            self._pages[index : index + 1] = [(path, page) for page in range(self._file.page_count)]
            self._counted_paths.add(path)
            self.frame_count = len(self._pages)
        return self._file
