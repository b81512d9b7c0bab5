"""BPDN's objective in its three forms, as splitting needs it: a proximal step and a dual bound."""

import numpy as np

from csbench import Array
from csbench_solvers._device import Batch, namespace, on_device
from csbench_solvers._iteration import clamp, dots


class L1:
    """The weighted 1-norm. `scale` is the factor by which each signal has been multiplied."""

    def __init__(self, weights: Array, device: str) -> None:
        self.weights = on_device(weights, device, np.float32)
        self.uniform = bool((weights == 1).all())

    def prox(self, v: Batch, scale: Batch) -> Batch:
        return self.shrunk(v)

    def shrunk(self, v: Batch) -> Batch:
        excess = v.clip(-1, 1) if self.uniform else clamp(v, -self.weights, self.weights)
        return namespace(v).subtract(v, excess, out=excess)

    def spread(self, x: Batch) -> Batch:
        """A point as the variable that splitting iterates on."""
        return x

    def gather(self, v: Batch) -> Batch:
        return v

    def agreeing(self, z: Batch, v: Batch) -> Batch:
        """The point in which `v` is reflected, once the copies in the variable are made to agree."""
        return z

    def feasible(self, x: Batch, scale: Batch) -> Batch:
        return x

    def value(self, x: Batch) -> Batch:
        return (abs(x) @ self.weights)[:, None]

    def lower_bound(self, linear: Batch, u: Batch, v: Batch, scale: Batch) -> Batch:
        """The dual objective, given a vector u in the row space and the least of u.x over the ball."""
        return linear / _row_max(abs(u) / self.weights)


class BoxedL1(L1):
    def __init__(self, weights: Array, low: Array, high: Array, device: str) -> None:
        super().__init__(weights, device)
        # Equal limits stay one number, which spares each step two passes over the batch.
        self.low, self.high = (
            on_device(each if np.ptp(each) else each[:1], device, np.float32) for each in (low, high)
        )

    def prox(self, v: Batch, scale: Batch) -> Batch:
        return self.feasible(self.shrunk(v), scale)

    def feasible(self, x: Batch, scale: Batch) -> Batch:
        return clamp(x, self.low * scale, self.high * scale)

    def lower_bound(self, linear: Batch, u: Batch, v: Batch, scale: Batch) -> Batch:
        xp, low, high = namespace(u), self.low * scale, self.high * scale
        x = self.prox(v, scale)
        room = xp.where(u > 0, x < high, x > low)

        def bound(t: Batch) -> Batch:
            # The best x in the box against t u is at a corner, or as near zero as the box allows.
            pull = self.shrunk(t * u)
            best = xp.where(pull > 0, high, xp.where(pull < 0, low, clamp(0 * u, low, high)))
            return t * linear - dots(t * u, best) + self.value(best)

        return xp.maximum(bound(1.0), bound(1 / _row_max(abs(u) * room / self.weights)))


class L1InBox(L1):
    """The 1-norm of coefficients whose signal keeps to a box. The variable has a copy for each."""

    def __init__(self, atoms: Array, low: float, high: float, device: str) -> None:
        super().__init__(np.ones(len(atoms)), device)
        self.atoms, self.low, self.high = on_device(atoms, device, np.float32), low, high

    def _outside(self, c: Batch, scale: Batch) -> Batch:
        signal = c @ self.atoms
        return signal - clamp(signal, self.low * scale, self.high * scale)

    def prox(self, v: Batch, scale: Batch) -> Batch:
        n = len(self.atoms)
        return namespace(v).concat([self.shrunk(v[:, :n]), self.feasible(v[:, n:], scale)], axis=1)

    def agreeing(self, z: Batch, v: Batch) -> Batch:
        return v - z + self.spread(self.gather(2 * z - v))

    def spread(self, x: Batch) -> Batch:
        return namespace(x).concat([x, x], axis=1)

    def gather(self, v: Batch) -> Batch:
        return (v[:, : len(self.atoms)] + v[:, len(self.atoms) :]) / 2

    def feasible(self, x: Batch, scale: Batch) -> Batch:
        return x - self._outside(x, scale) @ self.atoms.T

    def lower_bound(self, linear: Batch, u: Batch, v: Batch, scale: Batch) -> Batch:
        push = self._outside(v[:, len(self.atoms) :], scale)
        support = scale * namespace(u).maximum(push * self.low, push * self.high).sum(1)[:, None]
        return (2 * linear - support) / _row_max(abs(2 * u - push @ self.atoms.T))


def _row_max(values: Batch) -> Batch:
    return namespace(values).amax(values, 1)[:, None] + 1e-20
