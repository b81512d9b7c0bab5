"""MNIST, by Yann LeCun, Corinna Cortes and Christopher Burges (CC BY-SA 3.0)."""

import csbench
from csbench_datasets._idx import load_archives

MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)


def load() -> csbench.Dataset:
    """Handwritten digits, 28 x 28: 55,000 / 5,000 / 10,000."""
    return load_archives(
        "mnist",
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        MIRRORS,
    )
