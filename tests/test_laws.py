"""Models given by their laws, held to scipy.stats."""

import numpy as np
import pytest
from scipy import special, stats

import symexp
from symexp.family import catalog

V = np.array([[1.3, 0.4], [0.4, 0.7]])
UNIT = np.array([0.6, 0.0, 0.8])
# A law, its parameters, and the same distribution in SciPy.
SINGLE = [
    ("Bernoulli(p)", {"p": 0.3}, stats.bernoulli(0.3)),
    ("Binomial(7, p)", {"p": 0.3}, stats.binom(7, 0.3)),
    ("Categorical(p)", {"p": [0.2, 0.5, 0.3]}, stats.rv_discrete(values=([1, 2, 3], [0.2, 0.5, 0.3]))),
    ("Multinomial(6, p)", {"p": [0.2, 0.5, 0.3]}, stats.multinomial(6, [0.2, 0.5, 0.3])),
    ("Poisson(r)", {"r": 2.5}, stats.poisson(2.5)),
    ("Geometric(p)", {"p": 0.3}, stats.geom(0.3, loc=-1)),
    ("NegativeBinomial(4, p)", {"p": 0.4}, stats.nbinom(4, 0.4)),
    ("Normal(m, v)", {"m": -1.0, "v": 4.0}, stats.norm(-1, 2)),
    ("Normal(m, sd=s)", {"m": -1.0, "s": 4.0}, stats.norm(-1, 4)),
    ("Normal(m, precision=t)", {"m": -1.0, "t": 4.0}, stats.norm(-1, 0.5)),
    ("LogNormal(m, v)", {"m": 0.5, "v": 0.25}, stats.lognorm(0.5, scale=np.exp(0.5))),
    ("Exponential(r)", {"r": 2.0}, stats.expon(scale=0.5)),
    ("Exponential(scale=s)", {"s": 2.0}, stats.expon(scale=2)),
    ("Gamma(a, b)", {"a": 2.5, "b": 2.0}, stats.gamma(2.5, scale=0.5)),
    ("Gamma(a, scale=s)", {"a": 2.5, "s": 2.0}, stats.gamma(2.5, scale=2)),
    ("InverseGamma(a, b)", {"a": 4.0, "b": 2.0}, stats.invgamma(4, scale=2)),
    ("ChiSquared(k)", {"k": 3.5}, stats.chi2(3.5)),
    ("Beta(a, b)", {"a": 2.0, "b": 3.5}, stats.beta(2, 3.5)),
    ("Dirichlet(a)", {"a": [2.0, 3.5, 1.2]}, stats.dirichlet([2, 3.5, 1.2])),
    ("InverseGaussian(m, l)", {"m": 1.5, "l": 3.0}, stats.invgauss(0.5, scale=3)),
    ("Rayleigh(s)", {"s": 1.7}, stats.rayleigh(scale=1.7)),
    ("Laplace(1, s)", {"s": 1.7}, stats.laplace(1, 1.7)),
    ("Pareto(2, a)", {"a": 3.0}, stats.pareto(3, scale=2)),
    ("Weibull(1.5, s)", {"s": 2.0}, stats.weibull_min(1.5, scale=2)),
    ("VonMises(m, k)", {"m": 0.5, "k": 2.0}, stats.vonmises(2, 0.5)),
    ("VonMisesFisher(m, k)", {"m": UNIT, "k": 3.0}, stats.vonmises_fisher(UNIT, 3)),
    ("Wishart(nu, V)", {"nu": 5.0, "V": V}, stats.wishart(5, V)),
    ("InverseWishart(nu, V)", {"nu": 7.0, "V": V}, stats.invwishart(7, V)),
]
# The keys of a model, its parameters, and the log probability of what it observes.
PRODUCTS = {
    "multivariate normal": (
        {"laws": "x ~ Normal(m, S)", "parameters": {"m": "real^2", "S": "posdef(2)"}},
        {"m": [1.0, -1.0], "S": V},
        lambda x: stats.multivariate_normal([1, -1], V).logpdf(x),
    ),
    "curved": (
        {"laws": "x ~ Normal(m, m^2)", "parameters": {"m": "positive"}},
        {"m": 1.5},
        lambda x: stats.norm(1.5, 1.5).logpdf(x),
    ),
    "independent sample": (
        {"laws": "x[i] ~ Gamma(a, b) for i in 1..4"},
        {"a": 2.0, "b": 0.5},
        lambda x: stats.gamma(2, scale=2).logpdf(x).sum(1),
    ),
    "independent laws with a tied scale": (
        {"laws": ["x ~ Weibull(2.5, c)", "y ~ Rayleigh(1.5*c)", "a ~ VonMises(m, k)"]},
        {"c": 1.2, "m": 0.3, "k": 2.0},
        lambda x, y, a: (
            stats.weibull_min(2.5, scale=1.2).logpdf(x)
            + stats.rayleigh(scale=1.8).logpdf(y)
            + stats.vonmises(2, 0.3).logpdf(a)
        ),
    ),
    "markov chain": (
        {
            "laws": ["s[1] ~ Categorical(a)", "s[t] ~ Categorical(P[s[t-1]]) for t in 2..4"],
            "constants": {"K": 2},
        },
        {"a": [0.3, 0.7], "P": [[0.8, 0.2], [0.4, 0.6]]},
        lambda s: (
            np.log([0.3, 0.7])[s[:, 0] - 1] + np.log([[0.8, 0.2], [0.4, 0.6]])[s[:, :-1] - 1, s[:, 1:] - 1].sum(1)
        ),
    ),
    "a covariance for each class": (
        {
            "laws": ["y ~ Bernoulli(p)", "x ~ Normal(y*m1 + (1 - y)*m0, y*S1 + (1 - y)*S0)"],
            "parameters": {"m0": "real^2", "m1": "real^2", "S0": "posdef(2)", "S1": "posdef(2)"},
        },
        {"p": 0.4, "m0": [0.0, 1.0], "m1": [1.0, -1.0], "S0": V, "S1": 2 * V},
        lambda y, x: np.where(
            y,
            np.log(0.4) + stats.multivariate_normal([1, -1], 2 * V).logpdf(x),
            np.log(0.6) + stats.multivariate_normal([0, 1], V).logpdf(x),
        ),
    ),
    "probit": (
        {"laws": "y ~ Bernoulli(Phi(a + b*x))", "conditioned": {"x": "real"}},
        {"a": -0.3, "b": 0.8},
        lambda y, x: stats.bernoulli(stats.norm.cdf(-0.3 + 0.8 * x)).logpmf(y),
    ),
    "complementary log-log": (
        {"laws": "y ~ Bernoulli(1 - exp(-3*exp(a + b*x)))", "conditioned": {"x": "real"}},
        {"a": -1.5, "b": 0.5},
        lambda y, x: stats.bernoulli(-np.expm1(-3 * np.exp(-1.5 + 0.5 * x))).logpmf(y),
    ),
    "beta regression": (
        {
            "laws": "y ~ Beta(k*sigmoid(b*x), k*(1 - sigmoid(b*x)))",
            "conditioned": {"x": "real"},
            "parameters": {"k": "positive", "b": "real"},
        },
        {"k": 9.0, "b": 0.5},
        lambda y, x: stats.beta(9 * special.expit(0.5 * x), 9 * special.expit(-0.5 * x)).logpdf(y),
    ),
    "zero-inflated": (
        {"laws": ["z ~ Bernoulli(w)", "y ~ Poisson(z*r)"], "hidden": ["z"], "parameters": {"r": "positive"}},
        {"w": 0.7, "r": 3.0},
        lambda y: np.log(0.3 * (y == 0) + 0.7 * stats.poisson(3).pmf(y)),
    ),
    "censored": (
        {"laws": ["t ~ Exponential(r)", "d ~ Bernoulli(t > 1.5)"], "hidden": ["t"]},
        {"r": 0.6},
        lambda d: stats.bernoulli(np.exp(-0.9)).logpmf(d),
    ),
}
FAULTS = [
    ({"laws": "x ~ Poison(r)"}, r"'x ~ Poison\(r\)'.*Did you mean 'Poisson'"),
    ({"laws": "x ~ Normal(m)"}, r"'x ~ Normal\(m\)'.*Normal\(mean, variance\)"),
    ({"laws": "x ~ Gamma(a, rate=b, scale=c)"}, "The arguments do not fit"),
    ({"laws": "x ~ Normal(m, S)", "parameters": {"m": "real^3", "S": "posdef(2)"}}, "must be a 3 by 3 matrix"),
    ({"laws": ["x ~ Normal(a*y, 1)", "y ~ Normal(b*x, 1)"]}, "cycle, through x, y"),
    ({"laws": "x[t] ~ Normal(a*x[t-1], 1) for t in 2..4"}, r"Give x\[1\] a law of its own"),
    ({"laws": ["y ~ Poisson(r)", "y ~ Geometric(p)"]}, "y has two laws"),
    ({"laws": "x ~ Normal(0, v)", "parameters": {"v": "(-oo, 0)"}}, "variance of x's Normal law must be positive"),
    ({"laws": "x ~ Pareto(m, a)"}, "support moves with m"),
    ({"laws": "t ~ Weibull(k, s)"}, r"the term t\^k does not separate"),
    ({"laws": "y ~ Bernoulli(sigmiod(a))"}, "Did you mean 'sigmoid'.*The functions are: abs"),
]


