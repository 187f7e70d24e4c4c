"""Sums over the data as products with the design matrix X, whose rows are the vectors that are conditioned on."""

from symexp.family.family import Family
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import sizes_of
from symexp.language.nodes import Node


def is_over_data(node: Node) -> bool:
    return isinstance(node, n.Sum) and isinstance(node.binders[0].domain, n.Rows)


def in_design_matrix(node: Node, family: Family) -> Node:
    """Σ xᵢxᵢᵀ is XᵀX and Σ yᵢxᵢ is Xᵀy. A weight goes between them, on a diagonal."""
    inputs = {
        v.name
        for v in family.conditioned
        if len(sizes_of(v.domain)) == 1 and family.spare(v.name.upper()) == v.name.upper() != v.name
    }

    def stacked(part: Node) -> Node | None:
        if not (isinstance(part, n.Sum) and is_over_data(part)) or part.condition:
            return None
        *scalars, last = build.factors_of(part.body)
        vectors = last.args if isinstance(last, n.Call) and last.function == "outer" else (*scalars[-1:], last)
        weights = scalars if isinstance(last, n.Call) else scalars[:-1]
        if len(weights) > 1 or None in (middle := [_column(weight) for weight in weights]):
            return None
        match vectors:
            case n.Datum(other), n.Datum(x) if x in inputs and (other == x or not family.arrays.shapes[other]):
                design, diagonal = n.Name(x.upper()), (build.call("diag", column) for column in middle if column)
                return n.Shorthand(
                    n.Mul((n.Transpose(design), *diagonal, design if other == x else n.Name(other))), part
                )
        return None

    return build.transform(node, stacked)


def _column(weight: Node) -> Node | None:
    """The vector over all the data, of which a weight is one entry."""
    match weight:
        case n.Datum(name) | n.Shorthand(n.Index(n.Name(name), (_,))):
            return n.Name(name)
        case n.Shorthand(n.Index(name, (_, *others))):
            return n.Index(name, tuple(others))
    return None
