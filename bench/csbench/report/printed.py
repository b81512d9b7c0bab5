"""For a paper: tables as LaTeX and figures as PDF."""

import io
import warnings

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import LogFormatter

from csbench.report import text
from csbench.report.content import Chart, Gallery, Table, printable
from csbench.report.styles import Style

SETTINGS = {
    "text.parse_math": False,
    "font.size": 8,
    "pdf.fonttype": 42,
    "axes.formatter.use_mathtext": False,
}


def table_latex(table: Table) -> str:
    """A tabular that needs the booktabs package."""
    header, *rows = (" & ".join(map(text.latex, row)) + r" \\" for row in [table.columns, *table.rows])
    return "\n".join(
        [
            f"% {text.latex(table.title)}. {text.latex(table.note)}",
            rf"\begin{{tabular}}{{l{'r' * (len(table.columns) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            "\\end{tabular}\n",
        ]
    )


def figure_pdf(item: Chart | Gallery, styles: dict[str, Style]) -> bytes:
    buffer = io.BytesIO()
    # A name may have letters that the font lacks.
    with mpl.rc_context(SETTINGS), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        figure = _chart(item, styles) if isinstance(item, Chart) else _gallery(item)
        figure.savefig(buffer, format="pdf", bbox_inches="tight", metadata={"CreationDate": None})
    return buffer.getvalue()


def _chart(chart: Chart, styles: dict[str, Style]) -> Figure:
    figure = Figure(figsize=(4.2, 3.2))
    axes = figure.add_subplot(xscale="log" if chart.log_x else "linear", yscale="log" if chart.log_y else "linear")
    lines = []
    for series in chart.series:
        style = styles[series.name]
        lines += axes.plot(
            series.x,
            series.y,
            color=style.colour,
            linewidth=1,
            linestyle=(0, style.dashes) if series.line else "none",
            marker=Path([*style.shape, style.shape[0]], closed=True) if series.markers else "none",
            markersize=5,
            markeredgewidth=0.7,
            markerfacecolor=style.colour if style.filled else "white",
        )
        if series.low:
            axes.fill_between(series.x, series.low, series.high, color=style.colour, alpha=0.14, linewidth=0)
    for axis, log in ((axes.xaxis, chart.log_x), (axes.yaxis, chart.log_y)):
        if log:  # the usual labels are mathtext, which is off so that names stay text
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(LogFormatter())
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.grid(color="0.9")
    names = [printable(series.name) for series in chart.series]
    axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=7, handlelength=3)
    return figure


def _gallery(gallery: Gallery) -> Figure:
    rows, columns = len(gallery.strips), max(len(strip.shared) for strip in gallery.strips)
    width, height = 1 / columns, 1 / rows
    figure = Figure(figsize=(4.2, rows * (4.2 * width if gallery.images else 0.6)))
    for row, strip in enumerate(gallery.strips):
        figure.text(-0.01, 1 - (row + 0.5) * height, printable(strip.name), ha="right", va="center")
        for column, tile in enumerate(strip.shared):
            axes = figure.add_axes((column * width, 1 - (row + 1) * height, 0.96 * width, 0.96 * height))
            axes.set_axis_off()
            if gallery.images:
                axes.imshow(tile, cmap="gray", vmin=0, vmax=255, interpolation="none")
            else:
                axes.plot(tile[0], color="0.7")
                axes.plot(tile[1], color="#003a70", linewidth=0.5)
    return figure
