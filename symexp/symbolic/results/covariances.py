"""Every block of the Hessian: in closed form, in the chances of a label, or else as the covariance that it is."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement

from symexp.family import definitions as define
from symexp.family.family import Family, Parameter
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.symbolic.derivation import Claim
from symexp.symbolic.figure import Figure
from symexp.symbolic.parts import Part, aside

MOST_PARAMETERS = 4


def blocks(figure: Figure) -> Iterator[Part]:
    """Nothing if no block has a formula, since the general form then says all that there is to say."""
    family = figure.family
    if not figure.means(family.conditioned) or len(family.parameters) > MOST_PARAMETERS:
        return
    closed = {claim.relation.lhs: claim for claim in figure.moments.covariances()}
    weight = define.probability(family, family.modelled, family.conditioned)
    claims, missing = list[Claim](), list[str | Node]()
    for first, other in combinations_with_replacement(family.parameters, 2):
        second = _primed(other)
        subject = n.Covariance(tuple(v.binder for v in family.modelled), weight, first.statistic, second.statistic)
        indices, condition = (*first.indices, *second.indices), build.both(first.condition, second.condition)
        formula = _of_labels(family, first.statistic, second.statistic)
        if formula and figure.bench.confirms(n.Relation(subject, formula), indices, condition):
            claims.append(Claim(n.Relation(subject, formula), False, indices, condition))
        elif subject in closed:
            claims.append(closed[subject])
        else:
            missing += [", ", subject]
    yield from claims
    if claims and missing:
        yield aside("With no short closed form: ", *missing[1:], ".")


def _primed(parameter: Parameter) -> Parameter:
    names = {index.name: n.Name(index.name + "'") for index in parameter.indices}
    return parameter._replace(
        statistic=build.substitute(parameter.statistic, names),
        indices=tuple(replace(index, name=index.name + "'") for index in parameter.indices),
        condition=parameter.condition and build.substitute(parameter.condition, names),
    )


def _of_labels(family: Family, *statistics: Node) -> Node | None:
    """Cov(a [y = k], b [y = l]) is a b p(k) ([k = l] - p(l)), where a and b are not random."""
    random, scales, slots = {variable.name for variable in family.modelled}, list[Node](), list[n.Slot]()
    for statistic in statistics:
        match [factor for factor in build.factors_of(statistic) if factor.free & random]:
            case [n.Compare("==", n.Name(name), value)] if name in random and not value.free & random:
                slots.append(n.Slot(name, value))
                scales += [factor for factor in build.factors_of(statistic) if not factor.free & random]
            case _:
                return None
    if slots[0].variable != slots[1].variable:
        return None
    first, second = (n.Probability((slot,), define.slots(family.conditioned), family.theta) for slot in slots)
    return build.multiply(*scales, first, build.subtract(n.Compare("==", slots[0].value, slots[1].value), second))
