"""The posterior of each hidden scalar: the graph's marginals, or the gradient of A in parameters that only ask."""

from dataclasses import replace
from typing import Any

import numpy as np

from symexp.family.family import Parameter, Variables
from symexp.inference.engine import Engine
from symexp.inference.graph import Graph
from symexp.inference.rows import Rows
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import element_of, is_finite, sizes_of
from symexp.numeric.bench import Bench
from symexp.numeric.tensor import Tensor
from symexp.symbolic.figure import Figure


def posterior(engine: Engine, theta: Any, rows: Rows) -> dict[str, Any]:
    return marginals(engine, theta, rows, engine.family.hidden, engine.family.recorded)


@np.errstate(all="ignore")
def marginals(engine: Engine, theta: Any, rows: Rows, of: Variables, held: Variables) -> dict[str, Any]:
    """By row, given the held variables: the probability of each value, or the mean where the values have no end."""
    solver, listed, probes = engine.solver(held), {}, {}
    for variable in of:
        shares = (
            solver.shares(theta, rows, variable) if isinstance(solver, Graph) and is_finite(variable.domain) else None
        )
        if shares is not None:
            listed[variable.name] = shares
            continue
        indices = [
            n.Binder(f"#{axis}", n.Range(build.ONE, size)) for axis, size in enumerate(sizes_of(variable.domain))
        ]
        statistic = build.entry(variable.name, (index.name for index in indices))
        if is_finite(variable.domain):
            indices.append(n.Binder("#value", element_of(variable.domain)))
            statistic = n.Compare("==", statistic, n.Name("#value"))
        probes[variable.name] = Parameter(f"#{variable.name}", statistic, tuple(indices))
    means = means_by_row(engine, theta, rows, list(probes.values()), held) if probes else {}
    return {v.name: listed[v.name] if v.name in listed else means[probes[v.name].name].data for v in of}


def means_by_row(engine: Engine, theta: Any, rows: Rows, probes: list[Parameter], held: Variables) -> dict[str, Tensor]:
    """The mean of each probe's statistic, with the rows as its first axis."""
    family = engine.family
    sizes = replace(engine.sizes, family=replace(family, parameters=(*family.parameters, *probes), density=None))
    padded = np.concatenate([theta, np.zeros((*theta.shape[:-1], sizes.dimension - theta.shape[-1]))], -1)
    means = Engine(Figure(Bench(sizes), engine.figure.second_opinion)).solver(held).each(padded, rows, gradient=True)
    arrays = {probe.name: sizes.layout.blocks[probe.name].spread(Tensor(means, means.shape[1:])) for probe in probes}
    return {name: Tensor(x.data, x.data.shape, ticks=(None, *x.ticks)) for name, x in arrays.items()}
