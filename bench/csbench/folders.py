"""Where csbench keeps things, and how it writes them."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

from csbench.errors import InputError

PARTIAL = ".partial"


def data_folder() -> Path:
    return Path(os.environ.get("CSBENCH_DATA") or user_cache_path("csbench") / "data").expanduser()


def cache_folder() -> Path:
    return Path(os.environ.get("CSBENCH_CACHE") or user_cache_path("csbench") / "cache").expanduser()


@contextmanager
def replacing(path: Path) -> Generator[Path]:
    """A temporary path that becomes `path` once it is whole, so that no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}{PARTIAL}")
    try:
        yield partial
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def is_vacant(folder: Path) -> bool:
    """Whether writing into the folder can overwrite nothing."""
    return not folder.exists() or (folder.is_dir() and all(each.suffix == PARTIAL for each in folder.iterdir()))


def require_vacant(folder: Path) -> None:
    if not is_vacant(folder):
        raise InputError(f"{folder} already holds other files. Nothing was changed: choose a new or empty --out.")
