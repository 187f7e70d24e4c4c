"""The questions that marking puts to the checker's judge. A class asks the same ones often, so answers are kept."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, permutations
from typing import Any, NamedTuple

import numpy as np

from symexp.homework.grade.routes.links import Link, Side
from symexp.homework.judge.benches import Benches
from symexp.homework.judge.judge import Judge
from symexp.homework.judge.statements import Statement, without_constant
from symexp.homework.resolve.reader import CONSTANT
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node


class Line(NamedTuple):
    """How one formula depends on another, where it is `scale` times the other plus a number."""

    scale: float
    is_exact: bool  # Whether that number is 0.


class Values:
    def __init__(self, benches: Benches) -> None:
        self._judge, self._remembered = Judge(benches), benches.remembered
        self.family = self._judge.family

    def are_equal(self, side: Side, wanted: Side, at_optimum: bool = False) -> bool:
        """Allowing for other letters as subscripts, and for a general entry of a vector."""
        context = replace(side.statement, free={**wanted.statement.free, **side.statement.free})
        pairs = self._aligned(side.node, wanted.node)
        return side.node == wanted.node or any(self._holds(n.Relation(*x), context, at_optimum) for x in pairs)

    def fails_somewhere(self, link: Link) -> bool:
        """Whether a right step is no identity: it holds only at the optimum, or in a case that the page names."""
        left, right, context = link.left.node, link.right.node, link.left.statement
        is_built_from_others = any(law.variables & (left.free | right.free) for law in link.page.scope.laws)
        if link.left.spelled_out == right or is_built_from_others:  # As x is from z, after x = μ + σz.
            return False
        if link.sign != "propto" and CONSTANT.text not in left.free | right.free:
            return self._holds(n.Relation(left, right, link.sign), context, False) is False
        law = next((x for x in link.left.written if isinstance(x, n.Probability)), None)
        if law is None or not law.given:
            return False
        left, right = without_constant(left), without_constant(right)
        ratio = n.Div(left, right) if link.sign == "propto" else build.subtract(left, right)
        # It may be meant in what stands before the bar, or as a likelihood is, in what stands after it.
        meant = ([x.value.text for x in slots if isinstance(x.value, n.Name)] for slots in (law.of, law.given))
        options = [*meant, [x.name for x in self.family.usual]]
        return bool(options[0]) and all(self.varies(ratio, names, context) for names in options if names)

    def varies(self, formula: Node, names: Sequence[str], context: Statement) -> bool | None:
        """Whether it changes with those names. None if that cannot be told."""
        slots = tuple(n.Slot(x, n.Name(f"{x}_other")) for x in names)
        context = context.with_free({f"{x}_other": n.Name(x) for x in names})
        is_constant = self._holds(n.Relation(formula, n.Let(slots, formula)), context, False)
        return None if is_constant is None else not is_constant

    def holds(self, relation: n.Relation, context: Statement) -> bool | None:
        """Whether it holds everywhere. None if that cannot be told."""
        return self._holds(relation, context, False)

    def line(self, formula: Node, other: Node, context: Statement) -> Line | None:
        """None unless the formula is a multiple of the other, plus a number."""
        statements = (_plain(n.Relation(*pair), context) for pair in self._aligned(formula, other))
        lines = (self._remembered(("line", x.key), partial(self._line, x)) for x in statements)
        return next(filter(None, lines), None)

    def _line(self, statement: Statement) -> Line | None:
        outcome = self._judge.test(statement).outcome
        return _fitted(*(x.primal for x in outcome.sides)) if outcome and outcome.sides else None

    def _holds(self, relation: n.Relation, context: Statement, at_optimum: bool) -> bool | None:
        judge, statement = self._judge, _plain(relation, context)

        def test() -> bool | None:
            found = judge.test(statement, True, quick=True) if at_optimum else judge.test_anywhere(statement, True)[0]
            return found.holds

        return self._remembered((at_optimum, statement.key), test)

    def _aligned(self, own: Node, other: Node) -> Iterator[tuple[Node, Node]]:
        """The two, with their general subscripts matched up in each possible way."""
        ours, theirs = self._subscripts(own), self._subscripts(other)
        if set(ours) <= other.free:
            yield own, other
        for order in islice(permutations(map(n.Name, ours or theirs)), 6 * bool(ours or theirs)):
            if len(ours) == len(theirs):
                yield own, build.substitute(other, dict(zip(theirs, order, strict=True)))
            elif not theirs:
                yield own, n.Index(other, order)
            elif not ours:
                yield n.Index(own, order), other

    def _subscripts(self, node: Node) -> list[str]:
        if not node.has(n.Index):
            return []
        written = {
            x.text for part in node.walk() if isinstance(part, n.Index) for x in part.indices if type(x) is n.Name
        }
        return sorted(written & node.free - {*self.family.by_name, *self.family.constants})


def _plain(relation: n.Relation, context: Statement) -> Statement:
    return replace(context, relation=relation, condition=None, search=None)


@np.errstate(all="ignore")
def _fitted(ours: Any, theirs: Any) -> Line | None:
    try:
        ours, theirs = map(np.ravel, np.broadcast_arrays(ours, theirs))
    except ValueError:
        return None
    ours, theirs = (x[np.isfinite(ours + theirs)] for x in (ours, theirs))
    if len(np.unique(theirs)) < 3:
        return None
    scale, shift = np.polyfit(theirs, ours, 1)
    slack = 1e-7 * abs(ours).max()
    fits = abs(scale * theirs + shift - ours).max() <= slack < np.ptp(ours)
    return Line(float(scale), bool(abs(shift) <= slack)) if fits else None
