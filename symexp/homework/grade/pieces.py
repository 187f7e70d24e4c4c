"""Goals that name a piece of a standard form. They are read off, and a student's pieces may differ from the key's."""

from collections.abc import Sequence

from symexp.homework.declare.standard_form import NORMALISER
from symexp.homework.grade.links import Link
from symexp.homework.grade.routes import COPIED, OTHER_FORM, Doubt, Route, chains_of, sound_steps
from symexp.homework.grade.values import Values
from symexp.homework.syntax.items import spelled
from symexp.language import build
from symexp.language.nodes import Node


def asks_for_pieces(goals: Sequence[Link]) -> bool:
    """A alone has to be derived. With h, T or the natural parameter, it is read off as they are."""
    return any(goal.piece not in ("", NORMALISER) for goal in goals)


def piece_route(goal: Link, links: Sequence[Link], values: Values, at_once: bool) -> Route:
    family, wanted = values.family, goal.piece
    given = [link for link in links if link.piece]
    own = [x for x in given if x.piece == wanted and (_entry(x) == _entry(goal) or "" in (_entry(x), _entry(goal)))]
    # Under another letter, it is a definition, which the checker takes on trust. So it must equal the key's.
    renamed = [link for link in links if link.step.kind == "definition" and not link.piece]
    own = own or [x for x in (renamed if wanted else links) if x.is_right and values.are_equal(x.right, goal.right)][:1]
    if not own:
        worked = [link for link in links if link.gap or link in renamed]
        return Route(doubts=[Doubt("a piece of the standard form was not found", x.step) for x in worked[-1:]])
    chains = chains_of(own)
    whole = [link for link in links if link.step.chain in chains]
    if any(link.step.verdict != "right" for link in whole):
        is_the_keys = all(values.are_equal(link.right, goal.right) for link in whole)
        return Route(
            chains, ended=True, doubts=[Doubt("it is the key's, yet did not check", own[0].step)] * is_the_keys
        )
    if trusted := [x for x in own if x.step.is_definition and not values.are_equal(x.right, goal.right)]:
        return Route(chains, doubts=[Doubt("it is not the key's, and could not be checked", trusted[0].step)])
    entries = {_entry(link) for link in own}
    last = {link.step.chain: link for link in whole}.values()
    is_whole = not wanted or _entry(goal) or "" in entries or len(entries) == len(family.parameters)
    if not is_whole or not any(link.right.operations <= goal.right.operations for link in last):
        return Route(chains, 1, doubts=[Doubt(OTHER_FORM, whole[-1].step)])
    usual = {x.name for x in family.usual} - _written_names(goal.right.node)
    if wanted == NORMALISER and all(_written_names(link.right.node) & usual for link in last):
        return Route(chains, 1, doubts=[Doubt("A is not given in terms of the natural parameter", whole[-1].step)])
    working = [x for x in links if x not in given and x not in renamed]
    if not (at_once or any(link.gap or not link.is_right for link in working)):
        return Route(chains, doubts=[Doubt(COPIED, own[0].step)])
    return Route(chains | chains_of(working), 1 + sound_steps(working), reached=True, ended=True)


def _entry(link: Link) -> str:
    """The 2 of T₂. It is empty for a whole piece."""
    return spelled(head.item.lower) if (head := link.chain.head) and link.page.family.parameters[1:] else ""


def _written_names(node: Node) -> frozenset[str]:
    """Without those inside the symbols that the student has defined."""
    return build.as_printed(node).free
