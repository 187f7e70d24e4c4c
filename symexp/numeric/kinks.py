"""Where an integrand has a corner or a jump. A rule for smooth functions must be split there."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from symexp.errors import Meaningless, OutOfReach
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import element_of
from symexp.language.functions import KINKED, having
from symexp.language.nodes import Node
from symexp.numeric.dual import Dual
from symexp.numeric.grids import Domains
from symexp.numeric.tensor import Tensor, scalar

KINKS = having(KINKED)
MOST_ZEROS, HALVINGS = 4, 54


@lru_cache(maxsize=512)
def kinked_names(formula: Node) -> frozenset[str]:
    """The names that are compared, or the like: how a formula treats them cannot be told from a few values."""
    kinks = (part for part in formula.walk() if isinstance(part, n.Compare) or getattr(part, "function", "") in KINKS)
    return frozenset().union(*(part.free for part in kinks))


def _gaps(about: Node, name: n.Name) -> Iterator[Node]:
    """What is 0 at a kink, with the name standing for any of its entries."""
    gaps = [part.arguments[0] for part in about.walk() if isinstance(part, n.Call) and part.function == "abs"]
    turns = (x for x in about.walk() if isinstance(x, n.Compare) or getattr(x, "function", "") in ("max", "min"))
    for gap in dict.fromkeys([*gaps, *(build.subtract(*turn.args) for turn in turns if len(turn.args) == 2)]):
        gap = build.transform(gap, lambda part: name if isinstance(part, n.Index) and part.array == name else None)
        if name.text in gap.free and not gap.has(n.Compare):
            yield gap


def find_kinks(binder: n.Binder, about: Node, at: Callable[[Node, Tensor], Tensor], domains: Domains) -> Iterator[Any]:
    """The zeros of what stands in an absolute value or a comparison. `at` evaluates at a value of the binder."""
    for gap in _gaps(about, n.Name(binder.name)):
        try:
            origin = at(gap, scalar(0))
        except Meaningless:
            continue
        if isinstance(start := origin.data, Dual):
            raise OutOfReach("symexp cannot differentiate an integral whose kink moves.")
        if origin.rank:
            continue
        # Where another variable makes the gap huge, a step of 1 would be lost in rounding.
        step = np.where(np.isfinite(start) & (abs(start) > 1e3), abs(start), 1.0)
        rise = at(gap, Tensor(step)).data - start
        if np.allclose(start + 2.5 * rise, at(gap, Tensor(2.5 * step)).data) and np.all(abs(rise) > 0):
            yield -start / rise * step
        elif (points := domains.grid(element_of(binder.domain), 0, 8).value.data).ndim == 1:
            yield from _zeros(partial(at, gap), points, np.ndim(start))


def _zeros(function: Callable[[Tensor], Tensor], points: Any, depth: int) -> Iterator[Any]:
    """The first few at each place in a batch of that depth, by bisection. A place with fewer gets any point."""
    heights = function(Tensor(points.reshape(-1, *[1] * depth))).data
    passed = np.cumsum((heights[:-1] * heights[1:] <= 0) & (heights[:-1] != 0), 0)
    for number in range(1, min(MOST_ZEROS, passed.max()) + 1):
        place = np.where(passed[-1] >= number, np.argmax(passed >= number, 0), len(points) // 2)
        low, high = points[place], points[place + 1]
        sign = np.sign(function(Tensor(np.asarray(low))).data)
        for _ in range(HALVINGS):
            middle = np.asarray((low + high) / 2)
            is_before = np.sign(function(Tensor(middle)).data) == sign
            low, high = np.where(is_before, middle, low), np.where(is_before, high, middle)
        yield high
