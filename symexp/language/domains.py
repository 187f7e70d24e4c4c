"""Questions about a domain that need no numbers."""

from symexp.language import nodes as n
from symexp.language.build import INFINITY, ONE, REAL, ZERO
from symexp.language.nodes import Node

SPELLINGS = {
    n.Range: "{0}..{1}", n.Interval: "({0}, {1})", n.Simplex: "simplex^{0}", n.Sphere: "sphere^{0}",
    n.PosDef: "posdef({0})", n.Counts: "counts({0})^{1}", n.Neg: "-{0}", n.Add: "{all}", n.Div: "{0}/{1}",
}  # fmt: skip


def sizes_of(domain: Node) -> tuple[Node, ...]:
    """The shape of one value: empty for a scalar."""
    match domain:
        case n.Array(element, sizes):
            return sizes + sizes_of(element)
        case n.Simplex(size) | n.Counts(_, size) | n.Sphere(size):
            return (size,)
        case n.PosDef(size):
            return size, size
    return ()


def element_of(domain: Node) -> Node:
    """The domain of one entry."""
    match domain:
        case n.Array(element):
            return element_of(element)
        case n.Simplex():
            return n.Interval(ZERO, ONE)
        case n.Counts(total):
            return n.Range(ZERO, total)
        case n.Sphere():
            return n.Interval(n.Neg(ONE), ONE)
        case n.PosDef():
            return REAL
    return domain


def unit_of(domain: Node) -> Node:
    """What an array is made of: single numbers, or vectors or matrices whose entries constrain one another."""
    return domain.element if isinstance(domain, n.Array) else domain


def is_joint(domain: Node) -> bool:
    """Whether its entries constrain one another."""
    return isinstance(unit_of(domain), n.Simplex | n.Counts | n.Sphere | n.PosDef)


def array_of(unit: Node, sizes: tuple[Node, ...]) -> Node:
    if isinstance(unit, n.Array):
        return n.Array(unit.element, sizes + unit.sizes)
    return n.Array(unit, sizes) if sizes else unit


def plain_text(node: Node) -> str:
    """A domain or a size as a model file has it, for a message."""
    parts = [plain_text(part) for part in node.args]
    match node:
        case n.Name(text) | n.Label(text) | n.Constant(text):
            return text
        case n.Number(value):
            return str(value)
        case n.Array(_, sizes):
            base = f"({parts[0]})" if isinstance(node.element, n.Range) or "^" in parts[0] else parts[0]
            return f"{base}^({', '.join(parts[1:])})" if sizes[1:] else f"{base}^{parts[1]}"
        case n.Finite():
            return "{" + ", ".join(parts) + "}"
    return (
        "real"
        if node == REAL
        else SPELLINGS.get(type(node), "...").format(*parts, all=" + ".join(parts)).replace("+ -", "- ")
    )


def is_continuous(domain: Node) -> bool:
    return isinstance(element_of(domain), n.Interval)


def is_finite(domain: Node) -> bool:
    """Whether it has finitely many values, as an abstract domain is taken to."""
    element = element_of(domain)
    return not isinstance(element, n.Interval) and INFINITY not in element.walk()


def is_abstract(domain: Node) -> bool:
    return isinstance(element_of(domain), n.Abstract)
