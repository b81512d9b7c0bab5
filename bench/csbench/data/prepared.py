"""A data set as tasks get it: flat rows, in a fixed order, with the scale of its scores."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from csbench.arrays import Array, real_array
from csbench.data import blocks
from csbench.data.dataset import Dataset, Signals
from csbench.data.limits import require_length
from csbench.data.shared import Shared
from csbench.errors import InputError
from csbench.hashing import digest, rng_from


@dataclass(frozen=True)
class Split:
    """Signals as rows. With blocks, an image is a run of rows, and `sizes` gives each image's size."""

    rows: Shared
    count: int
    block: int | None = None
    sizes: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def of(cls, signals: Signals, block: int | None, n: int) -> Self:
        if not len(signals):
            return cls(Shared.of(np.empty((0, n))), 0, block)
        if block is None:
            return cls(Shared.of(np.reshape(signals, (-1, n))), len(signals))
        rows = np.concatenate([blocks.cut(image, block) for image in signals])
        return cls(Shared.of(rows), len(signals), block, tuple(image.shape for image in signals))

    def starts(self, count: int) -> Array:
        """The first row of each of the first `count` signals, and the row after the last."""
        if self.block is None:
            return np.arange(count + 1)
        return np.cumsum([0, *(math.prod(blocks.grid(size, self.block)) for size in self.sizes[:count])])

    def head(self, count: int) -> Array:
        """The rows of the first `count` signals."""
        return self.rows.view()[: self.starts(count)[-1]]

    def images(self) -> Iterator[Array]:
        assert self.block
        rows, starts = self.rows.view(), self.starts(self.count)
        for size, start, stop in zip(self.sizes, starts, starts[1:], strict=False):
            yield blocks.join(rows[start:stop].copy(), size, self.block)


@dataclass(frozen=True)
class Training:
    """All that a solver may learn from."""

    shape: tuple[int, ...]
    bounds: tuple[float, float] | None
    train: Split
    validation: Shared
    images: Split | None
    validation_images: Split | None

    @property
    def n(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Data:
    training: Training
    validation: Split
    test: Split
    peak: float

    @cached_property
    def digest(self) -> str:
        return digest(self)


def order(split: str, count: int) -> Array:
    """The one permutation of a split, of which every subset is a prefix."""
    return rng_from("order", split, count).permutation(count)


def prepare(
    name: str,
    dataset: Dataset,
    block: int | None = None,
    peak: float | None = None,
    bounds: tuple[float, float] | None = None,
    train_signals: int | None = None,
) -> Data:
    if not len(dataset.test):
        raise InputError(f"{name} has no test signals.")
    splits = {split: _checked(name, getattr(dataset, split)) for split in ("train", "validation", "test")}
    shape = _shape(name, list(splits.values()), block)
    n = math.prod(shape)
    require_length(n, name)
    bounds = bounds or dataset.bounds
    if bounds:
        low, high = value_range(*splits.values())
        if low < bounds[0] - 1e-6 * abs(bounds[0]) or high > bounds[1] + 1e-6 * abs(bounds[1]):
            raise InputError(f"{name} has values from {low:g} to {high:g}, outside its bounds {bounds}.")
    train = splits["train"]
    if train_signals:
        if train_signals > len(train):
            raise InputError(f"train_signals is {train_signals}, but {name} has {len(train)}.")
        train = _take(train, order("train", len(train))[:train_signals])
    validation, test = (_take(splits[each], order(each, len(splits[each]))) for each in ("validation", "test"))
    held_out = Split.of(validation, block, n)
    training = Training(
        shape,
        bounds and (float(bounds[0]), float(bounds[1])),
        Split.of(blocks.patches(list(train), block, overlap=True) if block else train, None, n),
        Shared.of(blocks.patches(list(validation), block, overlap=False)) if block else held_out.rows,
        Split.of(train, block, n) if block else None,
        held_out if block else None,
    )
    return Data(training, held_out, Split.of(test, block, n), peak or _peak(name, bounds, train))


def value_range(*splits: Signals) -> tuple[float, float]:
    arrays = [each for split in splits if len(split) for each in ([split] if isinstance(split, np.ndarray) else split)]
    return min(float(each.min()) for each in arrays), max(float(each.max()) for each in arrays)


def _checked(name: str, signals: Signals) -> Signals:
    if isinstance(signals, np.ndarray):
        return real_array(signals, name)
    return [real_array(each, name) for each in signals]


def _shape(name: str, splits: Sequence[Signals], block: int | None) -> tuple[int, ...]:
    shapes = sorted(
        {each.shape for split in splits for each in (split[:1] if isinstance(split, np.ndarray) else split)}
    )
    if any(len(shape) not in (1, 2) for shape in shapes):
        raise InputError(f"{name}: a signal must be a vector or an image, but has shape {shapes[0]}.")
    if block:
        if any(len(shape) != 2 for shape in shapes):
            raise InputError(f"block cuts images, but the signals of {name} are one-dimensional.")
        return block, block
    if len(shapes) > 1:
        advice = "Cut them into blocks, with --block 32." if len(shapes[0]) == 2 else "Give them one length."
        raise InputError(f"The signals of {name} differ in size, such as {shapes[0]} and {shapes[-1]}. {advice}")
    return shapes[0]


def _take(signals: Signals, rows: Array) -> Signals:
    return signals[rows] if isinstance(signals, np.ndarray) else [signals[row] for row in rows]


def _peak(name: str, bounds: tuple[float, float] | None, train: Signals) -> float:
    low, high = bounds or (value_range(train) if len(train) else (0.0, 0.0))
    if low == high:
        raise InputError(f"PSNR needs a peak, but the training signals of {name} have no range. Set `peak`.")
    return float(high - low)
