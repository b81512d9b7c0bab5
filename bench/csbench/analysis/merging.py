"""Joining runs of one protocol."""

from collections.abc import Iterable
from copy import deepcopy
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from csbench import store
from csbench.analysis.protocols import protocols, require_same_protocols
from csbench.analysis.results import Results, Row, as_results, row_key
from csbench.errors import InputError
from csbench.folders import require_vacant
from csbench.hashing import digest


def merge(runs: Iterable[Results | str | Path], out: str | Path, replace: bool = False) -> Results:
    """Write the rows of all the runs as one. With `replace`, a later run's row replaces an earlier one's."""
    loaded, folder = list(dict.fromkeys(map(as_results, runs))), Path(out).expanduser()
    if len(loaded) < 2:
        raise InputError("merge needs two runs or more.")
    require_vacant(folder)
    for first, second in combinations(loaded, 2):
        _require_joinable(first, second)
    chosen: dict[tuple[Any, ...], tuple[Results, Row]] = {}
    for run in loaded:
        for row in run.rows:
            earlier = chosen.setdefault(row_key(row), (run, row))
            if replace:
                chosen[row_key(row)] = run, row
            elif earlier[0] is not run and not _same_scores(*earlier, run, row):
                raise InputError(
                    f"{earlier[0].folder} and {run.folder} both have {row['label']} at M = {row['m']}, with "
                    "different results. Rename one solver, or pass --replace to keep the later run's."
                )
    tables: dict[str, list[pd.DataFrame]] = {"cells": [], "signals": [], "pictures": []}
    taken = 0
    for run in loaded:
        kept = sorted(cell["cell"] for source, row in chosen.values() if source is run for cell in row["cells"])
        for name, parts in tables.items():
            table = getattr(run.stored, name)
            table = table[table["cell"].isin(kept)]
            parts.append(table.assign(cell=(taken + np.searchsorted(kept, table["cell"])).astype(np.int32)))
        taken += len(kept)
    joined = {
        name: pd.concat([each for each in parts if len(each)] or parts[:1], ignore_index=True)
        for name, parts in tables.items()
    }
    stored = store.Stored(_manifest(loaded), **joined)
    store.save(folder, stored)
    results = Results(stored, folder)
    results.write_report()
    return results


def _require_joinable(first: Results, second: Results) -> None:
    require_same_protocols(first, second)
    start = f"The protocols of {first.folder} and {second.folder} differ"
    shared = protocols(first).keys() & protocols(second).keys()
    names = {run.manifest["study"]["name"] for run in (first, second)}
    if not shared and (len(names) > 1 or "" in {*protocols(first), *protocols(second)}):
        raise InputError(f"{start}: they share no part, and are not parts of one study.")
    for part in shared:
        ours, theirs = ({row["m"] for row in run.select(part=part)} for run in (first, second))
        if not (ours <= theirs or theirs <= ours):
            raise InputError(f"{start} in m: {sorted(ours)} against {sorted(theirs)}.")


def _same_scores(first: Results, ours: Row, second: Results, theirs: Row) -> bool:
    if (ours["status"], ours["trials"], ours["n"]) != (theirs["status"], theirs["trials"], theirs["n"]):
        return False
    return ours["status"] != "ok" or np.array_equal(first.values(ours, "mse"), second.values(theirs, "mse"))


def _manifest(runs: list[Results]) -> store.Manifest:
    manifests = [run.manifest for run in runs]
    merged = deepcopy(manifests[0])
    merged["identity"] = digest("merged", [each["identity"] for each in manifests])
    merged["commands"] = list(dict.fromkeys(command for each in manifests for command in each["commands"]))
    for table in ("machines", "data", "libraries"):
        merged[table] = {key: value for each in reversed(manifests) for key, value in each[table].items()}
    facts = ("commands", "created", "commit", "csbench", "python", "libraries")
    merged["merged"] = [
        source for each in manifests for source in each.get("merged") or [{key: each[key] for key in facts}]
    ]
    parts = {part["name"]: part for part in merged["study"]["part"]}
    for part in (part for each in manifests[1:] for part in each["study"]["part"]):
        entries = parts.setdefault(part["name"], deepcopy(part))["solver"]
        entries += [entry for entry in part["solver"] if entry not in entries]
    merged["study"]["part"] = list(parts.values())
    return merged
