"""Steps that are made in words: "so this is …", "the posterior mean is …", or "…, whose gradient is …".

Each is tested by value, and then counts as it would with an equals sign. So it may be found to be a leap.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symexp.homework.grade.routes.links import Link, Side
from symexp.homework.grade.routes.names import names_of_the_left
from symexp.homework.grade.routes.values import Values
from symexp.homework.scope.cues import Cue
from symexp.homework.syntax.chains import Chain
from symexp.language import nodes as n

IS = r"(?:is|equals|becomes|reads)(?: (?:then|just|simply|therefore|exactly|also|equal to))*\W*$"
GOING_ON = re.compile(rf"\b(?:(?:this|that|it|which) {IS}|(?:leav\w+|giv\w+|yield\w+|get|obtain|left with)\W*$)", re.I)
BECOMING = re.compile(r"\b(?:becomes|is|equals|leav\w+|giv\w+|yield\w+|get|obtain|with|(?:in)?to)\W*$")
BY_SIDES = re.compile(r"\bleft(?:.hand)? side .*\bright(?:.hand)? side(?: is| becomes| gives)?\W*$")
ITS_SLOPE = re.compile(rf"\b(?:whose|its) (?:gradient|derivative)(?: in \S+)? {IS}|\bwith derivative\W*$", re.I)


def with_what_is_said(goal: Link, links: Sequence[Link], values: Values) -> list[Link]:
    """In the order of the page."""
    page, found = links[0].page, list[Link]()
    chains = {x.step.chain: x.chain for x in links} | {x.number: x for x in page.loose_beside(links) if x.sides[0]}
    for number, chain in sorted(chains.items()):
        own = [x for x in links if x.step.chain == number]
        start = next(_to_its_start(goal, chain, own, found, values), None)
        found += [*filter(None, [start]), *_named_by(goal, own, values), *own]
    return [replace(link, number=number) for number, link in enumerate(found)]


def _to_its_start(
    goal: Link, chain: Chain, own: Sequence[Link], before: Sequence[Link], values: Values
) -> Iterator[Link]:
    """From what the words before the chain say that its first formula is."""
    if not (own or before) or (own and (own[0].step.is_definition or not own[0].is_right)):
        return
    step = (own or before[::-1])[0]
    step = replace(step, step=replace(step.step, chain=chain.number, verdict="right", kind="identity"), sign="=")
    for meant in _subjects(goal, chain, [x for x in before if x.is_right]):
        for side in [own[0].left] if own else step.page.readings(chain.sides[0]):
            if side.shape != meant.shape and values.are_equal(side, meant):
                yield replace(step, left=meant, right=side)


def _subjects(goal: Link, chain: Chain, before: Sequence[Link]) -> Iterator[Side]:
    """The end of an earlier chain, the slope of its start, or the goal's left side."""
    claims = [x for x in before if not x.step.is_definition]
    is_named = re.search(rf"\b(?:{names_of_the_left(goal)})(?: of \S+)? {IS}", chain.sentence, re.IGNORECASE)
    is_named = is_named or BY_SIDES.search(chain.sentence)
    if ITS_SLOPE.search(chain.sentence) and before:
        first = next(x.left for x in before if x.step.chain == before[-1].step.chain)
        targets = {x.target for x in goal.left.written if isinstance(x, n.Derivative)}
        yield from (goal.page.side(n.Derivative(first.node, x), first.statement) for x in targets)
    elif is_named or GOING_ON.search(chain.sentence):
        yield from (x.right for x in claims[:-6:-1] if x.sign == "=")
    elif chain.signs and BECOMING.search(chain.sentence):
        yield from (x.right for x in claims[-1:])
    yield from [goal.left] * bool(is_named)


def _named_by(goal: Link, own: Sequence[Link], values: Values) -> list[Link]:
    """The goal's left side, where "and this is the variance" follows the chain, or a function such as M(t) opens it."""
    if not (own and own[0].is_right) or own[0].left.shape == goal.left.shape:
        return []
    first, head = own[0], own[0].chain.head
    named = rf"\b(?:this|that|which) is (?:just |exactly )?the (?:{names_of_the_left(goal)})\b"
    is_a_function = first.step.is_definition and head and head.fence and not Cue.DEFINING.search(first.chain.sentence)
    is_meant = bool(is_a_function or re.search(named, first.chain.after)) and values.are_equal(first.left, goal.left)
    return [replace(first, left=goal.left, right=first.left)] * is_meant
