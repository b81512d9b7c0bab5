"""The regression gate: two runs, paired signal by signal."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from csbench import scoring
from csbench.analysis import bootstrap
from csbench.analysis.protocols import require_same_protocols
from csbench.analysis.results import ROW, TIMING, Results, Row, as_results, is_failure, row_key
from csbench.errors import InputError
from csbench.execute.pace import SHORTEST_JUDGED

LEVEL = 0.99
RETRAINED_LIMIT = 0.5
FLIP_DEVIATIONS = 3
"""Under other arithmetic, the mean change must pass this many deviations of the same changes with random signs."""
BEYOND_NOISE = 0.35
"""A slowdown this far past the tolerance counts even if it spares the quickest call."""


@dataclass(frozen=True)
class Tolerances:
    quality: float = 0.05
    """The mean loss, in dB."""
    time: float = 0.15
    """The slowdown, as a share. `inf` judges no time."""
    parameters: float = 0.05
    """The growth in parameter count, as a share."""
    floor: float = 100.0
    """Errors beyond this PSNR are rounding, and count as equal."""

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not value >= 0 or (name == "floor" and not 0 < value <= 3000):
                raise InputError(f"The tolerance {name} cannot be {value}.")


@dataclass
class Change:
    """What became of one row. Changes are from base to head, with 99% intervals."""

    row: Row
    base_status: str
    head_status: str
    regressions: list[str] = field(default_factory=list)
    improvements: list[str] = field(default_factory=list)
    n: int = 0
    quality: tuple[float, float, float] | None = None
    quality_tolerance: float | None = None
    time: tuple[float, float, float] | None = None
    time_basis: str = ""
    parameters: tuple[int, int] | None = None

    def record(self) -> dict[str, Any]:
        def three(name: str, values: tuple[float, ...] | None) -> dict[str, float | None]:
            return dict(zip((name, f"{name}_low", f"{name}_high"), values or (None,) * 3, strict=True))

        return {
            **{key: self.row[key] for key in ROW},
            "base_status": self.base_status,
            "head_status": self.head_status,
            "regressions": self.regressions,
            "improvements": self.improvements,
            "n": self.n,
            **three("quality_db", self.quality),
            "quality_tolerance": self.quality_tolerance,
            **three("time_ratio", self.time),
            "time_basis": self.time_basis,
            **dict(zip(("base_parameters", "head_parameters"), self.parameters or (None, None), strict=True)),
        }


@dataclass
class Comparison:
    changes: list[Change]
    tolerances: Tolerances

    @property
    def regressed(self) -> bool:
        return any(change.regressions for change in self.changes)

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame([change.record() for change in self.changes])

    def to_json(self) -> str:
        limits = {name: value if math.isfinite(value) else None for name, value in asdict(self.tolerances).items()}
        whole = {"format_version": 1, "regressed": self.regressed, "tolerances": limits}
        return json.dumps(whole | {"changes": [change.record() for change in self.changes]}, indent=1) + "\n"

    def to_markdown(self) -> str:
        from csbench.report.changes import comparison_section
        from csbench.report.markdown import section_markdown

        return section_markdown(comparison_section(self))


def compare(base: Results | str | Path, head: Results | str | Path, tolerances: Tolerances | None = None) -> Comparison:
    """Raises InputError if the protocols differ or nothing can be compared."""
    base, head, tolerances = as_results(base), as_results(head), tolerances or Tolerances()
    require_same_protocols(base, head)
    # A solver that fails to import has no known league, so its rows pair by name alone.
    before, after = ({row_key(row): row for row in run.rows} for run in (base, head))
    if not {_loose(row) for row in base.rows} & {_loose(row) for row in head.rows}:
        raise InputError(f"{base.folder} and {head.folder} share no cell, so there is nothing to compare.")
    changes = []
    for key, row in (before | after).items():
        old, new = before.get(key), after.get(key)
        change = Change(row, old["status"] if old else "missing", new["status"] if new else "missing")
        changes.append(change)
        if old and new and old["status"] == new["status"] == "ok":
            if new["trials"] < old["trials"]:
                change.regressions.append("missing trials")
            _judge_quality(change, base, old, head, new, tolerances)
            _judge_time(change, old, new, tolerances)
            _judge_parameters(change, old, new, tolerances)
        elif not new:
            change.regressions += ["missing"] * (change.base_status != "not_applicable")
        elif change.base_status == "ok" or (is_failure(new["status"]) and not (old and is_failure(old["status"]))):
            change.regressions.append(f"newly {new['status']}")
        elif old and new["status"] == "ok":
            change.improvements.append("fixed")
    comparison = Comparison(changes, tolerances)
    if not comparison.regressed and not any(change.n for change in changes):
        raise InputError(f"No cell succeeded in both {base.folder} and {head.folder}, so there is nothing to compare.")
    return comparison


def _loose(row: Row) -> tuple[Any, ...]:
    return row_key(row | {"matrix": None})


def _judge_quality(change: Change, base: Results, old: Row, head: Results, new: Row, limits: Tolerances) -> None:
    trials, change.n = min(old["trials"], new["trials"]), min(old["n"], new["n"])
    before, after = (
        scoring.psnr(run.values(row, "mse")[:trials, : change.n], row["peak"], limits.floor)
        for run, row in ((base, old), (head, new))
    )
    # Both runs had the same matrices and noise, so only the choice of signals is left to chance.
    gains = (after - before).mean(0, keepdims=True)
    mean, (low, high) = float(gains.mean()), bootstrap.interval(bootstrap.draws(gains), LEVEL)
    tolerance = limits.quality
    ours, theirs = (run.manifest["libraries"] for run in (base, head))
    same_arithmetic = old["machine"] == new["machine"] and all(
        ours[name] == theirs[name] for name in ours.keys() & theirs.keys()
    )
    if old["uses_training"] and not same_arithmetic:
        # Training diverges under other arithmetic. That moves all signals at once, but scatters them more.
        tolerance = max(tolerance, min(float(gains.std()), RETRAINED_LIMIT))
    if not same_arithmetic and abs(np.median(gains)) <= tolerance:
        # Rounding flips a few signals into or out of exact recovery, each worth up to 80 dB, and by luck all one way.
        luck = FLIP_DEVIATIONS * float(np.linalg.norm(gains)) / change.n
        low, high = min(low, mean - luck), max(high, mean + luck)
    change.quality, change.quality_tolerance = (mean, low, high), tolerance if math.isfinite(tolerance) else None
    change.regressions += ["quality"] * (mean < -tolerance and high < 0)
    change.improvements += ["quality"] * (mean > tolerance and low > 0)


def _judge_time(change: Change, old: Row, new: Row, limits: Tolerances) -> None:
    pairs = list(zip(old["cells"], new["cells"], strict=False))
    unequal = [key for key in TIMING if any(a[key] != b[key] for a, b in pairs)]
    if math.isinf(limits.time):
        change.time_basis = "not judged: switched off"
    elif old["time_reused"] or new["time_reused"]:
        change.time_basis = "not judged: a time was reused"
    elif unequal:
        change.time_basis = f"not judged: different {unequal[0].removeprefix('timed_').replace('_', ' ')}"
    elif max(old["batch_seconds"], new["batch_seconds"]) < SHORTEST_JUDGED:
        change.time_basis = f"not judged: a batch takes under {1e3 * SHORTEST_JUDGED:g} ms, so raise batch_size"
    if change.time_basis:
        return
    # The k-th call had the same measurements in both runs.
    before, after = np.log(
        [each for a, b in pairs for each in zip(a["call_seconds"], b["call_seconds"], strict=False)]
    ).T
    drift = float(np.mean([math.log(b["reference_seconds"] / a["reference_seconds"]) for a, b in pairs]))
    middle = float(np.median(after - before))
    # The machine's own change of pace can excuse a change, but never make one.
    after -= np.clip(drift, min(middle, 0), max(middle, 0))
    resampled = np.median(np.random.default_rng(0).choice(after - before, (bootstrap.DRAWS, len(after))), axis=1)
    ratio, low, high = map(math.exp, (np.median(after - before), *bootstrap.interval(resampled, LEVEL)))
    change.time, change.time_basis = (ratio, low, high), "same machine, corrected by the reference workload"
    quickest, limit = math.exp(after.min() - before.min()), 1 + limits.time

    def is_real(ratio: float, quickest: float) -> bool:
        # Other work in the processor's caches can slow most calls, but seldom the quickest too.
        return min(ratio, quickest) > limit or ratio > limit + BEYOND_NOISE

    change.regressions += ["time"] * (low > 1 and is_real(ratio, quickest))
    change.improvements += ["time"] * (high < 1 and is_real(1 / ratio, 1 / quickest))


def _judge_parameters(change: Change, old: Row, new: Row, limits: Tolerances) -> None:
    before, after = change.parameters = int(old["parameters"]), int(new["parameters"])
    change.regressions += ["parameters"] * (after - before > limits.parameters * max(before, 1))
    change.improvements += ["parameters"] * (before - after > limits.parameters * max(after, 1))
