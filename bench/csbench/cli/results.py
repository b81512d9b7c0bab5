"""report, compare, history and merge."""

import math
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import csbench
from csbench.cli import options
from csbench.errors import InputError

if TYPE_CHECKING:
    from csbench.analysis.results import Results

Folder = Annotated[Path, Argument(help="A run's folder.")]
Folders = Annotated[list[Path], Argument(metavar="DIR...", help="Runs' folders.")]


class Format(StrEnum):
    table = auto()
    markdown = auto()
    json = auto()


def show_results(results: Results) -> None:
    from csbench.analysis.boards import grouped
    from csbench.report import terminal, text
    from csbench.report.sections import summary_table

    terminal.show(summary_table(results.rows, "", full=False))
    if any(row["uses_training"] or row["league"] == "learned" for row in results.rows):
        terminal.show(text.LEGEND)
    for same in grouped((row for row in results.rows if row["status"] != "ok"), ["label", "status"]):
        terminal.show(f"{same[0]['label']}: {same[0]['status']}. {same[0]['error'].partition('\n')[0]}")
    terminal.show(f"Report: {results.folder / 'report.html'}")


def report(folder: Folder, cap: options.Cap = None) -> None:
    """Write a run's report again, with LaTeX tables and PDF figures."""
    results = csbench.load(folder, cap)
    results.write_report(for_paper=True)
    show_results(results)


def compare(
    base: Folder,
    head: Folder,
    form: Annotated[Format, Option("--format", help="What to print.")] = Format.table,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Also write Markdown.")] = None,
    json: Annotated[Path | None, Option(metavar="FILE", help="Also write JSON.")] = None,
    quality_tolerance: Annotated[float | None, Option(metavar="DB", help="The mean loss allowed (0.05).")] = None,
    time_tolerance: Annotated[float | None, Option(metavar="SHARE", help="The slowdown allowed (0.15).")] = None,
    parameter_tolerance: Annotated[float | None, Option(metavar="SHARE", help="The growth allowed (0.05).")] = None,
    floor: Annotated[float | None, Option(metavar="DB", help="Errors beyond this PSNR are equal (100).")] = None,
    no_time: Annotated[bool, Option("--no-time", help="Do not judge time.")] = False,
) -> None:
    """Judge HEAD against BASE. Exits 1 for a regression, and 2 if they cannot be compared."""
    from csbench.report import changes, terminal

    given = {
        "quality": quality_tolerance,
        "time": math.inf if no_time else time_tolerance,
        "parameters": parameter_tolerance,
        "floor": floor,
    }
    comparison = csbench.compare(
        base, head, csbench.Tolerances(**{key: value for key, value in given.items() if value is not None})
    )
    texts = {Format.markdown: comparison.to_markdown(), Format.json: comparison.to_json()}
    for path, kind in ((markdown, Format.markdown), (json, Format.json)):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(texts[kind], "utf-8")
    if form in texts:
        print(texts[form], end="")
    else:
        terminal.show(changes.comparison_section(comparison))
    raise Exit(int(comparison.regressed))


def history(
    folders: Folders,
    out: Annotated[Path, Option(metavar="FILE|DIR", help="The page to write.")] = Path("history.html"),
) -> None:
    """Plot quality and time over commits, and mark the steps."""
    from csbench.report import changes, terminal, writer

    page = out if out.suffix == ".html" else out / "history.html"
    section = changes.history_section(csbench.history(folders))
    if page.exists() and f"<title>{section.title}</title>".encode() not in page.read_bytes():
        raise InputError(f"{page} exists and is not a history page. Nothing was changed: choose another --out.")
    writer.write_page([section], page)
    section.title = f"Page: {page}"
    terminal.show(section)


def merge(
    folders: Folders,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder.")],
    replace: Annotated[bool, Option("--replace", help="Where rows differ, keep the later run's.")] = False,
) -> None:
    """Join runs of one protocol into one report."""
    show_results(csbench.merge(folders, out, replace))
