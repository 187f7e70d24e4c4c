"""Closed forms as they are printed, their values where floating point fails, and the models that are refused."""

import math
from dataclasses import replace

import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from brute_force import is_closed, number

import symexp
from symexp.inference import confirming, leaves
from symexp.symbolic.closed import forms, series
from symexp.symbolic.closed.sums import degree_of

a, b, N = sp.symbols("a b N")


def model(domain, statistics, base="1", **constants):
    """A model of x, whose parameters are a, b and c."""
    named = dict(zip("abc", statistics, strict=False))
    return symexp.Model(observed={"x": domain}, statistics=named, base=base, constants=constants)


def at(family, *theta):
    return family.log_partition_at(dict(zip("abc", theta, strict=False)))


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        (("binary", ["x"]), sp.log(1 + sp.exp(a))),
        (("spin", ["x"]), sp.log(2 * sp.cosh(a))),
        (("naturals", ["x"], "1/x!"), sp.exp(a)),
        (("positive", ["x"]), -sp.log(-a)),
        (("1..oo", ["log(x)"]), sp.log(sp.zeta(-a))),
        (("positive", ["log(x)", "x"]), sp.loggamma(a + 1) - sp.Mul(a + 1, sp.log(-b))),
        (("real", ["x"], "exp(-(x - 170)^2/2)"), a**2 / 2 + 170 * a + sp.log(2 * sp.pi) / 2),
    ],
)
def test_written_as_in_a_textbook(family, expected):
    assert model(*family).log_partition() == expected


@pytest.mark.parametrize(
    ("keys", "printed"),
    [
        (
            {"observed": {"x": "0..N"}, "hidden": {"z": "1..N"}, "base": "binomial(N, x)"}
            | {"statistics": {"a[k]": "(z == k)", "b[k]": "(z == k)*x"}},
            "log ∑ₖ₌₁^N (1 + e^{bₖ})^N e^{aₖ}",
        ),
        (
            {"observed": {"x": "0..N"}, "hidden": {"p": "(0, 1)"}, "base": "binomial(N, x)*p^x*(1-p)^(N-x)"}
            | {"statistics": {"a": "log(p)", "b": "log(1-p)"}},
            "(interior): a > −1 and b > −1.",
        ),
        (
            {"observed": {"x": "counts(N)^3"}, "base": "N!/(x[1]!*x[2]!*x[3]!)*2^x[2]"}
            | {"statistics": {"a": "2*x[1] + x[2]"}},
            "N log(1 + 2 e^a + e^{2a})",
        ),
        (
            {"observed": {"y": "0..m"}, "conditioned": {"m": "1..oo"}, "base": "binomial(m, y)"}
            | {"statistics": {"a": "y"}},
            "m log(1 + e^a)",
        ),
        ({"observed": {"x": "1..N"}, "statistics": ["x"]}, "its limit is meant"),
        ({"observed": {"s": "spin^N"}, "statistics": {"J[i]": "s[i]*s[i+1]"}}, "= tanh Jᵢ"),
        ({"observed": {"x": "binary^(N, N)"}, "statistics": {"a[r]": "sum(x[r,c]*c for c in 1..N)"}}, "aᵣ"),
        (
            {"observed": {"x": "real", "y": "real"}, "statistics": {"a": "x^2", "b": "y^2", "c": "x*y"}},
            "log(4 a b − c²)",
        ),
    ],
)
def test_the_plainest_form_is_printed(keys, printed):
    assert printed in repr(symexp.sheet(symexp.Model(constants={"N": 3}, **keys)))


def test_rounding_does_not_make_a_slow_series_infinite():
    borel = model("1..oo", ["x"], "x^(x-1)/x!")
    assert at(borel, -0.9) == math.inf
    with pytest.raises(symexp.SymexpError, match="accurately"):
        at(borel, -1)


def test_sizes_stay_symbols():
    assert model("0..N", ["x"], "binomial(N, x)", N=1100).log_partition() == N * sp.log(1 + sp.exp(a))


