"""The 91 training images of Yang et al. (2010). They belong to third parties, so csbench downloads them."""

import csbench
from csbench_datasets._photographs import photographs

MIRRORS = ("https://raw.githubusercontent.com/tegg89/SRCNN-Tensorflow/78be1a24697935fc39a3a8cf59a6632264afade7/Train/",)


def load() -> csbench.Dataset:
    """Photographs of mixed sizes, as luminance: 80 / 7 / 4. Needs `block`."""
    images = photographs("t91", MIRRORS)
    validation, test = range(6, 91, 13), range(12, 91, 26)
    return csbench.Dataset(
        train=[image for index, image in enumerate(images) if index not in {*validation, *test}],
        validation=[images[index] for index in validation],
        test=[images[index] for index in test],
        bounds=(0.0, 1.0),
    )
