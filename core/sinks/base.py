"""The interface of every output of the pipeline."""

from typing import Protocol


class Sink[Item](Protocol):
    """A destination for one item per frame: a `FrameResult` with its pixels, or a `FrameRecord`."""

    def open(self) -> None:
        """Acquire the destination and write any header. Called once, before the first `write`."""

    def write(self, item: Item, /) -> None:
        """Write the item of one frame."""

    def close(self) -> None:
        """Flush and release the destination."""
