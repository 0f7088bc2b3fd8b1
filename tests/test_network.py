import numpy as np
import oracle
import pytest
from scipy import special

from mottle.network import train


def fitted(samples, targets, weights=None, units=16):
    return train(
        samples.astype(np.float32),
        targets,
        np.ones(len(targets)) if weights is None else weights,
        classes=targets.max() + 1,
        units=units,
        steps=3000,
        noise=np.zeros(samples.shape[1], np.float32),
        rng=np.random.default_rng(0),
        decay=0.01,
        label_smoothing=0.0,
    )


@pytest.mark.parametrize("units", [8, 24, 40])
def test_it_learns_the_true_posterior_of_gaussian_classes(units):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(5, 3))
    targets = rng.integers(5, size=40_000)
    points = centres[targets] + rng.normal(size=(len(targets), 3))
    posterior = special.softmax(-((points[:, None] - centres) ** 2).sum(axis=2) / 2, axis=1)
    # Features in very different units, and one that never varies.
    samples = np.c_[points * [1, 1000, 0.001] + [50, 0, 0], np.full(len(points), 7)]
    network = fitted(samples, targets, units=units)
    found = network.probabilities(samples.astype(np.float32))
    assert abs(found - posterior).mean() < 0.012
    np.testing.assert_allclose(found, oracle.forward(samples, network), atol=1e-4)


def test_it_learns_what_no_line_can_and_ignores_rows_of_no_weight():
    samples = np.random.default_rng(0).normal(size=(6000, 19))
    truth = (samples[:, 0] * samples[:, 18] > 0).astype(int)
    usable = np.arange(len(truth)) < 3000
    network = fitted(samples, np.where(usable, truth, 1 - truth), usable.astype(float))
    assert (oracle.forward(samples, network).argmax(axis=1) == truth)[~usable].mean() > 0.95
