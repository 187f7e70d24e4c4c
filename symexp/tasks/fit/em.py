"""EM with an M step in closed form. It needs no second derivatives, so it finds the way for a large model."""

from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from symexp.inference.engine import Engine
from symexp.inference.rows import Rows
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node
from symexp.numeric.algebra import Algebra
from symexp.numeric.tensor import Tensor
from symexp.symbolic.closed.textbook import textbook
from symexp.symbolic.usual.maximising import Totals, maximiser
from symexp.symbolic.usual.slopes import log_density
from symexp.tasks.fit.newton import Record
from symexp.tasks.fit.objective import State

LEAST_LOG = -200.0  # Of a chance that has vanished.


class MStep:
    """From the means of the statistics to the usual parameters and θ, for a batch."""

    def __init__(self, engine: Engine, formulas: dict[str, Node]) -> None:
        self.sizes, self.formulas = engine.sizes, formulas
        self.algebra = Algebra(self.sizes.constants)

    @staticmethod
    def of(engine: Engine) -> "MStep | None":
        """None unless every parameter has a formula."""
        family, context = engine.family, engine.figure.moments.forms.context
        density = family.density
        if not density or not density.normaliser or not density.normalised or density.linked or density.walls:
            return None
        if density.normaliser.free & family.by_name.keys():
            return None
        # Each statistic's mean goes by the name of its natural parameter.
        terms = (build.total(p.indices, build.multiply(density.natural[p.name], p.entry)) for p in family.parameters)
        solved = maximiser(
            log_density(build.exp(build.subtract(build.add(*terms), density.normaliser)), context),
            Totals(context, sp.S.One),
        )
        if len(solved) < len(family.usual) or any(len(values) > 1 for _, values in solved):
            return None
        formulas = {}
        for typical, (value,) in solved:
            entry = textbook(value, context, [axis.name for axis in typical.axes])
            formulas[typical.binder.name] = n.Tabulated(typical.axes, entry) if typical.axes else entry
        return MStep(engine, formulas)

    def usual(self, moments: Any) -> dict[str, Tensor]:
        vector, self.algebra.work = Tensor(moments, moments.shape[1:]), 0
        scope = {name: block.spread(vector) for name, block in self.sizes.layout.blocks.items()}
        for name, formula in self.formulas.items():
            scope[name] = self.algebra.value(formula, scope)
        return {name: scope[name] for name in self.formulas}

    def __call__(self, moments: Any) -> tuple[Any, Any]:
        """θ, and A there."""
        density, usual = self.sizes.family.density, self.usual(moments)
        assert density is not None and density.normaliser is not None
        theta = self.sizes.layout.gathered(density.natural, self.algebra, usual).data.reshape(moments.shape)
        return np.maximum(theta, LEAST_LOG, where=np.isneginf(theta), out=theta.copy()), self.algebra.value(
            density.normaliser, usual
        ).data


class Point(NamedTuple):
    """By member of a batch."""

    matched: Any  # The moments that the M step was given.
    theta: Any
    value: Any
    filled_in: Any  # The moments from the E step at θ.

    def chosen(self, members: Any) -> "Point":
        return Point(*(part[members] for part in self))


class EM:
    def __init__(self, engine: Engine, step: MStep, rows: Rows, tick: Record) -> None:
        self.step, self.tick, self.count = step, tick, rows.weights.sum()
        self.clamped = engine.solver(engine.family.recorded).over(rows)

    def at(self, moments: Any) -> Point:
        theta, normaliser = self.step(moments)
        total, filled_in = self.clamped.at(theta, 1)
        value = total / self.count - normaliser
        return Point(
            moments, theta, np.where(np.isfinite(value + filled_in.sum(1)), value, -np.inf), filled_in / self.count
        )

    def climbed(self, start: Point, cycles: int, enough: float) -> tuple[Point, Any]:
        """Until no member gains `enough` in a cycle. Also gives which have settled.

        Each cycle leaps along the path of two steps, as in SQUAREM (Varadhan and Roland, 2008), if that gains.
        """
        point, reach, gain = start, np.full(len(start.value), 4.0), np.full(len(start.value), np.inf)
        for _ in range(cycles):
            first = self.at(point.filled_in)
            pace = first.theta - point.theta
            bend = self.step(first.filled_in)[0] - first.theta - pace
            # A change in θ times the change in the moments is a squared length that no unit affects.
            moved = first.matched - point.matched
            lengths = (pace * moved).sum(1) / (bend * (first.filled_in - first.matched - moved)).sum(1)
            leap = np.clip(np.nan_to_num(np.sqrt(abs(lengths)), nan=1), 1, reach)[:, None]
            far = self.at(self.clamped.at(point.theta + 2 * leap * pace + leap**2 * bend, 1)[1] / self.count)
            gains = far.value >= first.value
            reach = np.where(gains, np.maximum(reach, 4 * leap[:, 0]), np.maximum(leap[:, 0] / 4, 1))
            moved_on = Point(
                *(np.where(gains.reshape(-1, *[1] * (a.ndim - 1)), a, b) for a, b in zip(far, first, strict=True))
            )
            point, gain = moved_on, moved_on.value - point.value
            self.tick(State(point.theta, point.value, 0))
            if not np.any(gain >= enough):
                break
        return point, abs(gain) < enough
