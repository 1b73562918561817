"""The texts that describe a frame: the status bar's line and the hint on the canvas."""

from shapescope.app.live.segmentation_panel import MODE_TITLES
from shapescope.app.state.app_state import AppState
from shapescope.app.state.display_frame import DisplayFrame
from shapescope.core.segmentation.options import Mode
from shapescope.core.sources.camera import BLANK_MESSAGE, is_blank
from shapescope.core.sources.registry import CameraSpec

NO_SHAPE_HINTS = {
    Mode.AUTO: "Show me something.",
    Mode.BACKGROUND: "No shape. Bring an object into view.",
    Mode.SKIN: "No shape. Show a hand.",
    Mode.COLOUR: "No shape. Pick its colour again, or raise the tolerance.",
}
NO_HAND_HINT = "Show me a hand."
DEFAULT_NO_SHAPE_HINT = "No shape. Show an object against a plain background, or try another segmentation."


def format_status(display_frame: DisplayFrame) -> str:
    if display_frame.mask is None:
        return display_frame.progress_message
    parts = [_format_shape_count(display_frame)]
    if display_frame.small_count and display_frame.frame.is_still:
        parts.append(f"specks left out: {display_frame.small_count}")
    if display_frame.geometries:
        prediction = display_frame.geometries[0].tracked_object.smoothed_prediction
        if prediction.classes:
            parts.append(f"labels by {prediction.method}")
        parts.append("click a thing to choose or add it, right-click to remove it")
    else:
        parts.append("click a thing to add it")
    return "  ·  ".join(parts)


def format_detection_hint(state: AppState, display_frame: DisplayFrame) -> str:
    """Return advice for a frame that is blank, has no shape or whose selected shape is unknown; else ""."""
    if isinstance(state.source_spec, CameraSpec) and is_blank(display_frame.frame.image):
        return BLANK_MESSAGE
    if state.selected_object and state.selected_object.prediction.notice:
        return state.selected_object.prediction.notice
    if state.selected_object and state.selected_object.smoothed_prediction.label is None:
        return _format_mode_mismatch(state)
    if display_frame.geometries or display_frame.mask is None:
        return ""
    if state.model_store.model.settings.only_hands:
        return NO_HAND_HINT
    return NO_SHAPE_HINTS.get(state.segmentation.mode, DEFAULT_NO_SHAPE_HINT)


def _format_shape_count(display_frame: DisplayFrame) -> str:
    shape_count = len(display_frame.geometries)
    if display_frame.excess_count:
        return f"Only the {shape_count} largest shapes"
    if shape_count == 0:
        return "No shape"
    return "1 shape" if shape_count == 1 else f"{shape_count} shapes"


def _format_mode_mismatch(state: AppState) -> str:
    """Name the training mode if it differs: another mode's outlines can make a known shape unknown."""
    model = state.model_store.model
    training_mode = model.settings.segment
    if not model.samples or training_mode == state.segmentation.mode:
        return ""
    return f"This model was taught in {MODE_TITLES[training_mode]} mode: use that, or record in this one."
