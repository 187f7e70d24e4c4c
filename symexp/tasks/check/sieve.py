"""A rough look at plain algebra at one point, which rules out most repairs before they are properly tested."""

import math

import numpy as np

from symexp.language import nodes as n
from symexp.language.functions import FUNCTIONS
from symexp.language.nodes import Node
from symexp.numeric.compare import Outcome


class Sieve:
    """It never accepts anything: what it cannot rule out goes to the evaluator."""

    def __init__(self, failure: Outcome | None) -> None:
        values = failure.scope.items() if failure else ()
        self._known: dict[Node, float | None] = {
            n.Name(name): float(failure.at(value)) for name, value in values if failure and not value.shape
        }

    def rules_out(self, relation: n.Relation) -> bool:
        """Whether an equation plainly misses, or has no value, where the student's own failed."""
        left, right = map(self._value, relation.args)
        if relation.sign != "=" or left is None or right is None:
            return False
        return not abs(left - right) <= 1e-4 * max(1, abs(left), abs(right))

    def _value(self, node: Node) -> float | None:
        """None for anything but arithmetic on single numbers."""
        if node not in self._known:
            try:
                self._known[node] = self._computed(node)
            except (ArithmeticError, ValueError):
                self._known[node] = math.nan
        return self._known[node]

    def _computed(self, node: Node) -> float | None:
        if isinstance(node, n.Number):
            return float(node.value)
        values = [value for child in node.args if (value := self._value(child)) is not None]
        match node:
            case _ if len(values) < len(node.args):
                return None
            case n.Add():
                return sum(values)
            case n.Mul():
                return math.prod(values)
            case n.Neg():
                return -values[0]
            case n.Div():
                return values[0] / values[1]
            case n.Pow():
                return math.pow(*values)
            case n.Call("times"):
                return math.prod(values)
            case n.Call(function) if function in FUNCTIONS and isinstance(FUNCTIONS[function].value, np.ufunc):
                return getattr(math, function)(*values) if hasattr(math, function) else None
        return None
