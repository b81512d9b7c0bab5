"""Sections as Markdown."""

import re
from collections.abc import Mapping, Sequence

from csbench.report import text
from csbench.report.content import Chart, Gallery, Item, Listing, Section, Table, printable


def section_markdown(section: Section, figures: Mapping[int, str] | None = None, level: int = 2) -> str:
    """`figures` has the file of each chart and gallery to show, by its id."""
    blocks = [_block(item, figures or {}) for item in section.items]
    return "\n\n".join(filter(None, [f"{'#' * level} {text.markdown(section.title)}", *blocks])) + "\n"


def _block(item: Item, figures: Mapping[int, str]) -> str:
    if isinstance(item, str):
        return text.markdown(item)
    title = f"**{text.markdown(item.title)}**"
    match item:
        case Table():
            rule = "|" + "|".join("---" if prose else "--:" for prose in item.prose) + "|"
            parts = [
                title,
                "\n".join([_line(item.columns), rule, *map(_line, item.rows)]),
                text.markdown(item.note),
            ]
        case Chart() | Gallery() if id(item) in figures:
            caption = [title] if isinstance(item, Gallery) else []
            parts = [
                *caption,
                f"![{re.sub(r'[^\w =.,-]', '', item.title)}]({figures[id(item)]})",
                text.markdown(item.note),
            ]
        case Listing():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", item.text))])
            parts = [title, f"{fence}\n{printable(item.text)}\n{fence}"]
        case _:
            parts = []
    return "\n\n".join(filter(None, parts))


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(text.markdown, cells)) + " |"
