"""A line that follows from the equation or inequality before it, whatever their symbols mean."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice

from symexp.homework.judge.alone import with_dependence
from symexp.homework.judge.coarse import on_few_points
from symexp.homework.judge.judge import Judge
from symexp.homework.judge.links import Attempt, Link, read
from symexp.homework.judge.searches import at_a_root
from symexp.homework.judge.statements import Statement
from symexp.homework.resolve import arithmetic, derivatives
from symexp.homework.resolve.reader import Reader
from symexp.homework.resolve.readings import Reading
from symexp.homework.scope.symbols import OPTIMA, STAGES, symbol_of
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Items, letters_in, spelled, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.language.signs import BOUNDS, GREATER, STRICT

MOST_ROOTS = 4
Moves = Iterator[tuple[Node, Node]]  # Pairs that are equal, if one relation is a rearrangement of another.


def solved_from(before: Chain, link: Link, judge: Judge) -> Attempt | None:
    """An attempt that holds, if the link is true at a root of that chain's equation."""
    if link.position or not all(link.sides):
        return None
    if before.equated and any(map(forms.differentiation, walk(link.sides[0]))):
        return None  # After μ = x̄, a slope in x is not one with μ held at its root.
    if link.sign in BOUNDS:
        return _from_a_bound(before, link, judge)
    if link.sign != "=" or not (equation := _equation_in(before, link)):
        return None
    sides = _without_its_hat(link, equation)
    own, known = letters_in([*sides[0], *sides[1]]), letters_in([*equation[0], *equation[1]])
    is_the_same = [*map(spelled, sides)] == [*map(spelled, equation)]  # To say a thing again does not bear it out.
    if is_the_same or not own or not own - v.FUNCTIONS.keys() <= known | {link.scope.usage.count, "e"}:
        return None
    scope = replace(link.scope.alone([*sides, *filter(None, equation)]), premise=equation)
    alone = replace(link, scope=scope, restated=sides)
    has_integral = any(item.is_symbol("int") for side in (*sides, *equation) for item in side)  # Too slow to search.
    roots = islice(at_a_root(alone, judge), 0 if has_integral else MOST_ROOTS)
    for attempt in chain(_rearranged(alone, equation, judge), roots):
        is_idle = attempt.finding.outcome and attempt.finding.outcome.vanishes and not link.has_zero
        if attempt.settles and not is_idle:
            return attempt._replace(given=(before.signs[-1].line,))
    return None


def _from_a_bound(before: Chain, link: Link, judge: Judge) -> Attempt | None:
    """As the lines do that lead to a decision boundary."""
    signs = [sign.text for sign in before.signs]
    if len(signs) != 1 or signs[0] not in BOUNDS or not all(before.sides):
        return None
    earlier = (before.sides[0], before.sides[1])[:: 1 if (signs[0] in GREATER) == (link.sign in GREATER) else -1]
    is_stronger = link.sign in STRICT and signs[0] not in STRICT
    if is_stronger or [*map(spelled, earlier)] == [*map(spelled, link.sides)]:
        return None
    alone = replace(link, scope=link.scope.alone([*link.sides, *earlier]))
    found = _rearranged(alone, (earlier[0], earlier[1]), judge, _keeping_order)
    return next((x._replace(given=(before.signs[0].line,)) for x in found if x.settles), None)


def _keeping_equality(a: Node, b: Node, c: Node, d: Node) -> Moves:
    """Terms or factors may cross the sign, and a logarithm be taken or undone."""
    yield from ((build.subtract(a, b), build.subtract(x, y)) for x, y in ((c, d), (d, c)))
    if build.ZERO not in (a, b, c, d):
        yield from ((n.Div(a, b), n.Div(c, d)), (n.Div(a, b), n.Div(d, c)))
        yield from ((n.Div(a, b), build.exp(build.subtract(c, d))), (build.exp(build.subtract(a, b)), n.Div(c, d)))


def _keeping_order(a: Node, b: Node, c: Node, d: Node) -> Moves:
    """Terms may cross the sign, both sides be doubled or halved, and a logarithm be taken or undone."""
    gap, earlier = build.subtract(a, b), build.subtract(c, d)
    yield from ((gap, earlier), (gap, n.Mul((build.TWO, earlier))), (n.Mul((build.TWO, gap)), earlier))
    if build.ZERO not in (a, b, c, d):
        logs = [build.subtract(build.log(x), build.log(y)) for x, y in ((a, b), (c, d))]
        yield from ((gap, logs[1]), (logs[0], earlier))


def _rearranged(
    link: Link, equation: tuple[Items, Items], judge: Judge, moves: Callable[..., Moves] = _keeping_equality
) -> Iterator[Attempt]:
    """That one of the moves turns the earlier relation into this one. It needs no unknown to solve for."""

    def earlier(reader: Reader) -> list[Node]:
        return [arithmetic.expression(reader, side) if side else build.ZERO for side in equation]

    for reading in islice(read(link, earlier, [*filter(None, equation)]), 2):
        if not isinstance(reading, Reading) or reading.reader.is_unusual:
            continue
        for move in moves(*reading.nodes):
            statement = Statement.of(n.Relation(*move), reading.reader)
            statement = with_dependence(on_few_points(statement) or statement, link.scope.wider or link.scope)
            if (finding := judge.test(statement, quick=True)).holds is None:
                break
            yield Attempt(reading, statement, finding)


def _equation_in(before: Chain, link: Link) -> tuple[Items, Items] | None:
    """Its two ends. Of a derivative that was worked out, the formula and 0, if the link can be setting it to that."""
    if not all(before.sides) or any(sign.text not in ("=", ":=") for sign in before.signs):
        return None
    sides = [side for side in before.sides if spelled(side) != "0"]
    if len(sides) < len(before.sides):
        return (sides[-1], ()) if sides else None
    if derivatives.starts_with_one(sides[0]):
        is_set = link.has_zero or link.is_cued or link.chain.implied or forms.only(link.sides[0])
        return (sides[-1], ()) if is_set else None
    return sides[0], sides[-1]


def _without_its_hat(link: Link, equation: tuple[Items, Items]) -> tuple[Items, Items]:
    """The root of an equation in θ is often called θ̂."""
    (left, right), item = link.sides, forms.only(link.sides[0])
    if not item or item.spelling in _spellings(equation):
        return left, right
    symbol = symbol_of(item, link.scope)
    if symbol.stage not in OPTIMA and item.accent != "hat":
        return left, right
    lower = [] if spelled(item.lower).lower() in STAGES else item.lower
    return [replace(item, accent="", lower=lower, upper=list(symbol.power))], right


def _spellings(equation: tuple[Items, Items]) -> Iterator[str]:
    return (item.spelling for side in equation for item in walk(side))
