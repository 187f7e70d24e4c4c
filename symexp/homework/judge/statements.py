"""What a step asserts, with "+ const" and ∝ spelled out as equations."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from symexp.homework.resolve.reader import CONSTANT, Reader
from symexp.homework.scope.usage import MATRIX_LETTERS
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

MODEL_NODES = (n.BaseMeasure, n.Statistic, n.LogPartition, n.Probability, n.Objective, n.Datum, n.DataExpectation)
DATA_NODES = (n.Datum, n.DataExpectation, n.Objective, n.Rows)


class Search(NamedTuple):
    """Where a statement is to be judged: where the formula is stationary in the unknowns, or else where it is 0."""

    formula: Node
    unknowns: tuple[str, ...]
    is_objective: bool = True
    has_multiplier: bool = False  # Whether it is a Lagrangian, which sees to its own constraint.


@dataclass(frozen=True)
class Statement:
    """A relation, and what is known of its free names.

    A domain that is a name means "as that name has". Any name that is not listed is arbitrary.
    """

    relation: n.Relation
    free: Mapping[str, Node]
    condition: Node | None = None
    matrices: frozenset[Node] = frozenset()
    count: str = ""  # The name for the number of data.
    search: Search | None = None
    dimensions: tuple[str, ...] = ()  # More letters to take for the length of the vectors.
    lengths: tuple[int, ...] = (3, 4, 2)  # For axes whose length nothing gives, in turn.
    as_numbers: bool = False  # Whether to take nothing for a vector that can be a number.

    @property
    def formulas(self) -> tuple[Node, ...]:
        """All that must be computed to judge it."""
        return self.relation, *filter(None, [self.condition, self.search and self.search.formula])

    @property
    def key(self) -> tuple[object, ...]:
        """The same for statements that are the same."""
        return tuple(frozenset(x.items()) if x is self.free else x for x in vars(self).values())

    @property
    def shows_arrays(self) -> bool:
        """Whether it would be a slip to hold only for numbers. People also write ηᵀy where y is one number."""
        parts = list(self.relation.walk())
        turned = {x.operand for x in parts if isinstance(x, n.Transpose)}
        is_inner = sum(isinstance(x, n.Mul) and isinstance(x.args[-2], n.Transpose) for x in parts)
        is_of_second_order = any(isinstance(x, n.Derivative) and x.body.has(n.Derivative) for x in parts)
        is_one_product = len(turned) == 1 and is_inner == sum(isinstance(x, n.Transpose) for x in parts)
        has_capital = any(isinstance(x, n.Name) and x.text.rpartition("~")[2] in MATRIX_LETTERS for x in turned)
        return bool(self.matrices or has_capital or (turned and (is_of_second_order or not is_one_product)))

    def about(self, relation: n.Relation) -> "Statement":
        return replace(self, relation=relation)

    def with_free(self, more: Mapping[str, Node]) -> "Statement":
        return replace(self, free={**self.free, **more})

    @staticmethod
    def of(relation: n.Relation, reader: Reader) -> "Statement":
        copies = {
            name: n.Array(n.Name(other), (reader.count,)) if is_data else n.Name(other)
            for name, (other, is_data) in reader.like.items()
        }
        own = {name: x for name, x in reader.domains.items() if name not in copies or isinstance(x, n.ParameterSpace)}
        ends = reader.usage.ends & relation.free - {reader.count.text}
        matrices = frozenset(reader.matrices)
        return Statement(relation, copies | own, None, matrices, reader.count.text, dimensions=tuple(sorted(ends)))


def has_data(node: Node) -> bool:
    return node.has(*DATA_NODES) or any(name.startswith("data~") for name in node.free)


def has_idle_derivative(node: Node) -> bool:
    """Whether something is differentiated that does not show the variable."""
    slopes = (x for x in node.walk() if isinstance(x, n.Derivative)) if node.has(n.Derivative) else ()
    return any(not x.target.free & x.body.free and not x.has(*MODEL_NODES) for x in slopes)


def without_constant(side: Node) -> Node:
    kept = [term for term in build.terms_of(side) if term not in (CONSTANT, n.Neg(CONSTANT))]
    return side if len(kept) == len(build.terms_of(side)) else build.add(*kept)


def up_to_a_constant(statement: Statement, varying: Collection[str], reader: Reader) -> Statement:
    """The two sides differ by the same amount at any two values of the names that vary."""
    sides = [without_constant(side) for side in statement.relation.args]
    (left, right), free = at_other_values(sides, varying, reader)
    relation = n.Relation(build.add(sides[0], right), build.add(left, sides[1]))
    return statement.about(relation).with_free(free)


def proportional(statement: Statement, varying: Collection[str], reader: Reader) -> Statement:
    """The ratio of the two sides is the same at any two values of the names that vary, and it is not 0."""
    sides = statement.relation.args
    others, free = at_other_values(sides, varying, reader)
    return statement.about(n.Relation(n.Div(*sides), n.Div(*others))).with_free(free)


def at_other_values(
    sides: Sequence[Node], names: Collection[str], reader: Reader
) -> tuple[list[Node], dict[str, Node]]:
    """The sides with those names changed, and the domains of their second values."""
    family, free, slots = reader.family, dict[str, Node](), []
    usual = {binder.name: binder.domain for binder in family.usual} if family else {}
    if family and usual and family.theta.text in names:
        names = {*usual, *names} - {family.theta.text}
    for name in sorted(names):
        other: Node = n.Name(f"{name}_other")
        if family and name in reader.scope.model_parameters and name not in usual:
            free[f"{family.theta.text}_other"] = n.ParameterSpace()
            other = n.Let((n.Slot(family.theta.text, n.Name(f"{family.theta.text}_other")),), n.Name(name))
        else:
            free[f"{name}_other"] = usual.get(name) or n.Name(name)
        slots.append(n.Slot(name, other))
    return [n.Let(tuple(slots), side) for side in sides], free
