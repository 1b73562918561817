"""Parameters of the side descriptor and of BSCP. Each field is a setting of docs/methods.md."""

from dataclasses import dataclass, field
from enum import StrEnum


def make_bounded_field[Number: (int, float)](default: Number, *, minimum: Number, maximum: Number) -> Number:
    """Declare a dataclass field with inclusive bounds, which `Settings` validates."""
    return field(default=default, metadata={"limits": (minimum, maximum)})


class Norm(StrEnum):
    """The normalisation of the side descriptor."""

    L1 = "l1"
    L2 = "l2"
    NONE = "none"


class AngleReference(StrEnum):
    """The direction from which a shape context measures its angles."""

    CHORD = "chord"
    TANGENT = "tangent"


@dataclass(frozen=True, kw_only=True)
class SideOptions:
    """Parameters of the side descriptor (Koriukalov and Tereshchenko, 2019).

    Attributes
    ----------
    sides, rows : int
        U, the number of side profiles, and V, the number of rows in each.
    smoothing : bool
        Whether to smooth the outline by its extrema.
    norm : Norm
    kernel_order : int
        The order of the homogeneous χ² kernel map; 0 disables it.
    turns, svm_turns : int
        The number of rotations of each training sample, for the methods `side` and `side-svm`.
    mirrors : bool
        Whether those methods also use mirror images.
    """

    sides: int = make_bounded_field(24, minimum=1, maximum=120)
    rows: int = make_bounded_field(100, minimum=10, maximum=400)
    smoothing: bool = False
    norm: Norm = Norm.L2
    kernel_order: int = make_bounded_field(1, minimum=0, maximum=3)
    turns: int = make_bounded_field(96, minimum=1, maximum=360)
    svm_turns: int = make_bounded_field(1, minimum=1, maximum=24)
    mirrors: bool = True


@dataclass(frozen=True, kw_only=True)
class BscpOptions:
    """Parameters of the bag of skeleton-associated contour parts (Shen et al., 2016).

    Attributes
    ----------
    relevance : float
        The vertex relevance at which discrete curve evolution stops.
    fewest_points, most_points : int
        The minimum and maximum number of critical points.
    fragment_samples, reference_points : int
        The number of sample points, and of shape context centres, along each fragment.
    thickness_bins : int
        The number of bins for the thickness difference; 1 gives the bag of contour fragments (BCF).
    angles : AngleReference
    interpolate_thickness, log_thickness : bool
        False and True give the paper's Eq. 4 and 6; the defaults follow the authors' MATLAB release.
    dimensions : int
        The number of principal components on which a fragment's histogram is projected.
    codebook_size, neighbours : int
        The number of codewords, counting mirror images, and the number in each LLC code.
    pyramid_levels : int
    sum_flips : bool
        Whether to sum each pyramid level over its four flips.
    alpha : float
        The SVM's penalty on training errors.
    """

    relevance: float = make_bounded_field(0.25, minimum=0.0, maximum=100.0)
    fewest_points: int = make_bounded_field(18, minimum=3, maximum=64)
    most_points: int = make_bounded_field(28, minimum=3, maximum=64)
    fragment_samples: int = make_bounded_field(100, minimum=8, maximum=200)
    reference_points: int = make_bounded_field(5, minimum=1, maximum=12)
    thickness_bins: int = make_bounded_field(5, minimum=1, maximum=9)
    angles: AngleReference = AngleReference.TANGENT
    interpolate_thickness: bool = True
    log_thickness: bool = False
    dimensions: int = make_bounded_field(96, minimum=2, maximum=1500)
    codebook_size: int = make_bounded_field(7500, minimum=20, maximum=10_000)
    neighbours: int = make_bounded_field(5, minimum=1, maximum=10)
    pyramid_levels: int = make_bounded_field(3, minimum=1, maximum=4)
    sum_flips: bool = True
    alpha: float = make_bounded_field(10.0, minimum=0.001, maximum=1000.0)
