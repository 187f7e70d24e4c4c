"""A step that would take too long, or that rounding could get wrong, is refused. Its neighbour is still marked."""

import pytest
from checking_helpers import steps

DOUBLING = "".join(f"$$f_{{{k + 1}}}(t) = f_{{{k}}}(t) + f_{{{k}}}(2t)$$\n\n" for k in range(1, 40))
EXCESSES = {
    "a macro that calls itself": (r"\def\a{\a}$$\a = 1$$", "limit"),
    "macros that call each other": (r"\def\a{x\b}\def\b{\a y}$$1 = \a$$", "limit"),
    "a macro that doubles": (r"\newcommand{\a}[1]{\a{#1#1}}$$\a{x} = 1$$", "limit"),
    "brackets": ("(" * 500 + "x" + ")" * 500 + " = x", "limit"),
    "braces": ("{" * 500 + "x" + "}" * 500 + " = x", "limit"),
    "fractions": (r"\frac{1}{" * 500 + "x" + "}" * 500 + " = x", "limit"),
    "slashes": ("a/" * 1500 + "1 = 1", "limit"),
    "variances": ("Var[" * 18 + "T_1(x)" + "]" * 18 + " = 1", "limit"),
    "definitions that double": ("$$f_1(t) = t$$\n\n" + DOUBLING + "$$f_{40}(1) + 0 = 1$$", "defin"),
    "derivatives": ("A" + "'" * 200 + r"(\theta) = 0", "limit"),
    "digits": ("9" * 50_000 + " = 1", "limit"),
    "a tower of numbers": ("9^{9^{9^9}} = 1", "limit"),
    "a tower over a letter": ("2^{2^{2^{2^a}}} = 1 \\cdot 2^{2^{2^{2^a}}}", "limit"),
    "a huge exponential": ("e^{e^{9999999999}} = 2", "computed"),
    "a term lost beside a huge one": ("e^{999} = e^{999} + 1", "computed"),
    "a huge binomial": (r"\binom{10^{12}}{10^{11}} = 1", "computed"),
    "a huge sum": (r"\sum_{a=1}^{999} \sum_{b=1}^{999} \sum_{k=1}^{999} a b k = 1", "limit"),
    "a huge set": (r"\sum_{s \in \{0,1\}^{99}} 1 = 1", "limit"),
    "a tiny slip": (r"A(\theta) = \log Z + 10^{-12}", "rounding"),
}


@pytest.mark.parametrize("name", EXCESSES)
def test_refusal(name):
    text, reason = EXCESSES[name]
    *_, refused, neighbour = steps((text if "$" in text else f"$${text}$$") + "\n\n$$A(\\theta) = \\log Z$$")
    assert (refused.verdict, neighbour.verdict) == ("unchecked", "right")
    assert reason in refused.cause


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (r"\sum_{x=0}^{100} p(x) = 1", "unchecked"),
        (r"\sum_{k=0}^{60} 1/k! = \exp(1)", "unchecked"),
        (r"\sum_{x=0}^{\infty} p(x) = 1", "right"),
        (r"\sum_{k=1}^{100} k = 5050", "right"),
        (r"\sum_{k=0}^{10} \binom{10}{k} = 1024", "right"),
    ],
)
def test_a_series_that_is_cut_off_is_not_called_right(text, verdict):
    assert [step.verdict for step in steps(text, "poisson")] == [verdict]
