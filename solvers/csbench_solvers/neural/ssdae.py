"""SSDAE_CS, the stacked sparse denoising autoencoder."""

from dataclasses import dataclass

from csbench_solvers._fields import NonNegative, Share
from csbench_solvers.neural._autoencoder import Autoencoder


@dataclass(kw_only=True)
class SSDAE(Autoencoder):
    """A sigmoid encoder and decoder, trained together.

    Minimises mean ||x' - x||^2 / 2 + alpha sum ||W||^2 / 2 + beta sum_j KL(rho || mean activation j) over
    all hidden units, where x' is decoded from the encoding of x + noise. "The optimally designed autoencoder
    network for compressed sensing", EURASIP Journal on Image and Video Processing 2019:56, Eq. 1-7.
    """

    beta: NonNegative = 1e-4
    rho: Share = 0.005

    def sparsity_penalty(self) -> tuple[float, float]:
        return self.beta, self.rho
