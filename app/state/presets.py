"""Presets for common uses of a camera."""

from typing import NamedTuple

from shapescope.core.segmentation.options import Mode, Region
from shapescope.core.settings import Settings

CENTRE_REGION = Region(0.2, 0.05, 0.8, 0.95)


class ScenePreset(NamedTuple):
    """A pretrained model and the segmentation mode that suit one kind of scene."""

    title: str
    model_name: str
    mode: Mode

    def choose_mode(self, settings: Settings) -> Mode:
        """Return the mode for a model. With `only_hands`, `auto` finds just hands, and better than `skin`."""
        return Mode.AUTO if self.mode == Mode.SKIN and settings.only_hands else self.mode


PRESETS = (
    ScenePreset("My hand", "hands", Mode.SKIN),
    ScenePreset("Something I hold up", "sketches", Mode.AUTO),
    ScenePreset("Things on a desk", "sketches", Mode.BACKGROUND),
    ScenePreset("Count fingers", "fingers", Mode.SKIN),
)
