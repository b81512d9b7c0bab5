from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

import csbench
from csbench_solvers.bayesian._mixture import MixturePosterior, learn_mixture
from csbench_solvers.bayesian._rbm import RBM, train_rbm
from csbench_studies.phase_transition import donoho_tanner
from support import fitted, gaussian, relative_errors, sparse_signals

VISIBLE, HIDDEN = (np.array(list(product([0.0, 1.0], repeat=size))) for size in (4, 3))


def log_weights(rbm, visible):
    """log of the sum over all hidden states, by enumeration."""
    return logsumexp(
        visible @ rbm.weights @ HIDDEN.T + (visible @ rbm.visible_bias)[:, None] + HIDDEN @ rbm.hidden_bias, 1
    )


def log_likelihood(rbm, data):
    return log_weights(rbm, data).mean() - logsumexp(log_weights(rbm, VISIBLE))


@pytest.fixture
def rbm():
    rng = np.random.default_rng(0)
    return RBM(rng.standard_normal((4, 3)), rng.standard_normal(4), rng.standard_normal(3))


def test_free_energy_by_enumeration(rbm):
    np.testing.assert_allclose(rbm.free_energy(VISIBLE), -log_weights(rbm, VISIBLE))


def test_gradients_by_enumeration(rbm):
    data, chances = VISIBLE[[1, 5, 5, 14]], softmax(log_weights(rbm, VISIBLE))
    each = [rbm.gradients(data, state[None]) for state in VISIBLE]
    for index, array in enumerate((rbm.weights, rbm.visible_bias, rbm.hidden_bias)):
        exact = sum(chance * gradients[index] for chance, gradients in zip(chances, each, strict=True))
        for place in np.ndindex(array.shape):
            before = log_likelihood(rbm, data)
            array[place] += 1e-7
            assert (log_likelihood(rbm, data) - before) / 1e-7 == pytest.approx(exact[place], abs=1e-5)
            array[place] -= 1e-7


def test_gibbs_sampling_reaches_the_models_law(rbm):
    rng, chains = np.random.default_rng(0), np.zeros((20_000, 4))
    for _ in range(30):
        chains = rbm.resample(chains, rng)
    shares = np.bincount((chains @ [8, 4, 2, 1]).astype(int), minlength=16) / len(chains)
    np.testing.assert_allclose(shares, softmax(log_weights(rbm, VISIBLE)), atol=0.012)


def test_training_nears_the_best_likelihood():
    data = VISIBLE[[3, 12] * 50]
    assert log_likelihood(train_rbm(data, 3, 2000, 0.3, 0.0, np.random.default_rng(0)), data) > np.log(0.25)


@pytest.mark.parametrize(
    ("name", "params", "count"),
    [("rbm_omp", {"hidden": 6272}, 4_924_304), ("dbn_omp", {"hidden": 784, "depth": 3}, 1_847_104)],
)
def test_the_papers_parameter_counts(name, params, count):
    assert fitted(name, gaussian(8, 784), {"train": sparse_signals(32, 784, 9)}, epochs=1, **params).parameters == count


@pytest.mark.parametrize("name", ["rbm_omp", "dbn_omp", "gmm"])
def test_a_joint_prior_beats_an_independent_one_on_clustered_supports(name):
    rng = np.random.default_rng(0)
    x = np.repeat(sparse_signals(3060, 12, 2) != 0, 8, axis=1) * rng.uniform(0.1, 1, (3060, 96))
    matrix, data = gaussian(24, 96), {"train": x[:2800], "validation": x[2800:3000]}
    joint, independent = (
        (relative_errors(fitted(each, matrix, data, **params).reconstruct(x[3000:] @ matrix.T), x[3000:]) < 0.05).mean()
        for each, params in ((name, {} if name == "gmm" else {"hidden": 32, "epochs": 60}), ("prior_omp", {}))
    )
    assert joint > independent + 0.3


def test_the_mixtures_posterior_mean_by_bayes_rule():
    rng = np.random.default_rng(0)
    state = learn_mixture(rng.random((300, 10), np.float32), 3, 4, 0)
    matrix, y = gaussian(4, 10), rng.standard_normal(4) / 3
    weights, means = [], []
    for share, mean, factor, diagonal in zip(*state.values(), strict=True):
        covariance = factor.T @ factor + np.diag(diagonal)
        seen = matrix @ covariance @ matrix.T + 0.01 * np.eye(4)
        weights.append(share * multivariate_normal(matrix @ mean, seen).pdf(y))
        means.append(mean + covariance @ matrix.T @ np.linalg.solve(seen, y - matrix @ mean))
    found = MixturePosterior(state, matrix, np.full(4, 0.01)).mean(y[None].astype(np.float32))
    np.testing.assert_allclose(found[0], np.average(means, 0, weights), atol=1e-3)


def test_amp_has_the_phase_transition_of_l1():
    matrix, edge = gaussian(300, 600), 300 * donoho_tanner(0.5)
    solver = fitted("amp", matrix)
    inside, outside = (sparse_signals(10, 600, int(edge * factor)) for factor in (0.75, 1.25))
    assert relative_errors(solver.reconstruct(inside @ matrix.T), inside).max() < 1e-3
    assert relative_errors(solver.reconstruct(outside @ matrix.T), outside).min() > 1e-2


def test_bcs_lp_recovers_twenty_unit_spikes_in_512_from_120():
    matrix, x = gaussian(120, 512), np.sign(sparse_signals(10, 512, 20))
    assert relative_errors(fitted("bcs_lp", matrix).reconstruct(x @ matrix.T), x).max() < 0.01


@pytest.mark.parametrize("signs", [False, True])
def test_bcs_bp_recovers_a_tenth_of_1000_entries_from_400(signs):
    rng = np.random.default_rng(0)
    matrix = csbench.matrix("sparse_binary", 400, 1000) * (rng.choice([-1, 1], (400, 1000)) if signs else 1)
    x = (sparse_signals(6, 1000, 100) != 0) * rng.standard_normal((6, 1000))
    assert relative_errors(fitted("bcs_bp", matrix).reconstruct(x @ matrix.T), x).max() < 1e-3


@pytest.mark.parametrize("name", ["prior_omp", "gmm"])
def test_a_second_fit_learns_from_its_own_signals(name):
    matrix, (first, second) = gaussian(12, 40), (sparse_signals(100, 40, k, signed=False) for k in (3, 9))
    again, fresh = (fitted(name, matrix, {"train": each}) for each in (first, second))
    again.fit(csbench.Problem(matrix, train=second))
    y = second[:5] @ matrix.T
    np.testing.assert_array_equal(again.reconstruct(y), fresh.reconstruct(y))
