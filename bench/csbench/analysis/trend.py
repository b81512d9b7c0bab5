"""Quality and time over commits."""

from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pandas as pd

from csbench.analysis.gate import Change, Tolerances, compare
from csbench.analysis.results import ROW, Results, as_results, row_key
from csbench.errors import InputError


def history(runs: Iterable[Results | str | Path], tolerances: Tolerances | None = None) -> pd.DataFrame:
    """One row for each run and summary row, by commit date. A step is what the gate finds since the run before."""
    ordered = sorted(map(as_results, runs), key=_moment)
    if not ordered:
        raise InputError("history needs at least one run.")
    steps: list[dict[tuple[object, ...], Change]] = [{}]
    steps += [
        {row_key(change.row): change for change in compare(before, after, tolerances).changes}
        for before, after in pairwise(ordered)
    ]
    records = []
    for index, (run, changes) in enumerate(zip(ordered, steps, strict=True)):
        commit = (run.manifest["commit"] or "")[:7] + "+" * run.manifest["uncommitted_changes"]
        gone = [
            change.row | {"status": "missing", "psnr": None, "batch_seconds": None}
            for change in changes.values()
            if change.head_status == "missing"
        ]
        for row in run.rows + gone:
            change = changes.get(row_key(row)) or Change(row, "", "")
            columns = [
                *ROW,
                "label",
                "league",
                "uses_training",
                "decodes_images",
                "status",
                "psnr",
                "batch_seconds",
                "machine",
            ]
            records.append(
                {"run": index, "folder": run.folder.name, "commit": commit}
                | {key: row[key] for key in columns}
                | {
                    "regressions": ", ".join(change.regressions),
                    "improvements": ", ".join(change.improvements),
                }
            )
    return pd.DataFrame(records)


def _moment(run: Results) -> tuple[datetime, datetime]:
    created = datetime.fromisoformat(run.manifest["created"])
    return datetime.fromisoformat(run.manifest["commit_date"] or run.manifest["created"]), created