def check_recovery(model, truth, drawn):
    fit = model.fit(drawn)
    assert fit.converged
    assert fit.log_likelihood >= model.log_probability(truth, drawn).sum()
    for name, value in truth.items():
        assert np.all(abs(fit.parameters[name] - np.array(value)) < 4.5 * fit.standard_errors[name] + 1e-9), name


def test_every_law_has_a_case():
    assert {law.partition("(")[0] for law, _, _ in SINGLE} == set(catalog.law_names())


@pytest.mark.parametrize(("law", "truth", "known"), SINGLE, ids=[law for law, _, _ in SINGLE])
def test_a_law_has_scipys_density_and_is_recovered(law, truth, known):
    model = symexp.load(f"x ~ {law}")
    assert model.verify().ok
    drawn = model.sample(truth, 1500)["x"]
    log = getattr(known, "logpdf", None) or known.logpmf
    assert model.log_probability(truth, {"x": drawn[:9]}) == pytest.approx([float(log(x)) for x in drawn[:9]])
    check_recovery(model, truth, {"x": drawn})


@pytest.mark.parametrize("name", PRODUCTS)
def test_a_product_of_laws_has_scipys_density_and_is_recovered(name):
    keys, truth, log = PRODUCTS[name]
    model = symexp.Model(**keys)
    assert model.verify().ok
    inputs = {"x": np.random.default_rng(0).normal(size=1500)} if "conditioned" in keys else None
    drawn = model.sample(truth, 1500, conditioned=inputs)
    drawn = {name: values for name, values in drawn.items() if name not in keys.get("hidden", ())}
    assert model.log_probability(truth, drawn) == pytest.approx(log(**drawn))
    check_recovery(model, truth, drawn)


