"""Collections of image files, listed with their hashes in NAME.sha256."""

from collections.abc import Sequence
from importlib.resources import files

import csbench


def photographs(name: str, mirrors: Sequence[str]) -> list[csbench.Array]:
    lines = files("csbench_datasets").joinpath(f"{name}.sha256").read_text().splitlines()
    hashes = {file: sha256 for sha256, file in map(str.split, lines)}
    return [csbench.read_image(path) for path in csbench.fetch(name, hashes, mirrors)]
