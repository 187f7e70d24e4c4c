"""Exact inference, against sums written out by hand, and at sizes where they cannot be."""

from itertools import product

import numpy as np
import pytest
from fit_models import chain, listed_log_sum, rbm
from scipy import integrate, stats
from scipy.special import logsumexp, softmax

import symexp
from symexp.inference import chains, graph, planning
from symexp.inference.rows import Rows

NO_DATA = Rows({}, np.ones(1))


def random_network(seed):
    """A model with random factors over a few scalars, its states, and the statistics at each for a given x."""
    random = np.random.default_rng(seed)
    kinds = {"binary": [0, 1], "spin": [-1, 1], "1..3": [1, 2, 3], "0..3": [0, 1, 2, 3]}
    domains = {f"s{place}": str(random.choice(list(kinds))) for place in range(random.integers(3, 9))}
    factors = [
        (sorted(random.choice(len(domains), random.integers(1, 4), replace=False)), random.random() < 0.3)
        for _ in range(len(domains) + 2)
    ]
    statistics = [" * ".join([f"s{site}" for site in sites] + ["x"] * with_x) for sites, with_x in factors]
    model = symexp.Model(observed=domains, conditioned={"x": "real"}, statistics=statistics)
    states = np.array(list(product(*(kinds[kind] for kind in domains.values()))))
    return model, lambda x: np.stack([states[:, sites].prod(1) * x**with_x for sites, with_x in factors], 1)


@pytest.mark.parametrize("seed", range(12))
def test_value_mean_and_covariance_of_random_networks(seed):
    model, statistics_at = random_network(seed)
    random = np.random.default_rng(seed)
    x, weights, theta = random.normal(size=3), random.random(3), random.normal(0, 0.4, (2, len(model.statistics)))
    solver = model._engine.solver(model._family.conditioned).over(Rows({"x": x}, weights))
    for member, *found in zip(theta, *solver.at(theta, 2), strict=True):
        expected = [0.0, 0.0, 0.0]
        for table, weight in zip(map(statistics_at, x), weights, strict=True):
            shares = softmax(table @ member)
            parts = logsumexp(table @ member), shares @ table, np.cov(table.T, aweights=shares, ddof=0)
            expected = [total + weight * part for total, part in zip(expected, parts, strict=True)]
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.parametrize("name", ["rbm", "dirichlet", "factor-analysis", "gaussian-mixture", "multinomial"])
def test_the_hessian_is_the_slope_of_the_gradient_along_any_directions(name):
    model, random = symexp.load(name), np.random.default_rng(0)
    names = model._sizes.layout.flat_names()
    theta = random.normal(0, 0.1, (1, len(names))) - [entry[0] in "sc" for entry in names]
    solver, directions = model._engine.solver(()).over(NO_DATA), random.normal(size=(len(names), 3))
    with np.errstate(all="ignore"):
        slopes = [
            (solver.at(theta + 1e-6 * x, 1)[1] - solver.at(theta - 1e-6 * x, 1)[1])[0] / 2e-6 for x in directions.T
        ]
        np.testing.assert_allclose(directions.T @ solver.at(theta, 2)[2][0], slopes, atol=1e-6)
        np.testing.assert_allclose(solver.at(theta, 2, directions[None])[2][0], slopes @ directions, atol=1e-5)


