"""The same signals from every solver, and each one's worst."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from csbench.analysis.boards import grouped
from csbench.analysis.results import Results, Row
from csbench.arrays import Array
from csbench.report import text
from csbench.report.content import Gallery, Strip

MAX_GALLERIES, MAX_STRIPS = 8, 40
LARGE_IMAGE = 64


class Pictures:
    def __init__(self, results: Results) -> None:
        self._by_cell: dict[tuple[int, bool], list[Array]] = defaultdict(list)
        for cell, _, worst, shape, pixels in results.stored.pictures.itertuples(index=False):
            self._by_cell[cell, worst].append(np.frombuffer(pixels, np.uint8).reshape(shape))

    def galleries(self, rows: Sequence[Row], keys: Sequence[str], where: str) -> Iterator[Gallery]:
        shown = [row for row in rows if row["status"] == "ok" and self._of(row, False)]
        by_m = sorted(grouped(shown, ["m"]), key=lambda group: group[0]["m"])
        by_m = by_m[:: max(1, -(-len(by_m) // MAX_GALLERIES))]
        for index, group in enumerate(by_m):
            longest = max((self._of(row, False) for row in group), key=len)
            images = longest[0].ndim == 3
            small = images and max(longest[0].shape) <= LARGE_IMAGE
            shared, worst = (6, 2) if small else (2, 1)
            strips = [Strip("Original", [each[0] if images else each[[0, 0]] for each in longest[:shared]])]
            if len(longest[0]) == 3:
                strips.append(
                    Strip(
                        "With signal noise",
                        [each[2] if images else each[[0, 2]] for each in longest[:shared]],
                    )
                )
            for row in group[:MAX_STRIPS]:
                first, hardest = self._of(row, False)[:shared], self._of(row, True)[:worst]
                strips.append(
                    Strip(
                        text.series_name(row, keys),
                        [each[1] if images else each[:2] for each in first],
                        [part for each in hardest for part in (each[:2] if images else [each[:2]])],
                    )
                )
            title = ", ".join(filter(None, [f"Reconstructions at M={group[0]['m']}", where]))
            beside = "each after its original" if images else "with the original in grey"
            note = f"Left: the same signals for every solver. Right: its worst cases, {beside}."
            yield Gallery(title, strips, images, index == len(by_m) // 2, note)

    def _of(self, row: Row, worst: bool) -> list[Array]:
        return self._by_cell.get((row["cells"][0]["cell"], worst), [])
