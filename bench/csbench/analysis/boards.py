"""Leaderboards: who is compared with whom, ranks with ties, the M that a target needs, and Pareto fronts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np

from csbench.analysis import bootstrap
from csbench.analysis.results import POINT, TIMING, Results, Row
from csbench.arrays import Array

LOWER_IS_BETTER = ("nmse", "prd")


def grouped(rows: Iterable[Row], keys: Sequence[str]) -> list[list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return list(groups.values())


def varying(rows: Sequence[Row], keys: Iterable[str]) -> list[str]:
    """The keys whose values differ among the rows. Learned sensing is not one more matrix."""
    return [key for key in keys if len({row[key] for row in rows if key != "matrix" or row["league"] == "fixed"}) > 1]


@dataclass(frozen=True)
class Standing:
    rank: int
    """One more than the number of others that are better beyond doubt."""
    tied: bool
    psnr: float
    low: float
    high: float


@dataclass(eq=False)
class Contender:
    """A solver with its parameters and its matrix, over M."""

    by_m: dict[int, Row]

    @property
    def first(self) -> Row:
        return next(iter(self.by_m.values()))

    def scored(self, m: int) -> Row | None:
        row = self.by_m.get(m)
        return row if row and row["status"] == "ok" and row["ranked"] else None

    def smallest_m(self, metric: str, target: float) -> int | None:
        sign = -1 if metric in LOWER_IS_BETTER else 1
        return min(
            (m for m in self.by_m if (row := self.scored(m)) and sign * row[metric] >= sign * target),
            default=None,
        )

    @property
    def seconds(self) -> float:
        return geometric_mean(row["batch_seconds"] for row in self.by_m.values())

    @property
    def parameters(self) -> float:
        return fmean(row["parameters"] for row in self.by_m.values())

    @property
    def timing(self) -> frozenset[tuple[Any, ...]]:
        return frozenset(tuple(row[key] for key in TIMING) for row in self.by_m.values())


class League:
    """The rows of one part, protocol point and league."""

    def __init__(self, results: Results, rows: Sequence[Row]) -> None:
        self.results, self.name = results, rows[0]["league"]
        self.ms = sorted({row["m"] for row in rows})
        self.contenders = [
            Contender({row["m"]: row for row in each}) for each in grouped(rows, ["solver", "params", "tune", "matrix"])
        ]

    @cached_property
    def _scores(self) -> dict[int, dict[Contender, tuple[float, Array]]]:
        return {
            m: {each: (row["psnr"], self.results.draws(row)) for each in self.contenders if (row := each.scored(m))}
            for m in self.ms
        }

    def at(self, m: int) -> dict[Contender, Standing]:
        return _standings(self._scores[m], self.results.cap)

    def overall(self) -> dict[Contender, Standing]:
        """By the mean over M. Leaving out a failed or missing cell could raise it, so such a solver has no rank."""
        complete = [each for each in self.contenders if all(each.scored(m) for m in self.ms)]
        scores = {each: [self._scores[m][each] for m in self.ms] for each in complete}
        return _standings(
            {
                each: (fmean(mean for mean, _ in by_m), np.mean([drawn for _, drawn in by_m], 0))
                for each, by_m in scores.items()
            },
            self.results.cap,
        )


def leagues(results: Results, rows: Sequence[Row]) -> list[League]:
    return [
        League(results, each)
        for each in sorted(grouped(rows, ["part", *POINT, "league"]), key=lambda each: each[0]["league"])
    ]


def _standings(scores: dict[Contender, tuple[float, Array]], cap: float) -> dict[Contender, Standing]:
    if not scores:
        return {}
    order = sorted(scores, key=lambda each: -scores[each][0])
    drawn = np.array([scores[each][1] for each in order])
    doubt = int(0.025 * bootstrap.DRAWS)
    # 1e-6 dB is rounding: two exact solvers must tie.
    beaten = np.array([((drawn <= own + 1e-6).sum(1) <= doubt) for own in drawn])
    standings = {}
    for index, each in enumerate(order):
        low, high = bootstrap.interval(drawn[index])
        tied = int((~beaten[index] & ~beaten[:, index]).sum()) > 1
        standings[each] = Standing(1 + int(beaten[index].sum()), tied, scores[each][0], low, min(high, cap))
    return standings


def pareto_front[T](points: dict[T, tuple[float, float]]) -> list[T]:
    """Of (cost, quality) points, those that no other equals or beats in both, by rising cost."""
    front, best = [], (-math.inf, -math.inf)
    for key, (cost, quality) in sorted(points.items(), key=lambda each: (each[1][0], -each[1][1])):
        if quality > best[1] or (cost, quality) == best:
            front.append(key)
            best = cost, quality
    return front
