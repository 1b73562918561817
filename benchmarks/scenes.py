"""The default segmentation on public photographs and clips.

    python benchmarks/scenes.py DATA [SET...]

docs/accuracy.md describes the directories in DATA. The files of each set alternate between a half for
tuning and a half for reporting.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

from shapescope import app  # noqa: F401 - first, so that the libraries keep to one thread

# isort: split
import cv2
import numpy as np
from PIL import Image, ImageOps

from shapescope.core import Model, Shape, read_image
from shapescope.core.pipeline import FrameResult, Pipeline
from shapescope.core.segmentation.image_ops import convert_to_rgb
from shapescope.core.sources.base import Frame
from shapescope.core.sources.files import open_path, require_images
from shapescope.core.utils.array_types import Array

TILE_SIZE = (240, 180)
SHEET_COLUMNS = 8
EMPTY_ROOM_FRAMES = 50  # at the start of room.mp4
STILL_BOTTLE_FRAMES = 156  # at the start of bottles.mp4


@dataclass
class Run:
    directory: Path
    half: slice
    model: Model
    tiles: list[Image.Image]

    def analyse_stills(self, name: str) -> Iterator[tuple[Path, FrameResult, Array]]:
        """Yield each photograph's path, its result and its true labels."""
        directory = self.directory / name
        truth_directory = directory / ("masks" if (directory / "masks").exists() else "instances")
        pairs = list(zip(require_images(directory / "photos"), require_images(truth_directory), strict=True))
        for path, truth_path in pairs[self.half]:
            frame_result = Pipeline(self.model).process_frame(
                Frame(read_image(path), 0, path.name, is_still=True)
            )
            self.add_tile(frame_result)
            truth = Image.open(truth_path)
            is_mask = truth_directory.name == "masks"
            yield path, frame_result, np.array(truth.convert("L")) > 127 if is_mask else np.array(truth)

    def analyse_clip(
        self, path: Path, frame_count: int | None = None, tile_count: int = 24
    ) -> Iterator[FrameResult]:
        pipeline = Pipeline(self.model)
        with open_path(self.directory / "clips" / path) as source:
            step = max((frame_count or source.frame_count or 0) // tile_count, 1)
            for frame in islice(iter(source.read, None), frame_count):
                frame_result = pipeline.process_frame(frame)
                if frame.index % step == step // 2:
                    self.add_tile(frame_result)
                yield frame_result

    def add_tile(self, frame_result: FrameResult) -> None:
        image = convert_to_rgb(frame_result.frame.image).copy()
        image[frame_result.mask] = 0.7 * image[frame_result.mask] + (0, 70, 0)
        tile = np.array(ImageOps.contain(Image.fromarray(image), TILE_SIZE))
        scale = tile.shape[1] / image.shape[1]
        for tracked in frame_result.objects:
            rings = [(16 * scale * ring).astype(np.int32) for ring in tracked.shape.rings]
            cv2.polylines(tile, rings, True, (255, 0, 255), 1, cv2.LINE_AA, 4)
            x, y = (int(scale * value) for value in tracked.shape.box[:2])
            cv2.putText(
                tile, tracked.smoothed_prediction.label or "?", (x, max(y, 10)), 0, 0.4, (255, 255, 0), 1
            )
        self.tiles.append(Image.fromarray(tile))

    def save_sheet(self, path: Path) -> None:
        width, height = TILE_SIZE
        sheet = Image.new("RGB", (SHEET_COLUMNS * width, -(-len(self.tiles) // SHEET_COLUMNS) * height))
        for index, tile in enumerate(self.tiles):
            sheet.paste(tile, (index % SHEET_COLUMNS * width, index // SHEET_COLUMNS * height))
        sheet.save(path)


def compute_overlaps(shape: Shape, truth: Array) -> tuple[Array, Array]:
    """Return for each true label the fraction of the shape that lies on it, and their IoU. Label 0 gets 0."""
    areas = np.bincount(truth.ravel())
    intersections = np.bincount(truth[shape.box_slices][shape.mask()], minlength=len(areas))
    intersections[0] = 0
    return intersections / shape.area, intersections / (areas + shape.area - intersections)


def measure_masks(name: str, run: Run, *, is_inverted: bool = False) -> str:
    scores = []
    for _, frame_result, truth in run.analyse_stills(name):
        expected = (truth > 0) != is_inverted
        scores.append((frame_result.mask & expected).sum() / (frame_result.mask | expected).sum())
    return f"mean IoU {np.mean(scores):.3f} over {len(scores)} photographs"


def measure_instances(run: Run) -> str:
    match_count = total_count = 0
    for _, frame_result, truth in run.analyse_stills("touching-nuts"):
        shapes = frame_result.detection.shapes
        match_count += sum(compute_overlaps(shape, truth)[1].max() > 0.5 for shape in shapes)
        total_count += len(shapes) + len(np.unique(truth)) - 1
    return f"F1 {2 * match_count / total_count:.3f} at IoU 0.5"


def measure_drawings(run: Run) -> str:
    names = json.loads((run.directory / "paper-drawings" / "labels.json").read_text())
    counts: Counter[str] = Counter()
    for path, frame_result, truth in run.analyse_stills("paper-drawings"):
        whole_labels = set(np.unique(truth)) - {
            0,
            *truth[[0, 1, -2, -1]].ravel(),
            *truth[:, [0, 1, -2, -1]].ravel(),
        }
        counts.update(frames=1, whole=len(whole_labels))
        for tracked in frame_result.objects:
            fractions, overlaps = compute_overlaps(tracked.shape, truth)
            label = tracked.prediction.label
            true_label = fractions.argmax()
            if label is None:
                continue
            if fractions[true_label] < 0.25:
                counts["false"] += 1
            elif label != names[path.stem][true_label - 1]:
                counts["misnamed"] += 1
            else:
                counts["right"] += true_label in whole_labels and overlaps[true_label] > 0.5
    return (
        f"{counts['right'] / counts['whole']:.1%} of {counts['whole']} whole drawings named rightly; "
        f"a frame has {counts['false'] / counts['frames']:.3f} labels on no drawing, and "
        f"{counts['misnamed'] / counts['frames']:.3f} wrong ones on a whole or cut-off drawing"
    )


def summarise_false_labels(frame_results: Iterator[FrameResult]) -> str:
    labels = [
        [tracked.prediction.label for tracked in frame_result.objects] for frame_result in frame_results
    ]
    counts = Counter(label for frame in labels for label in frame)
    hand_rate, unknown_rate = (counts.pop(label, 0) / len(labels) for label in ("hand", None))
    return (
        f'{counts.total() / len(labels):.3f} labels a frame other than "hand"; '
        f"{hand_rate:.2f} hands and {unknown_rate:.2f} unknown shapes"
    )


def measure_signing(run: Run) -> str:
    paths = sorted((run.directory / "clips" / "signing").iterdir())[run.half]
    return summarise_false_labels(
        frame_result for path in paths for frame_result in run.analyse_clip(path, tile_count=8)
    )


def measure_bottles(run: Run) -> str:
    def is_whole_bottle(shape: Shape) -> bool:
        _, _, width, height = shape.box
        return height > 180 and 2.8 < height / width < 4.6 and shape.area > 0.65 * width * height

    scores = [
        [is_whole_bottle(shape) for shape in frame_result.detection.shapes] == [True] * 3
        for frame_result in run.analyse_clip(Path("bottles.mp4"), STILL_BOTTLE_FRAMES, 8)
    ]
    return f"three whole bottles and nothing else in {np.mean(scores):.1%} of the frames"


def measure_steadiness(name: str, run: Run) -> str:
    frames = [
        {tracked.id: tracked.smoothed_prediction.caption for tracked in frame_result.objects}
        for frame_result in run.analyse_clip(Path(name))
    ]
    change_count = sum(
        before.get(key, label) != label for before, after in pairwise(frames) for key, label in after.items()
    )
    labels = Counter(label for frame in frames for label in frame.values())
    common = ", ".join(f"{label} {count / len(frames):.2f}" for label, count in labels.most_common(5))
    id_count = len(set().union(*frames))
    return f"{len(frames)} frames, {id_count} ids, {change_count} label changes; a frame has {common}"


SETS: dict[str, Callable[[Run], str]] = {
    **{
        name: partial(measure_masks, name)
        for name in ("eth80-photos", "household", "held-objects", "parts", "butterflies")
    },
    "hands-in-clutter": partial(measure_masks, "hands-in-clutter", is_inverted=True),
    "touching-nuts": measure_instances,
    "paper-drawings": measure_drawings,
    "signing": measure_signing,
    "empty-room": lambda run: summarise_false_labels(
        run.analyse_clip(Path("room.mp4"), EMPTY_ROOM_FRAMES, 8)
    ),
    "still-bottles": measure_bottles,
    **{
        name: partial(measure_steadiness, f"{name}.mp4")
        for name in ("bolts", "bottles", "desk-hand", "hand-over-keyboard", "held-box", "room")
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", choices=list(SETS), metavar="SET", help=", ".join(SETS))
    parser.add_argument("--tuning", action="store_true", help="take the half for tuning")
    parser.add_argument("--sheets", type=Path, help="write a sheet of overlays for each set here")
    arguments = parser.parse_args()
    model = Model.load()
    for name in arguments.sets or SETS:
        run = Run(arguments.data.resolve(), slice(0 if arguments.tuning else 1, None, 2), model, [])
        print(f"{name}: {SETS[name](run)}", flush=True)
        if arguments.sheets:
            arguments.sheets.mkdir(parents=True, exist_ok=True)
            run.save_sheet(arguments.sheets / f"{name}.png")


if __name__ == "__main__":
    main()
