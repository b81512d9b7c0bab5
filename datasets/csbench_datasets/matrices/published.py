"""The matrices that the published Set11 figures use."""

from numpy.random import Generator

import csbench
from csbench_datasets.set11 import REPOSITORY

FILES = {
    10: ("phi_0_1_1089.mat", "e5411d7ccdb243216ec1e9a5e6048af33a9cf9adc116832ff405d53811f7e14d"),
    43: ("phi_0_4_1089.mat", "45b569bcb61011d639770c40e8c59d9c1b13c9e1c2017b305d500371daf94bd6"),
    109: ("phi_0_10_1089.mat", "ed70cf30de604fda73fdc172be073d783b81bcdc7c51733921afa8fe4331cb76"),
    272: ("phi_0_25_1089.mat", "5f5149182424f3d7752429fbae5ecfc9a789e115e907e993adbc7f2aa86a3074"),
}


def set11_phi(m: int, shape: tuple[int, ...], rng: Generator) -> csbench.Array:
    """The published matrices for 33 x 33 blocks, at M = 10, 43, 109 and 272."""
    if m not in FILES or shape != (33, 33):
        raise csbench.InputError("set11_phi exists only for block = 33 and M = 10, 43, 109 or 272.")
    (path,) = csbench.fetch("phi", dict([FILES[m]]), [REPOSITORY + "sampling_matrix/"])
    return csbench.matrix(path, m, shape)
