"""Writing of H.264 videos that stay playable if the process is killed or the disk fills up."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from shapescope.core.io.atomic import write_atomically
from shapescope.core.io.video_output import TransactionalOutput
from shapescope.core.utils.array_types import ImageArray
from shapescope.core.utils.errors import ShapescopeError, translate_write_errors

if TYPE_CHECKING:
    from shapescope.core.io.video_encoder import VideoEncoder

# It is stored as the file's encoder, which an editor replaces with its own name, unlike a comment.
GENERATED_ENCODER_TAG = "Shapescope overlay"


def is_generated_video(path: Path) -> bool:
    """Return whether `path` is an overlay, complete or not, that no other program has rewritten."""
    if not path.is_file():
        return False
    from shapescope.core.io.video_container import open_container  # it imports PyAV

    try:
        with open_container(path) as container:
            return container.metadata.get("encoder") == GENERATED_ENCODER_TAG
    except ShapescopeError:
        return False


class VideoWriter:
    """An MP4 file with the size of its first frame. Frames of another size are scaled and padded to fit.

    A new file is written in place. Call the methods off the main thread where Ctrl-C is possible, since
    FFmpeg's callbacks cannot propagate a `KeyboardInterrupt`.

    Parameters
    ----------
    path : Path
    is_generated : bool
        The video can be made again. It is marked for `is_generated_video`, and `close` atomically replaces
        any file or link at `path`. Otherwise `path` must not exist.

    Raises
    ------
    ShapescopeError
        From any method, if the file cannot be written. After a failure, `close` raises it again.
    """

    def __init__(self, path: Path, *, is_generated: bool = False) -> None:
        self.path = path
        self._encoder_tag = GENERATED_ENCODER_TAG if is_generated else None
        self._encoder: VideoEncoder | None = None
        self._start_timestamp = 0.0
        self._header_size = 0  # bytes
        self._error: ShapescopeError | None = None
        self._exit_stack = ExitStack()
        self._is_replacing = is_generated and path.exists(follow_symlinks=False)
        with translate_write_errors(path):
            file = self._exit_stack.enter_context(
                write_atomically(path) if self._is_replacing else path.open("xb")
            )
        self._output = TransactionalOutput(file.fileno())

    def append(self, image: ImageArray, timestamp: float, duration: float | None = None) -> None:
        """Write one frame.

        Parameters
        ----------
        image : ndarray of uint8, shape (height, width, 3)
            RGB.
        timestamp : float
            In seconds, from any origin. The video starts at the first frame's.
        duration : float, optional
            The seconds for which the frame is shown if it is the last.
        """
        from shapescope.core.io.video_encoder import VideoEncoder  # it imports PyAV

        if self._error:
            raise self._error
        with self._abort_on_error():
            if self._encoder is None:
                self._start_timestamp = timestamp
                self._encoder = VideoEncoder(
                    self._output, (image.shape[1], image.shape[0]), self._encoder_tag
                )
                self._output.commit()
                self._header_size = self._output.committed_size
            self._encoder.encode_image(image, timestamp - self._start_timestamp, duration)
            self._output.commit()

    def close(self, *, is_complete: bool = True) -> None:
        """Finalise the file. Unless `is_complete`, a file that was at `path` before is kept instead."""
        if self._error:
            raise self._error
        if self._encoder is None or (self._is_replacing and not is_complete):
            self._abort(ShapescopeError(f"{self.path} is incomplete: write it again."))
            return
        with self._abort_on_error():
            self._encoder.close()
            self._output.commit()
            self._exit_stack.close()

    @contextmanager
    def _abort_on_error(self) -> Iterator[None]:
        import av

        try:
            with translate_write_errors(self.path):
                try:
                    yield
                except av.FFmpegError as error:
                    raise ShapescopeError(
                        f"{self.path} cannot be encoded ({error.strerror}): use a smaller picture."
                    ) from None
        except ShapescopeError as error:
            self._abort(error)
            raise

    def _abort(self, error: ShapescopeError) -> None:
        """Keep the frames that are on disk, but neither a replacement nor a file without a frame."""
        self._error = error
        with suppress(ShapescopeError, OSError):
            self._exit_stack.__exit__(type(error), error, None)
        if not self._is_replacing and self._output.committed_size <= self._header_size:
            with suppress(OSError):
                self.path.unlink()
