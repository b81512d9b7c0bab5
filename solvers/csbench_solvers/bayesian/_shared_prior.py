"""A solver whose prior is learned once for every M, matrix and trial."""

from abc import abstractmethod

import csbench
from csbench import Problem, State


class SharedPrior(csbench.CheckedSolver):
    _prepared: State | None = None

    @abstractmethod
    def learn_shared(self, data: Problem) -> State:
        """The arrays that come from the training signals alone."""

    @property
    def requires(self) -> csbench.Requires:
        return csbench.Requires(training_signals=32)

    def prepare(self, data: Problem) -> None:
        self._prepared = self.learn_shared(data)

    def learn(self, problem: Problem) -> State:
        # Not kept without `prepare`, or a second fit would ignore its own training signals.
        return dict(self._prepared or self.learn_shared(problem))
