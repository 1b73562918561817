"""The selection state that all class cards share."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QObject, Signal

from shapescope.core import Sample


class Selection(QObject):
    """The current class and the selected samples. It holds samples, not indices, so it survives edits."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.current_class: str | None = None  # the class that recording adds to
        self.samples: set[Sample] = set()
        self.sample_warnings: dict[
            Sample, str
        ] = {}  # the text on the tile of each sample that validation flagged
        self._anchor: Sample | None = None  # the start of a range selection

    def set_current_class(self, name: str | None) -> None:
        if name != self.current_class:
            self.current_class = name
            self.changed.emit()

    def set_samples(self, samples: Iterable[Sample]) -> None:
        self.samples = set(samples)
        self.changed.emit()

    def select_sample(
        self, sample: Sample, ordered_samples: Sequence[Sample], *, toggle: bool, extend: bool
    ) -> None:
        """Select as a click does in a file manager, where Ctrl is `toggle` and Shift is `extend`."""
        if extend and self._anchor in ordered_samples:
            first, last = sorted((ordered_samples.index(self._anchor), ordered_samples.index(sample)))
            sample_range = set(ordered_samples[first : last + 1])
            self.set_samples(self.samples | sample_range if toggle else sample_range)
        else:
            self._anchor = sample
            self.set_samples(self.samples ^ {sample} if toggle else {sample})
