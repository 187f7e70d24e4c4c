"""A second opinion on a closed form, for a model too large or too oddly scaled for brute force to settle.

Variable elimination with quadrature uses none of the table's formulas, so it cannot share their mistakes.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from symexp.errors import Meaningless, OutOfReach
from symexp.family import definitions as define
from symexp.family.family import Variables
from symexp.inference.graph import Graph
from symexp.inference.rows import Rows
from symexp.inference.terms import Exponent
from symexp.numeric.algebra import Algebra, Scope
from symexp.numeric.instance import Instance, Sizes
from symexp.numeric.trials import natural_candidates
from symexp.symbolic.closed.forms import ClosedForm, ClosedForms
from symexp.symbolic.closed.values import margin, named_parameters, value_inside

SCALES = (1, 1e-3, 1e-6)  # Of the parameters that are tried.
POINTS = 4  # At each scale. So many must agree in all.
LARGEST = 1e8  # Past this, rounding could hide a wrong term of A.


@np.errstate(all="ignore")
def confirms(forms: ClosedForms, held: Variables, form: ClosedForm) -> bool:
    """Whether the formula has the sum's value at several points, and another value at none."""
    sizes, agreed = forms.bench.declared, 0
    if form.left:
        return False
    try:
        graph = Graph(Exponent(sizes, forms.context, define.others(forms.family, define.slots(held))), by_formula=False)
        for scale in SCALES:
            for theta, values in islice(_points(sizes, held, form, scale), POINTS):
                row = Rows({variable.name: values[variable.name].data[None] for variable in held}, np.ones(1))
                if not abs(summed := graph.each(theta, row)[0]) < LARGEST:
                    continue
                closed = value_inside(form, sizes, values)
                if closed is None or not abs(closed - summed) < 1e-6 + 1e-12 * abs(summed):
                    return False
                agreed += 1
    except (Meaningless, OutOfReach):
        return False
    return agreed >= POINTS


def _points(sizes: Sizes, held: Variables, form: ClosedForm, scale: float) -> Iterator[tuple[Any, Scope]]:
    """Random parameters and held variables, at which the formula claims to hold."""
    instance, algebra = replace(Instance(sizes), scale=scale), Algebra(sizes.constants)
    random = instance.random(f"second opinion at {scale}")
    (candidates,) = natural_candidates(instance, 60, random, signed=True).values()
    for candidate in sizes.layout.vector(candidates).data:
        # Among many parameters that must each be negative, random signs would never do.
        for theta in (candidate, -abs(candidate)):
            values = named_parameters(sizes, theta) | {v.name: sizes.draw(v.binder, (), random) for v in held}
            if margin(form, sizes, values) > 0 and (form.valid is None or algebra.value(form.valid, values).data):
                yield theta, values
                break
