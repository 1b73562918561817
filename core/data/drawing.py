"""The immutable document of the Draw workspace: a raster layer, pen strokes and an optional photograph."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from shapescope.core.data.samples import create_group_name
from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.geometry.stroke_filling import draw_strokes, fill_strokes
from shapescope.core.utils.array_types import Array, ImageArray, Mask, Points
from shapescope.core.utils.errors import ShapescopeError

DEFAULT_SIDE_LENGTH = 1024  # pixels, of an empty canvas
MAX_SIDE_LENGTH = 2048  # pixels; a larger image is downscaled
IDENTITY_TRANSFORM = np.eye(3)
EMPTY_PACKED_RASTER = np.zeros((DEFAULT_SIDE_LENGTH, DEFAULT_SIDE_LENGTH // 8), np.uint8)


@dataclass(frozen=True, eq=False)
class Drawing:
    """An editable mask. Each edit returns a new drawing, so that the undo history can retain the old one.

    Points are x, y in canvas pixels, with y down.

    Attributes
    ----------
    size : (width, height)
    packed_raster : ndarray of uint8, shape (height, ceil(width / 8))
        The painted pixels before `transform`, as from `np.packbits`.
    strokes : tuple of ndarray of shape (n, 2)
        Pen strokes. They remain polylines, so that a later stroke can still close them.
    photograph : ndarray or None
        The image that the raster was segmented from, before `transform`.
    transform : ndarray of shape (3, 3)
        The pending affine transform of the raster and the photograph. Transforms are composed and applied
        once, so that they neither blur nor clip the raster.
    group : str
        The sample group of all versions of this drawing, so that none is tested against another.
    """

    size: tuple[int, int] = (DEFAULT_SIDE_LENGTH, DEFAULT_SIDE_LENGTH)
    packed_raster: Array = field(default_factory=lambda: EMPTY_PACKED_RASTER)
    strokes: tuple[Points, ...] = ()
    photograph: ImageArray | None = None
    transform: Array = field(default_factory=IDENTITY_TRANSFORM.copy)
    group: str = field(default_factory=lambda: create_group_name("drawing"))

    @classmethod
    def from_mask(cls, mask: Mask, photograph: ImageArray | None) -> Drawing:
        """Create a drawing from a mask and an image of the same size, downscaled to `MAX_SIDE_LENGTH`."""
        scale = MAX_SIDE_LENGTH / max(mask.shape)
        if scale < 1:
            size = [max(round(side_length * scale), 1) for side_length in mask.shape[::-1]]
            mask = cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 127
            if photograph is not None:
                photograph = cv2.resize(photograph, size, interpolation=cv2.INTER_AREA)
        height, width = mask.shape
        return cls((width, height), np.packbits(mask, axis=1), photograph=photograph)

    def without_caches(self) -> Drawing:
        """Return a copy without the cached properties, which saves memory when many are stored."""
        return replace(self)

    @cached_property
    def mask(self) -> Mask:
        """The (height, width) union of the raster and the closed and filled pen strokes."""
        if not self.strokes:
            return self._raster
        return self._raster | fill_strokes(self.strokes, self.size)

    @cached_property
    def transformed_photograph(self) -> ImageArray | None:
        """The photograph after `transform`, and so aligned with `mask`."""
        if self.photograph is None or self._has_identity_transform:
            return self.photograph
        return self._warp_image(self.photograph)

    @property
    def centre(self) -> Points:
        """The x, y of the centre of the bounding box of `mask`."""
        x, y, width, height = cv2.boundingRect(self.mask.view(np.uint8))
        return np.array((x + (width - 1) / 2, y + (height - 1) / 2))

    def with_stroke(self, points: Points) -> Drawing:
        """Add a pen stroke through (n, 2) points."""
        return replace(self._apply_transform(), strokes=(*self.strokes, points))

    def with_brush_stroke(self, points: Points, width: float, *, erase: bool = False) -> Drawing:
        """Paint or erase a polyline through (n, 2) points, `width` pixels wide."""
        return self._paint_region(draw_strokes([points], max(round(width), 1), self.size), erase=erase)

    def with_polygon(self, vertices: Points, *, erase: bool = False) -> Drawing:
        """Paint or erase all that a polygon of (n, 2) vertices encloses, even if it intersects itself."""
        sides = draw_strokes([np.vstack((vertices, vertices[:1]))], 1, self.size)
        exterior = _find_connected_region(np.pad(sides, 1), (0, 0))[1:-1, 1:-1]
        return self._paint_region(~exterior | rasterise_rings([vertices], (0, 0, *self.size)), erase=erase)

    def with_flood_fill(self, point: Points, *, erase: bool = False) -> Drawing:
        """Fill the background region at an x, y `point`, or erase the connected component there.

        Raises
        ------
        ShapescopeError
            If the region to fill touches all four borders of the canvas.
        """
        x, y = np.clip(np.round(point), 0, np.subtract(self.size, 1)).astype(int).tolist()
        if self.mask[y, x] != erase:
            return self
        region = _find_connected_region(self.mask, (x, y))
        borders = (region[0], region[-1], region[:, 0], region[:, -1])
        if not erase and all(border.any() for border in borders):
            raise ShapescopeError("That area is open all round: close its outline, and then fill it.")
        return self._paint_region(region, erase=erase)

    def with_transform(self, matrix: Array, translation: Points, pivot: Points) -> Drawing:
        """Apply a (2, 2) linear map about an x, y `pivot`, followed by a `translation` in pixels."""
        affine = np.eye(3)
        affine[:2] = np.column_stack((matrix, pivot + translation - matrix @ pivot))
        strokes = tuple(stroke @ matrix.T + affine[:2, 2] for stroke in self.strokes)
        return replace(self, strokes=strokes, transform=affine @ self.transform)

    @property
    def _has_identity_transform(self) -> bool:
        return bool(np.allclose(self.transform, IDENTITY_TRANSFORM))

    @cached_property
    def _raster(self) -> Mask:
        """The painted pixels after `transform`."""
        raster = np.unpackbits(self.packed_raster, axis=1, count=self.size[0])
        if self._has_identity_transform or not self.packed_raster.any():
            return raster.view(bool)
        return self._warp_image(raster * np.uint8(255)) > 127

    def _warp_image(self, image: ImageArray) -> ImageArray:
        return cv2.warpAffine(image, self.transform[:2], self.size)

    def _apply_transform(self) -> Drawing:
        """Return an equivalent drawing without a pending transform."""
        if self._has_identity_transform:
            return self
        packed_raster = np.packbits(self._raster, axis=1)
        return replace(
            self,
            packed_raster=packed_raster,
            photograph=self.transformed_photograph,
            transform=IDENTITY_TRANSFORM,
        )

    def _paint_region(self, region: Mask, *, erase: bool) -> Drawing:
        drawing = self._apply_transform()
        if erase:
            # The pen strokes are rasterised, or filling them would cover the erased region again.
            return replace(drawing, packed_raster=np.packbits(self.mask & ~region, axis=1), strokes=())
        return replace(drawing, packed_raster=np.packbits(self._raster | region, axis=1))


def _find_connected_region(mask: Mask, seed: tuple[int, int]) -> Mask:
    """Return the component at an x, y `seed`: 8-connected in the foreground, 4-connected otherwise."""
    labels = mask.astype(np.uint8)
    connectivity = 8 if mask[seed[::-1]] else 4
    cv2.floodFill(labels, None, seed, [2], flags=connectivity)
    return labels == 2
