"""A closed form as a number, also where floating point fails it, and on the edge of its parameter space."""

from fractions import Fraction

import numpy as np
import sympy as sp

from symexp.language import nodes as n
from symexp.language.domains import is_continuous
from symexp.numeric.algebra import Algebra, Scope
from symexp.numeric.instance import Instance, Sizes
from symexp.numeric.tensor import Tensor
from symexp.numeric.trials import natural_candidates
from symexp.symbolic.closed.context import Expr
from symexp.symbolic.closed.forms import ClosedForm, ClosedForms
from symexp.symbolic.precise import settled_value

APPROACH = (12, 24, 36)  # An edge is approached to within 10 to the minus these.
FAR = (40, 80)  # A tail is looked at as far out as 10 to these.


def named_parameters(sizes: Sizes, theta: np.ndarray) -> dict[str, Tensor]:
    return {name: block.spread(Tensor(theta, theta.shape)) for name, block in sizes.layout.blocks.items()}


def margin(form: ClosedForm, sizes: Sizes, values: Scope) -> float:
    """Positive inside the parameter space or if that is unknown, 0 on its edge, and negative outside."""
    algebra = Algebra(sizes.constants)
    if any(np.min(constraint.margins(algebra, values)) < 0 for constraint in form.necessary):
        return -1.0
    return min((float(np.min(constraint.margins(algebra, values))) for constraint in form.space or ()), default=1.0)


def value_inside(form: ClosedForm, sizes: Sizes, values: Scope) -> float | None:
    """Floating point serves unless it overflows, cancels, or meets the 0/0 of a removable singularity."""
    algebra = Algebra(sizes.constants)
    if form.valid is not None and not algebra.value(form.valid, values).data:
        return None
    result, shaken = (x.value(form.node, values).data.item() for x in (algebra, Algebra(sizes.constants, noisy=True)))
    if abs(result - shaken) < 1e-7 * max(1, abs(result)) < np.inf:
        return result
    precise = settled_value(form.expr, {**algebra.constants, **values}, sizes.layout.blocks)
    return None if precise is None else float(precise)


def value_on_edge(form: ClosedForm, sizes: Sizes, values: Scope) -> float | None:
    """A is convex and lower semicontinuous, so on the edge it equals its limit along any line from inside."""
    if (inwards := _inwards(form, sizes, values)) is None:
        return None
    exact, logs = np.vectorize(lambda x: Fraction(str(x)), otypes=[object]), []
    for power in APPROACH:
        moved = {
            name: values[name].like(exact(values[name].data) + exact(step.data) / 10**power)
            for name, step in inwards.items()
        }
        if (log := settled_value(form.expr, {**Algebra(sizes.constants).constants, **values, **moved})) is None:
            return None
        logs.append(log)
    far, near, nearest = logs
    if abs(nearest - near) < 1e-14 * max(1, abs(nearest)):
        return float(nearest)
    # The slowest divergence is logarithmic: each step then adds as much to the sum as the last did.
    return (
        np.inf if nearest > near + 1 or sp.exp(nearest - near) - 1 > (1 - 1e-6) * abs(1 - sp.exp(far - near)) else None
    )


def _inwards(form: ClosedForm, sizes: Sizes, values: Scope) -> dict[str, Tensor] | None:
    """A direction that leads from the edge into the parameter space."""
    instance = Instance(sizes)
    (candidates,) = natural_candidates(instance, 200, instance.random("inwards"), signed=True).values()
    for candidate in np.reshape(candidates.data, (-1, sizes.dimension)):
        direction = named_parameters(sizes, candidate)
        moved = {name: values[name].like(values[name].data + 1e-7 * step.data) for name, step in direction.items()}
        if margin(form, sizes, {**values, **moved}) > 0:
            return direction
    return None


def heavy_tails(forms: ClosedForms, form: ClosedForm, values: Scope) -> list[bool | None]:
    """For each open end of a lone scalar: whether its weight falls no faster than 1/|x|, so that it has no finite sum.

    None where that cannot be computed.
    """
    if len(forms.family.modelled) > 1 or not form.left or not isinstance(form.left[0].domain, n.Range | n.Interval):
        return [None]
    context, variable = forms.context, form.left[0]
    known = {**Algebra(forms.bench.declared.constants).constants, **values}

    def is_heavy(end: Expr, outwards: int) -> bool | None:
        logs = []
        for distance in (sp.Integer(10) ** (power if end.is_infinite else -power) for power in FAR):
            place = outwards * distance if end.is_infinite else end.xreplace(context.values) - outwards * distance
            point = Tensor(np.array(place if place.is_Rational else place.evalf(3 * FAR[-1]), object))
            logs.append(settled_value(forms.log_weight + sp.log(distance), {**known, variable.name: point}))
        near, far = logs
        return None if near is None or far is None else bool(far > near - 1e-15)

    ends = zip(map(context.convert, variable.domain.args), (-1, 1), strict=True)
    return [is_heavy(end, outwards) for end, outwards in ends if end.is_infinite or is_continuous(variable.domain)]
