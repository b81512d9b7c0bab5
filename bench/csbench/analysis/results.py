"""A stored run as tables."""

import json
import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from csbench import scoring, store
from csbench.analysis import bootstrap
from csbench.arrays import Array
from csbench.errors import InputError

POINT = ["dataset", "seed", "signal_noise", "snr", "bits", "basis", "block", "batch_size"]
"""A protocol point but for its matrix and M."""
ROW = ["part", *POINT, "matrix", "m", "solver", "params", "tune"]
TIMING = ["machine", "device", "threads", "timed_batch_size"]
"""Times can be compared only where all of these are equal."""
SCORES = [
    "psnr", "psnr_low", "psnr_high", "psnr_median", "recovered", "nmse", "prd", "ssim", "iterations", "converged",
    "batch_seconds", "fit_seconds",
]  # fmt: skip
SUMMARY = [
    "solver", "params", "dataset", "matrix", "m", "status", "n", "trials", *SCORES[:10], "batch_size",
    *SCORES[10:], "parameters", "league", "uses_training", "decodes_images", "tune", "tuned",
    "ranked", "part", *POINT[1:-1],
    "threads", "device", "machine", "time_reused", "label", "error",
]  # fmt: skip

type Row = dict[str, Any]


def load(folder: str | Path, cap: float | None = None) -> Results:
    """Open a run's folder. `cap` replaces the cap on each signal's PSNR, in dB."""
    path = Path(folder).expanduser()
    return Results(store.read(path), path, cap)


def as_results(run: Results | str | Path) -> Results:
    return run if isinstance(run, Results) else load(run)


def is_failure(status: str) -> bool:
    return status not in ("ok", "not_applicable")


def row_key(row: Row) -> tuple[Any, ...]:
    return tuple(row[name] for name in ROW)


