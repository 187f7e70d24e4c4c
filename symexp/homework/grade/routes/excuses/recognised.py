"""Steps that rest on a law which the answer has brought to light, so that its total or its moments are known."""

import re
from collections.abc import Sequence

from symexp.homework.grade.routes.forms import Forms
from symexp.homework.grade.routes.groundwork import Groundwork
from symexp.homework.grade.routes.links import Link, from_chain_starts
from symexp.homework.grade.routes.written_out import factors_in
from symexp.language import build
from symexp.language import nodes as n

TOTAL_MASS = re.compile(r"(?:integrates|sums|adds up) to \W?(?:one|1)\b")


def spots_a_density(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """What the goal sums has been written as the result times a density, or with its exponent as a square."""
    mean, values = forms.goal.left.spelled_out, forms.values
    if not (isinstance(mean, n.Expectation) and forms.pending.is_closed and TOTAL_MASS.search(link.chain.before)):
        return False
    terms = link.page.side(n.Mul((mean.distribution, mean.body)), forms.goal.left.statement)
    for side in (x for x in Groundwork(link, before, forms).formulas if values.are_equal(x, terms)):
        factors = factors_in(side.spelled_out)
        fronts = (link.page.side(build.multiply(*factors[:k]), side.statement) for k in range(1, len(factors)))
        if any(values.are_equal(x, forms.goal.right) for x in fronts):
            return True
    return False


def changes_the_variable(link: Link, before: Sequence[Link], forms: Forms) -> bool:
    """The chance that a new variable y = g(x) passes any t has been worked out. That gives its law, and its moments."""
    variables = {x.name for x in forms.values.family.modelled}
    tails = (x.left for x in from_chain_starts(before) if x.left.node.has(n.Compare) and not x.right.sums)
    new = {y.head for x in tails for y in x.node.walk() if isinstance(y, n.Shorthand) and y.free & variables}
    chain = [x for x in (*before, link) if x.step.chain == link.step.chain]
    return forms.pending.is_closed and any(
        isinstance(y, n.Shorthand) and y.head in new for x in chain for y in x.right.node.walk()
    )
