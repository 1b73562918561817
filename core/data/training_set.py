"""The immutable input of training: classes, samples, settings and an optional pretrained base."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from shapescope.core.data.samples import Sample, normalise_name
from shapescope.core.data.size_basis import SizeBasis
from shapescope.core.descriptors.size import SizeUnit
from shapescope.core.io.images import make_natural_sort_key
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Array
from shapescope.core.utils.errors import ShapescopeError

type FittedArrays = dict[str, dict[str, Array]]  # by method name, then by array name


@dataclass(frozen=True, eq=False)
class PretrainedBase:
    """A fitted model without samples, such as a shipped one, that another model extends."""

    name: str
    classes: list[str]
    mean_outlines: Array  # a result of `compute_mean_outline` for each class
    fitted_arrays: FittedArrays


@dataclass(frozen=True)
class TrainingSet:
    """All that a model is trained from. An edit returns a new set, so the undo history can retain the old.

    Attributes
    ----------
    classes : tuple of str
        In the user's order, including those that have no sample yet.
    samples : tuple of Sample
        Oldest first.
    settings : Settings
    base : PretrainedBase or None
    class_mapping : tuple of str or None
        The current name of each of `base.classes`, or None for a deleted one.
    """

    classes: tuple[str, ...] = ()
    samples: tuple[Sample, ...] = ()
    settings: Settings = field(default_factory=Settings)
    base: PretrainedBase | None = None
    class_mapping: tuple[str | None, ...] = ()

    @cached_property
    def samples_by_class(self) -> dict[str, list[Sample]]:
        """The samples of each class, oldest first."""
        samples_by_class: dict[str, list[Sample]] = {name: [] for name in self.classes}
        for sample in self.samples:
            samples_by_class[sample.label].append(sample)
        return samples_by_class

    @cached_property
    def predictable_classes(self) -> list[str]:
        """The classes that have samples or are inherited from `base`, in the order of a model's scores."""
        names = [
            name for name, samples in self.samples_by_class.items() if samples or name in self.class_mapping
        ]
        return sorted(names, key=make_natural_sort_key)

    @cached_property
    def size_basis(self) -> SizeBasis:
        """The unit of the setting `sized`. A base was fitted without the samples, so they do not count."""
        return SizeBasis(() if self.base else self.samples, self.settings)

    @property
    def classes_inherited_last(self) -> list[str]:
        """`classes`, with those inherited from `base` moved to the end."""
        return sorted(self.classes, key=lambda name: name in self.class_mapping)

    def is_equivalent_to(self, other: TrainingSet) -> bool:
        """Return whether the two differ at most in `classes`: in their order, or in those without samples."""
        return replace(self, classes=other.classes) == other

    def get_sample_key(self, sample: Sample) -> Hashable:
        """Return a key that is equal for two samples from which this set's model would learn the same."""
        if self.settings.sized and not (self.samples and self.size_basis.unit == SizeUnit.PIXELS):
            return sample.label, sample.get_feature_key(with_crop=self.settings.appearance)
        return sample.label, sample.get_content_key(with_crop=self.settings.appearance)

    def without_unused_crops(self) -> TrainingSet:
        """Remove the samples' crops, unless the setting `appearance` is on."""
        if self.settings.appearance:
            return self
        samples = tuple(replace(sample, crop=None) if sample.crop else sample for sample in self.samples)
        return replace(self, samples=samples)

    def with_class(self, name: str) -> TrainingSet:
        """Append a class unless it exists. Raise `ShapescopeError` if `name` is blank."""
        if not name.strip():
            raise ShapescopeError("A class needs a name: type one.")
        name = normalise_name(name)
        return self if name in self.classes else replace(self, classes=(*self.classes, name))

    def with_samples(self, samples: Iterable[Sample]) -> TrainingSet:
        """Append samples, and any new classes among their labels.

        A mask that its class already has is skipped, since it would leak between training and testing.
        With the setting `appearance`, its crop must be the same too, and with `sized` its frame and scale.
        """
        training_set = self
        added_samples = []
        existing_keys = set(map(self.get_sample_key, self.samples))
        for sample in samples:
            key = self.get_sample_key(sample)
            if key not in existing_keys:
                existing_keys.add(key)
                training_set = training_set.with_class(sample.label)
                added_samples.append(sample)
        return replace(training_set, samples=(*self.samples, *added_samples))

    def without_samples(self, samples: Collection[Sample]) -> TrainingSet:
        """Remove samples. Their classes remain, even if empty."""
        removed = set(samples)
        return replace(self, samples=tuple(sample for sample in self.samples if sample not in removed))

    def with_samples_moved(self, samples: Collection[Sample], name: str) -> TrainingSet:
        """Relabel samples, so that they become the newest of the class `name`."""
        moved = set(samples)
        relabelled = [replace(sample, label=name) for sample in self.samples if sample in moved]
        return self.with_class(name).without_samples(moved).with_samples(relabelled)

    def with_class_renamed(self, old_name: str, new_name: str) -> TrainingSet:
        """Rename a class. If `new_name` exists, the two classes are merged at its position."""
        new_name = normalise_name(new_name)
        if new_name == old_name:
            return self
        if new_name in self.classes:
            classes = tuple(name for name in self.classes if name != old_name)
        else:
            classes = tuple(new_name if name == old_name else name for name in self.classes)
        class_mapping = tuple(new_name if name == old_name else name for name in self.class_mapping)
        relabelled_set = self.with_samples_moved(self.samples_by_class[old_name], new_name)
        return replace(relabelled_set, classes=classes, class_mapping=class_mapping)

    def without_class(self, name: str) -> TrainingSet:
        """Remove a class and its samples, and `base` too if no inherited class remains."""
        class_mapping = tuple(None if label == name else label for label in self.class_mapping)
        has_inherited_class = any(class_mapping)
        return replace(
            self.without_samples(self.samples_by_class[name]),
            classes=tuple(label for label in self.classes if label != name),
            base=self.base if has_inherited_class else None,
            class_mapping=class_mapping if has_inherited_class else (),
        )

    def with_settings(self, settings: Settings) -> TrainingSet:
        """Replace the settings.

        Raises
        ------
        ShapescopeError
            If there is a `base` and a setting other than the segmentation, `fill_outlines` and `only_hands`
            changes. The base was fitted with the others.
        """
        allowed_settings = replace(
            self.settings, fill_outlines=settings.fill_outlines, only_hands=settings.only_hands
        )
        allowed_settings = allowed_settings.with_segmentation(settings.segmentation)
        if self.base and settings != allowed_settings:
            raise ShapescopeError(f"A model built on {self.base.name} keeps its settings: start a new model.")
        return replace(self, settings=settings)
