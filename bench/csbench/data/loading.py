"""A data set by name or path, split into training, validation and test signals."""

import inspect
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from csbench import registry
from csbench.arrays import Array, real_array
from csbench.data.dataset import Dataset, Signals
from csbench.data.files import SUFFIXES, read_array
from csbench.data.images import LUMINANCE, read_folder
from csbench.errors import InputError, unknown

SHARES = (0.7, 0.1, 0.2)
TRAINING_SHARES = (0.9, 0.1, 0.0)
TEST_SHARES = (0.0, 0.0, 1.0)


def is_path(kind: registry.Kind, spec: str, folder: Path) -> bool:
    """Whether `spec` names a file or folder. A plugin's name wins: write ./mnist for a folder."""
    if spec in registry.names(kind):
        return False
    return os.sep in spec or Path(spec).suffix.lower() in SUFFIXES or (folder / spec).exists()


def dataset(
    source: str | Path,
    /,
    *,
    train: str | Path | None = None,
    groups: str | None = None,
    variable: str | None = None,
    signal_axis: int = 0,
    **options: Any,
) -> Dataset:
    """Load a data set by name, or from a file or a folder of images."""
    files = [each for each in (source, train) if each and is_path("data set", str(each), Path())]
    if not files and (groups or variable or signal_axis):
        raise InputError(f"groups, variable and signal_axis apply to files, but {source} is a named data set.")

    def load(spec: str | Path, shares: tuple[float, ...], options: dict[str, Any]) -> Dataset:
        if spec not in files:
            return _from_plugin(str(spec), options)
        if options:
            raise InputError(f"{spec} is a file, so it takes no options such as {next(iter(options))!r}.")
        return _from_path(Path(spec).expanduser(), shares, groups, variable, signal_axis)

    if train is None:
        return load(source, SHARES, options)
    tested, trained = load(source, TEST_SHARES, options), load(train, TRAINING_SHARES, {})
    if not len(trained.train):
        raise InputError(f"{train} has no training signals.")
    seen = {each.tobytes() for split in (trained.train, trained.validation) for each in split}
    # Some may coincide, such as silent ones. Most do only if the same data was given twice.
    if (shared := sum(each.tobytes() in seen for each in tested.test)) > len(tested.test) / 2:
        raise InputError(
            f"{shared} of the {len(tested.test)} test signals are also in {train}. "
            "Give other training data, or none to have the data set split."
        )
    if tested.bounds and trained.bounds and tested.bounds != trained.bounds:
        raise InputError(f"{source} spans {tested.bounds}, but {train} spans {trained.bounds}. Scale them alike.")
    return replace(tested, train=trained.train, validation=trained.validation)


def _from_plugin(name: str, options: dict[str, Any]) -> Dataset:
    load = registry.load("data set", name)
    for key in options:
        if key not in (valid := inspect.signature(load).parameters):
            raise unknown(f"option of the data set {name}", key, valid)
    try:
        found = load(**options)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The data set {name} failed to load: {type(error).__name__}: {error}") from error
    if not isinstance(found, Dataset):
        raise InputError(f"The data set {name} must return a csbench.Dataset, not {type(found).__name__}.")
    return found


def _from_path(path: Path, shares: tuple[float, ...], groups: str | None, variable: str | None, axis: int) -> Dataset:
    signals: Signals
    bounds: tuple[float, float] | None
    if path.is_dir():
        if groups:
            raise InputError(f"groups names a column or array in a file, but {path} is a folder.")
        signals, labels, bounds = read_folder(path), None, (0.0, 1.0)
    else:
        values, labels = read_array(path, variable, groups)
        signals, bounds = _as_signals(path, values, axis)
    members = _split(path, len(signals), labels, shares)
    train, validation, test = (
        signals[rows] if isinstance(signals, np.ndarray) else [signals[row] for row in rows] for rows in members
    )
    return Dataset(train=train, validation=validation, test=test, bounds=bounds)


def _as_signals(path: Path, values: Array, axis: int) -> tuple[Array, tuple[float, float] | None]:
    signals = real_array(values, str(path))
    if signals.ndim < 2 or sum(size > 1 for size in signals.shape) < 2:
        raise InputError(f"{path} has shape {signals.shape}. Give many signals: one a row, or an array of images.")
    if not -signals.ndim <= axis < signals.ndim:
        raise InputError(f"signal_axis is {axis}, but {path} has shape {signals.shape}.")
    signals = np.moveaxis(signals, axis, 0)
    signals = signals.reshape(len(signals), *(size for size in signals.shape[1:] if size > 1))
    if signals.ndim == 4 and signals.shape[3] == 3:
        signals = signals @ LUMINANCE
    if signals.ndim > 3:
        raise InputError(f"{path} has shape {values.shape}. Give (count, length) or (count, height, width[, 3]).")
    if signals.ndim == 3 and values.dtype == np.uint8:
        return (signals / 255).clip(0, 1).astype(np.float32), (0.0, 1.0)
    return signals, None


def _split(path: Path, count: int, labels: Array | None, shares: tuple[float, ...]) -> list[Array]:
    """Contiguous runs of groups. Neighbours are often near copies, and a random split would leak them."""
    labels = np.arange(count) if labels is None else np.ravel(labels)
    if len(labels) != count:
        raise InputError(f"{path} has {count} signals but {len(labels)} group labels.")
    _, first, group = np.unique(labels, return_index=True, return_inverse=True)
    rank = first.argsort().argsort()[group]
    wanted = np.array(shares) > 0
    if len(first) < wanted.sum():
        raise InputError(
            f"{path} has too few {'signals' if len(first) == count else 'groups'} ({len(first)}) to split into "
            "training, validation and test data. Add more, or give training data with --train."
        )
    sizes = np.maximum(np.round(np.array(shares) * len(first)).astype(int), wanted)
    sizes[sizes.argmax()] -= sizes.sum() - len(first)
    split = np.searchsorted(sizes.cumsum(), rank, side="right")
    return [np.flatnonzero(split == index) for index in range(3)]
