"""The public Python API: the pipeline without the GUI. docs/python.md shows how these names are used."""

from shapescope.core.classifiers.prediction import Prediction
from shapescope.core.data.datasets import read_dataset
from shapescope.core.data.samples import Sample
from shapescope.core.detection.counting_line import CountingLine
from shapescope.core.events import EventDetector
from shapescope.core.geometry.measurements import Measurements
from shapescope.core.geometry.shape import Shape
from shapescope.core.inspection.inspection import Inspection
from shapescope.core.io.images import read_image
from shapescope.core.model.model import Model
from shapescope.core.retrieval.directory_gallery import open_gallery
from shapescope.core.retrieval.gallery import Gallery
from shapescope.core.segmentation.options import Segmentation
from shapescope.core.settings import Settings
from shapescope.core.source_tracking import track_objects
from shapescope.core.utils.errors import ShapescopeError

__all__ = [
    "CountingLine",
    "EventDetector",
    "Gallery",
    "Inspection",
    "Measurements",
    "Model",
    "Prediction",
    "Sample",
    "Segmentation",
    "Settings",
    "Shape",
    "ShapescopeError",
    "open_gallery",
    "read_dataset",
    "read_image",
    "track_objects",
]
