"""What a report is made of, before it has a format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from csbench.arrays import Array


@dataclass
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    names: Sequence[str] = ()
    """For each row, the series whose switch also hides it."""

    @property
    def prose(self) -> list[bool]:
        """Which columns hold names or sentences, not figures."""
        return [index == 0 or any(len(row[index]) > 30 for row in self.rows) for index in range(len(self.columns))]


@dataclass
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    """NaN breaks the line."""
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    line: bool = True
    markers: bool = True
    """Without them, the series is a grey guide, such as a theory's curve."""
    ringed: Sequence[int] = ()


@dataclass
class Chart:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False
    x_names: Sequence[str] = ()
    """Names for x = 0, 1, 2 and so on."""
    note: str = ""


@dataclass
class Strip:
    name: str
    shared: Sequence[Array]
    """Images, or for one-dimensional signals (original, estimate) pairs."""
    worst: Sequence[Array] = ()


@dataclass
class Gallery:
    title: str
    strips: Sequence[Strip]
    images: bool
    prominent: bool = True
    note: str = ""


@dataclass
class Listing:
    title: str
    text: str
    prominent: bool = True


type Item = str | Table | Chart | Gallery | Listing


@dataclass
class Section:
    title: str
    items: list[Item] = field(default_factory=list)


def charts_in(sections: Sequence[Section]) -> Iterator[Chart]:
    return (item for section in sections for item in section.items if isinstance(item, Chart))


def printable(text: str) -> str:
    """Control characters would act on a terminal, and are not allowed in SVG."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\N{REPLACEMENT CHARACTER}", text)
