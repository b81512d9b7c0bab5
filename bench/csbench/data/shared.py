"""Large arrays that many tasks use."""

from dataclasses import dataclass, field
from functools import lru_cache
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
        return _mapped(self.source) if isinstance(self.source, Path) else self.source

    def copy(self) -> Array:
        """The values, for a solver to do with as it likes. A file's pages are copied only when written."""
        if isinstance(self.source, Path):
            return np.asarray(np.load(self.source, mmap_mode="c"))
        return self.source.copy()


@lru_cache(16)
def _mapped(path: Path) -> Array:
    """A file is named by its content, so it never changes."""
    return np.asarray(np.load(path, mmap_mode="r"))