def test_a_hessian_too_large_for_memory_goes_in_blocks(monkeypatch):
    solver, theta = rbm(4, 3)._engine.solver(()).over(NO_DATA), np.random.default_rng(0).normal(size=(1, 19))
    whole = solver.at(theta, 2)[2]
    monkeypatch.setattr(graph, "IN_MEMORY", 12 * max(solver.graph.cells))
    np.testing.assert_allclose(solver.at(theta, 2)[2], whole, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_a_small_boltzmann_machine_free_and_clamped(seed):
    random, model = np.random.default_rng(seed), rbm(5, 3)
    b, c, w, v = random.normal(size=5), random.normal(size=3), random.normal(size=(5, 3)), random.integers(0, 2, 5)
    free = listed_log_sum(lambda s: b @ s[:5] + c @ s[5:] + s[:5] @ w @ s[5:], [0, 1], 8)
    clamped = listed_log_sum(lambda u: b @ v + c @ u + v @ w @ u, [0, 1], 3)
    assert model.log_partition_at({"b": b, "c": c, "W": w}) == pytest.approx(free)
    assert model.log_probability({"b": b, "c": c, "W": w}, {"v": [v]}) == pytest.approx([clamped - free])


def test_a_chain_of_1000_labels():
    random = np.random.default_rng(0)
    w, pairs, x = np.array([0, 0.5, -1]), random.normal(size=(3, 3)), random.normal(size=1000)
    forward = w * x[0]
    for value in x[1:]:
        forward = logsumexp(forward[:, None] + pairs, 0) + w * value
    assert chain(1000).log_partition_at({"w": w, "J": pairs, "x": x}) == pytest.approx(logsumexp(forward))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("narrow", [0, 10**9])
@pytest.mark.parametrize("name", ["hidden-markov-model", "gaussian-hidden-markov-model"])
def test_a_chain_eliminated_at_once_agrees_with_one_link_at_a_time(name, narrow, monkeypatch):
    def results():
        model, random = symexp.load(name, {"K": 3, "S": 22}), np.random.default_rng(0)
        rows = Rows({"x": random.integers(1, 4, (3, 22)) * 1.0}, random.random(3))
        theta = -random.random((3, model._sizes.dimension))
        free, clamped = model._engine.solver(()), model._engine.solver(model._family.recorded)
        return len(clamped.stages), [
            *free.over(NO_DATA).at(theta, 2),
            *clamped.over(rows).at(theta, 2),
            clamped.each(theta, rows, gradient=True),
            clamped.information(theta, rows, random.normal(size=(*theta.shape, 2))),
            *free.draw(theta[0], Rows({}, np.ones(5)), random).values(),
        ]

    monkeypatch.setattr(chains, "NARROW", narrow)
    stages, at_once = results()
    monkeypatch.setattr(planning, "SHORTEST_CHAIN", 100)
    cliques, one_by_one = results()
    assert (stages, cliques) == (3, 21)
    for ours, theirs in zip(at_once, one_by_one, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-8)


def grid(side):
    across = f"sum(x[r,c] * x[r,c+1] for r in 1..{side} for c in 1..{side - 1})"
    down = f"sum(x[r,c] * x[r+1,c] for r in 1..{side - 1} for c in 1..{side})"
    return symexp.Model(observed={"x": f"spin^({side}, {side})"}, statistics={"J": across, "K": down})


def test_a_grid_of_10_by_10():
    rows = np.array(list(product([-1, 1], repeat=10)))
    within, between = np.exp(0.3 * (rows[:, 1:] * rows[:, :-1]).sum(1)), np.exp(-0.2 * rows @ rows.T)
    forward = within
    for _ in range(9):
        forward = forward @ between * within
    assert grid(10).log_partition_at({"J": 0.3, "K": -0.2}) == pytest.approx(np.log(forward.sum()))


def test_a_boltzmann_machine_of_500_by_12():
    random = np.random.default_rng(0)
    b, c, w = random.normal(size=500), random.normal(size=12), random.normal(0, 0.3, (500, 12))
    hidden, v = np.array(list(product([0, 1], repeat=12))), random.integers(0, 2, (40, 500))
    free = logsumexp(hidden @ c + np.logaddexp(0, b + hidden @ w.T).sum(1))
    found = rbm(500, 12).log_probability({"b": b, "c": c, "W": w}, {"v": v})
    np.testing.assert_allclose(found, v @ b + np.logaddexp(0, c + v @ w).sum(1) - free)


def test_a_model_beyond_reach_is_refused_with_its_size():
    with pytest.raises(symexp.SymexpError, match=r"beyond exact inference.*states.*limit.*smaller"):
        grid(40).fit({"x": np.ones((2, 40, 40))})


def test_coupled_reals():
    random = np.random.default_rng(0)
    root, a = random.normal(size=(4, 4)), random.normal(size=4)
    precision, x = root @ root.T + np.eye(4), random.normal(size=(3, 4))
    model, covariance = symexp.load("multivariate-gaussian", {"D": 4}), np.linalg.inv(precision)
    found = model.log_probability({"a": a, "B": -precision / 2}, {"x": x})
    np.testing.assert_allclose(found, stats.multivariate_normal(covariance @ a, covariance).logpdf(x))
    with pytest.raises(symexp.SymexpError, match="outside the parameter space"):
        model.log_probability({"a": a, "B": precision}, {"x": x})


@pytest.mark.parametrize(
    ("domain", "statistics", "ends", "weight"),
    [
        ("real", ["x", "-x^4"], (-9, 9), lambda x: np.exp(0.7 * x - 0.4 * x**4)),
        ("(1, 3)", ["x", "abs(x - 2.5)"], (1, 3), lambda x: np.exp(0.7 * x + 0.4 * abs(x - 2.5))),
    ],
)
def test_quadrature(domain, statistics, ends, weight):
    model = symexp.Model(observed={"x": domain}, statistics=statistics)
    mass = integrate.quad(weight, *ends, points=[2.5])[0]
    found = model.log_probability({"theta_1": 0.7, "theta_2": 0.4}, {"x": [2]})
    assert found == pytest.approx([np.log(weight(2) / mass)])


def test_a_series_that_diverges_only_far_out_is_outside_the_space():
    with pytest.raises(symexp.SymexpError, match="outside the parameter space"):
        symexp.load("conway-maxwell-poisson").log_probability({"theta_1": -0.11, "theta_2": 0.001}, {"x": [1]})


def test_a_base_measure_with_zeros_that_depend_on_the_data():
    model = symexp.Model(
        observed={"y": "0..10"}, conditioned={"n": "naturals"}, base="binomial(n, y)", statistics=["y"]
    )
    data = {"y": [0, 2, 7, 4], "n": [3, 5, 10, 3]}
    np.testing.assert_allclose(
        model.log_probability({"theta_1": 0}, data), stats.binom.logpmf(data["y"], data["n"], 0.5)
    )
