"""What is lost if a model file is replaced."""

from collections.abc import Iterable
from pathlib import Path

from shapescope.core.data.samples import Sample
from shapescope.core.model.serialisation import read_archive
from shapescope.core.utils.errors import ShapescopeError


def describe_model_loss(path: Path, kept_samples: Iterable[Sample]) -> str | None:
    """Describe what only the model file at `path` holds.

    Parameters
    ----------
    path : Path
    kept_samples : iterable of Sample
        Those that exist elsewhere, such as in the model that replaces the file.

    Returns
    -------
    clause : str or None
        A clause to follow the file's name, such as "has 3 samples that the new model lacks", or None if
        nothing is lost.
    """
    if not path.is_file() or path.stat().st_size == 0:
        return None
    try:
        archive = read_archive(path)
        lost_count = _count_missing_samples(archive.training_set.samples, kept_samples)
    except ShapescopeError:
        return "is not a model that this version can read"
    if lost_count:
        return f"has {lost_count} {'sample' if lost_count == 1 else 'samples'} that the new model lacks"
    if archive.fitted_arrays and not archive.training_set.samples:
        return "is a model without samples, which cannot be trained again"
    return None


def _count_missing_samples(samples: Iterable[Sample], kept_samples: Iterable[Sample]) -> int:
    """Count the `samples` whose class and mask are not among `kept_samples`. Groups are ignored."""
    kept_by_content = {(sample.label, sample.png): sample for sample in kept_samples}
    unmatched_samples = [sample for sample in samples if (sample.label, sample.png) not in kept_by_content]
    if not unmatched_samples:
        return 0
    # Another version of the PNG encoder may give other bytes for the same mask.
    kept_keys = set(map(_compute_mask_key, kept_by_content.values()))
    return sum(_compute_mask_key(sample) not in kept_keys for sample in unmatched_samples)


def _compute_mask_key(sample: Sample) -> tuple[str, tuple[int, ...], int]:
    mask = sample.decode_shape().mask()
    return sample.label, mask.shape, hash(mask.tobytes())
