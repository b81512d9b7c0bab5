"""A run's folder: its manifest and its three Parquet tables."""

import fcntl
import json
import os
import shutil
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from csbench.errors import InputError
from csbench.folders import is_vacant, replacing, write

if TYPE_CHECKING:
    import pandas as pd

FORMAT, VERSION = "csbench-run", 1
MANIFEST, JOURNAL = "manifest.json", ".progress"
PICTURE_COLUMNS = ["cell", "position", "worst", "shape", "pixels"]

type Manifest = dict[str, Any]


@dataclass(eq=False)
class Stored:
    manifest: Manifest
    cells: pd.DataFrame
    signals: pd.DataFrame
    """Ordered by cell, and within a cell by the data set's one permutation."""
    pictures: pd.DataFrame


def read_manifest(folder: Path, name: str = MANIFEST, kind: str = FORMAT, version: int = VERSION) -> Manifest:
    what = kind.removeprefix("csbench-")
    try:
        manifest = json.loads((folder / name).read_bytes())
    except FileNotFoundError, NotADirectoryError:
        raise InputError(f"{folder} is not a csbench {what}: it has no {name}.") from None
    except ValueError as error:
        raise InputError(f"{folder / name} is damaged: {error}") from error
    if not isinstance(manifest, dict) or manifest.get("format") != kind:
        raise InputError(f"{folder} is not a csbench {what}: its {name} is of another kind.")
    if manifest.get("format_version") != version:
        raise InputError(
            f"{folder} has format version {manifest.get('format_version')}, but this csbench reads version "
            f"{version}. Upgrade csbench."
        )
    return manifest


def accepts(folder: Path, identity: str) -> bool:
    """Whether the folder is free, or holds this very study."""
    try:
        return is_vacant(folder) or read_manifest(folder).get("identity") == identity
    except InputError:
        return False


def require_accepts(folder: Path, identity: str) -> None:
    if not accepts(folder, identity):
        what = "another study" if (folder / MANIFEST).is_file() else "other files"
        raise InputError(f"{folder} already holds {what}. Nothing was changed: choose a new or empty --out.")


@contextmanager
def claimed(folder: Path, identity: str) -> Generator[None]:
    """The folder, marked as this study's and locked against a second run."""
    folder.mkdir(parents=True, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from None
        require_accepts(folder, identity)
        if not (folder / MANIFEST).exists():
            _write_manifest(folder, {"identity": identity}, complete=False)
        yield
    finally:
        os.close(handle)


def _write_manifest(folder: Path, manifest: Manifest, complete: bool) -> None:
    whole = {"format": FORMAT, "format_version": VERSION} | manifest | {"complete": complete}
    write(folder / MANIFEST, json.dumps(whole, indent=1, default=str) + "\n")


def save(folder: Path, stored: Stored) -> None:
    # Marked first, so that a stop halfway never leaves tables of two runs under one manifest.
    _write_manifest(folder, stored.manifest, complete=False)
    for name in ("cells", "signals", "pictures"):
        with replacing(folder / f"{name}.parquet") as partial:
            getattr(stored, name).to_parquet(partial, index=False, compression="zstd")
    _write_manifest(folder, stored.manifest, complete=True)


def drop_journal(folder: Path) -> None:
    shutil.rmtree(folder / JOURNAL, ignore_errors=True)


def read(folder: Path) -> Stored:
    """pictures.parquet is optional: delete it to share a run without its signals."""
    import pandas as pd
    import pyarrow.parquet as parquet

    manifest = read_manifest(folder)
    if not manifest.get("complete"):
        raise InputError(f"The run in {folder} has not finished. Repeat its command to continue it.")
    tables = {"pictures": pd.DataFrame(columns=PICTURE_COLUMNS)}
    for name in ("cells", "signals", *(["pictures"] if (folder / "pictures.parquet").exists() else [])):
        try:
            tables[name] = parquet.ParquetFile(folder / f"{name}.parquet").read().to_pandas()
        except (OSError, ValueError) as error:
            raise InputError(f"{folder / name}.parquet is missing or damaged: {error}") from error
    if len(tables["signals"]) != tables["cells"].loc[tables["cells"]["status"] == "ok", "signals"].sum():
        raise InputError(f"{folder}: signals.parquet does not match cells.parquet. One is from another run.")
    return Stored(manifest, **tables)
