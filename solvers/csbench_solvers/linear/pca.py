"""The linear yardstick for learned sensing."""

from dataclasses import dataclass

import numpy as np

from csbench import Array, Problem, State
from csbench_solvers._moments import moments, noise_covariance, principal_axes
from csbench_solvers.linear._affine import AffineDecoder


@dataclass
class PCA(AffineDecoder):
    """Measures along the M principal axes of the training signals.

    Under noise, each component is shrunk by its share of the variance, as the best linear decoder does.
    """

    def learn(self, problem: Problem) -> State:
        mean, covariance = moments(problem.train)
        axes = principal_axes(covariance, problem.m)
        variances = ((axes @ covariance) * axes).sum(1).clip(1e-300)
        noise = noise_covariance(problem, axes, covariance).diagonal()
        return {"mean": mean, "axes": axes, "shrinkage": variances / (variances + noise)}

    def setup(self, problem: Problem, state: State) -> None:
        self.mean, self.axes = state["mean"], state["axes"]
        self.use(problem, state["shrinkage"][:, None] * self.axes, self.mean)

    def measure(self, x: Array) -> Array:
        return np.asarray((self.checked(x, "signals") - self.mean) @ self.axes.T)
