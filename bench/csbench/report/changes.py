"""What `compare` and `history` say."""

import math
from collections.abc import Iterator

import pandas as pd

from csbench.analysis.boards import grouped, varying
from csbench.analysis.gate import Change, Comparison
from csbench.analysis.results import POINT, ROW, Row
from csbench.report import text
from csbench.report.content import Chart, Section, Series, Table


def comparison_section(comparison: Comparison) -> Section:
    changes, limits = sorted(comparison.changes, key=lambda each: not each.regressions), comparison.tolerances
    keys = varying([each.row for each in changes], ["part", *POINT, "matrix"])
    rows = [
        [
            text.series_name(each.row, keys),
            str(each.row["m"]),
            _verdict(each),
            text.with_interval(*each.quality, "+.2f") if each.quality else "",
            text.with_interval(*each.time) if each.time else "not judged" * bool(each.n),
            ""
            if not each.parameters
            else "same"
            if len(set(each.parameters)) == 1
            else "{:,} to {:,}".format(*each.parameters),
        ]
        for each in changes
    ]
    count, compared = sum(bool(each.regressions) for each in changes), sum(bool(each.n) for each in changes)
    bases = "; ".join(dict.fromkeys(each.time_basis for each in changes if each.time_basis))
    notes = [
        f"Tolerances: {limits.quality:g} dB of quality (errors beyond {limits.floor:g} dB count as equal), "
        f"{f'{limits.time:.0%} of time, ' * math.isfinite(limits.time)}{limits.parameters:.0%} of parameters. "
        "Brackets are 99% intervals.",
        f"Time: {bases or 'not judged'}.",
    ]
    if widest := max(
        (
            each.quality_tolerance
            for each in changes
            if each.quality_tolerance and each.quality_tolerance > limits.quality
        ),
        default=0,
    ):
        notes.append(f"Models retrained on another machine or with other libraries were allowed up to {widest:.2f} dB.")
    table = Table(
        "Changes from base to head",
        ["Solver", "M", "Verdict", "Quality (dB)", "Time ratio", "Parameters"],
        rows,
    )
    title = f"Regression in {count} of {len(changes)} rows" if count else f"No regression in {compared} compared rows"
    return Section(title, [table, *notes])


def _verdict(change: Change) -> str:
    if change.regressions:
        return "REGRESSION: " + ", ".join(change.regressions)
    if change.improvements:
        return "better: " + ", ".join(change.improvements)
    return "new" if change.base_status == "missing" else "ok" if change.n else change.head_status


def history_section(history: pd.DataFrame) -> Section:
    rows: list[Row] = [
        {str(key): value for key, value in row.items()}
        for row in history.astype(object).where(history.notna(), None).to_dict("records")
    ]
    names = [runs[0]["commit"] or runs[0]["folder"] for runs in grouped(rows, ["run"])]
    keys = [*varying(rows, ["part", *POINT, "matrix"]), "m"]
    steps = [
        [
            f"{row['run'] + 1}: {row['folder']}",
            row["commit"],
            text.series_name(row, keys),
            row["regressions"],
            row["improvements"],
        ]
        for row in rows
        if row["regressions"] or row["improvements"]
    ]
    table = Table("Steps", ["Run", "Commit", "Solver", "Worse", "Better"], steps)
    return Section("csbench: history", [table if steps else "No step was found.", *_history_charts(rows, keys, names)])


def _history_charts(rows: list[Row], keys: list[str], names: list[str]) -> Iterator[Chart]:
    for group in grouped(rows, ["m"]):
        for metric, word, factor in (("psnr", "quality", 1), ("batch_seconds", "time", 1e3)):
            series = [
                Series(
                    text.series_name(line[0], keys[:-1]),
                    [row["run"] for row in line],
                    [math.nan if row[metric] is None else factor * row[metric] for row in line],
                    ringed=[
                        index for index, row in enumerate(line) if word in row["regressions"] + row["improvements"]
                    ],
                )
                for line in grouped(group, ROW)
            ]
            note = "A ring marks a step." + " Times are from several machines." * (
                word == "time" and len({row["machine"] for row in group} - {""}) > 1
            )
            title = f"{word.capitalize()} over commits, M={group[0]['m']}"
            yield Chart(title, "Commit", text.METRICS[metric], series, log_y=word == "time", x_names=names, note=note)
