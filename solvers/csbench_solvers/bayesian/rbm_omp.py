"""RBM-OMP-like."""

from dataclasses import dataclass

from csbench_solvers._fields import Count
from csbench_solvers.bayesian._belief_network import BeliefNetworkPursuit


@dataclass(kw_only=True)
class RBMPursuit(BeliefNetworkPursuit):
    """A greedy MAP pursuit whose prior on the support is a restricted Boltzmann machine.

    After Polanía and Barner (2017), whose equations were not available to us.
    """

    hidden: Count = 256
    """The SSDAE_CS paper uses 6,272."""

    def widths(self) -> list[int]:
        return [self.hidden]
