"""`ShapescopeError`, the only exception whose message is meant for users, and its common cases."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class ShapescopeError(Exception):
    """An error in the input or the environment. The message is one sentence with the cause and the remedy."""

    def format_with_path(self, path: Path) -> str:
        """Return the message, prefixed with `path` unless it names that file, for use in a batch."""
        return str(self) if path.name in str(self) else f"{path}: {self}"


def make_no_shape_error(path: Path) -> ShapescopeError:
    """Create the error for an image in which no shape was detected."""
    return ShapescopeError(f"{path} shows no shape: use a plainer background, or another segmentation.")


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` in the block to a `ShapescopeError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise ShapescopeError(
            f"{path} cannot be written ({error.strerror}): choose another location."
        ) from None
