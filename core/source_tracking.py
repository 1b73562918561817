"""The loop that runs the pipeline on every frame of a source, for Python callers and for `classify`."""

import logging
import os
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from shapescope.core.geometry.scale import ManualScale
from shapescope.core.methods.registry import Method
from shapescope.core.model.model import DEFAULT_STRICTNESS, PRETRAINED_MODELS, Model
from shapescope.core.pipeline import FrameResult, Pipeline
from shapescope.core.segmentation.background_estimation import estimate_background
from shapescope.core.segmentation.options import Mode, Segmentation
from shapescope.core.sources.base import Frame, Source
from shapescope.core.sources.registry import PathSpec, open_source, parse_source
from shapescope.core.utils.errors import ShapescopeError

logger = logging.getLogger("shapescope")


def track_objects(
    source: str | int | os.PathLike[str],
    model: Model | str | Path = PRETRAINED_MODELS[0],
    *,
    method: str = Method.FAST,
    segmentation: Segmentation | None = None,
    strictness: float = DEFAULT_STRICTNESS,
    scale: float | None = None,
) -> Generator[FrameResult]:
    """Yield the tracked and classified objects of each frame of `source`.

    The source is opened by the first iteration, and closed when the generator ends or is closed. A stream
    that has delivered a frame is reconnected whenever it fails, with a warning on the logger `shapescope`.

    Parameters
    ----------
    source : str, int or path
        An image, a video, a directory of images, a camera's index or a stream's URL.
    model : Model, str or Path
        A model, or an argument for `Model.load`.
    method : str
    segmentation : Segmentation, optional
        By default, that in the model's settings.
    strictness : float
        From 0 to 1: how readily a shape is rejected as unknown.
    scale : float, optional
        Millimetres per pixel, for frames in which the measuring mat is not in view.

    Yields
    ------
    frame_result : FrameResult
        For every frame of a file, and for the newest frame of a camera or a stream.

    Raises
    ------
    ShapescopeError
        If the source or the model is missing or unreadable.
    """
    spec = PathSpec(Path(source)) if isinstance(source, os.PathLike) else parse_source(str(source))
    manual_scale = None if scale is None else ManualScale(scale)
    if not isinstance(model, Model):
        model = Model.load(model)
    model.fit_methods(method)
    with open_source(spec) as opened_source:
        segmentation = add_missing_background(segmentation or model.settings.segmentation, opened_source)
        create_pipeline = partial(Pipeline, model, method, segmentation, strictness, scale=manual_scale)
        yield from process_frames(opened_source, create_pipeline, logger.warning)


def process_frames(
    source: Source, create_pipeline: Callable[[], Pipeline], on_notice: Callable[[str], object]
) -> Generator[FrameResult]:
    """Yield the result of each frame of `source`.

    Parameters
    ----------
    source : Source
    create_pipeline : callable
        Called for the first frame, and for each further image file, whose objects are unrelated.
    on_notice : callable
        Receives a message when a stream fails, and when it has reconnected.
    """
    pipeline = None
    previous_path = None
    with closing(_read_frames(source, on_notice)) as frames:
        for frame in frames:
            if pipeline is None or frame.path != previous_path:
                pipeline = create_pipeline()
            previous_path = frame.path
            yield pipeline.process_frame(frame)


def add_missing_background(segmentation: Segmentation, source: Source) -> Segmentation:
    """Estimate the background from a video file, if the mode needs one and `segmentation` has none."""
    is_missing = segmentation.mode == Mode.BACKGROUND and segmentation.background is None
    if is_missing and source.is_video and not source.is_live:
        return replace(segmentation, background=estimate_background(source))
    return segmentation


def _read_frames(source: Source, on_notice: Callable[[str], object]) -> Generator[Frame]:
    """Yield every frame. A thread decodes a video's next frame while the caller processes this one."""
    if source.reconnects_itself:
        yield from _read_across_outages(source, on_notice)
    elif not source.is_video:
        yield from iter(source.read, None)
    else:
        with ThreadPoolExecutor(1) as decoder:
            next_frame = decoder.submit(source.read)
            while frame := next_frame.result():
                next_frame = decoder.submit(source.read)
                yield frame


def _read_across_outages(source: Source, on_notice: Callable[[str], object]) -> Generator[Frame]:
    """Yield frames until `source` is cancelled. Only an error before the first frame is raised."""
    frame = source.read()
    while frame:
        yield frame
        is_interrupted = False
        while True:
            try:
                frame = source.read()
                break
            except ShapescopeError as error:
                is_interrupted = True
                on_notice(f"{error} Reconnecting.")
        if frame and is_interrupted:
            on_notice(f"{source.name} is connected again.")
