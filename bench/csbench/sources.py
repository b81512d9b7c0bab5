"""The protocol points of a study, with their data and matrices."""

import json
import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from csbench.data import loading, matrices, prepared
from csbench.data.prepared import Data
from csbench.data.shared import Shared
from csbench.errors import InputError
from csbench.hashing import digest
from csbench.study import Part

MAX_CELLS = 200_000
DEFAULT_RATES = (0.1, 0.2, 0.3, 0.5)
SWEPT = ("block", "seed", "signal_noise", "snr", "bits", "basis", "batch_size", "matrix")

type Point = tuple[str, Data, dict[str, Any], int]
"""The data set's label, its data, the swept values and M."""


def grid(table: dict[str, Any]) -> list[dict[str, Any]]:
    """Every combination of the table's lists."""
    lists = {key: value if isinstance(value, list) else [value] for key, value in table.items()}
    for key in (key for key, values in lists.items() if not values):
        raise InputError(f"The list for {key!r} is empty.")
    if (size := math.prod(map(len, lists.values()))) > MAX_CELLS:
        raise InputError(f"The sweep over {', '.join(lists)} has {size:,} points. The limit is {MAX_CELLS:,} cells.")
    return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


class Sources:
    """The data sets and matrices of a study, each loaded once."""

    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce, self._cells = announce, 0
        self._data: dict[str, Data] = {}
        self._labels: dict[tuple[str, str], str] = {}
        self._points: dict[str, list[Point]] = {}
        self.matrix, self._matrix_file = cache(self._matrix), cache(matrices.matrix_file)

    def check(self, part: Part, variants: int) -> None:
        points = grid({key: getattr(part.protocol, key) for key in SWEPT})
        self._cells += len(points) * len(part.protocol.m or DEFAULT_RATES) * part.protocol.trials * variants
        if self._cells > MAX_CELLS:
            raise InputError(f"The study has {self._cells:,} cells or more. The limit is {MAX_CELLS:,}: split it.")
        for label, data, point, m in self.points(part):
            if part.signals and part.signals > data.test.count:
                raise InputError(f"signals is {part.signals}, but {label} has {data.test.count} test signals.")
            if (point["snr"] is not None or point["bits"]) and data.training.train.count < 2:
                raise InputError(f"snr and bits are set from training signals, but {label} has none. Give --train.")
            if m > data.training.n:
                raise InputError(f"M must be between 1 and N = {data.training.n} for {label}, but is {m}.")

    def points(self, part: Part) -> list[Point]:
        if part.name not in self._points:
            self._points[part.name] = list(self._walk(part))
        return self._points[part.name]

    def _walk(self, part: Part) -> Iterator[Point]:
        for spec in part.dataset:
            for options in grid({"name": spec} if isinstance(spec, str) else spec):
                for point in grid({key: getattr(part.protocol, key) for key in SWEPT}):
                    label, data = self._load(part, dict(options), point["block"])
                    default = sorted({max(1, round(rate * data.training.n)) for rate in DEFAULT_RATES})
                    yield from ((label, data, point, m) for m in part.protocol.m or default)

    def label(self, kind: str, spec: str) -> str:
        label = Path(spec).stem if Path(spec).is_file() else Path(spec).name
        if (other := self._labels.setdefault((kind, label), spec)) != spec:
            raise InputError(f"The tables would call both {other} and {spec} {label!r}. Rename one.")
        return label

    def _load(self, part: Part, options: dict[str, Any], block: int | None) -> tuple[str, Data]:
        if not isinstance(name := options.pop("name", None), str):
            raise InputError('A data set given as a table needs a name, as in { name = "sparse", length = 100 }.')
        label = self.label("data set", name)
        if options:
            label += f"({', '.join(f'{key}={json.dumps(value)}' for key, value in sorted(options.items()))})"
        reading = part.model_dump(include={"train", "groups", "variable", "signal_axis"})
        key = digest(name, options, reading, block, part.peak, part.bounds, part.train_signals)
        if key not in self._data:
            found = loading.dataset(name, **reading, **options)
            bounds = (part.bounds[0], part.bounds[1]) if part.bounds else None
            data = self._data[key] = prepared.prepare(label, found, block, part.peak, bounds, part.train_signals)
            counts = [len(split) for split in (found.train, found.validation, found.test)]
            low, high = prepared.value_range(found.train, found.validation, found.test)
            size = f"in blocks of {block} x {block}" if block else f"of length {data.training.n}"
            if not block and len(data.training.shape) == 2:
                size += " ({} x {})".format(*data.training.shape)
            self._announce(
                f"Read {label}: {sum(counts)} signals {size}, from {low:.6g} to {high:.6g}; "
                "{} training, {} validation, {} test.".format(*counts)
            )
        return label, self._data[key]

    def _matrix(self, spec: str, m: int, shape: tuple[int, ...], seed: int, trial: int) -> tuple[Shared, str]:
        """The matrix, and for one from a file, the digest that tells it from others of its name."""
        matrix = Shared.of(matrices.find_matrix(spec, m, shape, seed, trial, self._matrix_file))
        if not Path(spec).is_absolute():
            return matrix, ""
        if trial == 0:
            low, high = prepared.value_range(matrix.view())
            self._announce(f"Read {Path(spec).name}: {m} rows of length {math.prod(shape)}, from {low:g} to {high:g}.")
        return matrix, matrix.digest