@pytest.mark.parametrize(("keys", "message"), FAULTS)
def test_bad_laws_get_one_message(keys, message):
    with pytest.raises(symexp.SymexpError, match=message):
        symexp.Model(**keys)


def test_a_curved_family_has_its_own_estimate():
    model = symexp.Model(laws="x ~ Normal(mu, mu^2)", parameters={"mu": "positive"})
    assert model.fit({"x": [1, 2, 3, 6]}).parameters["mu"] == pytest.approx((59**0.5 - 3) / 2)
    assert any(r"\sqrt" in cell for cell in model.row("estimate").latex)
    assert [step.verdict for step in symexp.check(r"$$\hat\mu = \bar x$$", model).steps] == ["wrong"]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (r"$$\hat p = \bar x$$", "wrong"),
        (r"$$\hat p = \min(\bar x, 1/2)$$", "right"),
        (r"The unconstrained maximum is $$\hat p = \bar x$$", "unchecked"),
    ],
)
def test_an_estimate_is_held_to_its_declared_range(text, verdict):
    model = symexp.Model(laws="x ~ Bernoulli(p)", parameters={"p": "(0, 1/2)"})
    assert [step.verdict for step in symexp.check(text, model).steps] == [verdict]
    assert model.fit({"x": [1, 1, 1, 0]}).parameters["p"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("laws", "text", "verdict"),
    [
        ("x ~ Normal(mu, sigma2)", r"\hat\sigma^2 = \frac1n \sum_i (x_i - \bar x)^2", "right"),
        ("x ~ Normal(mu, sigma2)", r"\hat\sigma^2 = \frac1{n-1} \sum_i (x_i - \bar x)^2", "wrong"),
        ("x ~ Normal(mu, sigma2)", r"\partial_\sigma \log p(x) = (x - \mu)^2/\sigma^3 - 1/\sigma", "right"),
        ("S ~ Wishart(5, V)", r"\log |2V| = D \log 2 + \log\det V", "right"),
        ("S ~ Wishart(5, V)", r"\nabla_V \log p(S) = \frac12 V^{-1} S V^{-1} - \frac52 V^{-1}", "right"),
    ],
)
def test_homework_in_the_usual_parameters(laws, text, verdict):
    assert [step.verdict for step in symexp.check(f"$${text}$$", laws).steps] == [verdict]


