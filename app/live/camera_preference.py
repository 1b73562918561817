"""The camera that the user last chose, kept between runs by its identity, since its index can change."""

import json
from dataclasses import astuple

from shapescope.app.widgets.preferences import open_settings
from shapescope.core.sources.camera import CameraInfo, relocate_camera

SETTINGS_KEY = "camera"


def save_preferred_camera(camera: CameraInfo) -> None:
    open_settings().setValue(SETTINGS_KEY, json.dumps(astuple(camera)))


def find_preferred_camera() -> CameraInfo | None:
    """Return the saved camera at its current index, or None if none is saved or it is unplugged."""
    try:
        index, name, (vendor_id, product_id) = json.loads(str(open_settings().value(SETTINGS_KEY)))
    except TypeError, ValueError:
        return None
    return relocate_camera(CameraInfo(index, name, (vendor_id, product_id)))
