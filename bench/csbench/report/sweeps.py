"""Charts of a metric by M, by a protocol key or by a parameter."""

import json
import math
from collections.abc import Sequence

from csbench.analysis.boards import grouped, varying
from csbench.analysis.results import POINT, Results, Row, dataset_options, describe_params, value_of
from csbench.report import text
from csbench.report.content import Chart, Series

AXES = {"m": "Measurements M", "snr": "SNR (dB)", "signal_noise": "Signal noise (lambda)"}


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def swept_axes(rows: Sequence[Row]) -> list[str]:
    """The numeric protocol keys, data set options and parameters that the rows sweep."""
    found = dict.fromkeys(
        key for key in ("signal_noise", "snr", "bits", "block") if len({row[key] for row in rows} - {None}) > 1
    )
    for group in grouped(rows, ["solver"]):
        for name in {name: None for row in group for name in [*json.loads(row["params"]), *dataset_options(row)]}:
            if len({value for row in group if is_number(value := value_of(row, name))}) > 1:
                found[name] = None
    return list(found)


def sweep_chart(results: Results, rows: Sequence[Row], x: str, metric: str, where: str = "") -> Chart:
    """One series for each combination of everything else that varies. Only the common signals are drawn."""
    rows = [row for row in rows if is_number(value_of(row, x)) and (row["ranked"] or metric == "batch_seconds")]
    by_option = any(x in dataset_options(row) for row in rows)
    others = [
        key for key in varying(rows, [*POINT, "matrix", "m"]) if key != x and not (by_option and key == "dataset")
    ]
    lines: dict[tuple[object, ...], list[Row]] = {}
    for row in sorted(rows, key=lambda row: value_of(row, x)):
        lines.setdefault(
            (_label_without(row, x), row["tune"], row["league"], *(row[key] for key in others)), []
        ).append(row)
    series = [_series(results, line, x, metric, others) for line in lines.values()]
    xs = [value_of(row, x) for row in rows]
    return Chart(
        ", ".join(filter(None, [f"{text.METRICS[metric].partition(' (')[0]} by {'M' if x == 'm' else x}", where])),
        AXES.get(x, x),
        text.METRICS[metric],
        [each for each in series if not all(map(math.isnan, each.y))],
        log_x=x != "m" and bool(xs) and min(xs) > 0 and max(xs) / min(xs) > 30,
        log_y=metric in ("nmse", "batch_seconds"),
    )


def _label_without(row: Row, name: str) -> str:
    params = {key: value for key, value in json.loads(row["params"]).items() if key != name}
    return " ".join(filter(None, [row["solver"], describe_params(params), "tuned" * bool(row["tune"])]))


def _series(results: Results, line: list[Row], x: str, metric: str, others: list[str]) -> Series:
    def band(row: Row) -> tuple[float, float]:
        if metric == "psnr" or row["status"] != "ok":
            return row["psnr_low"], row["psnr_high"]
        low, high = results.interval(results.draws(row, metric))
        return max(low, 0), min(high, 1)

    low, high = zip(*map(band, line), strict=True) if metric in ("psnr", "recovered") else ((), ())
    return Series(
        text.series_name(line[0], others, _label_without(line[0], x)),
        [value_of(row, x) for row in line],
        [row[metric] * (1e3 if metric == "batch_seconds" else 1) for row in line],
        low,
        high,
    )
