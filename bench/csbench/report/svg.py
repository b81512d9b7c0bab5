"""Charts and galleries as SVG, for the page and for Markdown. matplotlib would triple a small run's time."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from PIL import Image

from csbench.arrays import Array
from csbench.report.content import Chart, Gallery, Series, printable
from csbench.report.styles import Style

WIDTH, HEIGHT = 400, 310
LEFT, RIGHT, TOP, BOTTOM = 52, 386, 10, 270


@cache
def templates() -> Environment:
    def finalize(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.1f}"
        return printable(value) if type(value) is str else value

    return Environment(
        loader=PackageLoader("csbench.report"),
        autoescape=True,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )


@dataclass
class Axis:
    values: Sequence[float]
    log: bool
    start: float
    end: float

    def __post_init__(self) -> None:
        shown = [self._scaled(value) for value in self.values if self.shows(value)] or [0.0]
        margin = 0.04 * (max(shown) - min(shown)) or 0.5
        self.low, self.high = min(shown) - margin, max(shown) + margin

    def _scaled(self, value: float) -> float:
        return math.log10(value) if self.log else value

    def shows(self, value: float) -> bool:
        return math.isfinite(value) and (value > 0 or not self.log)

    def __call__(self, value: float) -> float:
        share = (self._scaled(value) - self.low) / (self.high - self.low)
        return round(self.start + min(max(share, 0), 1) * (self.end - self.start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        span = self.high - self.low
        if self.log and span > 0.9:
            decades = range(math.floor(self.low), math.ceil(self.high) + 1, math.ceil(span / 6))
            values = [digit * 10.0**power for power in decades for digit in ((1,) if span > 2 else (1, 2, 5))]
        else:
            low, high = (10**self.low, 10**self.high) if self.log else (self.low, self.high)
            unit = 10 ** math.floor(math.log10((high - low) / 7))
            step = next(unit * each for each in (1, 2, 5, 10) if (high - low) / (unit * each) <= 7)
            values = [step * i for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
        return [
            (self(each), f"{each:.6g}".replace("e+0", "e").replace("e-0", "e-"))
            for each in values
            if self.shows(each) and self.low <= self._scaled(each) <= self.high
        ]


def chart_svg(chart: Chart, styles: dict[str, Style], standalone: bool) -> Markup:
    """On the page, the legend is made of switches. A file has a title and a legend of its own."""
    heights = [value for series in chart.series for value in series.y]
    reach = np.nanmax(heights, initial=-math.inf) - np.nanmin(heights, initial=math.inf)
    # A very wide band is cut off, rather than flattening every curve.
    edges = [
        edge for series in chart.series for band in (series.low, series.high)
        for edge, value in zip(band, series.y, strict=False) if abs(edge - value) <= max(reach / 2, 1)
    ]  # fmt: skip
    x = Axis([value for series in chart.series for value in series.x], chart.log_x, LEFT, RIGHT)
    y = Axis(heights + edges, chart.log_y, BOTTOM, TOP)
    stride = -(-len(chart.x_names) // 6) or 1
    x_ticks = [(x(i), name[:9]) for i, name in enumerate(chart.x_names) if i % stride == 0] or x.ticks()
    drawn = [_drawn(series, styles[series.name], x, y, chart) for series in chart.series]
    legend_width = 40 + round(5.6 * max(len(series.name) for series in chart.series))
    return Markup(
        templates().get_template("chart.svg").render(
            chart=chart, drawn=drawn, x_ticks=x_ticks, y_ticks=y.ticks(), standalone=standalone,
            left=LEFT, right=RIGHT, top=TOP, bottom=BOTTOM,
            width=max(WIDTH + legend_width, 8 * len(chart.title)) if standalone else WIDTH,
            height=max(HEIGHT, 14 * len(drawn) + 20) if standalone else HEIGHT,
        )
    )  # fmt: skip


def marker_path(style: Style) -> str:
    return "M" + "L".join(f"{3.2 * a:.1f} {-3.2 * b:.1f}" for a, b in style.shape) + "Z" if style.shape else ""


def _drawn(series: Series, style: Style, x: Axis, y: Axis, chart: Chart) -> dict[str, Any]:
    def shown(i: int) -> bool:
        return x.shows(series.x[i]) and y.shows(series.y[i])

    def path(indices: Sequence[int], heights: Sequence[float]) -> str:
        return " ".join(f"{x(series.x[i])},{y(heights[i])}" for i in indices)

    def tip(i: int) -> str:
        place = (
            chart.x_names[int(series.x[i])]
            if chart.x_names
            else f"{series.x[i]:.7g}"
            if series.x[i] % 1 == 0
            else f"{series.x[i]:.4g}"
        )
        band = f" [{series.low[i]:.4g}, {series.high[i]:.4g}]" if i in banded else ""
        return f"{series.name}\n{chart.x_label}: {place}\n{chart.y_label}: {series.y[i]:.4g}{band}"

    runs = [list(run) for visible, run in groupby(range(len(series.x)), shown) if visible]
    banded = {i for i, edge in enumerate(series.low) if y.shows(edge)}
    bands = [[i for i in run if i in banded] for run in runs]
    return {
        "series": series,
        "style": style,
        "marker": marker_path(style),
        "lines": [path(run, series.y) for run in runs if series.line],
        "bands": [f"{path(run, series.low)} {path(run[::-1], series.high)}" for run in bands if run],
        "points": [
            (x(series.x[i]), y(series.y[i]), tip(i), i in series.ringed) for run in runs for i in run if series.markers
        ],
    }


def gallery_svg(gallery: Gallery, styles: dict[str, Style]) -> Markup:
    shared = max(len(strip.shared) for strip in gallery.strips)
    worst = max(len(strip.worst) for strip in gallery.strips)
    side = (WIDTH - 12) / (shared + worst)
    height = side if gallery.images else 50.0
    strips = []
    for strip in gallery.strips:
        groups = [
            (left, tiles) for left, tiles in ((0.0, strip.shared), (shared * side + 12, strip.worst)) if len(tiles)
        ]
        strips.append(
            {
                "name": strip.name,
                "index": styles[strip.name].index if strip.name in styles else -1,
                "images": [(left, len(tiles) * side, _png(tiles)) for left, tiles in groups if gallery.images],
                "traces": [
                    [_trace(values, left + i * side, side - 6, height) for values in pair]
                    for left, tiles in groups if not gallery.images for i, pair in enumerate(tiles)
                ],
            }
        )  # fmt: skip
    return Markup(
        templates().get_template("gallery.svg").render(gallery=gallery, strips=strips, height=height, width=WIDTH)
    )


def _png(tiles: Sequence[Array]) -> str:
    side = max(max(tile.shape) for tile in tiles) + 1
    sheet = np.full((side, side * len(tiles)), 255, np.uint8)
    for index, tile in enumerate(tiles):
        sheet[: tile.shape[0], index * side : index * side + tile.shape[1]] = tile
    buffer = io.BytesIO()
    Image.fromarray(sheet).save(buffer, "png")
    return base64.b64encode(buffer.getvalue()).decode()


def _trace(values: Array, left: float, width: float, height: float) -> str:
    if len(values) > 512:  # each stretch keeps its extremes, so that spikes survive
        starts = np.linspace(0, len(values), 256, endpoint=False).astype(int)
        values = np.stack([np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)], 1).ravel()
    points = zip(
        np.linspace(left, left + width, len(values)).tolist(),
        (height * (1 - values / 255)).tolist(),
        strict=True,
    )
    return " ".join(f"{x:.1f},{y:.0f}" for x, y in points)
