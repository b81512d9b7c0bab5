"""From finished cells to the tables and manifest that are stored."""

import json
import math
import platform
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from csbench.data.prepared import order
from csbench.execute.phases import Finished
from csbench.execute.provenance import cpu_name, machine_id
from csbench.plan import Cell
from csbench.store import PICTURE_COLUMNS, Stored
from csbench.study import Study

SIGNAL_COLUMNS: dict[str, type[np.generic]] = {
    "mse": np.float64,
    "energy": np.float64,
    "ssim": np.float32,
    "iterations": np.float32,
    "converged": np.float32,
}
OPTIONAL = {
    "snr": "float64",
    "bits": "Int64",
    "block": "Int64",
    "parameters": "Int64",
    "timed_batch_size": "Int64",
}


def record(study: Study, finished: list[Finished], identity: str, command: str) -> Stored:
    cells = pd.DataFrame([_cell_row(index, each) for index, each in enumerate(finished)]).astype(OPTIONAL)
    scored = [(index, finished[index]) for index in cells.index[cells["status"] == "ok"]]
    libraries = {library for each in finished for library in each.scores.libraries}
    manifest = {
        "identity": identity,
        "csbench": version("csbench"),
        "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "commands": [command],
        **_commit(),
        "python": platform.python_version(),
        "libraries": dict(sorted(library.partition("-")[::2] for library in libraries)),
        "machines": {machine_id(): {"cpu": cpu_name(), "system": f"{platform.system()} {platform.machine()}"}},
        "threads": study.threads,
        "data": {
            key: _data_facts(cell) for key, cell in {each.cell.data.digest: each.cell for each in finished}.items()
        },
        "study": study.table(),
    }
    return Stored(manifest, cells, _signals(scored), _pictures(scored))


def _cell_row(index: int, finished: Finished) -> dict[str, Any]:
    cell, scores, times = finished.cell, finished.scores, finished.times
    verdict = times or scores
    timing = times.values if times and times.ok else {}
    machine = times.machine if times else ""
    # A time is reused only on its own machine, and that goes for the fit's too.
    fitted_here = not scores.reused or scores.values.get("fit_machine") == machine
    fit_seconds = scores.values.get("fit_seconds", math.nan) + scores.values.get("prepare_seconds", 0.0)
    return (
        {"cell": index}
        | cell.labels
        | {
            "status": verdict.status,
            "error": verdict.error.encode(errors="replace").decode(),
            "tuned": json.dumps(cell.tuning[finished.choice] if scores.ok else {}, sort_keys=True, ensure_ascii=False),
            "uses_training": bool(scores.values.get("uses_training")),
            "parameters": scores.values.get("parameters"),
            "diagnostics": json.dumps(scores.values.get("diagnostics", {})),
            "fit_seconds": fit_seconds if fitted_here else math.nan,
            "call_seconds": np.array(timing.get("call_seconds", []), np.float64),
            "reference_seconds": timing.get("reference_seconds", math.nan),
            "timed_batch_size": timing.get("timed_batch_size"),
            "time_reused": bool(times and times.reused),
            "machine": machine,
            "threads": cell.setting.threads,
            "device": cell.setting.device,
            "data_digest": cell.data.digest,
            "length": cell.data.training.n,
            "peak": cell.data.peak,
            "has_bounds": cell.data.training.bounds is not None,
        }
    )


def _data_facts(cell: Cell) -> dict[str, Any]:
    splits = {"train": cell.data.training.train, "validation": cell.data.validation, "test": cell.data.test}
    nonzeros = np.concatenate([np.count_nonzero(split.rows.view(), axis=1) for split in splits.values()])
    counts = " ".join(f"{k}:{count}" for k, count in zip(*np.unique(nonzeros, return_counts=True), strict=True))
    return {"name": cell.labels["dataset"], "nonzeros": counts} | {name: split.count for name, split in splits.items()}


def _signals(scored: list[tuple[int, Finished]]) -> pd.DataFrame:
    orders = {count: order("test", count) for count in {each.cell.data.test.count for _, each in scored}}
    parts: dict[str, tuple[list[Any], type[np.generic]]] = {
        "cell": ([np.full(each.cell.labels["signals"], index) for index, each in scored], np.int32),
        "signal": (
            [orders[each.cell.data.test.count][: each.cell.labels["signals"]] for _, each in scored],
            np.int32,
        ),
    }
    parts |= {name: ([each.scores.arrays[name] for _, each in scored], kind) for name, kind in SIGNAL_COLUMNS.items()}
    return pd.DataFrame(
        {name: np.concatenate(arrays or [[]]).astype(kind, copy=False) for name, (arrays, kind) in parts.items()},
        copy=False,
    )


def _pictures(scored: list[tuple[int, Finished]]) -> pd.DataFrame:
    rows = []
    for index, each in scored:
        start = 0
        for picture in each.scores.values.get("pictures", []):
            stop = start + math.prod(picture["shape"])
            pixels = each.scores.arrays["pictures"][start:stop].tobytes()
            rows.append((index, picture["index"], picture["worst"], list(picture["shape"]), pixels))
            start = stop
    return pd.DataFrame(rows, columns=PICTURE_COLUMNS)


def _commit() -> dict[str, Any]:
    """The commit of the working folder, which is the user's project."""

    def git(*arguments: str) -> str:
        try:
            return subprocess.run(["git", *arguments], capture_output=True, text=True, check=True).stdout.strip()
        except OSError, subprocess.CalledProcessError:
            return ""

    commit, _, date = git("log", "-1", "--format=%H %cI").partition(" ")
    dirty = bool(commit and git("status", "--porcelain", "--untracked-files=no"))
    return {"commit": commit or None, "commit_date": date or None, "uncommitted_changes": dirty}
