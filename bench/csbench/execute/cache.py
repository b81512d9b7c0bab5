"""Outcomes on disk, by key. An entry is used only while all that it rests on is unchanged."""

import hashlib
import io
import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from csbench.execute.outcome import Outcome
from csbench.execute.provenance import installed_libraries
from csbench.folders import PARTIAL, write
from csbench.hashing import file_digest

SUFFIX = ".entry"
CHECKSUM_BYTES = 32


class Cache:
    """An entry is a checksum, a line of JSON and plain arrays. It is written whole, so runs can share a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._digest_now = cache(file_digest)
        self._installed = cache(installed_libraries)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}{SUFFIX}"

    def get(self, key: str) -> Outcome | None:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        if content[:CHECKSUM_BYTES] != _checksum(key, memoryview(content)[CHECKSUM_BYTES:]):
            return None
        body = io.BytesIO(content)
        body.seek(CHECKSUM_BYTES)
        header = json.loads(body.readline())
        current = all(self._digest_now(path) == then for path, then in header["sources"].items())
        if not current or not self._installed().keys() >= set(header["libraries"]):
            return None
        with suppress(OSError):
            os.utime(self._path(key))  # pruning goes by last use
        return Outcome(**header | {"arrays": {name: np.load(body) for name in header["arrays"]}, "reused": True})

    def put(self, key: str, entry: bytes) -> None:
        write(self._path(key), entry)


def as_entry(key: str, outcome: Outcome) -> bytes:
    body = io.BytesIO()
    body.write(json.dumps(vars(outcome) | {"arrays": list(outcome.arrays)}).encode() + b"\n")
    for array in outcome.arrays.values():
        np.save(body, array, allow_pickle=False)
    return _checksum(key, body.getbuffer()) + body.getbuffer()


def _checksum(key: str, body: memoryview) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(body)
    return checksum.digest()


@dataclass(frozen=True)
class Usage:
    entries: int
    size: int


def prune(folder: Path, days: float | None = None, size: float | None = None) -> Usage:
    """Delete entries unused for `days`, and the least recently used past `size` bytes. Returns what is left."""
    found = []
    for path in [*folder.glob(f"*{SUFFIX}"), *folder.glob(f".*{PARTIAL}")]:
        with suppress(FileNotFoundError):
            found.append((path.stat(), path))
    entries = total = seen = 0
    for stat, path in sorted(found, key=lambda each: -each[0].st_mtime):
        age, seen = (time.time() - stat.st_mtime) / 86_400, seen + stat.st_size
        unwanted = (days is not None and age >= days) or (size is not None and seen > size)
        # A fresh partial file belongs to a run that is still writing it.
        if unwanted and (path.suffix == SUFFIX or age > 0.01):
            path.unlink(missing_ok=True)
        else:
            entries, total = entries + 1, total + stat.st_size
    return Usage(entries, total)
