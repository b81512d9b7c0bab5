"""Digests of values and files, and the seeds that come from them."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np


def digest(*parts: object) -> str:
    """A digest of JSON values, dataclasses and arrays. Fields with `compare=False` are left out."""
    text = json.dumps(parts, default=_plain, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _plain(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
    if dataclasses.is_dataclass(value):
        fields = [field.name for field in dataclasses.fields(value) if field.compare]
        return [type(value).__name__, {name: getattr(value, name) for name in fields}]
    return str(value)


def file_digest(path: str | Path) -> str:
    """A digest of a file, or of all the files under a folder."""
    path = Path(path)
    if path.is_dir():
        files = sorted(each for each in path.rglob("*") if each.is_file())
        return digest([(each.relative_to(path), file_digest(each)) for each in files])
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "missing"


def seed_from(*parts: str | int) -> int:
    """A 32-bit seed that depends on the named parts and on nothing else."""
    return int(digest(*parts)[:8], 16)


def rng_from(*parts: str | int) -> np.random.Generator:
    return np.random.default_rng(int(digest(*parts), 16))
