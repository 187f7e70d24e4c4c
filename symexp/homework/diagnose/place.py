"""A part of a relation, as an edit sees it."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass

from symexp.family.family import Family
from symexp.language import nodes as n
from symexp.language.build import ZERO, add
from symexp.language.nodes import Node

# Edits leave the insides of these alone.
WHOLE = (n.Shorthand, n.Index, n.Datum, n.Probability, n.LogPartition, n.Statistic, n.BaseMeasure, n.Objective)


@dataclass(frozen=True)
class Place:
    """A part of a relation, and what an edit may want to know about its surroundings."""

    node: Node
    is_term: bool  # Whether it is a whole side, a term of a sum, or the body of an operator.
    bound: tuple[n.Binder, ...]
    relation: n.Relation
    family: Family
    count: n.Name  # The number of data.
    path: tuple[tuple[Node, int], ...]  # Each node above it, from the relation down, and which child leads here.

    @property
    def has_model(self) -> bool:
        """Whether a model was given. If not, `family` is only a stand-in."""
        return not self.family.theta.text.startswith("#")

    def replaced(self, new: Node) -> n.Relation:
        """The relation with something else in this place."""
        for parent, position in reversed(self.path):
            new = _tidy(parent.func(*parent.args[:position], new, *parent.args[position + 1 :]))
        assert isinstance(new, n.Relation)
        return new

    def in_context(self, new: Node) -> tuple[Node, Node]:
        """The part before and after a change. A number or a name comes with what it stands in, so it can be found."""
        parent, position = self.path[-1]
        if self.node.args or isinstance(parent, n.Relation | n.Sum | n.Product):
            return self.node, new
        return parent, _tidy(parent.func(*parent.args[:position], new, *parent.args[position + 1 :]))

    def value_of(self, variable: str) -> Node:
        """How this variable is written hereabouts."""
        rows = [binder.name for binder in self.bound if isinstance(binder.domain, n.Rows)]
        is_bound = (
            any(binder.name == variable for binder in self.bound) or self.family.by_name[variable].role == "hidden"
        )
        return n.Datum(variable, n.Name(rows[-1])) if rows and not is_bound else n.Name(variable)


Edit = Callable[[Place], Iterator[Node]]


def places(
    relation: n.Relation, family: Family, side: int, count: str = "", symbols: Container[Node] = ()
) -> list[Place]:
    """Those of one side, but none inside the symbols. The smallest repair is the deepest, so parts come first."""
    number = n.Name(count or family.notation.count)

    def within(place: Place) -> Iterator[Place]:
        node = place.node
        bound = place.bound + tuple(child for child in node.args if isinstance(child, n.Binder))
        for position, child in enumerate(() if isinstance(node, WHOLE) or node in symbols else node.args):
            is_fixed = child is getattr(node, "target", None) or (
                not child.has(n.Probability) and child is getattr(node, "distribution", None)
            )
            if not isinstance(child, n.Binder | n.Slot) and not is_fixed:
                holds_terms = isinstance(node, n.Add | n.Neg | n.Div | n.Call) or child is getattr(node, "body", None)
                is_term = holds_terms and not isinstance(child, n.Neg)
                path = (*place.path, (node, position))
                yield from within(Place(child, is_term, bound, relation, family, number, path))
        yield place

    return list(within(Place(relation.args[side], True, (), relation, family, number, ((relation, side),))))


def _tidy(node: Node) -> Node:
    if isinstance(node, n.Neg) and isinstance(node.operand, n.Neg):
        return node.operand.operand
    is_untidy = isinstance(node, n.Add) and any(isinstance(term, n.Add) or term == ZERO for term in node.args)
    return add(*node.args) if is_untidy else node


def is_call(node: Node, function: str) -> bool:
    return isinstance(node, n.Call) and node.function == function
