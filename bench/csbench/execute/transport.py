"""Tasks as bytes. Large shared arrays stay behind, and the worker maps them from a folder."""

import io
import pickle
from collections.abc import Callable
from pathlib import Path

import numpy as np

from csbench.data.shared import Shared
from csbench.execute.tasks import Task
from csbench.folders import replacing

INLINE_BYTES = 1 << 16


def pack(task: Task, provide: Callable[[Shared], None]) -> bytes:
    """`provide` must see to it that the worker's folder has the array."""

    def left_behind(value: object) -> str | None:
        if not isinstance(value, Shared) or value.view().nbytes <= INLINE_BYTES:
            return None
        provide(value)
        return value.digest

    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer)
    pickler.persistent_id = left_behind  # type: ignore[method-assign]
    pickler.dump(task)
    return buffer.getvalue()


def deposit(shared: Shared, folder: Path) -> None:
    if not (path := folder / f"{shared.digest}.npy").exists():
        with replacing(path) as partial, partial.open("wb") as file:
            np.save(file, shared.view())


def unpack(message: bytes, folder: Path) -> Task:
    unpickler = pickle.Unpickler(io.BytesIO(message))
    unpickler.persistent_load = lambda digest: Shared(digest, folder / f"{digest}.npy")  # type: ignore[method-assign]
    task: Task = unpickler.load()
    return task
