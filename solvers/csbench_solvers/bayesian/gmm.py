"""A Gaussian-mixture prior with a refinement that can recover signals exactly."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

import csbench
from csbench import Array, Problem, State
from csbench_solvers._conditioning import thin_svd
from csbench_solvers._fields import Count
from csbench_solvers.bayesian._mixture import MixturePosterior, learn_mixture
from csbench_solvers.bayesian._refinement import Refinement, learn_levels, learn_weights
from csbench_solvers.bayesian._shared_prior import SharedPrior

CALIBRATION_SIGNALS, TRIAL_SIGNALS = 500, 100


@dataclass(kw_only=True)
class GaussianMixture(SharedPrior):
    """The posterior mean under a mixture of Gaussians, refined by a learned law of single samples.

    How far to trust the refinement is chosen for each matrix on validation signals, so that data which it does
    not suit keep the posterior mean.
    """

    components: Count = 64
    """At most one for each 100 training signals."""
    rank: Count = 96
    iterations: Annotated[int, Ge(0)] = 100
    """Of the refinement."""

    chunk = 64

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self.state().values() if array.ndim)

    def learn_shared(self, data: Problem) -> State:
        low, high = data.bounds or (float(data.train.min()), float(data.train.max()))
        span = high - low or 1.0
        signals = ((data.train - low) / span).astype(np.float32, copy=False)
        components = max(1, min(self.components, len(signals) // 100))
        learned = learn_mixture(signals, components, self.rank, data.seed) | learn_levels(signals, data.seed)
        return learned | {"low": np.array(low), "span": np.array(span)}

    def learn(self, problem: Problem) -> State:
        state = super().learn(problem)
        self._set_mixture(problem, state, problem.noise_sigma())
        self._mixture_of = state
        # The mixture fits its own training signals too well to show its errors.
        held_out = problem.validation if len(problem.validation) >= 10 else problem.train
        signals = held_out[:CALIBRATION_SIGNALS].astype(np.float64)
        rng = np.random.default_rng(problem.seed)
        y = self._white(
            signals @ problem.matrix.T + problem.noise_sigma() * rng.standard_normal((len(signals), problem.m))
        )
        truth, first = ((signals - self.low) / self.span).astype(np.float32), self.mixture.mean(y)
        state |= learn_weights(state, truth, first) | {"trust": np.array(0.0)}
        if self.iterations:
            y, truth, first = (each[:TRIAL_SIGNALS] for each in (y, truth, first))
            refined = Refinement(state, self.rows, self.noise).run(y, first, self.iterations).x
            options = np.array([0, 0.25, 0.5, 0.75, 1])
            errors = np.square(first + options[:, None, None] * (refined - first) - truth).mean(2)
            state["trust"] = np.array(options[np.log(errors + 1e-6).mean(1).argmin()])
        return state

    def _set_mixture(self, problem: Problem, state: State, sigma: float) -> None:
        self.low, self.span = float(state["low"]), float(state["span"])
        left, singular, self.rows = thin_svd(problem.matrix)
        self.dark, self.whitener = self.low * problem.matrix.sum(1), left / singular / self.span
        self.noise = np.minimum(sigma / singular / self.span, 1e6) ** 2 + 1e-12
        self.mixture = MixturePosterior(state, self.rows, self.noise)

    def setup(self, problem: Problem, state: State) -> None:
        if vars(self).pop("_mixture_of", None) is not state:  # `learn` has just built it
            self._set_mixture(problem, state, self.sigma)
        self.refinement, self.trust = Refinement(state, self.rows, self.noise), float(state["trust"])

    def _white(self, y: Array) -> Array:
        return np.asarray((y - self.dark) @ self.whitener, np.float32)

    def decode(self, y: Array) -> csbench.Solution:
        y = self._white(y)
        first = self.mixture.mean(y)
        found = self.refinement.run(y, first, self.iterations) if self.trust else csbench.Solution(first)
        x = (first + self.trust * (found.x - first)).astype(np.float64)
        return csbench.Solution(x * self.span + self.low, found.iterations, found.converged)
