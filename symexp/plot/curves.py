"""The log-partition function and its slope, along one parameter."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from symexp.errors import SymexpError, did_you_mean
from symexp.inference.points import Point
from symexp.model import Model
from symexp.plot.axes import ACCENT, MODEL, axes, symbol
from symexp.tasks.partition import log_partition_at

POINTS = 121


def log_partition(
    model: Model,
    at: Mapping[str, Any],
    along: str | None = None,
    span: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A(θ) with its tangent `at` a parameter. The tangent's slope is the mean of the statistic.

    `at` also has the conditioned variables. `along` names the parameter that varies: by default, the first.
    """
    cut = _Cut.of(model, at, along, span)
    ax = axes(ax, title=model.title, xlabel=symbol(cut.name), ylabel=symbol(model._family.notation.log_partition))
    ax.plot(cut.parameters, cut.values, color=MODEL)
    ax.set_ylim(ax.get_ylim())  # The tangent may leave the frame.
    tangent = cut.value + cut.mean * (cut.parameters - cut.parameter)
    ax.plot(cut.parameters, tangent, "--", color=ACCENT, label=f"slope = mean of the statistic = {cut.mean:.3g}")
    ax.plot(cut.parameter, cut.value, "o", color=ACCENT)
    ax.legend(frameon=False)
    return ax


def mean_map(
    model: Model,
    at: Mapping[str, Any],
    along: str | None = None,
    span: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean of one statistic as its natural parameter varies. The arguments are those of `log_partition`."""
    cut = _Cut.of(model, at, along, span)
    ax = axes(ax, title=model.title, xlabel=f"natural parameter {symbol(cut.name)}", ylabel="mean parameter")
    ax.plot(cut.parameters, cut.means, color=MODEL)
    ax.plot(cut.parameter, cut.mean, "o", color=ACCENT)
    return ax


@dataclass(frozen=True)
class _Cut:
    """A and one entry of its gradient, at a point and along a line through it."""

    name: str
    parameter: float
    value: float
    mean: float
    parameters: Any
    values: Any
    means: Any

    @staticmethod
    @np.errstate(all="ignore")
    def of(model: Model, at: Mapping[str, Any], along: str | None, span: tuple[float, float] | None) -> "_Cut":
        engine, held, point = model._engine, model._family.conditioned, Point(model._sizes, at)
        names = model._sizes.layout.flat_names()
        name = names[0] if along is None else along.replace(" ", "")
        if name not in names:
            raise SymexpError(f"The model has no natural parameter '{name}'.{did_you_mean(name, names)}")
        place, theta, row = names.index(name), point.theta().ravel(), point.row(held, model._family.by_name)

        def value_and_mean(parameter: float) -> tuple[float, float]:
            moved = np.where(np.arange(len(theta)) == place, parameter, theta)
            if not np.isfinite(value := log_partition_at(engine, held, moved, row)):
                return np.nan, np.nan
            return value, engine.solver(held).each(moved, row, gradient=True)[0, place]

        centre = float(theta[place])
        if np.isnan((here := value_and_mean(centre))[0]):
            raise SymexpError("These parameters are outside the parameter space.")

        def end(sign: int) -> float:
            """Well short of any edge of the space, where A would dwarf the rest of the curve."""
            steps = sign * max(3, abs(centre)) * 0.8 ** np.arange(200)
            return centre + next((step for step in steps if np.isfinite(value_and_mean(centre + 1.2 * step)[0])), 0)

        parameters = np.linspace(*(span or (end(-1), end(1))), POINTS)
        return _Cut(name, centre, *here, parameters, *np.transpose([value_and_mean(x) for x in parameters]))
