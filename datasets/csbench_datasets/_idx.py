"""MNIST's file format, which Fashion-MNIST shares."""

import gzip
from collections.abc import Sequence

import numpy as np

import csbench

TRAINING_SIGNALS = 55_000


def unit_range(pixels: csbench.Array) -> csbench.Array:
    return pixels / np.float32(255)


def load_archives(
    name: str, train_hash: Sequence[str], test_hash: Sequence[str], mirrors: Sequence[str]
) -> csbench.Dataset:
    """55,000 training, 5,000 validation and 10,000 test images."""
    hashes = {"train-images-idx3-ubyte.gz": train_hash, "t10k-images-idx3-ubyte.gz": test_hash}
    train, test = (
        unit_range(np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16).reshape(-1, 28, 28))
        for path in csbench.fetch(name, hashes, mirrors)
    )
    return csbench.Dataset(
        train=train[:TRAINING_SIGNALS], validation=train[TRAINING_SIGNALS:], test=test, bounds=(0.0, 1.0)
    )
