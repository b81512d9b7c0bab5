"""The 11 standard test images. They belong to third parties, so csbench downloads them."""

import csbench
from csbench_datasets._photographs import photographs

REPOSITORY = "https://raw.githubusercontent.com/jianzhangcs/ISTA-Net-PyTorch/f69904068fe1417d149992f8b5c10bc4e24c5feb/"


def load() -> csbench.Dataset:
    """Eleven test photographs, as luminance. Needs `block`, and `train` for solvers that learn."""
    return csbench.Dataset(test=photographs("set11", [REPOSITORY + "data/Set11/"]), bounds=(0.0, 1.0))
