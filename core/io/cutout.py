"""The mask of a cut-out, which retains the colours of its file."""

from copy import deepcopy
from typing import Any, Self

import numpy as np

from shapescope.core.utils.array_types import Array, Mask


class CutoutMask(np.ndarray):
    """A boolean mask of shape (height, width), read from an alpha channel.

    Attributes
    ----------
    colours : ndarray of shape (height, width, 3), uint8, or None
        The RGB channels. A copy or a pickle of the mask retains them, and a slice has None.
    """

    colours: Array | None = None

    @classmethod
    def from_mask(cls, mask: Mask, colours: Array | None) -> Self:
        """Attach `colours` to a view of `mask`."""
        cutout = np.ascontiguousarray(mask).view(cls)
        cutout.colours = colours
        return cutout

    def copy(self, order: Any = "C") -> Self:
        """Return a copy of the mask, with the same `colours`."""
        duplicate = super().copy(order)
        duplicate.colours = self.colours
        return duplicate

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any] | None, /) -> Self:
        return self.from_mask(np.array(self), deepcopy(self.colours, memo))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle `colours` too, since scikit-learn's `n_jobs` sends images to other processes."""
        return type(self).from_mask, (np.asarray(self), self.colours)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:  # noqa: FBT001, FBT002 - NumPy passes them by position
        """Return the result of a ufunc or a reduction as a plain array or scalar."""
        return array[()] if return_scalar else np.asarray(array)
