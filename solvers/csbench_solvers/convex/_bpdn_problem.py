"""The parameters that both BPDN solvers share."""

import math
from dataclasses import dataclass

import csbench
from csbench_solvers._fields import NonNegative


@dataclass(kw_only=True)
class BPDNProblem(csbench.SparseSolver):
    """Minimise ||c||_1 subject to ||A c - y||_2 <= epsilon."""

    epsilon: NonNegative | None = None
    """0 is basis pursuit. By default, the expected length of the protocol's noise."""
    bounded: bool = False
    """Also keep the signal within the data's bounds."""

    @property
    def requires(self) -> csbench.Requires:
        return csbench.Requires(bounds=self.bounded)

    @property
    def radius(self) -> float:
        return self.sigma * math.sqrt(self.m) if self.epsilon is None else self.epsilon
