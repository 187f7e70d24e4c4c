"""A likelihood or a derivative given in a sentence, with no equals sign. It is no step, so it is tested here."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from symexp.homework.grade.routes.likelihood import Likelihood
from symexp.homework.grade.routes.links import Link, Side
from symexp.homework.grade.routes.route import Doubt
from symexp.homework.grade.routes.shapes import ROW, names_in
from symexp.homework.syntax.forms import is_word
from symexp.homework.syntax.items import Items
from symexp.language import nodes as n

FALSE_SLOPE = "what its words give as the derivative is not that"
FALSE_LIKELIHOOD = "what its words give as the likelihood is not this model's"
IS = r"(?: (?:of|in|with respect to) \S+)?(?: (?:is|equals|becomes|reads)(?: then| now| just)?)?\W*$"
A_SLOPE = re.compile(rf"(?:(?<!second )derivative|score|gradient){IS}|differentiating\W*(?:gives\W*)?$", re.IGNORECASE)
A_LIKELIHOOD = re.compile(rf"(?:likelihood|its logarithm){IS}", re.IGNORECASE)


class InWords:
    def __init__(self, links: Sequence[Link], likelihood: Likelihood) -> None:
        self.has_likelihood = self.has_slope = self.shows_the_score = False
        self.faults = list[Doubt]()
        for sentence, formula in _loose_formulas(links) if links else ():
            readings = links[0].page.readings(formula)
            sides = [x for x in readings if _is_of_the_sample(x) and likelihood.target.text in x.node.free]
            if sides and (fault := self._take(sentence, sides, likelihood)):
                self.faults.append(Doubt(fault, links[0].step))

    def _take(self, sentence: str, sides: Sequence[Side], likelihood: Likelihood) -> str:
        """Note what a formula is, by its readings. Say so if it is not what its sentence calls it."""
        slopes = ((x, side.statement) for side in sides for x in _in_the_models_letter(side, likelihood.target))
        is_the_score = any(likelihood.scale(*slope) for slope in slopes)
        if A_SLOPE.search(sentence):
            self.has_slope = is_the_score
            return FALSE_SLOPE * (not is_the_score)
        is_true = any(_is_the_likelihood(side, likelihood) for side in sides)
        self.has_likelihood |= is_true
        self.shows_the_score |= is_the_score
        return FALSE_LIKELIHOOD * bool(not is_true and A_LIKELIHOOD.search(sentence))


def _loose_formulas(links: Sequence[Link]) -> Iterator[tuple[str, Items]]:
    """Those in no relation, with the sentences that lead up to them, and those after arg max."""
    page, sections = links[0].page, {link.step.section for link in links}
    yield from ((x.sentence, x.sides[0]) for x in page.loose_beside(links))
    for side in (side for chain in page.problem.chains if chain.section in sections for side in chain.sides):
        body = list(dropwhile(lambda item: is_word(item, "arg", "argmax", "argmin", "max", "min"), side))
        yield from [("", body)] * (0 < len(body) < len(side))


def _in_the_models_letter(side: Side, target: n.Name) -> list[n.Node]:
    """A slope as it stands, and by the chain rule if it is one in the student's own parameter, such as λ = 1/b."""
    own = {x for x in side.node.walk() if isinstance(x, n.Shorthand) and x.free == {target.text}}
    return [side.node, *(n.Mul((side.node, n.Derivative(x, target))) for x in own if len(own) == 1)]


def _is_of_the_sample(side: Side) -> bool:
    """And not of one datum."""
    return side.is_about_data and ROW not in names_in(side.shape)


def _is_the_likelihood(side: Side, likelihood: Likelihood) -> bool:
    return likelihood.is_a_form(side) and not likelihood.has_stray_constant(side)
