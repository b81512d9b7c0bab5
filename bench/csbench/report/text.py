"""Numbers and names as text, and users' text kept as text in each format."""

import math
import re
from collections.abc import Sequence
from typing import Any

from csbench.analysis.results import POINT, Row
from csbench.report.content import printable

METRICS = {
    "psnr": "PSNR (dB)",
    "psnr_median": "Median PSNR (dB)",
    "recovered": "Share recovered",
    "nmse": "NMSE",
    "prd": "PRD (%)",
    "ssim": "SSIM",
    "batch_seconds": "Time per batch (ms)",
}
LEGEND = (
    "[L] learns its own sensing, a league of its own. [T] learns from training signals. "
    "[W] decodes whole images, not single blocks."
)
LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "-": "{-}", "`": r"\`{}",
    '"': r"\texttt{\char34}", "±": r"$\pm$", **{each: "\\" + each for each in "&%$#_{}"},
}  # fmt: skip


def number(value: Any, form: str = ".2f") -> str:
    return "" if value is None or math.isnan(value) else format(value, form)


def significant(value: Any) -> str:
    """Three digits, with an exponent only for tiny values."""
    return number(value, ".0f" if value is not None and value >= 1000 else ".3g")


def with_interval(middle: float, low: float, high: float, form: str = ".2f") -> str:
    return number(middle, form) + ("" if math.isnan(low) else f" [{number(low, form)}, {number(high, form)}]")


def marked(row: Row, label: str | None = None) -> str:
    marks = "L" * (row["league"] == "learned") + "T" * row["uses_training"] + "W" * row["decodes_images"]
    return (label or row["label"]) + (f" [{marks}]" if marks else "")


def settings(row: Row, keys: Sequence[str]) -> str:
    """Those of the row's protocol values that tell it from others."""
    return ", ".join(
        str(row[key])
        if key in ("dataset", "matrix", "part")
        else f"{'M' if key == 'm' else key}={'none' if row[key] is None else row[key]}"
        for key in keys
        if (key, row.get("league")) != ("matrix", "learned")
    )


def series_name(row: Row, keys: Sequence[str], label: str | None = None) -> str:
    return ", ".join(filter(None, [marked(row, label), settings(row, keys)]))


def point_name(row: Row) -> str:
    usual = {"seed": 0, "signal_noise": 0, "basis": "identity"}
    return settings(row, [key for key in POINT[:-1] if row[key] not in (None, usual.get(key))])


def markdown(text: str) -> str:
    text = " ".join(printable(text).split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*|~$@#]|(?<!\w)_|_(?![^\W_])|\](?=[(\[:])|(?<=\w):(?=//)", r"\\\g<0>", text)


def latex(text: str) -> str:
    plain = " ".join(printable(text).split())
    return "".join(
        LATEX.get(
            each,
            each if each.isascii() or (each.isalpha() and each < "\xf0" and each not in "ÐÞ") else f"U+{ord(each):04X}",
        )
        for each in plain
    )


def spreadsheet(text: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula."""
    return "'" + text if isinstance(text, str) and text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
