import numpy as np
import pytest
import torch
from scipy.special import expit

import csbench
from support import fitted, gaussian, relative_errors, run

RNG = np.random.default_rng(0)
# Bumps on a line: two degrees of freedom, which no linear map of rank three captures.
BUMPS = RNG.uniform(0.5, 1, (1300, 1)) * np.exp(-(((np.arange(32) - RNG.uniform(4, 28, (1300, 1))) / 2) ** 2))
DATA = {"train": BUMPS[:1000], "validation": BUMPS[1000:1200], "bounds": (0, 1)}


def round_trip_error(solver, matrix, x=BUMPS[1200:]):
    return relative_errors(solver.reconstruct(solver.measure(x) if solver.learns_sensing else x @ matrix.T), x).mean()


@pytest.mark.parametrize(("m", "count"), [(8, 812_824), (512, 1_329_424)])
@pytest.mark.parametrize("name", ["ssdae", "bae"])
def test_the_papers_parameter_counts(name, m, count):
    assert fitted(name, np.empty((m, 784)), {"train": RNG.random((32, 784))}, epochs=1).parameters == count


@pytest.mark.parametrize(("layers", "widths"), [(3, []), (5, [512]), (7, [512, 256]), (9, [512, 512, 256])])
def test_the_model_and_its_loss_are_the_papers_equations(layers, widths):
    solver = fitted("ssdae", np.empty((3, 32)), DATA, epochs=1, layers=layers, beta=0.1, rho=0.05, alpha=0.2)
    codec, x = solver.codec, BUMPS[:16]
    activations = [x]
    for weights, bias in codec.encoder.plain_layers() + codec.decoder.plain_layers():
        activations.append(expit(activations[-1] @ weights.numpy().T + bias.numpy()))
    assert [a.shape[1] for a in activations] == [32, *widths, 3, *widths[::-1], 32]
    np.testing.assert_allclose(solver.measure(x), activations[layers // 2], atol=1e-4)
    np.testing.assert_allclose(solver.reconstruct(solver.measure(x)), activations[-1], atol=1e-4)
    active = np.concatenate([a.mean(0) for a in activations[1:-1]])
    divergence = np.sum(0.05 * np.log(0.05 / active) + 0.95 * np.log(0.95 / (1 - active)))
    loss = codec.loss(torch.tensor(x, dtype=torch.float32), csbench.Problem(m=3, train=x)).item()
    assert loss == pytest.approx(np.sum((activations[-1] - x) ** 2) / 32 + 0.1 * divergence, rel=1e-3)


def test_weight_decay_shrinks_weights_and_input_noise_changes_training():
    def weights(**params):
        return fitted("bae", np.empty((3, 32)), DATA, epochs=10, layers=3, **params).state()["encoder.weights.0"]

    assert np.linalg.norm(weights(alpha=0.05)) < 0.8 * np.linalg.norm(weights(alpha=0))
    assert not np.allclose(weights(noise=0.3), weights(), atol=1e-2)


@pytest.mark.parametrize(
    ("name", "params", "yardstick"),
    [
        ("ssdae", {"epochs": 100}, "pca"),
        ("unrolled", {"epochs": 25, "width": 64}, "pca"),
        ("unrolled", {"epochs": 25, "width": 64, "sensing": "fixed"}, "lmmse"),
        ("sda", {"epochs": 300, "learning_rate": 0.03}, "lmmse"),
    ],
)
def test_a_network_beats_its_linear_yardstick(name, params, yardstick):
    matrix = gaussian(3, 32)
    solver = fitted(name, matrix, DATA, **params)
    assert solver.learns_sensing == (yardstick == "pca")
    assert round_trip_error(solver, matrix) < 0.7 * round_trip_error(fitted(yardstick, matrix, DATA), matrix)


def test_fine_tuning_starts_from_the_saved_model():
    np.save("bumps.npy", BUMPS)
    csbench.fit("ssdae", 3, "bumps.npy", params={"epochs": 40, "minibatch": 32, "learning_rate": 0.004}).save("model")
    few, matrix = {"train": BUMPS[:40]}, np.empty((3, 32))
    tuned, fresh = (fitted("ssdae", matrix, few, epochs=3, init=init) for init in ("model", None))
    saved = csbench.load_model("model").solver
    assert (
        round_trip_error(tuned, matrix) < 1.1 * round_trip_error(saved, matrix) < 0.8 * round_trip_error(fresh, matrix)
    )
    with pytest.raises(csbench.InputError, match="layers differ"):
        fitted("ssdae", np.empty((4, 32)), few, init="model")


def test_conv_ssdae_decodes_whole_images_of_any_size_and_the_report_says_so():
    np.save("images.npy", (255 * expit(RNG.standard_normal((20, 19, 26)).cumsum(1).cumsum(2) / 9)).astype(np.uint8))
    solvers = [{"name": "conv_ssdae", "params": {"epochs": 1, "stages": 1, "channels": 8}}, "pca"]
    results = run(solvers, dataset="images.npy", block=8, m=[10])
    assert results.summary.decodes_images.tolist() == [True, False]
    assert results.summary.psnr[0] > results.summary.psnr[1] - 0.5
    assert "[LTW]" in (results.folder / "report.md").read_text()
