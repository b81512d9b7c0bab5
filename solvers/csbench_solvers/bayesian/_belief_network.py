"""A stack of RBMs as the prior of the pursuit."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from csbench import Array, State
from csbench_solvers._fields import Count, NonNegative, Positive
from csbench_solvers.bayesian._map_pursuit import MAPPursuit
from csbench_solvers.bayesian._rbm import MINIBATCH, RBM, sigmoid, train_rbm

DEFAULT_STEPS = 8000
FEEDBACK = 0.2
"""The weight of the layer above in a hidden layer's log-odds."""


@dataclass(kw_only=True)
class BeliefNetworkPursuit(MAPPursuit):
    """Trained layer by layer. A layer has one bias, which the RBMs below and above it share."""

    epochs: Count | None = None
    """For each layer. By default, as many as make 8,000 steps, and 200 at most."""
    prior_weight: Positive = 0.8
    learning_rate: Positive = 0.1
    decay: NonNegative = 1e-3

    @abstractmethod
    def widths(self) -> list[int]:
        """The sizes of the hidden layers."""

    def learn_prior(self, supports: Array, rng: np.random.Generator) -> State:
        batches = -(-len(supports) // MINIBATCH)
        steps = self.epochs * batches if self.epochs else min(DEFAULT_STEPS, 200 * batches)
        state: State = {}
        data = supports
        for layer, width in enumerate(self.widths()):
            rbm = train_rbm(data, width, steps, self.learning_rate, self.decay, rng, state.get(f"bias_{layer}"))
            state |= {
                f"weights_{layer}": rbm.weights,
                f"bias_{layer}": rbm.visible_bias,
                f"bias_{layer + 1}": rbm.hidden_bias,
            }
            if layer + 1 < len(self.widths()):
                data = sigmoid(rbm.up(data.astype(np.float32, copy=False)))
        return state

    def prior_odds(self, beliefs: Array, layer: int = 0) -> Array:
        """One pass up and down."""
        state = self.state()
        rbm = RBM(state[f"weights_{layer}"], state[f"bias_{layer}"], state[f"bias_{layer + 1}"])
        hidden = rbm.up(beliefs)
        if layer + 1 < len(self.widths()):
            hidden += FEEDBACK * (self.prior_odds(sigmoid(hidden), layer + 1) - hidden)
        return rbm.down(sigmoid(hidden))
