"""Derivations as values: a chain of equal expressions, each with the reason that leads to it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from symexp.family.family import Family, Parameter
from symexp.language import nodes as n
from symexp.language.build import ZERO, add, negate, transform
from symexp.language.nodes import Node
from symexp.numeric.bench import Bench

# A rule rewrites one node, or returns None. Its docstring is the reason that a sheet prints.
Rule = Callable[[Node, Family], Node | None]


class Claim(NamedTuple):
    """A relation, and where it is said to hold."""

    relation: n.Relation
    at_optimum: bool = False
    indices: tuple[n.Binder, ...] = ()  # Free names beyond the model's own, with their ranges.
    condition: Node | None = None
    on_edge: bool = False  # Whether it also holds where the optimum is at an end of a declared range.
    name: str = (
        ""  # Of the result that it gives, if it is a finished one. Several that are stacked have commas between.
    )
    fills: Parameter | None = None  # The function of the hidden variables whose posterior mean it names.

    @property
    def is_assignment(self) -> bool:
        """A name's definition or an algorithm's step, which is neither true nor false."""
        return self.relation.sign in (":=", "<-")


@dataclass(frozen=True)
class Step:
    result: Node
    reason: str
    at_optimum: bool = False
    formula: Node | None = None  # With which the reason ends, as a substitution does.


@dataclass(frozen=True)
class Derivation:
    row: str
    title: str
    start: Node
    steps: tuple[Step, ...] = ()
    indices: tuple[n.Binder, ...] = ()
    condition: Node | None = None
    is_general: bool = True  # Whether it is the same for every model whose variables have these roles.

    @property
    def result(self) -> Node:
        return self.steps[-1].result if self.steps else self.start

    @property
    def conclusion(self) -> n.Relation:
        return n.Relation(self.start, self.result)

    def claims(self) -> Iterator[Claim]:
        """Each step as a relation between its own two sides."""
        before = self.start
        for step in self.steps:
            yield Claim(n.Relation(before, step.result), step.at_optimum, self.indices, self.condition)
            before = step.result

    def then(self, result: Node, reason: str, at_optimum: bool = False) -> "Derivation":
        """One more step, unless it would change nothing."""
        return self if result == self.result else replace(self, steps=(*self.steps, Step(result, reason, at_optimum)))

    def confirmed(self, bench: Bench) -> Iterator["Derivation"]:
        """As a model's own working, without the lines that brute force cannot confirm. Nothing if the last is one."""
        kept = replace(self, steps=(), is_general=False)
        for step in self.steps:
            line = n.Relation(kept.result, step.result)
            if line.lhs != line.rhs and bench.confirms(line, self.indices, self.condition, step.at_optimum):
                kept = replace(kept, steps=(*kept.steps, step))
        if kept.steps and kept.result == self.result:
            yield kept

    def using(self, known: Sequence[n.Relation], reason: str) -> "Derivation":
        """One more step, which puts in the right side of each earlier result for its left."""
        facts = {fact.lhs: fact.rhs for fact in known}

        def put(node: Node) -> Node | None:
            if isinstance(node, n.Expectation) and node not in facts:  # Its distribution is a label, and stays.
                return replace(node, body=transform(node.body, put))
            return facts.get(node)

        return self.then(_tidy(transform(self.result, put)), reason)

    def rewritten(self, family: Family, rules: Sequence[Rule]) -> "Derivation":
        """Apply the first rule that fits, wherever it fits, and go on until none does."""
        for rule in rules:
            longer = self.then(_applied(rule, self.result, family), rule.__doc__ or "")
            if longer is not self:
                return longer.rewritten(family, rules)
        return self


def _applied(rule: Rule, node: Node, family: Family) -> Node:
    result = transform(node, lambda part: rule(part, family))
    return node if result is node else _tidy(result)


def _tidy(node: Node) -> Node:
    """Drop the zeros and the brackets around sums that a rewrite leaves behind."""
    match node := node.map(_tidy):
        case n.Add(terms) if any(isinstance(term, n.Add) or term == ZERO for term in terms):
            return add(*terms)
        case n.Neg(n.Add() | n.Neg() | n.Number() as operand):
            return negate(operand)
    return node
