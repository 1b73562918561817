"""The class that implements each segmentation mode."""

from collections.abc import Callable

from shapescope.core.segmentation.context import SegmentationMode
from shapescope.core.segmentation.modes.auto import AutoMode
from shapescope.core.segmentation.modes.background import BackgroundMode
from shapescope.core.segmentation.modes.colour import ColourMode
from shapescope.core.segmentation.modes.skin import SkinMode
from shapescope.core.segmentation.modes.threshold import ThresholdMode
from shapescope.core.segmentation.options import Mode

MODE_CLASSES: dict[Mode, Callable[[], SegmentationMode]] = {
    Mode.AUTO: AutoMode,
    Mode.BACKGROUND: BackgroundMode,
    Mode.COLOUR: ColourMode,
    Mode.SKIN: SkinMode,
    Mode.THRESHOLD: ThresholdMode,
}
