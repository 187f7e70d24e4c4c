"""Goals that name a piece of a standard form. They are read off, and a student's pieces may differ from the key's."""

from collections.abc import Sequence

from symexp.family import definitions as define
from symexp.family.family import Family
from symexp.homework.declare.standard_form import NORMALISER
from symexp.homework.grade.routes.links import OPERATIONS, Link, Side
from symexp.homework.grade.routes.route import (
    COPIED,
    NOT_GENERAL,
    OTHER_FORM,
    Doubt,
    Route,
    about_a_slope,
    chains_of,
    sound_steps,
)
from symexp.homework.grade.routes.values import Values
from symexp.homework.syntax.items import letters_in, spelled, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

MODEL_LETTERS = ("A", "Z", "h", "T", "p")


def asks_for_pieces(goals: Sequence[Link]) -> bool:
    """A alone has to be derived. With h, T or the natural parameter, it is read off as they are."""
    return any(goal.piece not in ("", NORMALISER) for goal in goals)


def is_read_off(goal: Link, links: Sequence[Link]) -> bool:
    """Whether A, where it alone is asked for, comes from a density that has been put in exponential form."""
    family = goal.page.family
    if not isinstance(goal.left.node, n.LogPartition):
        return False
    links = [x for x in links if x.step.chain not in about_a_slope(links)]
    if not family.usual:  # The model's own density has A in it, so the answer must bring one in letters of its own.
        links = [x for x in links if not x.operations & OPERATIONS and _has_own_letter(x, family)]
    sides = [side for link in links if link.is_right and link.gap for side in link.sides if _has_variable(side, family)]
    exponents = [x.parts[0] for side in sides for x in side.outer_atoms if x.kind == "exp"]
    return any(len(shape) > 1 for shape in (*exponents, *(side.shape for side in sides)))


def piece_route(goal: Link, links: Sequence[Link], values: Values, at_once: bool) -> Route:
    """With `at_once`, stating the piece is enough."""
    if not (own := _giving(goal, links, values)):
        worked = [link for link in links if link.gap or link.step.kind == "definition"]
        return Route(doubts=[Doubt("a piece of the standard form was not found", x.step) for x in worked[-1:]])
    chains = chains_of(own)
    if not all(link.is_right for link in own):
        is_the_keys = all(values.are_equal(link.right, goal.right) for link in own)
        doubts = [Doubt("it is the key's, yet did not check", own[0].step)] * is_the_keys
        return Route(chains, ended=True, doubts=doubts)
    if links[0].page.scope.usage.valued & {x.name for x in values.family.usual}:
        return Route(chains, doubts=[Doubt(NOT_GENERAL, own[0].step)])
    if reason := _shortfall(goal, own, values):
        return Route(chains, 1, doubts=[Doubt(reason, own[-1].step)])
    working = [link for link in links if not link.piece and link.step.kind != "definition"]
    working += [x for x in own[1:] if x.left.sums and own[2:]]  # A is its sum, which is then worked out in steps.
    shown = (x for x in working if x.step.chain not in about_a_slope(links))
    if not (at_once or any(map(_works_on_the_density, shown)) or _has_it_in_words(links, values)):
        return Route(chains, doubts=[Doubt(COPIED, own[0].step)])
    return Route(chains | chains_of(working), 1 + sound_steps(working), reached=True, ended=True)


def _works_on_the_density(link: Link) -> bool:
    """The general form, with the letters h, T and A, is no work on this one."""
    has_density = bool({"Probability", "Sum"} & link.operations) or any(
        _has_variable(x, link.page.family) for x in link.sides
    )
    is_general = {"T", "A"} <= letters_in(link.chain.sides[-1]) and not link.chain.signs[1:]
    return has_density and not is_general and bool(link.gap or not link.is_right)


def _has_it_in_words(links: Sequence[Link], values: Values) -> bool:
    """As in "the pmf is $…$", and with a sum that normalises it."""
    page, family = links[0].page, values.family
    density = define.probability(family, family.modelled, family.conditioned)
    sides = (side for x in page.loose_beside(links) for side in page.readings(x.sides[0])[:1])
    explicit = (x for x in sides if not x.operations & OPERATIONS and _has_variable(x, family))
    is_summed = any(x.piece == NORMALISER and x.is_right and x.right.sums for x in links)
    return is_summed and any(values.are_equal(x, page.side(density, x.statement)) for x in explicit)


def _has_own_letter(link: Link, family: Family) -> bool:
    """As it was typed, since the checker puts in the formula for a usual parameter such as σ."""
    typed = {x.text for side in link.chain.sides[1:] for x in walk(side) if x.kind == "letter"}
    names = _written_names(link.left.node) | (typed - {"e", "pi", *link.page.scope.model_names, *MODEL_LETTERS})
    return bool(names - {*family.arrays.shapes, family.theta.text})


def _has_variable(side: Side, family: Family) -> bool:
    return any(variable.name in side.node.free for variable in family.modelled)


def _giving(goal: Link, links: Sequence[Link], values: Values) -> list[Link]:
    """The chains that give the goal's piece. Under a letter that names no piece, it must equal the key's."""
    named = [link for link in links if goal.piece and link.piece == goal.piece]
    own = [link for link in named if _entry(link) == _entry(goal) or "" in (_entry(link), _entry(goal))]
    unnamed = (x for x in links if not x.piece and (x.step.kind == "definition" or x.left.node == goal.left.node))
    others = unnamed if goal.piece else links
    chains = chains_of(own or [x for x in others if x.is_right and values.are_equal(x.right, goal.right)][:1])
    return [link for link in links if link.step.chain in chains]


def _shortfall(goal: Link, own: Sequence[Link], values: Values) -> str:
    """Why right chains may not be enough, if they may not."""
    family, entries = values.family, {_entry(link) for link in own}
    if any(link.step.is_definition and not values.are_equal(link.right, goal.right) for link in own):
        return "it is not the key's, and could not be checked"
    results = {link.step.chain: link.right for link in own}.values()
    is_whole = not goal.piece or _entry(goal) or "" in entries or len(entries) == len(family.parameters)
    if not is_whole or not any(link.right.operations - {"Pow"} <= goal.right.operations for link in own):
        return OTHER_FORM
    undefined = {name for side in results for name in _written_names(side.node) & side.node.free}
    undefined -= goal.page.scope.model_names
    usual = {*undefined, *(x.name for x in family.usual)} - _written_names(goal.right.node)
    if goal.piece == NORMALISER and all(_written_names(side.node) & usual for side in results):
        return "A is not given in terms of the natural parameter"
    return ""


def _entry(link: Link) -> str:
    """The 2 of T₂. It is empty for a whole piece."""
    return spelled(head.item.lower) if (head := link.chain.head) and link.page.family.parameters[1:] else ""


def _written_names(node: Node) -> frozenset[str]:
    """Without those inside the symbols that the student has defined."""
    return build.as_printed(node).free
