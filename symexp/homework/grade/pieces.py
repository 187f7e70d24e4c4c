"""Goals that name a piece of a standard form. They are read off, and a student's pieces may differ from the key's."""

from collections.abc import Sequence
from fractions import Fraction

from symexp.family.family import Family
from symexp.homework.grade.goals import Link, has_value_of
from symexp.homework.grade.routes import COPIED, OTHER_FORM, Doubt, Route, chains_of, sound_steps
from symexp.homework.judge.judge import Judge
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

PIECES = {n.Statistic: "statistic", n.BaseMeasure: "base", n.LogPartition: "log_partition"}
Piece = tuple[str, Node | None]  # Its key in the notation, and which entry of it if it is one.


def piece_of(node: Node, family: Family) -> Piece | None:
    letters = {getattr(family.notation, key): key for key in (*PIECES.values(), "parameter")}
    match node:
        case n.Index(array, (index,)):
            return (whole := piece_of(array, family)) and (whole[0], index)
        case n.Shorthand(head):
            return piece_of(head, family)
        case n.Name(name) | n.Unknown(name):
            letter, _, entry = name.partition("_")
            number = n.Number(Fraction(entry)) if entry.isdigit() and len(family.parameters) > 1 else None
            return (letters[letter], number) if letter in letters else None
    return (PIECES[type(node)], None) if type(node) in PIECES else None


def asks_for_pieces(goals: Sequence[Link], family: Family) -> bool:
    """A alone has to be derived. With h, T or the natural parameter, it is read off as they are."""
    return any((piece := piece_of(goal.left.node, family)) and piece[0] != "log_partition" for goal in goals)


def piece_route(goal: Link, links: Sequence[Link], judge: Judge, at_once: bool) -> Route:
    family = judge.family
    wanted = piece_of(goal.left.node, family)
    given = [(link, piece) for link in links if (piece := piece_of(link.left.node, family))]
    own = [
        link
        for link, piece in given
        if wanted and piece[0] == wanted[0] and (piece[1] == wanted[1] or not wanted[1] or not piece[1])
    ]
    # Under another letter, it is a definition, which the checker takes on trust. So it must equal the key's.
    renamed = [x for x in links if x.step.kind == "definition" and not piece_of(x.left.node, family)]
    own = (
        own
        or [
            link
            for link in (renamed if wanted else links)
            if link.is_right and has_value_of(link.right, goal.right, judge)
        ][:1]
    )
    if not own:
        worked = [link for link in links if link.gap or link in renamed]
        return Route(doubts=[Doubt("a piece of the standard form was not found", x.step) for x in worked[-1:]])
    chains = chains_of(own)
    whole = [link for link in links if link.step.chain in chains]
    if any(link.step.verdict != "right" for link in whole):
        return Route(chains, ended=True)
    entries = {piece[1] for link, piece in given if link in own}
    last = {link.step.chain: link for link in whole}.values()
    is_whole = not wanted or wanted[1] or None in entries or not entries or len(entries) == len(family.parameters)
    if not is_whole or not any(link.right.operations <= goal.right.operations for link in last):
        return Route(chains, 1, doubts=[Doubt(OTHER_FORM, whole[-1].step)])
    usual = {x.name for x in family.usual} - _written_names(goal.right.node)
    if wanted and wanted[0] == "log_partition" and all(_written_names(link.right.node) & usual for link in last):
        return Route(chains, 1, doubts=[Doubt("A is not given in terms of the natural parameter", whole[-1].step)])
    working = [x for x in links if x.step.chain not in chains_of(link for link, _ in given) and x not in renamed]
    if not (at_once or any(link.gap or not link.is_right for link in working)):
        return Route(chains, doubts=[Doubt(COPIED, own[0].step)])
    return Route(chains | chains_of(working), 1 + sound_steps(working), reached=True, ended=True)


def _written_names(node: Node) -> frozenset[str]:
    """Without those inside the symbols that the student has defined."""
    return build.as_printed(node).free
