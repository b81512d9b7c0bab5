"""A sample of MNIST that ships with csbench. mnist_sample.md has its credit and licence."""

from importlib.resources import files

import numpy as np

import csbench
from csbench_datasets._idx import unit_range


def load() -> csbench.Dataset:
    """Handwritten digits, 28 x 28, embedded: 10,000 / 1,000 / 1,000."""
    with files("csbench_datasets").joinpath("mnist_sample.npz").open("rb") as file, np.load(file) as pixels:
        train, validation, test = (unit_range(pixels[split]) for split in ("train", "validation", "test"))
    return csbench.Dataset(train=train, validation=validation, test=test, bounds=(0.0, 1.0))
