"""Reading an image file for a workspace that shows only one page."""

from contextlib import closing
from pathlib import Path

from shapescope.core.io.images import ImageFile
from shapescope.core.utils.array_types import ImageArray


def read_first_page(path: Path) -> tuple[ImageArray, str]:
    """Return the first page of `path`, and a notice that is empty unless the file has further pages."""
    with closing(ImageFile(path)) as file:
        image = file.read_page(0)
        page_count = file.page_count
    if page_count == 1:
        return image, ""
    return (
        image,
        f"This is only the first of {page_count} pages in {path.name}: open it in Live for the others.",
    )
