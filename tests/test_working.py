"""The steps to a concrete model's own results."""

import pytest

import symexp
from symexp.language import build
from symexp.symbolic.derivation import Derivation, Step


def reasons(model, row):
    return [step.reason for step in symexp.load(model).derivation(row)]


@pytest.mark.parametrize(
    ("model", "last"),
    [
        ("poisson", ["This is a power series in e^θ.", "The exponential series."]),
        ("poisson-regression", ["The exponential series."]),
        ("binomial", ["The binomial theorem."]),
        ("geometric", ["The geometric series."]),
        ("gamma", ["Substitute u = −θ₂ x.", "Euler's integral for the gamma function."]),
        ("rayleigh", ["Substitute u = −θ x².", "The integral of an exponential."]),
        ("log-normal", ["The Gaussian integral."]),
        ("beta", ["Euler's integral for the beta function."]),
        ("dirichlet", ["Dirichlet's integral."]),
        ("rbm", ["No term holds two entries, so the sum of products is a product of sums.", "Write out the terms."]),
    ],
)
def test_the_substitution_and_the_known_sum_are_named(model, last):
    assert reasons(model, "log_partition")[-len(last) :] == last


def test_an_rbm_has_a_gradient_and_a_condition_for_each_parameter():
    model = symexp.load("rbm")
    for row in ("gradient", "condition"):
        text = repr(model.derivation(row))
        assert all(f"/∂{entry}" in text for entry in ("bᵢ", "cⱼ", "Wᵢⱼ"))


@pytest.mark.parametrize(("model", "row", "count"), [("normal", "estimate", 2), ("gaussian-mixture", "em", 3)])
def test_each_estimate_comes_from_its_condition(model, row, count):
    found = reasons(model, row)
    assert found.count("Solve for it.") == sum(reason.startswith("Sum term by term") for reason in found) == count


def test_a_line_that_is_false_is_never_shown():
    bench, four = symexp.load("poisson")._figure.bench, build.number(4)
    steps = Step(build.number(5), "False."), Step(four, "True.")
    (kept,) = Derivation("", "", build.add(build.TWO, build.TWO), steps).confirmed(bench)
    assert [step.reason for step in kept.steps] == ["True."]
    assert not list(Derivation("", "", four, steps[:1]).confirmed(bench))


def test_a_general_derivation_is_given_once(tmp_path):
    symexp.sheet("poisson", "exponential", steps=True).save(path := tmp_path / "f.md")
    text = path.read_text(encoding="utf-8")
    assert text.count("Chain rule for the logarithm") == 1
    assert text.count("The log-partition function of this model") == 2


def test_an_exercise_can_come_from_the_working():
    exercise = symexp.exercise("gamma", rows="log_partition")
    assert [step.verdict for step in symexp.check(exercise.latex, "gamma").steps].count("wrong") == 1
