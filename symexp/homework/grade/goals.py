"""A relation that a question asks for, and what in an answer counts as each of its sides."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, permutations

from symexp.family.family import Family
from symexp.homework.grade import shapes as s
from symexp.homework.judge.judge import Judge
from symexp.homework.judge.statements import Statement
from symexp.homework.step import Step
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

# What still has to be worked out, unless the goal has it too.
SYMBOLS = {"Probability", "LogPartition", "Statistic", "BaseMeasure"}
OPERATIONS = {"Derivative", "Sum", "Product", "Objective", *SYMBOLS}
ABOUT_DATA = {"Objective", "Datum"}
INVERSES = {"log": "exp", "exp": "log"}


@dataclass(frozen=True)
class Side:
    node: Node
    free: Mapping[str, Node]
    shape: s.Shape

    @cached_property
    def atoms(self) -> list[s.Atom]:
        return list(s.atoms(self.shape))

    @cached_property
    def outer_atoms(self) -> set[s.Atom]:
        return {atom for term, _ in self.shape for atom, _ in term}

    @cached_property
    def operations(self) -> set[str]:
        return set(filter(None, map(_operation, self.atoms)))

    @property
    def is_derivative(self) -> bool:
        """Whether every term of it is still to be differentiated."""
        return bool(self.shape) and all(any(x.kind == "Derivative" for x, _ in term) for term, _ in self.shape)

    @property
    def is_about_data(self) -> bool:
        return any(atom.kind in ABOUT_DATA for atom in self.atoms)

    @property
    def spelled_out(self) -> Node:
        node = self.node
        while isinstance(node, n.Shorthand):
            node = node.body
        return node

    def is_as_simple_as(self, other: Side) -> bool:
        return self.operations <= other.operations and len(self.atoms) <= 2 * len(other.atoms) + 1


@dataclass(frozen=True, eq=False)
class Link:
    """A step that could be read, with its two sides."""

    step: Step
    left: Side
    right: Side
    sign: str

    @staticmethod
    def of(step: Step, family: Family) -> Link | None:
        if step.statement is None:
            return None
        relation, free = step.statement.relation, step.statement.free
        left, right = (Side(node, free, s.shape_of(node, family.notation.count)) for node in relation.args)
        return Link(step, left, right, relation.sign)

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.left, self.right

    @property
    def both_ways(self) -> tuple[tuple[Side, Side], ...]:
        return self.sides, self.sides[::-1]

    @cached_property
    def gap(self) -> s.Shape:
        """The greater side less the lesser."""
        first, second = self.sides[::-1] if self.sign.startswith(("<", "prec")) else self.sides
        return s.minus(first.shape, second.shape)

    @property
    def is_right(self) -> bool:
        return self.step.verdict == "right"

    @property
    def is_wrong(self) -> bool:
        return self.step.verdict == "wrong"


def _operation(atom: s.Atom) -> str | None:
    if atom.kind in INVERSES and [x.kind for term, _ in atom.parts[0] for x, _ in term] == [INVERSES[atom.kind]]:
        return "Inverse"
    if atom.kind == "Pow" and s.names_in(atom.parts[1]):  # A standard form has exp(x log λ) for λˣ.
        return "Pow"
    return atom.kind if atom.kind in OPERATIONS else None


def goal_of(chain: Sequence[Link]) -> Link:
    """What a chain of the author's says from end to end. It is at the optimum if any step is."""
    sign = next((link.sign for link in chain if link.sign != "="), "=")
    step = next((link.step for link in chain if link.step.kind == "optimum"), chain[0].step)
    return Link(step, chain[0].left, chain[-1].right, sign)


def scalings(goal: Link, family: Family) -> Iterator[Link]:
    """The goal, and if it is about L, the same for a student whose objective is a total or a loss."""
    yield goal
    if "Objective" in goal.left.operations and goal.sign == "=":
        for factor in objective_factors(family)[1:]:
            left, right = (
                Side(node := n.Mul((factor, side.node)), side.free, s.shape_of(node, family.notation.count))
                for side in goal.sides
            )
            yield replace(goal, left=left, right=right)


def objective_factors(family: Family) -> list[Node]:
    count = n.Name(family.notation.count)
    other = n.Div(build.ONE, count) if family.notation.total else count
    return [build.ONE, other, n.Neg(build.ONE), n.Neg(other)]


def has_value_of(side: Side, wanted: Side, judge: Judge, at_optimum: bool = False) -> bool:
    """Whether they are equal, allowing for other letters as subscripts, and for a general entry of a vector."""
    if side.node == wanted.node:
        return True
    own, theirs = _subscripts(side, judge.family), _subscripts(wanted, judge.family)
    options = [wanted.node]
    if own:
        for order in islice(permutations(map(n.Name, own)), 6):
            if len(own) == len(theirs):
                options.append(build.substitute(wanted.node, dict(zip(theirs, order, strict=True))))
            elif not theirs:
                options.append(n.Index(wanted.node, order))
    if theirs and not own:
        options.append(n.Tabulated(tuple(n.Binder(name, wanted.free[name]) for name in theirs), wanted.node))
    statements = (Statement(n.Relation(side.node, x), {**wanted.free, **side.free}) for x in dict.fromkeys(options))
    findings = (
        judge.test(x, True, quick=True) if at_optimum else judge.test_anywhere(x, quick=True)[0] for x in statements
    )
    return any(finding.holds for finding in findings)


def _subscripts(side: Side, family: Family) -> list[str]:
    return sorted(x for x in side.node.free if isinstance(side.free.get(x), n.Range) and x not in family.by_name)
