"""Array types, and the checks on arrays that come from outside."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csbench.errors import InputError

type Array = NDArray[Any]
type State = dict[str, Array]


def real_array(values: ArrayLike, what: str) -> Array:
    """`values` as a finite float32 or float64 array, copied only if it must be."""
    try:
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    except ValueError as error:
        raise InputError(f"{what}: the rows differ in length. Pad or cut them to one length.") from error
    if array.dtype.kind == "c":
        raise InputError(
            f"{what}: the values are complex. csbench works on real numbers: "
            "put the real and imaginary parts side by side, or take the magnitude."
        )
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what}: expected numbers, found values of type {array.dtype}.")
    if array.dtype not in (np.float32, np.float64):
        array = array.astype(np.float64)
    if not np.isfinite(array).all():
        where = tuple(int(i) for i in np.argwhere(~np.isfinite(array))[0])
        raise InputError(f"{what}: NaN or infinity at index {where}. Remove or fill those values.")
    return array


def real_batch(values: ArrayLike, width: int, what: str) -> Array:
    """`values` as a finite (batch, width) array."""
    return require_width(real_array(values, what), width, what)


def require_width(array: Array, width: int, what: str) -> Array:
    if array.ndim != 2 or array.shape[1] != width:
        raise InputError(f"{what}: expected shape (batch, {width}), one a row, but got shape {array.shape}.")
    return array
