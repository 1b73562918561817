"""The per-frame pipeline that the window and the command line share: detect, classify and track shapes."""

from dataclasses import dataclass

from shapescope.core.classifiers.prediction import Prediction
from shapescope.core.detection.detector import Detection, ShapeDetector
from shapescope.core.detection.tracking import TrackedObject, Tracker
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.methods.registry import Method
from shapescope.core.model.model import DEFAULT_STRICTNESS, Model
from shapescope.core.segmentation.options import Segmentation
from shapescope.core.sources.base import Frame
from shapescope.core.utils.array_types import Mask
from shapescope.core.utils.timing import PipelineStage, StageTimer


@dataclass(frozen=True, eq=False)
class FrameResult:
    """The pipeline's output for one frame."""

    frame: Frame
    detection: Detection
    objects: list[TrackedObject]  # one for each of `detection.shapes`

    @property
    def mask(self) -> Mask:
        """The boolean mask of the shapes, of shape (height, width)."""
        return self.detection.mask


class Pipeline:
    """The stateful processing of one video's frames in order, or of one still image.

    Parameters
    ----------
    model : Model
    method : str or None
        The classification method. With None, shapes are detected and tracked but not classified.
    segmentation : Segmentation, optional
        By default, that in the model's settings.
    strictness : float
        From 0 to 1: how readily a shape is rejected as unknown.
    detector : ShapeDetector, optional
        That of an earlier pipeline, to retain its state of the scene.
    tracker : Tracker, optional
        That of an earlier pipeline, to retain its track ids. Its smoothed labels are reset.
    scale : ManualScale, optional
        That of the shapes, unless the measuring mat is in view. Without a `frame_size`, it holds for every
        still and for a video's first frame.
    """

    def __init__(
        self,
        model: Model,
        method: str | None = Method.FAST,
        segmentation: Segmentation | None = None,
        strictness: float = DEFAULT_STRICTNESS,
        detector: ShapeDetector | None = None,
        tracker: Tracker | None = None,
        scale: ManualScale | None = None,
    ) -> None:
        self._model = model
        self._method = method
        self._segmentation = segmentation
        self._strictness = strictness
        self._scale = scale
        self._detector = detector or ShapeDetector()
        self._tracker = tracker or Tracker()
        self._tracker.reset_labels()

    def process_frame(self, frame: Frame, timer: StageTimer | None = None) -> FrameResult:
        """Detect, classify and track the shapes in `frame`, and add each stage's duration to `timer`."""
        timer = timer or StageTimer()
        timestamp = None if frame.is_still else frame.timestamp
        if self._scale and self._scale.frame_size is None and not frame.is_still:
            height, width = frame.image.shape[:2]
            self._scale = self._scale.convert_to_resolution((width, height))
        detection = self._detector.detect(
            frame.image, self._model.settings, self._segmentation, timestamp, timer, frame.path, self._scale
        )
        timer.end_stage(PipelineStage.TRACING)
        predictions = []
        for shape in detection.shapes:
            if self._method:
                prediction = self._model.classify(shape, self._method, self._strictness)
            else:
                prediction = Prediction.create_empty()
            predictions.append(prediction)
        tracked_objects = self._tracker.update(detection.shapes, predictions, frame.timestamp)
        timer.end_stage(PipelineStage.CLASSIFICATION)
        return FrameResult(frame, detection, tracked_objects)
