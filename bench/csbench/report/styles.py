"""A look for each series. Markers and dashes tell 40 of them apart without colour."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from csbench.report.content import Section, charts_in

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#aa4499", "#997700", "#332288", "#cc3311", "#117788")
DASHES = ((), (5, 2), (1.5, 2), (6, 2, 1.5, 2))


def _polygon(corners: int, turn: float, waist: float | None = None) -> tuple[tuple[float, float], ...]:
    """A regular polygon, or with a waist, a star."""
    radii = [1.0 if corners > 8 else 1.25] * corners if waist is None else [1.5, 1.5 * waist] * corners
    angles = [math.tau * (turn + i / len(radii)) for i in range(len(radii))]
    return tuple(
        (radius * math.sin(angle), radius * math.cos(angle)) for radius, angle in zip(radii, angles, strict=True)
    )


SHAPES = (
    _polygon(16, 0), _polygon(4, 1 / 8), _polygon(3, 0), _polygon(4, 0), _polygon(3, 1 / 2),
    _polygon(5, 0, 0.5), _polygon(3, 1 / 4), _polygon(4, 1 / 8, 0.4), _polygon(3, 3 / 4), _polygon(4, 0, 0.4),
)  # fmt: skip


@dataclass(frozen=True)
class Style:
    index: int
    colour: str
    dashes: tuple[float, ...]
    shape: tuple[tuple[float, float], ...]
    filled: bool


GUIDE = Style(-1, "#888888", (), (), False)


def styles_for(sections: Sequence[Section]) -> dict[str, Style]:
    """A name keeps its look throughout a report."""
    drawn = [series for chart in charts_in(sections) for series in chart.series]
    names = dict.fromkeys(series.name for series in drawn if series.markers)
    return {series.name: GUIDE for series in drawn} | {
        name: Style(
            i,
            COLOURS[i % len(COLOURS)],
            DASHES[(i + i // 20) % len(DASHES)],
            SHAPES[i % len(SHAPES)],
            i // len(SHAPES) % 2 == 0,
        )
        for i, name in enumerate(names)
    }