class Results:
    def __init__(self, stored: store.Stored, folder: Path, cap: float | None = None) -> None:
        if cap is not None and not 0 < cap <= 3000:
            raise InputError(f"The cap must be above 0 and at most 3000 dB, but is {cap}.")
        self.stored, self.folder = stored, folder
        self.manifest, self.cells = stored.manifest, stored.cells
        self.cap: float = cap or self.manifest["study"]["report"]["cap"]
        self._columns = {name: values.to_numpy() for name, values in stored.signals.items()}
        self._starts = np.searchsorted(self._columns["cell"], self.cells["cell"].to_numpy())

    def __repr__(self) -> str:
        return f"<csbench.Results: {len(self.cells)} cells in {self.folder}>"

    def capped(self, cap: float) -> Results:
        return Results(self.stored, self.folder, cap)

    @property
    def failed(self) -> bool:
        return any(map(is_failure, self.cells["status"]))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row for each data set, protocol point, M, solver and parameters, pooled over trials."""
        rows = [row | {"batch_size": row["timed_batch_size"] or row["batch_size"]} for row in self.rows]
        kinds = {"snr": "float64", "bits": "Int64", "block": "Int64", "parameters": "Int64"}
        return pd.DataFrame(rows, columns=SUMMARY).astype(kinds)

    @cached_property
    def signals(self) -> pd.DataFrame:
        """One row for each test signal of each cell that succeeded."""
        table, cell = self.stored.signals.copy(deep=False), self._columns["cell"]
        labels = self.cells[["solver", "params", "matrix", "m", "trial", "part", *POINT]].iloc[cell]
        peak, bounded = (self.cells[name].to_numpy()[cell] for name in ("peak", "has_bounds"))
        mse, energy = self._columns["mse"], self._columns["energy"]
        table["psnr"] = scoring.psnr(mse / peak**2, 1.0, self.cap)
        relative = [scoring.recovered(mse / peak**2, energy / peak**2, 1.0, each) for each in (True, False)]
        table["recovered"] = np.where(bounded, *relative)
        return pd.concat([labels.reset_index(drop=True), table], axis=1)

    @cached_property
    def rows(self) -> list[Row]:
        """The summary as plain dicts, each with its `cells`. What is not set is None."""
        groups: dict[tuple[Any, ...], list[Row]] = {}
        for record in self.cells.astype(object).where(self.cells.notna(), None).to_dict("records"):
            cell = {str(name): value for name, value in record.items()}
            groups.setdefault(row_key(cell), []).append(cell)
        return [self._pooled(cells) for cells in groups.values()]

    def select(self, **wanted: Any) -> list[Row]:
        """The rows with these values in their columns or parameters."""
        return [row for row in self.rows if all(value_of(row, name) == value for name, value in wanted.items())]

    @staticmethod
    def value(row: Row, name: str, of_dataset: bool = False) -> Any:
        """A row's column or parameter, or an option of its data set."""
        return dataset_options(row).get(name) if of_dataset else value_of(row, name)

    def values(self, row: Row, metric: str = "psnr") -> Array:
        """The (trials, signals) table of a per-signal metric, for a row whose status is ok."""
        if metric in self._columns:
            starts = self._starts[[cell["cell"] for cell in row["cells"]]]
            return np.stack([self._columns[metric][start : start + row["signals"]] for start in starts])
        mse = self.values(row, "mse")
        if metric == "psnr":
            return scoring.psnr(mse, row["peak"], self.cap)
        energy = self.values(row, "energy")
        if metric == "recovered":
            return scoring.recovered(mse, energy, row["peak"], row["has_bounds"]).astype(np.float64)
        audible = energy[0] > 0  # a silent signal has no relative error
        nmse = mse[:, audible] / energy[:, audible]
        return np.asarray({"nmse": nmse, "prd": 100 * np.sqrt(nmse)}[metric])

    def draws(self, row: Row, metric: str = "psnr") -> Array:
        """Bootstrap draws of the metric's mean. Those of rows with equal `n` are paired."""
        return bootstrap.draws(self.values(row, metric).astype(np.float64))

    @staticmethod
    def interval(drawn: Array) -> tuple[float, float]:
        """The 95% interval of some draws."""
        return bootstrap.interval(drawn)

    def write_report(self, for_paper: bool = False) -> None:
        """Write summary.csv, report.html and report.md, and with `for_paper`, LaTeX tables and PDF figures."""
        from csbench.report.writer import write_report

        write_report(self, for_paper)

    def _pooled(self, cells: list[Row]) -> Row:
        first = next((cell for cell in cells if is_failure(cell["status"])), None) or next(
            (cell for cell in cells if cell["status"] != "ok"), cells[0]
        )
        row: Row = first | dict.fromkeys(SCORES, math.nan) | {"cells": cells, "trials": len(cells), "n": 0}
        row |= {"label": label_of(first), "ranked": first["signals"] == first["common_signals"]}
        row |= {fact: any(cell[fact] for cell in cells) for fact in ("uses_training", "time_reused")}
        if row["status"] != "ok":
            return row | {"parameters": None}
        psnr = self.values(row)
        low, high = bootstrap.interval(bootstrap.draws(psnr)) if psnr.size > 1 else (math.nan, math.nan)
        row |= {"n": row["signals"], "psnr": float(psnr.mean()), "psnr_median": float(np.median(psnr))}
        row |= {"psnr_low": min(low, row["psnr"]), "psnr_high": max(min(high, self.cap), row["psnr"])}
        for metric in ("recovered", "nmse", "prd", "ssim", "iterations", "converged"):
            values = self.values(row, metric)
            row[metric] = float(values.mean(dtype=np.float64)) if values.size else math.nan
        timed = [cell["call_seconds"] for cell in cells if cell["machine"] == first["machine"]]
        row["batch_seconds"] = float(np.median(np.concatenate(timed)))
        row["fit_seconds"] = sum(
            math.nan if cell["fit_seconds"] is None else cell["fit_seconds"] for cell in cells
        ) / len(cells)
        return row


def value_of(row: Row, name: str) -> Any:
    """A column, a solver's parameter or a data set's option."""
    params = json.loads(row["params"]) if name not in ROW or name == "basis" else {}
    return params.get(name, row[name] if name in row else dataset_options(row).get(name))


def dataset_options(row: Row) -> dict[str, Any]:
    """Those in a label such as sparse(length=500, sparsity=9)."""
    pairs = (each.partition("=") for each in row["dataset"].partition("(")[2].removesuffix(")").split(", "))
    try:
        return {name: json.loads(value) for name, _, value in pairs if value}
    except ValueError:
        return {}


def describe_params(params: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in params.items()
    )


def label_of(cell: Row) -> str:
    return " ".join(
        filter(None, [cell["solver"], describe_params(json.loads(cell["params"])), "tuned" * bool(cell["tune"])])
    )
