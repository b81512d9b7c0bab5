"""What a data set plugin returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from csbench.arrays import Array

type Signals = Array | Sequence[Array]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """Three splits. Each is an array (count, length) or (count, height, width), or a list of images."""

    test: Signals
    train: Signals = ()
    validation: Signals = ()
    bounds: tuple[float, float] | None = None
    """The range that every signal keeps to by nature, such as (0, 1) for images."""
