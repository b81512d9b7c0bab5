"""The pursuit with independent coefficients."""

from dataclasses import dataclass

import numpy as np

from csbench import Array, State
from csbench_solvers.bayesian._map_pursuit import MAPPursuit
from csbench_solvers.bayesian._rbm import logit


@dataclass(kw_only=True)
class IndependentPursuit(MAPPursuit):
    """The ablation of `rbm_omp`: the prior knows only how often each coefficient is non-zero."""

    def learn_prior(self, supports: Array, rng: np.random.Generator) -> State:
        return {"bias_0": logit((supports.sum(0) + 0.5) / (len(supports) + 1)).astype(np.float32)}

    def prior_odds(self, beliefs: Array) -> Array:
        return np.broadcast_to(self.state()["bias_0"], beliefs.shape)
