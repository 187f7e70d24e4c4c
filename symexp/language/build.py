"""Small tools to build and take apart formulas."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction

from symexp.language import nodes as n
from symexp.language.nodes import Node


def number(value: int | Fraction) -> Node:
    return n.Neg(n.Number(Fraction(-value))) if value < 0 else n.Number(Fraction(value))


ZERO, ONE, TWO = number(0), number(1), number(2)
INFINITY = n.Constant("oo")
REAL = n.Interval(n.Neg(INFINITY), INFINITY)
POSITIVE = n.Interval(ZERO, INFINITY)
BINARY = n.Finite((ZERO, ONE))
_ZEROS = (ZERO, n.Neg(ZERO))


def terms_of(node: Node) -> tuple[Node, ...]:
    return node.terms if isinstance(node, n.Add) else (node,)


def factors_of(node: Node) -> tuple[Node, ...]:
    return node.factors if isinstance(node, n.Mul) else (node,)


def add(*terms: Node) -> Node:
    """A flat sum without zeros."""
    kept = tuple(term for group in terms for term in terms_of(group) if term not in _ZEROS)
    return n.Add(kept) if len(kept) > 1 else kept[0] if kept else ZERO


def multiply(*factors: Node) -> Node:
    """A flat product without ones."""
    kept = tuple(factor for group in factors for factor in factors_of(group) if factor != ONE)
    return n.Mul(kept) if len(kept) > 1 else kept[0] if kept else ONE


def negate(node: Node) -> Node:
    """Each term with the other sign."""
    return add(*(term.operand if isinstance(term, n.Neg) else n.Neg(term) for term in terms_of(node)))


def subtract(left: Node, right: Node) -> Node:
    return add(left, negate(right))


def positive_first(node: Node) -> Node:
    """The same sum, with the terms that are taken away at its end."""
    return add(*sorted(terms_of(node), key=lambda term: isinstance(term, n.Neg)))


def termwise(change: Callable[[Node], Node], node: Node) -> Node:
    """Apply a linear operation to each term of a sum, leaving the signs outside."""
    return add(*(negate(change(t.operand)) if isinstance(t, n.Neg) else change(t) for t in terms_of(node)))


def call(function: str, *arguments: Node) -> Node:
    return n.Call(function, arguments)


def log(node: Node) -> Node:
    return ZERO if node == ONE else n.Call("log", (node,))


def exp(node: Node) -> Node:
    return n.Call("exp", (node,))


def both(left: Node | None, right: Node | None) -> Node | None:
    """The condition that two optional conditions hold."""
    return right if left is None else left if right is None else n.Compare("and", left, right)


def total(binders: Iterable[n.Binder], body: Node, condition: Node | None = None) -> Node:
    """A sum, or just its body when there is nothing to sum over."""
    binders = tuple(binders)
    return n.Sum(binders, body, condition) if binders else body


def derivative(body: Node, target: Node, order: int) -> Node:
    return n.Derivative(derivative(body, target, order - 1), target) if order else body


def entry(name: str, indices: Iterable[str]) -> Node:
    """`W[i,j]`, or the name alone when there is no index."""
    names = tuple(map(n.Name, indices))
    return n.Index(n.Name(name), names) if names else n.Name(name)


def unused(name: str, taken: Container[str]) -> str:
    """The name, with as many primes as it takes to be new."""
    while name in taken:
        name += "'"
    return name


def transform(node: Node, change: Callable[[Node], Node | None]) -> Node:
    """Change the outermost parts that `change` accepts."""
    changed = change(node)
    return node.map(lambda child: transform(child, change)) if changed is None else changed


def as_printed(node: Node) -> Node:
    """With each defined symbol as itself, and not as what it is worth."""
    return transform(node, lambda part: part.head if isinstance(part, n.Shorthand) else None)


def substitute(node: Node, values: Mapping[str, Node]) -> Node:
    """Replace free names, and rename any bound name that would capture a replacement."""
    values = {name: value for name, value in values.items() if name in node.free}
    match node:
        case _ if not values:
            return node
        case n.Name(text):
            return values[text]
        case n.Let(slots, body):
            return substitute(substitute(body, {slot.variable: slot.value for slot in slots}), values)
    incoming = frozenset().union(*(value.free for value in values.values()))
    for name in incoming.intersection(node.bound):
        node = _rename_bound(node, name, unused(name, incoming | node.free | set(node.bound)))
    return node.map(lambda child: substitute(child, values))


def _rename_bound(node: Node, old: str, new: str) -> Node:
    def renamed(child: Node) -> Node:
        child = substitute(child, {old: n.Name(new)})
        return replace(child, name=new) if isinstance(child, n.Binder) and child.name == old else child

    return node.map(renamed)
