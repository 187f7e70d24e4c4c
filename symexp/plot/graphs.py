"""A model as an undirected graph."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch, Rectangle

from symexp.family import neighbours
from symexp.family.family import ROLES, Family
from symexp.language.names import name_latex
from symexp.model import Model
from symexp.plot.axes import axes
from symexp.render.unicode_math import unicode_math
from symexp.tasks.sheet.graphs import Dot, Edges, by_entry, is_between

MOST_NODES, RADIUS, SHADE = 40, 0.3, "#d0d5db"


def graph(model: Model, unrolled: bool = True, ax: Axes | None = None) -> Axes:
    """Variables are joined where they share a statistic. Hidden ones are white, and conditioned ones are square.

    With `unrolled`, a small model has a node for each entry of an array.
    """
    dots, edges = (unrolled and by_entry(model._sizes, MOST_NODES)) or _by_variable(model._family)
    ax = axes(ax, title=textwrap.fill(model.title, 30), aspect="equal")
    for a, b in ((dots[first], dots[second]) for first, second in edges):
        bend = -0.35 if any(is_between(a, other, b) for other in dots) else 0
        line = FancyArrowPatch(a[2:], b[2:], arrowstyle="-", connectionstyle=f"arc3,rad={bend}", color="#555", lw=0.8)
        ax.add_patch(line)
    for latex, role, x, y in dots:
        label = unicode_math(latex)
        square = Rectangle((x - RADIUS, y - RADIUS), 2 * RADIUS, 2 * RADIUS)
        shape = square if role == "conditioned" else Circle((x, y), RADIUS)
        shape.set(facecolor=_fill(role), edgecolor="black", zorder=2)
        ax.add_patch(shape)
        ax.text(
            x, y, label, ha="center", va="center", color="black", size=min(11 if len(dots) < 13 else 8, 70 / len(label))
        )
    keys = [
        Line2D([], [], ls="", marker="s" if role == "conditioned" else "o", mfc=_fill(role), mec="black", label=role)
        for role in ROLES
        if model._family.having(role)
    ]
    ax.legend(
        handles=keys,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=3,
        frameon=False,
        columnspacing=0.3,
        handletextpad=0,
        fontsize=9,
    )
    across, up = [dot.x for dot in dots], [dot.y for dot in dots]
    # A small graph gets a frame of one size, so that several side by side have nodes of one size.
    side, top = max(0.7, (3 - np.ptp(across)) / 2), max(0.8, 2 - np.ptp(up))
    ax.set(xlim=(min(across) - side, max(across) + side), ylim=(min(up) - 0.5, max(up) + top))
    ax.set_axis_off()
    return ax


def _fill(role: str) -> str:
    return "white" if role == "hidden" else SHADE


def _by_variable(family: Family) -> tuple[list[Dot], Edges]:
    places = zip(family.variables, neighbours.ring(len(family.variables)), strict=True)
    scale = max(1, len(family.variables) / 5)
    dots = [Dot(name_latex(v.name), v.role, 2.2 * scale * x, -1.2 * scale * y) for v, (x, y) in places]
    return dots, neighbours.edges(family)