def test_joint_constraints():
    space = model("real", ["x", "abs(x)"]).parameter_space()
    assert [bool(space.subs({a: slope, b: -1})) for slope in (-1.5, -0.5, 0.5, 1.5)] == [False, True, True, False]


def test_a_pole_inside_the_domain_bounds_the_space():
    family = model("real", ["x", "log(abs(x))", "x^2"])
    assert family.parameter_space() == (b > -1) & (sp.Symbol("c") < 0)
    assert at(family, 0.5, -1.2, -1) == math.inf


def test_no_index_escapes_its_sum():
    formula = symexp.load("boltzmann-machine").log_partition()
    assert not {"i", "j"} & {str(symbol) for symbol in formula.free_symbols}
    assert not formula.has(sp.Piecewise)


def test_the_tail_of_a_gaussian_does_not_cancel():
    formula = model("positive", ["x", "x^2"]).log_partition()
    expected = mp.log(mp.quad(lambda x: mp.exp(-12 * x - x * x / 2), [0, 1, 10]))
    assert sp.lambdify([a, b], formula, "math")(-12.0, -0.5) == pytest.approx(float(expected))


def test_a_vanishing_rate_is_not_taken_for_a_weight_of_zero():
    switch = symexp.Model(observed={"x": "(0, 1)"}, hidden={"z": "binary"}, statistics={"a": "x*z"})
    assert number(switch.log_partition(), {"a": 2.0}) == pytest.approx(math.log(1 + math.expm1(2) / 2))


def log_integral(exponent, *points):
    return float(mp.log(mp.quad(lambda x: mp.exp(exponent(x) - exponent(points[0])), points)) + exponent(points[0]))


@pytest.mark.parametrize(
    ("family", "theta", "expected"),
    [
        (("positive", ["x", "x^2"]), (-100, -0.5), log_integral(lambda x: -100 * x - x * x / 2, 0, 0.1, 1)),
        (("(0, 1)", ["x", "x^2"]), (-1000, -0.5), log_integral(lambda x: -1000 * x - x * x / 2, 0, 0.01, 0.1)),
        (("(50, 51)", ["x^2"]), (-1,), log_integral(lambda x: -x * x, 50, 50.1, 51)),
        (("(0, 1)", ["x", "x^2"]), (1, 3), log_integral(lambda x: x + 3 * x * x, 0, 1)),
        (("2..oo", ["x"], "1/x!"), (-100,), -200 - math.log(2)),
        (("2..oo", ["x"], "1/x!"), (-1e5,), -2e5 - math.log(2)),
        (("1..20", ["x"], "binomial(20, x)"), (-800,), -800 + math.log(20)),
        (("0..20", ["x"], "1/x!"), (800,), 16000 - math.lgamma(21)),
        (("0..20", ["x"], "1/x!"), (1e6,), 2e7 - math.lgamma(21)),
        (("1..oo", ["x"], "1/x!"), (1e6,), math.inf),  # Too large for a float.
        (("0..1000000", ["x"]), (-1e-9,), math.log(math.expm1(-1000001e-9) / math.expm1(-1e-9))),
        (("(2, 5)", ["-x"]), (0,), math.log(3)),
        (("1..20", ["x"]), (0,), math.log(20)),
        (("(-pi, pi)", ["cos(x)"]), (5000,), log_integral(lambda x: 5000 * mp.cos(x), 0, 0.05, 0.3) + math.log(2)),
    ],
)
def test_values_where_floating_point_fails(family, theta, expected):
    assert at(model(*family), *theta) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("family", "theta", "expected"),
    [
        (("naturals", ["x"]), (0,), math.inf),
        (("1..oo", ["log(x)"]), (-1,), math.inf),
        (("1..oo", ["x"], "1/x"), (0,), math.inf),
        (("real", ["log(1 + x^2)"]), (-0.5,), math.inf),
        (("integers", ["x", "x^2"]), (0, 0), math.inf),
        (("integers", ["x", "x^2"]), (0.6, 0), math.inf),
        (("real", ["x", "sqrt(1 + x^2)"]), (1, -1), math.inf),
        (("positive", ["x", "x^2"]), (0, 0), math.inf),
        (("positive", ["x", "x^2"]), (-2, 0), -math.log(2)),
        (("1..oo", ["x"], "1/x^2"), (0,), math.log(math.pi**2 / 6)),
        (("real", ["x^2", "x^4"]), (-1, 0), math.log(math.pi) / 2),
        (("positive", ["log(x)", "x", "1/x"]), (2, -1, 0), math.log(2)),
    ],
)
def test_the_edge_of_the_space(family, theta, expected):
    assert at(model(*family), *theta) == pytest.approx(expected, rel=1e-7)


