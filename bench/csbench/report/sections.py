"""What a run's report says."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from csbench import registry
from csbench.analysis.boards import grouped, leagues, varying
from csbench.analysis.results import POINT, TIMING, Results, Row, describe_params, is_failure
from csbench.report import text
from csbench.report.content import Chart, Item, Listing, Section, Table
from csbench.report.gallery import Pictures
from csbench.report.standings import TITLES, league_items
from csbench.report.sweeps import sweep_chart, swept_axes

MAX_BOARDS = 12
"""Past this many protocol points in a part, its sweeps and its table tell more than a board for each."""
CROWDED = 12


def run_sections(results: Results) -> list[Section]:
    study, pictures = results.manifest["study"], Pictures(results)
    sections = [_introduction(results), *_failures(results)]
    for name in study["report"]["sections"]:
        if name in registry.names("report section"):
            sections += registry.load("report section", name)(results)
    for part in study["part"]:
        if rows := results.select(part=part["name"]):
            sections.append(
                Section(
                    part["title"] or part["name"] or "Results",
                    list(_part_items(results, part, rows, pictures)),
                )
            )
    sections.append(_provenance(results))
    for section in sections:
        section.items = [item for item in section.items if not isinstance(item, Chart) or item.series]
    return sections


def _introduction(results: Results) -> Section:
    study = results.manifest["study"]
    method = (
        f"PSNR is the mean over test signals of each one's PSNR, capped at {results.cap:g} dB. Bands and brackets "
        "are 95% bootstrap intervals over signals and trials. Exact recovery makes the mean depend on the cap, so "
        "the tables also give the median and the share recovered."
    )
    return Section(f"csbench: {study['name']}", [*filter(None, [study["description"]]), method, text.LEGEND])


def _failures(results: Results) -> Iterator[Section]:
    failed = [row for row in results.rows if is_failure(row["status"])]
    if not failed:
        return
    keys = [*varying(results.rows, ["part", *POINT, "matrix"]), "m"]
    rows = [
        [text.marked(row), text.settings(row, keys), row["status"], row["error"].partition("\n")[0][:300]]
        for row in failed
    ]
    details: list[Item] = [
        Listing(
            f"{text.marked(same[0])}, {text.settings(same[0], keys)}: {same[0]['status']}",
            same[0]["error"],
            False,
        )
        for same in grouped(failed, ["label", "status"])
    ]
    yield Section("Failures", [Table("Cells that failed", ["Solver", "Where", "Status", "Reason"], rows), *details])


def _part_items(results: Results, part: dict[str, Any], rows: list[Row], pictures: Pictures) -> Iterator[Item]:
    boards, matrices = grouped(rows, POINT), varying(rows, ["matrix"])
    differing = varying(rows, POINT)
    if "view" in part:
        yield from (sweep_chart(results, rows, view["x"], view["y"]) for view in part["view"])
        for board in boards if rows[-1]["signal_noise"] else ():
            yield from pictures.galleries(board, matrices, text.settings(board[0], differing))
    else:
        for board in boards if len(boards) <= MAX_BOARDS else ():
            where = text.settings(board[0], differing)
            count, peak = board[0]["common_signals"], board[0]["peak"]
            yield f"{text.point_name(board[0])}: {count} test signals, with a peak of {peak:g}."
            yield from _board_items(results, board, matrices, where)
            yield from pictures.galleries(board, matrices, where)
        yield from (sweep_chart(results, rows, axis, "psnr") for axis in swept_axes(rows))
    yield summary_table(rows, "All results", full=True)


def _board_items(results: Results, rows: list[Row], keys: list[str], where: str) -> Iterator[Item]:
    curves = sweep_chart(results, rows, "m", "psnr", where)
    yield curves
    divided = leagues(results, rows)
    if len(curves.series) > CROWDED and len(divided) > 1:
        for group in grouped(rows, ["league"]):
            yield sweep_chart(
                results,
                group,
                "m",
                "psnr",
                ", ".join(filter(None, [TITLES[group[0]["league"]].lower(), where])),
            )
    if any(row["recovered"] > 0 for row in rows):
        yield sweep_chart(results, rows, "m", "recovered", where)
    if not rows[0]["has_bounds"]:
        yield sweep_chart(results, rows, "m", "prd", where)
    for timed in grouped((row for row in rows if row["status"] == "ok" and row["ranked"]), TIMING):
        chart = sweep_chart(results, timed, "m", "batch_seconds", where)
        machine, device, threads, size = (timed[0][key] for key in TIMING)
        chart.note = f"Batches of {size}, on {threads} thread(s) of machine {machine} ({device})."
        yield chart
    targets = [
        (metric, value) for metric, values in results.manifest["study"]["report"]["target"].items() for value in values
    ]
    for league in divided:
        yield from league_items(league, keys, targets)


def summary_table(rows: Sequence[Row], title: str, full: bool) -> Table:
    """The short form fits a terminal."""
    keys = varying(rows, ["part", *POINT[:-1], "matrix"])
    columns: dict[str, Any] = {
        "Solver": lambda row: text.series_name(row, keys),
        "M": lambda row: str(row["m"]),
        "n": lambda row: str(row["n"]),
        "PSNR (dB)": lambda row: (
            text.with_interval(row["psnr"], row["psnr_low"], row["psnr_high"], ".2f" if full else ".1f")
            or row["status"]
        ),
        "Median": lambda row: text.number(row["psnr_median"], ".1f"),
        "Recovered": lambda row: text.number(row["recovered"], ".0%"),
        "NMSE": lambda row: text.significant(row["nmse"]),
        "PRD (%)": lambda row: text.significant(row["prd"]),
        "SSIM": lambda row: text.number(row["ssim"], ".3f"),
        "Converged": lambda row: text.number(row["converged"], ".0%"),
        "ms/batch": lambda row: text.significant(1e3 * row["batch_seconds"]) + "*" * row["time_reused"],
        "Batch": lambda row: text.number(row["timed_batch_size"], "d"),
        "Fit (s)": lambda row: text.significant(row["fit_seconds"]),
        "Parameters": lambda row: text.number(row["parameters"], ",d"),
        "Trials": lambda row: str(row["trials"]),
        "Tuned": lambda row: describe_params(json.loads(row["tuned"])),
    }
    if len({row["machine"] for row in rows} - {""}) > 1:
        columns["Machine"] = lambda row: row["machine"]
    if not full:
        for name in (
            "NMSE",
            "SSIM",
            "Converged",
            "Fit (s)",
            "Trials",
            "Tuned",
            *["PRD (%)"] * rows[0]["has_bounds"],
        ):
            del columns[name]
    cells = {name: [show(row) for row in rows] for name, show in columns.items()}
    cells = {name: values for name, values in cells.items() if any(values)}
    note = "* A time reused from an earlier run on the same machine." * any(row["time_reused"] for row in rows)
    names = [text.series_name(row, [key for key in keys if key == "matrix"]) for row in rows]
    return Table(title, list(cells), list(zip(*cells.values(), strict=True)), note, names)


def _provenance(results: Results) -> Section:
    manifest = results.manifest
    commit = (
        f"{manifest['commit']}{' with uncommitted changes' * manifest['uncommitted_changes']}"
        if manifest["commit"]
        else "none"
    )
    facts = [
        ["Created", manifest["created"][:19]],
        ["Commit", commit],
        ["Versions", f"csbench {manifest['csbench']}, Python {manifest['python']}"],
        *(
            ["Merged with", f"the run of {each['created'][:19]}, commit {each['commit'] or 'none'}"]
            for each in manifest.get("merged", [])[1:]
        ),
        *([f"Machine {key}", f"{each['cpu']}, {each['system']}"] for key, each in manifest["machines"].items()),
        ["Libraries", ", ".join(f"{name} {version}" for name, version in manifest["libraries"].items())],
    ]
    return Section(
        "Reproduce",
        [Listing("Command", "\n".join(manifest["commands"])), Table("Provenance", ["Item", "Value"], facts)],
    )