def test_a_tied_parameter_has_one_statistic():
    model = symexp.Model(
        observed={"x": "naturals^4"}, parameters={"r": "positive"}, density="prod(r^x[i]*e^(-r)/x[i]! for i in 1..4)"
    )
    assert list(map(str, model.statistics.values())) == ["Sum(x[i], (i, 1, 4))"]
    assert not model.notes


def test_gaussian_hidden_variables_are_checked_at_unequal_sizes():
    sizes = symexp.load("pca", {"D": 2, "M": 2})._figure.bench.sizes.constants
    assert sorted([sizes["D"], sizes["M"]]) == [2, 3]


def test_a_symmetric_matrix_is_symmetric():
    assert r"B^{\top}" not in " ".join(symexp.load("multivariate-gaussian").row("log_partition").latex)


def test_a_built_in_reports_its_usual_parameters_in_any_notation():
    data = {"x": [[0.0], [1], [2], [3]], "y": [1.0, 2.9, 5.2, 6.9]}
    assert symexp.load("linear-regression").fit(data).parameters["beta"] == pytest.approx([34 / 14])
    fit = symexp.load("poisson", notation={"parameter": "eta"}).fit({"x": [1, 2, 6]})
    assert fit.parameters == pytest.approx({"lambda": 3, "eta_1": np.log(3)})


@pytest.mark.parametrize("name", ["gmm", "hmm", "pca", "factor-model"])
def test_a_large_model_with_hidden_variables_reaches_the_likelihood_of_the_truth(name):
    model, random = symexp.load(name, {"D": 6} if name in ("pca", "factor-model") else {}), np.random.default_rng(1)
    truth = {binder.name: model._sizes.draw(binder, (), random).data[()] for binder in model._family.usual}
    drawn = model.sample(truth, 600)
    assert model.fit(drawn).log_likelihood > model.log_probability(truth, drawn).sum()


def test_names_with_spaces_and_dots(tmp_path, cli):
    (path := tmp_path / "flowers.csv").write_text("Sepal.Length,petal count\n5.1,3\n4.9,5\n6.2,4\n")
    status, output, _ = cli("fit", "Sepal.Length ~ Normal(mu, sigma2); petal count ~ Poisson(r)", str(path), "--json")
    assert status == 0 and '"r": 4' in output.replace("3.99999", "4")
