"""The measured 50% recovery line, over the Donoho-Tanner curve."""

import math
from itertools import pairwise

import numpy as np
from scipy.special import ndtr

import csbench
from csbench import Chart, Section, Series, Table


def donoho_tanner(delta: float, signed: bool = True) -> float:
    """The K/M below which l1 minimisation recovers a signal, for large N, at M/N = `delta`."""
    z, c = np.linspace(1e-3, 6, 6000), 2 if signed else 1
    g = (1 + z**2) * ndtr(-z) - z * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    return float(np.max((1 - c / delta * g) / (1 + z**2 - c * g)))


def half_way(shares: dict[float, float]) -> float:
    """Where the share recovered first falls through one half, by linear interpolation."""
    for (a, above), (b, below) in pairwise(sorted(shares.items())):
        if above >= 0.5 > below:
            return a + (b - a) * (above - 0.5) / (above - below)
    return math.nan


def measured_lines(results: csbench.Results) -> dict[str, dict[float, float]]:
    """For each solver, K/M at 50% recovery, by M/N."""
    shares: dict[str, dict[float, dict[float, float]]] = {}
    for row in results.select(status="ok"):
        if sparsity := results.value(row, "sparsity", of_dataset=True):
            by_delta = shares.setdefault(f"{row['label']}, {row['matrix']}", {})
            by_delta.setdefault(row["m"] / row["length"], {})[sparsity / row["m"]] = row["recovered"]
    return {name: {delta: half_way(each) for delta, each in sorted(line.items())} for name, line in shares.items()}


def sections(results: csbench.Results) -> list[Section]:
    lines, deltas = measured_lines(results), np.linspace(0.02, 0.98, 49).tolist()
    series = [Series("Donoho-Tanner", deltas, [donoho_tanner(each) for each in deltas], markers=False)]
    series += [Series(name, list(line), list(line.values()), line=False) for name, line in lines.items()]
    rows = [
        [name, f"{delta:.2f}", "off the grid" if math.isnan(rho) else f"{rho:.3f}", f"{donoho_tanner(delta):.3f}"]
        for name, line in lines.items()
        for delta, rho in line.items()
    ]
    chart = Chart("The 50% recovery line", "M / N", "K / M", series)
    return [
        Section(
            "The phase transition", [chart, Table("K/M at 50% recovery", ["Solver", "M/N", "Measured", "Theory"], rows)]
        )
    ]
