"""The rule for independent numbers is exact where it applies, and says so where it does not."""

import numpy as np
import pytest

from symexp.language import build
from symexp.language import nodes as n
from symexp.numeric.algebra import Algebra

NAMES = [n.Name(letter) for letter in "abcd"]


@np.errstate(all="ignore")
def mean_under_exponentials(body):
    algebra = Algebra({})
    algebra.are_independent = True
    weight = build.exp(build.negate(build.add(*NAMES)))
    binders = tuple(n.Binder(name.text, build.POSITIVE) for name in NAMES)
    return algebra.value(n.Sum(binders, build.multiply(weight, body)), {}).data.item()


def test_terms_in_one_or_two_numbers():
    assert mean_under_exponentials(build.add(*NAMES)) == pytest.approx(4)
    assert mean_under_exponentials(n.Pow(build.add(*NAMES), build.TWO)) == pytest.approx(20)


def test_a_term_in_three_is_undefined_and_not_wrong():
    assert np.isnan(mean_under_exponentials(build.multiply(*NAMES[:3])))
