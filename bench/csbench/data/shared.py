"""Large arrays that many tasks use."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from csbench.arrays import Array
from csbench.hashing import digest


@dataclass(frozen=True)
class Shared:
    """An array known by its content. Large ones reach a worker as a file, not through its pipe."""

    digest: str
    source: Array | Path = field(compare=False, repr=False)

    @classmethod
    def of(cls, array: Array) -> Self:
        return cls(digest(array), np.ascontiguousarray(array))

    def view(self) -> Array:
        """The values, to read."""
        return self.copy() if isinstance(self.source, Path) else self.source

    def copy(self) -> Array:
        """The values, for a solver to do with as it likes. A file's pages are copied only when written."""
        if isinstance(self.source, Path):
            return np.asarray(np.load(self.source, mmap_mode="c"))
        return self.source.copy()
