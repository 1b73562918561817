"""Exporting samples as a dataset, with class names mapped to portable directory names."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from shapescope.core.data.samples import MASK_MARGIN, Sample, decode_mask, encode_png, normalise_name
from shapescope.core.data.size_metadata import embed_size_fields
from shapescope.core.data.split_names import parse_split_name
from shapescope.core.data.training_set import TrainingSet
from shapescope.core.descriptors.pixel_crop import extend_colours
from shapescope.core.utils.errors import ShapescopeError, translate_write_errors

CLASS_NAMES_FILE = "shapescope-classes.json"  # maps a directory name to its class, where the two differ
MAX_NAME_LENGTH = 50  # characters, of up to four bytes each
# pathvalidate is no substitute: it accepts ".." and hidden names, and raises on lone surrogates.
FORBIDDEN_CHARACTER_PATTERN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[. ]|[. ]$')
WINDOWS_RESERVED_PATTERN = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


def export_samples(training_set: TrainingSet, parent_directory: Path, name: str) -> Path:
    """Write the samples as PNG masks, in the layout that `read_dataset` reads.

    With the setting `appearance`, a sample that has a crop is written as a cut-out. Each file has its
    sample's frame size and scale in a text chunk.

    Returns
    -------
    Path
        A new directory in `parent_directory`, with `name` made portable and unique.

    Raises
    ------
    ShapescopeError
        If there are no samples, or a file cannot be written.
    """
    if not training_set.samples:
        raise ShapescopeError("The model has no samples of its own to export: add some in Teach.")
    with translate_write_errors(parent_directory):
        existing_names = [path.name for path in parent_directory.iterdir()]
        output_directory = parent_directory / _make_directory_names([name], existing_names)[name]
        # A partial export would pass for a whole one, so the directory appears only when it is complete.
        with TemporaryDirectory(prefix=".", suffix=".part", dir=parent_directory) as temporary_name:
            staged_directory = Path(temporary_name) / "samples"
            staged_directory.mkdir()
            _write_dataset(training_set, staged_directory)
            staged_directory.rename(output_directory)
    return output_directory


def read_class_names(directory: Path) -> dict[str, str]:
    """Map directory names to class names, for those classes of a dataset that an export had to rename."""
    path = directory / CLASS_NAMES_FILE
    try:
        return {name: str(label) for name, label in json.loads(path.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except OSError, ValueError, AttributeError:
        raise ShapescopeError(
            f"{path} cannot be read: repair it, or delete it to use the folders' names."
        ) from None


def _write_dataset(training_set: TrainingSet, output_directory: Path) -> None:
    class_directories = _make_directory_names(training_set.classes, existing_names=[CLASS_NAMES_FILE])
    renamed_classes = {name: label for label, name in class_directories.items() if name != label}
    group_sizes = Counter(sample.group for sample in training_set.samples)
    group_directories = _make_directory_names(group for group, size in group_sizes.items() if size > 1)
    # The file also marks the directory as one without splits.
    has_split_name = any(map(parse_split_name, [*class_directories.values(), *group_directories.values()]))
    if renamed_classes or has_split_name:
        content = json.dumps(renamed_classes, indent=1)
        (output_directory / CLASS_NAMES_FILE).write_text(content, encoding="utf-8")

    for label, samples in training_set.samples_by_class.items():
        for index, sample in enumerate(samples, 1):
            directory = output_directory / class_directories[label] / group_directories.get(sample.group, "")
            directory.mkdir(parents=True, exist_ok=True)
            png = _encode_cutout(sample) if training_set.settings.appearance else sample.png
            (directory / f"{index:05}.png").write_bytes(embed_size_fields(png, sample))


def _encode_cutout(sample: Sample) -> bytes:
    """Return an RGBA file of the mask at its full size, filled with the enlarged crop if there is one."""
    pixels = sample.decode_pixels()
    if pixels is None:
        return sample.png
    mask = decode_mask(sample.png)
    box_size = [max(length - 2 * MASK_MARGIN, 1) for length in mask.shape[::-1]]
    rgba = np.full((*mask.shape, 4), 255, np.uint8)
    rgba[MASK_MARGIN:-MASK_MARGIN, MASK_MARGIN:-MASK_MARGIN, :3] = cv2.resize(
        extend_colours(pixels), box_size
    )
    return encode_png(rgba * mask[..., None])


def _make_directory_names(texts: Iterable[str], existing_names: Iterable[str] = ()) -> dict[str, str]:
    """Map each text to a name that, on every file system, is valid and collides with no other name."""
    names = {}
    used_keys = set(map(_make_comparison_key, existing_names))
    for text in texts:
        stem = _sanitise_name(text)
        name = stem
        suffix = 1
        while _make_comparison_key(name) in used_keys:
            suffix += 1
            name = f"{stem}~{suffix}"
        used_keys.add(_make_comparison_key(name))
        names[text] = name
    return names


def _sanitise_name(text: str) -> str:
    name = FORBIDDEN_CHARACTER_PATTERN.sub("_", text[:MAX_NAME_LENGTH]) or "_"
    return f"_{name}" if WINDOWS_RESERVED_PATTERN.fullmatch(name) else name


def _make_comparison_key(name: str) -> str:
    """Return the key under which a file system that ignores case and Unicode form compares `name`."""
    return normalise_name(name).casefold()
