"""The linear yardstick for a given matrix."""

from dataclasses import dataclass

from csbench import Problem, State
from csbench_solvers._moments import moments, wiener_gain
from csbench_solvers.linear._affine import AffineDecoder


@dataclass
class LMMSE(AffineDecoder):
    """The linear decoder with the least squared error on the training signals.

    x = mean + C A' (A C A' + noise)^-1 (y - A mean), where C is the signals' covariance.
    """

    def learn(self, problem: Problem) -> State:
        mean, covariance = moments(problem.train)
        return {"mean": mean, "gain": wiener_gain(problem, problem.matrix, covariance)}

    def setup(self, problem: Problem, state: State) -> None:
        self.use(problem, state["gain"], state["mean"] - problem.matrix @ state["mean"] @ state["gain"])
