"""Steps such as θ̂ = argmax L, or argmax f = argmin g. They hold if the two sides rise and fall together."""

from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

from symexp.homework.judge.judge import Finding, Judge
from symexp.homework.judge.links import Attempt, Link
from symexp.homework.judge.statements import Statement, at_other_values, without_constant
from symexp.homework.resolve import arithmetic, joint, objectives
from symexp.homework.resolve.reader import Reader
from symexp.homework.resolve.readings import Reading, readings
from symexp.homework.scope.scope import Objective
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Items, Unread, split
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import split_name
from symexp.language.nodes import Node

UNCLEAR = "symexp cannot tell that the two sides have the same maximiser"


class Maximiser(NamedTuple):
    letters: frozenset[str]
    body: Items
    is_least: bool


def has_maximiser(side: Items) -> bool:
    return bool(side) and side[0].kind == "word" and side[0].text.lower() in ("arg", "argmax", "argmin")


def _maximiser(side: Items) -> Maximiser | None:
    if not has_maximiser(side):
        return None
    count = 2 if side[0].text.lower() == "arg" else 1
    over = [part[0].text for word in side[:count] for part in split(word.lower, ",") if part]
    return (
        Maximiser(frozenset(over), side[count:], "min" in side[count - 1 :][0].text.lower()) if side[count:] else None
    )


def attempt(link: Link, judge: Judge) -> tuple[Attempt, Objective | None]:
    """Also gives the objective that the step sets up, if it names its maximiser."""
    left, right = map(_maximiser, link.sides)
    known = left or right
    if (
        link.sign != "="
        or not known
        or not all(x or forms.only(side) for x, side in zip((left, right), link.sides, strict=True))
    ):
        return Attempt(None, None, Finding(None), Unread(UNCLEAR)), None
    named = [] if left and right else link.sides[bool(left)]
    letters = known.letters or frozenset(x.text for x in named) or link.scope.parameters

    def recipe(reader: Reader) -> list[Node]:
        with reader.within({(joint.UNNORMALISED, ""): build.ONE}):
            bodies = [_to_maximise(reader, x) for x in (left, right) if x]
        if named and reader.scope.is_given:
            arithmetic.expression(reader, named)
            if not reader.stages:
                raise Unread("symexp can compare a maximiser only with the estimate or with another maximiser")
            bodies.append(objectives.quantity(reader, objectives.TOTAL))
        return bodies

    reason = Unread(UNCLEAR)
    for found in islice(readings(recipe, link.scope, [x.body for x in (left, right) if x]), 6):
        if not isinstance(found, Reading):
            reason = found if isinstance(found, Unread) else reason
        elif len(found.nodes) == 1:
            return Attempt(_shown(found, link), None, Finding(True)), Objective(known.body, letters)
        elif not found.reader.is_unusual and (statement := _rise_together(found, letters, judge)):
            return Attempt(_shown(found, link), None if named and not link.position else statement, Finding(True)), None
    return Attempt(None, None, Finding(None), reason), Objective(
        known.body, letters
    ) if named and not link.scope.is_given else None


def _to_maximise(reader: Reader, maximiser: Maximiser) -> Node:
    body = without_constant(arithmetic.expression(reader, maximiser.body))
    return n.Neg(body) if maximiser.is_least else body


def _shown(found: Reading, link: Link) -> Reading:
    """With each side as it was written."""
    sides = [n.Name(f"side~{number}") for number in (1, 2)]
    found.reader.symbols |= {name: [side] for name, side in zip(sides, link.sides, strict=True)}
    found.reader.sides = link.sides
    return Reading(tuple(sides), found.reader)


def _rise_together(reading: Reading, letters: frozenset[str], judge: Judge) -> Statement | None:
    """One, or its logarithm, is a positive multiple of the other plus a constant."""
    reader, scope = reading.reader, reading.reader.scope
    present = reading.nodes[0].free | reading.nodes[1].free | scope.model_parameters
    names = {x for x in present if "~" not in x and split_name(x)[1] in {scope.aliases.get(y, y) for y in letters}}
    for logs in product((False, True), repeat=2) if names else ():
        pair = [build.log(node) if is_logged else node for node, is_logged in zip(reading.nodes, logs, strict=True)]
        moved, free = at_other_values(pair, names, reader)
        ratio = n.Div(*(build.subtract(a, b) for a, b in zip(moved, pair, strict=True)))
        base = Statement.of(n.Relation(ratio, build.ZERO, ">"), reader)
        base = replace(base, free={**base.free, **free})
        # The ratio of the two changes is the same from a third point.
        third = {name: n.Name(f"{name}_third") for name in free}
        again = n.Let(tuple(n.Slot(name, value) for name, value in third.items()), ratio)
        same = replace(
            base,
            relation=n.Relation(ratio, again),
            free={**base.free, **{x.text: free[name] for name, x in third.items()}},
        )
        if judge.test(same).holds and judge.test(base).holds:
            return same
    return None
