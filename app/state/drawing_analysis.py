"""Rendering a drawing and classifying its shapes, for the Draw workspace."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from shapescope.app.state.overlay_geometry import OverlayGeometry, build_object_geometry, convert_to_bgra
from shapescope.core import Model, Prediction, Shape
from shapescope.core.data.drawing import Drawing
from shapescope.core.descriptors.pixel_crop import attach_pixels
from shapescope.core.detection.tracking import TrackedObject
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.methods.registry import Method
from shapescope.core.utils.array_types import Array

BACKGROUND_BGRA = (46, 37, 33, 255)
FOREGROUND_OFFSET_BGRA = (120, 88, 62, 0)  # added within the mask, so that a photograph stays visible
PHOTOGRAPH_BRIGHTNESS = 0.45  # a factor on its pixel values


@dataclass(frozen=True, eq=False)
class DrawingResult:
    """The image, overlays and predictions for one state of a drawing."""

    drawing: Drawing
    model: Model
    pixels: Array  # (height, width, 4) uint8 BGRA
    geometries: list[OverlayGeometry]  # largest shape first
    is_final: bool  # false during a pen stroke
    fast_prediction: Prediction | None  # for the largest shape; None without shapes
    best_prediction: Prediction | None = None  # set by `analyse_with_best`


def analyse_with_fast(
    drawing: Drawing, model: Model, strictness: float, *, is_pen_down: bool
) -> DrawingResult:
    """Render `drawing`, and classify its shapes with `Method.FAST`.

    Unless `is_pen_down`, the shapes are those that the command line finds in the saved mask.
    """
    # The pen tool has filled its outlines already, so a stroke in progress skips the model's outline filling.
    if is_pen_down:
        shapes = [replace(shape, frame_size=drawing.size) for shape in trace_shapes(drawing.mask)]
    else:
        shapes = model.find_shapes(drawing.mask)
    if model.settings.appearance:
        shapes = [attach_pixels(shape, drawing.transformed_photograph) for shape in shapes]
    geometries = build_object_geometry(_classify_shapes(shapes, model, Method.FAST, strictness))
    prediction = geometries[0].tracked_object.smoothed_prediction if shapes else None
    return DrawingResult(
        drawing,
        model,
        _render_drawing(drawing),
        geometries,
        is_final=not is_pen_down,
        fast_prediction=prediction,
    )


def analyse_with_best(result: DrawingResult, strictness: float) -> DrawingResult:
    """Relabel a `result` that has at least one shape with `Method.BEST`."""
    shapes = [geometry.tracked_object.shape for geometry in result.geometries]
    tracked_objects = _classify_shapes(shapes, result.model, Method.BEST, strictness)
    geometries = [
        replace(geometry, tracked_object=tracked_object)
        for geometry, tracked_object in zip(result.geometries, tracked_objects, strict=True)
    ]
    return replace(result, geometries=geometries, best_prediction=tracked_objects[0].smoothed_prediction)


def _render_drawing(drawing: Drawing) -> Array:
    if drawing.transformed_photograph is None:
        canvas_width, canvas_height = drawing.size
        row = np.array(BACKGROUND_BGRA * canvas_width, np.uint8).reshape(-1, 4)
        pixels = np.tile(row, (canvas_height, 1, 1))
    else:
        dimmed_photograph = cv2.convertScaleAbs(drawing.transformed_photograph, alpha=PHOTOGRAPH_BRIGHTNESS)
        pixels = convert_to_bgra(dimmed_photograph, drawing.mask.size)
    mask = drawing.mask.view(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    if width:
        region = pixels[y : y + height, x : x + width]
        cv2.add(region, np.array(FOREGROUND_OFFSET_BGRA, float), region, mask[y : y + height, x : x + width])
    return pixels


def _classify_shapes(
    shapes: list[Shape], model: Model, method: Method, strictness: float
) -> list[TrackedObject]:
    is_fitted = method in model.classifiers
    tracked_objects = []
    for object_id, shape in enumerate(shapes, start=1):
        prediction = model.classify(shape, method, strictness) if is_fitted else Prediction.create_empty()
        tracked_objects.append(TrackedObject(object_id, shape, prediction, prediction))
    return tracked_objects
