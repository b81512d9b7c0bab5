"""Tables in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from csbench.report.content import Section, Table, printable

MAX_ROWS = 120


def show(item: str | Table | Section) -> None:
    if isinstance(item, Section):
        for part in [*(each for each in item.items if isinstance(each, str | Table)), item.title]:
            show(part)
    elif isinstance(item, str):
        print(printable(item))
    else:
        _show_table(item)


def _show_table(item: Table) -> None:
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(item.columns):
        table.add_column(Text(column), justify="right" if index else "left", no_wrap=True)
    for row in item.rows[:MAX_ROWS]:
        table.add_row(*(Text(" ".join(printable(cell).split())) for cell in row))
    # As wide as it needs: a narrow terminal wraps the lines, where rich would cut digits off.
    Console(width=10_000).print(table, crop=False)
    if len(item.rows) > MAX_ROWS:
        print(f"... and {len(item.rows) - MAX_ROWS} more rows.")
    if item.note:
        print(item.note)
