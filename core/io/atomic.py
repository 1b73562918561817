"""Atomic replacement of files."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from shapescope.core.utils.errors import translate_write_errors


@contextmanager
def write_atomically(path: Path, *, is_durable: bool = False) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` if the block succeeds, and is deleted otherwise.

    A symbolic or hard link at `path` is itself replaced, so the file that it points to never changes.

    Parameters
    ----------
    path : Path
    is_durable : bool
        Synchronise the content to the disk first, for data that cannot be regenerated after a power cut.

    Raises
    ------
    ShapescopeError
        If the file cannot be written.
    """
    temporary_path = path.parent / f".{secrets.token_hex(6)}.part"
    with translate_write_errors(path):
        _check_regular_file(path)
        file = temporary_path.open("x+b")
        try:
            with file:
                if path.is_file(follow_symlinks=False):
                    shutil.copymode(path, temporary_path)
                yield file
                if is_durable:
                    file.flush()
                    os.fsync(file.fileno())
            temporary_path.replace(path)
        except BaseException:
            temporary_path.unlink(missing_ok=True)
            raise


def _check_regular_file(path: Path) -> None:
    """Raise `OSError` for a device or a read-only file, which a rename would replace regardless."""
    if path.exists() and not path.is_symlink():
        if not path.is_file():
            raise OSError(errno.EINVAL, "It is not a regular file")
        if not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
