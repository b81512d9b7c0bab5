"""Writing a report's files."""

import re
from collections.abc import Sequence
from pathlib import Path

from csbench.analysis.results import Results
from csbench.folders import write
from csbench.report import svg, text
from csbench.report.content import Chart, Gallery, Section, Table
from csbench.report.markdown import section_markdown
from csbench.report.sections import run_sections
from csbench.report.styles import styles_for


def write_report(results: Results, for_paper: bool) -> None:
    words = ("solver", "dataset", "matrix", "part", "label", "error")
    table = results.summary.assign(**{name: results.summary[name].map(text.spreadsheet) for name in words})
    write(results.folder / "summary.csv", table.to_csv(index=False))
    sections = run_sections(results)
    write_page(sections, results.folder / "report.html")
    styles = styles_for(sections)
    items = [item for section in sections for item in section.items]
    figures = [item for item in items if isinstance(item, Chart) or (isinstance(item, Gallery) and item.prominent)]
    names = _file_names(figures, "figures")
    files: dict[str, str | bytes] = {
        f"{names[id(item)]}.svg": svg.chart_svg(item, styles, True)
        if isinstance(item, Chart)
        else svg.gallery_svg(item, styles)
        for item in figures
    }
    if for_paper:
        from csbench.report.printed import figure_pdf, table_latex

        tables = [item for item in items if isinstance(item, Table)]
        names |= _file_names(tables, "tables")
        files |= {f"{names[id(item)]}.pdf": figure_pdf(item, styles) for item in figures}
        files |= {f"{names[id(item)]}.tex": table_latex(item) for item in tables}
    # Files of an earlier report would show numbers that this one has replaced.
    for pattern in ("figures/[0-9][0-9]*-*.svg", "figures/[0-9][0-9]*-*.pdf", "tables/[0-9][0-9]*-*.tex"):
        for outdated in results.folder.glob(pattern):
            outdated.unlink()
    for name, content in files.items():
        write(results.folder / name, content)
    links = {id(item): f"{names[id(item)]}.svg" for item in figures}
    parts = [section_markdown(section, links, 2 if index else 1) for index, section in enumerate(sections)]
    write(results.folder / "report.md", "\n".join(parts))


def write_page(sections: Sequence[Section], path: Path) -> None:
    """One HTML file that needs no other."""
    page = svg.templates().get_template("page.html")
    drawing = {"chart_svg": svg.chart_svg, "gallery_svg": svg.gallery_svg, "marker_path": svg.marker_path}
    write(path, page.render(sections=sections, styles=styles_for(sections), **drawing))


def _file_names(items: Sequence[Chart | Gallery | Table], folder: str) -> dict[int, str]:
    slugs = ("-".join(re.findall("[a-z0-9]+", item.title.lower()))[:60] for item in items)
    return {
        id(item): f"{folder}/{index + 1:02}-{slug}" for index, (item, slug) in enumerate(zip(items, slugs, strict=True))
    }
