"""Whether a stated parameter space is where the partition sum converges."""

import numpy as np

from symexp.family import definitions as define
from symexp.language import build
from symexp.language.nodes import Node, PosDef
from symexp.numeric.evaluate import Evaluator
from symexp.numeric.gaussian import spread_around_bell
from symexp.numeric.independent import Slices
from symexp.numeric.instance import Instance, Sizes
from symexp.numeric.sizing import cost
from symexp.numeric.trials import draw_inputs, natural_candidates


@np.errstate(all="ignore")
def space_agrees(sizes: Sizes, seed: int, inside: Node) -> bool:
    """At random parameters of every sign: what converges must be inside, and what plainly explodes must not be."""
    count = int(np.clip(200_000 / cost(sizes), 4, 48))
    instance, family = Instance(sizes, seed, count), sizes.family
    evaluator = Evaluator(instance)
    scope = {**natural_candidates(instance, count, instance.random("space"), signed=True), **draw_inputs(instance, 2)}
    stated = evaluator.value(inside, scope).data > 0
    converges = np.isfinite(evaluator.value(define.log_partition(family, family.conditioned), scope).data)

    binders = [variable.binder for variable in family.modelled]
    if not sizes.are_independent and spread_around_bell(evaluator, binders, build.ONE, scope, evaluator.weight):
        # A bell is found exactly where it converges. A matrix's grid can also fail for want of digits.
        return not np.any(converges & ~stated) and (
            any(b.domain.has(PosDef) for b in binders) or np.mean(stated & ~converges) < 0.05
        )
    explodes, grid = np.zeros((), bool), (binders, build.ONE, scope)
    for inner, axes in Slices(evaluator, *grid).lines() if sizes.are_independent else [evaluator.spread(*grid)]:
        terms = evaluator.weight(inner).logarithm().data + sum(np.log(abs(axis.weights)) for axis in axes)
        for axis in (axis for axis in axes if axis.coarse is not None):
            # A pole can be too faint to show in the sum. Terms that rise towards an end give it away.
            converges = converges & ~_rises_to_an_end(terms, axis.position).any(tuple(range(len(axes))))
        explodes = explodes | ((terms > 1e40) & np.isfinite(terms)).any(tuple(range(len(axes))))
    # An edge may belong to the space or not, and a rounded parameter can lie right on one.
    nudged = {name: value.like(value.data * (1 - 1e-6)) for name, value in scope.items()}
    near = evaluator.value(inside, nudged).data != evaluator.value(inside, scope).data
    return not np.any((converges & ~stated & ~near) | (explodes & stated))


def _rises_to_an_end(terms: np.ndarray, position: int) -> np.ndarray:
    """Marks each last term before a gap that is larger than the one two steps further in."""
    rising = np.zeros(terms.shape, bool)
    for step in (1, -1):
        line, marks = (array.swapaxes(0, -1 - position)[::step] for array in (terms, rising))
        marks[2:-1] |= ~np.isfinite(line[3:]) & np.isfinite(line[:-3]) & (line[2:-1] > line[:-3])
    return rising
