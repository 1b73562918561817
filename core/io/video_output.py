"""The file object under the MP4 muxer, which keeps the file on disk playable at all times."""

import io
import os


class TransactionalOutput:
    """A seekable output that holds writes in memory until `commit` applies all of them or none.

    Parameters
    ----------
    file_descriptor : int
        Of an empty file, which the caller closes.
    """

    def __init__(self, file_descriptor: int) -> None:
        self.committed_size = 0  # bytes
        self._file_descriptor = file_descriptor
        self._offset = 0
        self._appended = io.BytesIO()
        self._patches: list[tuple[int, bytes]] = []  # offsets and new contents of committed bytes

    def write(self, data: bytes, /) -> int:
        """Buffer `data` at the current offset, and return its length."""
        patch_size = max(self.committed_size - self._offset, 0)
        if patch_size:
            self._patches.append((self._offset, data[:patch_size]))
        self._appended.seek(max(self._offset - self.committed_size, 0))
        self._appended.write(data[patch_size:])
        self._offset += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        """Move to `offset`, and return the new offset from the start."""
        size = self.committed_size + self._appended.seek(0, os.SEEK_END)
        self._offset = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._offset, os.SEEK_END: size}[whence]
        return self._offset

    def tell(self) -> int:
        """Return the current offset."""
        return self._offset

    def commit(self) -> None:
        """Append the new bytes, and only then patch the header that refers to them.

        Raises
        ------
        OSError
            If a write fails. The file is truncated to its state after the previous commit.
        """
        appended_bytes = self._appended.getvalue()
        try:
            self._write_at(self.committed_size, appended_bytes)
        except OSError:
            os.ftruncate(self._file_descriptor, self.committed_size)
            raise
        for offset, data in self._patches:
            self._write_at(offset, data)
        self.committed_size += len(appended_bytes)
        self._appended = io.BytesIO()
        self._patches = []

    def _write_at(self, offset: int, data: bytes) -> None:
        os.lseek(self._file_descriptor, offset, os.SEEK_SET)
        while data:
            data = data[os.write(self._file_descriptor, data) :]
