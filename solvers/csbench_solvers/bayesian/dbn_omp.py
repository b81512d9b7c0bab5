"""DBN-OMP-like."""

from dataclasses import dataclass

from csbench_solvers._fields import Count
from csbench_solvers.bayesian._belief_network import BeliefNetworkPursuit


@dataclass(kw_only=True)
class DBNPursuit(BeliefNetworkPursuit):
    """A greedy MAP pursuit whose prior on the support is a deep belief network.

    After Polanía and Barner (2017), whose equations were not available to us.
    """

    hidden: Count = 256
    depth: Count = 2
    """Hidden layers. The SSDAE_CS paper's parameter count fits three of 784 units."""

    def widths(self) -> list[int]:
        return [self.hidden] * self.depth
