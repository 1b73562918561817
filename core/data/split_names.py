"""The splits in which a data set may be published, and the spellings of their directories."""

import re
from enum import StrEnum

from shapescope.core.utils.errors import ShapescopeError

# Such as Train, training_set, seg_test and val2017. Each group is named as a value of `DatasetSplit`.
SPLIT_NAME_PATTERN = re.compile(
    r"(?:.+[-_. ])?"
    r"(?:(?P<train>train(?:ing)?)|(?P<val>val(?:id|idate|idation)?|dev|eval(?:uation)?)"
    r"|(?P<test>test(?:s|ing)?|hold-?out))"
    r"(?:[-_. ]?(?:set|data|images?|imgs?|masks?|split|dir|\d+))*+",
    re.IGNORECASE,
)


class DatasetSplit(StrEnum):
    """A part of a data set that its author has set apart."""

    TRAIN = "train"
    VALIDATION = "val"
    TEST = "test"

    @classmethod
    def _missing_(cls, value: object) -> None:
        raise ShapescopeError(f"There is no split {value!r}: choose from {', '.join(cls)}.")


def parse_split_name(directory_name: str) -> DatasetSplit | None:
    """Return the split that `directory_name` spells, if any. It may still be a class, as "train" is."""
    match = SPLIT_NAME_PATTERN.fullmatch(directory_name)
    return DatasetSplit(str(match.lastgroup)) if match else None
