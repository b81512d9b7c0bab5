"""The basic autoencoder."""

from dataclasses import dataclass

from csbench_solvers.neural._autoencoder import Autoencoder


@dataclass(kw_only=True)
class BAE(Autoencoder):
    """`ssdae` without the sparsity penalty."""
