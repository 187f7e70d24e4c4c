"""Formulas that claim something more and are no steps: a range for the parameter, or the name of the posterior."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from symexp.homework.grade.routes.circles import appeals_to_the_goal
from symexp.homework.grade.routes.conjugacy import updates_by_one
from symexp.homework.grade.routes.links import Link, Page
from symexp.homework.grade.routes.posteriors import Posterior
from symexp.homework.grade.routes.route import CIRCULAR, Doubt
from symexp.homework.grade.routes.values import Values
from symexp.homework.judge.statements import Statement, has_data
from symexp.homework.resolve.readings import usual_reading
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Items
from symexp.language import nodes as n
from symexp.language.signs import NEGATED

DENYING = re.compile(r"diverg|infinite|undefined|\bnot?\b|otherwise|fail", re.IGNORECASE)


def false_remarks(goal: Link, links: Sequence[Link], values: Values, cases: Sequence[Items]) -> Iterator[Doubt]:
    """Among the words, and the formulas that the checker takes as given. The `cases` are known to be no ranges."""
    page, posterior = links[0].page, Posterior(goal, values)
    others = [posterior.prior, *(x.right.node for x in updates_by_one(links, posterior))]
    yield from (Doubt(CIRCULAR, x.step) for x in links if appeals_to_the_goal(x))
    for chain in page.remarks_beside(links):
        is_a_case = any(x[0].first in (y.first for y in chain.sides[0]) for x in cases)
        if not is_a_case and _is_a_false_range(chain, page, values):
            yield Doubt("it names a range that is not the parameter's", links[-1].step)
        elif (law := posterior.law_named_by(chain, page.written_scope)) and not posterior.has_the_law(
            law, page, others
        ):
            yield Doubt("the law that it names was not found to be the posterior", links[-1].step)


def _is_a_false_range(chain: Chain, page: Page, values: Values) -> bool:
    """As "for θ < 0" is, unless the model's θ must be negative."""
    if not chain.signs or any(sign.text not in NEGATED for sign in chain.signs):
        return False
    is_denied = DENYING.search(re.split(r"[,:;]|\b(?:and|but|unless)\b", chain.sentence)[-1])
    may_be_denied = is_denied or DENYING.search(chain.after)
    for sign, sides in zip(chain.signs, pairwise(chain.sides), strict=True):
        if reading := usual_reading(sides, replace(page.scope, later={})):
            bound = n.Relation(reading.nodes[0], reading.nodes[1], sign.text)
            meant = [bound] * (not is_denied) + [n.Relation(*bound.args, NEGATED[sign.text])] * bool(may_be_denied)
            is_of_parameters = bound.free <= page.scope.model_parameters and not has_data(bound)
            if is_of_parameters and all(values.holds(x, Statement.of(x, reading.reader)) is False for x in meant):
                return True
    return False
