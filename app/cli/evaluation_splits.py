"""The splits that `evaluate` tests: that which the data set gives, or those of a protocol."""

from dataclasses import dataclass

import numpy as np

from shapescope.app.cli.console import format_name_list, print_error
from shapescope.app.cli.training_data import report_omissions
from shapescope.core import ShapescopeError
from shapescope.core.data.dataset_files import make_omissions
from shapescope.core.data.dataset_layout import DatasetListing
from shapescope.core.data.datasets import Dataset
from shapescope.core.data.duplicates import count_duplicates
from shapescope.core.data.samples import encode_classes
from shapescope.core.data.split_names import DatasetSplit
from shapescope.core.data.splits import SplitProtocol, make_test_splits
from shapescope.core.evaluation.cross_validation import EvaluationResult
from shapescope.core.utils.array_types import Array

GIVEN_PROTOCOL = "given"  # in reports, for the data set's own split


@dataclass(frozen=True)
class EvaluationSplits:
    """The samples of an evaluation, and which of them each split tests."""

    dataset: Dataset
    test_indices: list[Array]  # for each split; entries without a shape follow the samples
    protocol: str
    duplicate_count: int  # samples that copy another, including any that were left out for it
    training_directory: str | None = None  # the names of a given split
    test_directory: str | None = None

    def report_untested_classes(self, result: EvaluationResult) -> None:
        recalls = result.recalls
        untested_classes = [name for name in result.classes if name not in recalls]
        if not untested_classes:
            return
        cause = "they have no second image or group"
        if self.protocol == GIVEN_PROTOCOL:
            cause = f"they have no sample of their own in {self.training_directory} or {self.test_directory}"
        print_error(f"Not tested, since {cause}: {', '.join(untested_classes)}.")


def select_evaluated_files(listing: DatasetListing, protocol: SplitProtocol | None) -> DatasetListing:
    """Select the training split and the last labelled held-out split or, with a `protocol`, all splits."""
    if len(listing.split_names) < 2:
        return listing
    names = listing.split_names
    if protocol:
        print_error(f"--protocol {protocol} pools the given splits: {', '.join(names.values())}.")
        return listing
    test_split = DatasetSplit.TEST if DatasetSplit.TEST in names else DatasetSplit.VALIDATION
    print_error(
        f"Training on {names[DatasetSplit.TRAIN]} and testing once on {names[test_split]}, as given. "
        "To pool the splits and cross-validate, with --repeats and --seed, add --protocol half."
    )
    return listing.select_splits(DatasetSplit.TRAIN, test_split)


def make_evaluation_splits(
    listing: DatasetListing, dataset: Dataset, protocol: SplitProtocol | None, repeat_count: int, seed: int
) -> EvaluationSplits:
    """Split the `dataset` that was read from a result of `select_evaluated_files`."""
    duplicate_names = [
        dataset.entries[index].name
        for index, original in enumerate(dataset.original_indices)
        if original != index
    ]
    if duplicate_names:
        print_error(
            f"Found duplicates, which no split separates from their originals ({len(duplicate_names)} of "
            f"{len(dataset.samples)} samples): {format_name_list(list(dict.fromkeys(duplicate_names)))}."
        )
    if protocol is None and len(listing.split_names) > 1:
        return _make_given_split(listing, dataset)
    protocol = protocol or SplitProtocol.HALF
    _, labels, groups = encode_classes([*dataset.samples, *dataset.entries_without_shape])
    test_indices = make_test_splits(protocol, labels, groups, repeat_count, seed)
    has_shared_groups = groups.max() + 1 < len(groups)
    if protocol == SplitProtocol.LEAVE_ONE_OUT and has_shared_groups:
        print_error("Each image is left out with the rest of its group, which would give it away.")
    return EvaluationSplits(dataset, test_indices, protocol, count_duplicates(dataset.original_indices))


def _make_given_split(listing: DatasetListing, dataset: Dataset) -> EvaluationSplits:
    """Test the held-out split, without its files that copy a training sample."""
    training_directory, test_directory = listing.split_names.values()
    originals = list(zip(dataset.entries, dataset.original_indices, strict=True))
    training_originals = {original for entry, original in originals if entry.split == DatasetSplit.TRAIN}
    leaked_entries = {
        entry
        for entry, original in originals
        if entry.split != DatasetSplit.TRAIN and original in training_originals
    }
    noun = "annotation" if any(entry.annotation for entry in leaked_entries) else "file"
    reason = f"of {test_directory} with a duplicate in {training_directory}"
    omissions = make_omissions(noun, reason, sorted(entry.name for entry in leaked_entries))
    report_omissions(omissions)
    duplicate_count = count_duplicates(dataset.original_indices)
    dataset = dataset.without_entries(leaked_entries, omissions)

    _, labels, _ = encode_classes([*dataset.samples, *dataset.entries_without_shape])
    is_test = np.array(
        [entry.split != DatasetSplit.TRAIN for entry in (*dataset.entries, *dataset.entries_without_shape)]
    )
    training_rows = np.flatnonzero(~is_test[: len(dataset.samples)])
    if not np.isin(labels[is_test], labels[training_rows]).any():
        raise ShapescopeError(
            f"{test_directory} has no new sample of a class in {training_directory}: add some, "
            "or cross-validate with --protocol half."
        )
    return EvaluationSplits(
        dataset,
        [np.flatnonzero(is_test)],
        GIVEN_PROTOCOL,
        duplicate_count,
        training_directory,
        test_directory,
    )