def test_the_edge_of_a_space_of_arrays():
    simplex = symexp.Model(observed={"x": "simplex^3"}, statistics={"a[k]": "log(x[k])"})
    assert simplex.log_partition_at({"a": [-1, 2, 0.5]}) == math.inf
    gaussian = symexp.Model(observed={"x": "real^2"}, statistics={"B[i,j]": "x[i]*x[j]"})
    assert gaussian.log_partition_at({"B": np.diag([-1.0, 0.0])}) == math.inf
    assert gaussian.log_partition_at({"B": np.diag([-1.0, -1.0])}) == pytest.approx(math.log(math.pi))


@pytest.mark.parametrize(
    "family",
    [
        ("real", ["x"], "exp(-(x - 170)^2/2)"),
        ("real", ["x"], "exp(-(x - 170)^2/(2*0.001^2))"),
        ("real", ["(x + 4000)^2"]),
        ("(1000, 2000)", ["x"]),
        ("500..oo", ["x"], "1/x!"),
        ("0..1000000", ["x"], "binomial(1000000, x)"),
        ("0..1100", ["x"], "binomial(1100, x)"),
    ],
)
def test_unusual_scales_are_verified(family):
    found = model(*family)
    assert is_closed(found.log_partition())
    assert found.verify().ok


def test_a_faint_pole_does_not_refute_the_space():
    assert model("(0.125, 0.5)", ["log(2*x)", "log(1 - 2*x)"]).verify("log_partition").ok


THINNING = {
    "observed": {"x": "naturals"},
    "hidden": {"m": "naturals"},
    "statistics": {"a": "m", "b": "x"},
    "base": "binomial(m, x)/m!",
}


def test_a_hidden_count_starts_at_the_observed_one():
    clamped = symexp.Model(**THINNING).log_partition(clamped=True)
    assert float(clamped.subs({"a": 0.3, "b": 0.2, "x": 3})) == pytest.approx(1.5 + math.exp(0.3) - math.log(6))


@pytest.mark.parametrize(
    ("base", "weight"),
    [
        ("binomial(m, x)/x!", lambda x, m: math.comb(m, x) / math.factorial(x)),
        ("binomial(m + 2, x)*binomial(m + x, x)", lambda x, m: math.comb(m + 2, x) * math.comb(m + x, x)),
        ("(m <= x)/(m + 1)", lambda x, m: (m <= x) / (m + 1)),
    ],
)
def test_two_counts_that_bound_each_other(base, weight):
    counts = symexp.Model(**THINNING | {"base": base, "hidden": {"m": "1..oo"}})
    total = sum(weight(x, m) * math.exp(-2 * m - 3 * x) for x in range(60) for m in range(1, 60))
    assert counts.log_partition_at({"a": -2, "b": -3}) == pytest.approx(math.log(total), rel=1e-9)


def test_a_piece_with_no_weight_does_not_make_an_integral_diverge():
    truncated = model("real", ["x"], "(x > 1)*exp(-x^2/2)/(1 + x^2)")
    total = mp.quad(lambda x: mp.exp(0.5 * x - x**2 / 2) / (1 + x**2), [1, mp.inf])
    assert truncated.log_partition_at({"a": 0.5}) == pytest.approx(float(mp.log(total)))


