"""The frame type, and the interface of every input of the pipeline."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from shapescope.core.utils.array_types import ImageArray


@dataclass(frozen=True, eq=False)
class Frame:
    """One image of a source, with its position in that source."""

    image: ImageArray
    index: int  # from 0
    name: str  # of its file or camera
    timestamp: float = 0.0  # capture time in seconds, from an arbitrary origin
    is_still: bool = False  # its source's `is_video` is false
    path: Path | None = None  # the file of a still
    is_page: bool = False  # a still whose file has several pages
    duration: float | None = None  # seconds until the next frame; None if the source's `frame_rate` applies


class Source(ABC):
    """A sequence of frames, and a context manager that closes it. The defaults describe a video file."""

    name: str
    frame_count: int | None = None  # None if it is unbounded or unknown
    frame_rate: float | None = None  # frames per second; None if `read` blocks until the next frame
    is_video: bool = True  # consecutive frames show the same scene, as from a video file or a camera

    is_live: bool = False  # frames arrive in real time, and cannot be read again
    is_seekable: bool = True  # `seek` has an effect
    can_reconnect: bool = False  # after a failure, opening it again may succeed
    reconnects_itself: bool = False  # after a failure, the next `read` blocks until it has reconnected

    @abstractmethod
    def read(self) -> Frame | None:
        """Return the next frame, or None after the last.

        Raises
        ------
        ShapescopeError
            If the file or device is unreadable.
        """

    def estimate_frame_count(self) -> int | None:
        """Return `frame_count`, or an approximation while reading it would block."""
        return self.frame_count

    def seek(self, index: int) -> None:  # noqa: B027 - a source that is not seekable ignores it
        """Make `read` return the frame with this `index` next."""

    def cancel(self) -> None:  # noqa: B027 - only a stream blocks indefinitely
        """Make a `read` that waits for the network return None. Any thread may call it."""

    def close(self) -> None:  # noqa: B027 - most sources hold no resource
        """Release the file or device."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
