"""Fashion-MNIST, by Han Xiao, Kashif Rasul and Roland Vollgraf of Zalando Research (MIT licence)."""

import csbench
from csbench_datasets._idx import load_archives

MIRRORS = ("https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",)
# The second hash of each is that of Debian's dataset-fashion-mnist, which compresses the files anew.
TRAIN = (
    "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
    "b0564c3eedabfbf835052cff8503ea422014ce006caf5b757f851416ee8300c7",
)
TEST = (
    "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
    "cc1d090a38ace84dfa1aa66e3ada7c336ef481a96936906477e6dd344da56eaa",
)


def load() -> csbench.Dataset:
    """Pictures of clothing, 28 x 28: 55,000 / 5,000 / 10,000."""
    return load_archives("fashion_mnist", TRAIN, TEST, MIRRORS)
