"""A model as a graph: of its variables, or of their entries where that shows more."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from symexp.errors import OutOfReach
from symexp.family import neighbours
from symexp.inference.terms import Exponent
from symexp.language.names import name_latex
from symexp.numeric.instance import Sizes
from symexp.numeric.sizing import smaller
from symexp.render import document as d
from symexp.render.breaking import width
from symexp.symbolic.closed.context import Context

MOST_ACROSS, MOST_ON_A_RING = 5, 6  # Nodes, in the small box over a column. It has room for two rows.
Edges = list[tuple[int, int]]


class Dot(NamedTuple):
    label: str  # In LaTeX.
    role: str
    x: float
    y: float


def graph(declared: Sizes) -> d.Graph:
    """By entry if the entries of an array are joined, as a field's are, with as many of them as fit."""
    for sizes in smaller(declared):
        dots, edges = by_entry(sizes, 2 * MOST_ACROSS) or ([], [])
        if any(dots[a].label.split("_")[0] == dots[b].label.split("_")[0] for a, b in edges) and (
            places := _places(dots, edges)
        ):
            return d.Graph([(dot.label, dot.role, *place) for dot, place in zip(dots, places, strict=True)], edges)
    family = declared.family
    # A name too long for its node is cut short. The declaration above has it whole.
    labels = (name_latex(v.name if width(name_latex(v.name)) < 2.2 else v.name[:2]) for v in family.variables)
    nodes = zip(labels, family.variables, neighbours.ring(len(family.variables)), strict=True)
    return d.Graph([(label, variable.role, *place) for label, variable, place in nodes], neighbours.edges(family))


def _places(dots: list[Dot], edges: Edges) -> list[tuple[float, float]]:
    """Across and down, within 0..1. Nothing if they do not fit, or if an edge would run through a node."""
    across, up = np.array([dot[2:] for dot in dots]).T
    is_crossed = any(is_between(dots[a], other, dots[b]) for a, b in edges for other in dots)
    if is_crossed or np.ptp(across) >= MOST_ACROSS or len(set(up)) > 2:
        return neighbours.ring(len(dots)) if len(dots) <= MOST_ON_A_RING else []
    down = (up.max() - up) / np.ptp(up) if np.ptp(up) else up * 0 + 0.5
    return list(zip(((across - across.min()) / max(2, np.ptp(across))).tolist(), down.tolist(), strict=True))


def is_between(a: Dot, other: Dot, b: Dot) -> bool:
    detour = math.dist(a[2:], other[2:]) + math.dist(other[2:], b[2:]) - math.dist(a[2:], b[2:])
    return other not in (a, b) and detour < 0.02


def by_entry(sizes: Sizes, most: int) -> tuple[list[Dot], Edges] | None:
    """A row of nodes for each variable, or a grid for a matrix. None if the model is too large or too tangled."""
    family = sizes.family
    shapes = {variable: sizes.domains.shape(variable.domain) for variable in family.variables}
    if not family.is_concrete or not any(shapes.values()) or sum(map(math.prod, shapes.values())) > most:
        return None
    try:
        exponent = Exponent(sizes, Context(family), family.variables)
    except OutOfReach:
        return None
    dots, height = [], 0.0
    for variable, shape in shapes.items():
        columns = shape[-1] if shape else 1
        lines = math.prod(shape) // columns
        for position, place in enumerate(np.ndindex(shape)):
            label = name_latex(variable.name, indices="".join(str(index + 1) for index in place))
            x, y = position % columns - (columns - 1) / 2, height + lines - 1 - position // columns
            dots.append(Dot(label, variable.role, x, y))
        height += lines + 0.4
    joined = (zip(*(sites.tolist() for *_, sites in batch.sites), strict=True) for batch in exponent.batches)
    return dots, sorted({pair for terms in joined for term in terms for pair in combinations(sorted(set(term)), 2)})
