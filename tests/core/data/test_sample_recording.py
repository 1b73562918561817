import numpy as np
from support.synthetic_images import make_nut_mask, trace_largest_shape
from support.training_samples import make_disc_shape

from shapescope.core.data.sample_recording import SampleRecording


def record_nut(recording):
    """Offer ten noisy frames, then the nut rotated, moved, enlarged, and as at the start."""
    rng = np.random.default_rng(0)
    masks = [make_nut_mask(50, 0, noise_rng=rng) for _ in range(10)]
    masks += [
        make_nut_mask(50, 0.4),
        np.pad(make_nut_mask(50, 0), (80, 0)),
        make_nut_mask(65, 0),
        make_nut_mask(50, 0),
    ]
    return [recording.create_sample_if_novel(trace_largest_shape(mask)) for mask in masks]


def test_recording_skips_near_duplicates():
    recording = SampleRecording("nut")
    samples = record_nut(recording)
    assert [index for index, sample in enumerate(samples) if sample is not None] == [0, 10, 11, 12]
    assert recording.accepted_count == 4
    assert recording.skipped_count == 10


def test_recording_has_one_unique_group():
    groups = {sample.group for sample in record_nut(SampleRecording("nut")) if sample}
    assert len(groups) == 1
    assert SampleRecording("nut").create_sample_if_novel(make_disc_shape(9)).group not in groups