def test_a_form_with_poles_in_the_domain_is_withheld(monkeypatch):
    monkeypatch.setattr(series, "_is_whole", lambda *_: False)  # Then the formula holds at x = 0 alone.
    assert symexp.Model(**THINNING).log_partition(clamped=True).has(sp.Sum)


BEYOND_BRUTE_FORCE = [
    {"observed": {"x": "(50, 51)"}, "statistics": ["x^2"]},
    {"observed": {"x": "(1000000, 1000001)"}, "statistics": ["x"]},
    {"observed": dict.fromkeys("uvwxy", "positive"), "statistics": list("uvwxy")},
]


@pytest.mark.parametrize("keys", BEYOND_BRUTE_FORCE)
def test_a_true_closed_form_beyond_brute_force_is_kept_only_if_confirmed(keys, monkeypatch):
    assert is_closed(symexp.Model(**keys).log_partition())
    monkeypatch.setattr(confirming, "confirms", lambda *_: False)
    assert symexp.Model(**keys).log_partition().has(sp.Integral)


def test_numbers_do_not_come_from_a_withheld_formula(monkeypatch):
    sum_out = leaves.sum_out

    def faulty(*arguments):
        mass = sum_out(*arguments)
        return replace(mass, log=mass.log + 1)

    monkeypatch.setattr(leaves, "sum_out", faulty)
    monkeypatch.setattr(forms.ClosedForms, "_is_confirmed", lambda *_: False)
    assert at(model("positive", ["x"]), -2) == pytest.approx(-math.log(2))


def test_a_square_in_an_exponent_counts_towards_the_degree():
    assert degree_of(sp.exp((sp.Symbol("a") + 1000) ** 2)) > 10**6  # Factorising it would not finish.


@pytest.mark.parametrize(
    "keys", [{"observed": {"x": "real"}, "statistics": ["x"], "base": "exp(-(x - 170)^2/2)"}, *BEYOND_BRUTE_FORCE]
)
def test_a_false_closed_form_is_withheld(keys, monkeypatch):
    eliminate = forms.eliminate

    def faulty(*arguments, honestly=False):
        found = eliminate(*arguments, honestly=honestly)
        return found if honestly else replace(found, log=found.log + sp.Rational(1, 100))

    monkeypatch.setattr(forms, "eliminate", faulty)
    assert symexp.Model(**keys).log_partition().has(sp.Integral)


@pytest.mark.parametrize(
    ("family", "reason"),
    [
        (("binary", ["x"], "0"), "0 everywhere"),
        (("real", ["x"], "0"), "0 everywhere"),
        (("real", ["x"], "(x > 1)*(x < 0)"), "0 everywhere"),
        (("real", ["x^3"]), "the other needs"),
        (("real", ["x"], "1/(1 + x^2)"), "finite on the edge between them"),
        (("naturals", ["x"], "x!"), "never falls fast enough"),
        (("real", ["x^2"], "x"), "negative"),
        (("real", ["log(x)"]), "undefined"),
        (("3..1", ["x"]), "empty"),
        (("binary^3", ["x[4]"]), "out of range"),
    ],
)
def test_refusals(family, reason):
    with pytest.raises(symexp.SymexpError, match=reason):
        model(*family).log_partition()


def test_an_interval_that_ends_at_a_variable_gets_advice():
    with pytest.raises(symexp.SymexpError, match=r"let the base be 0"):
        symexp.Model(observed={"y": "(0, t)"}, conditioned={"t": "positive"}, statistics=["y"])


def test_a_range_may_end_at_a_variable():
    trials = symexp.Model(observed={"y": "0..m"}, conditioned={"m": "1..20"}, statistics=["y"], base="binomial(m, y)")
    assert trials.fit({"m": [4, 6], "y": [1, 2]}).parameters["theta_1"] == pytest.approx(math.log(3 / 7))
