"""Images to square blocks, read row by row, and back."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from csbench.arrays import Array

TRAINING_SAMPLES = 50_000_000
"""Training blocks overlap more and more until they hold about this many samples."""


def grid(size: Sequence[int], block: int) -> tuple[int, int]:
    return -(-size[0] // block), -(-size[1] // block)


def cut(image: Array, block: int) -> Array:
    """(rows * columns, block * block), padded with zeros."""
    rows, columns = grid(image.shape, block)
    padded = np.pad(image, ((0, rows * block - image.shape[0]), (0, columns * block - image.shape[1])))
    return padded.reshape(rows, block, columns, block).swapaxes(1, 2).reshape(rows * columns, -1)


def join(blocks: Array, size: Sequence[int], block: int) -> Array:
    rows, columns = grid(size, block)
    padded = blocks.reshape(rows, columns, block, block).swapaxes(1, 2).reshape(rows * block, -1)
    return padded[: size[0], : size[1]]


def patches(images: Sequence[Array], block: int, overlap: bool) -> Array:
    """Blocks to learn from: whole ones, with no padding unless the image is smaller than a block."""
    pixels = sum(image.size for image in images)
    stride = block
    if overlap:
        stride = int(np.clip(np.ceil(block * (pixels / TRAINING_SAMPLES) ** 0.5), -(-block // 4), block))
    found = [
        sliding_window_view(image, (block, block))[::stride, ::stride].reshape(-1, block * block)
        if min(image.shape) >= block
        else cut(image, block)
        for image in images
    ]
    return np.concatenate(found) if found else np.empty((0, block * block), np.float32)
