"""The evaluator, with what only a student's page has: arbitrary arrays and functions, and notation for any shape."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from operator import itemgetter
from typing import Any

import numpy as np

from symexp import limits
from symexp.errors import OutOfReach, TooCostly
from symexp.homework.judge.axes import Shapes, Values
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import element_of, unit_of
from symexp.language.nodes import Node
from symexp.numeric import dual
from symexp.numeric import tensor as t
from symexp.numeric.algebra import Scope
from symexp.numeric.evaluate import Evaluator
from symexp.numeric.functions import apply
from symexp.numeric.grids import DENSITY, refuse_beyond
from symexp.numeric.instance import Instance
from symexp.numeric.matrices import determinant, inverse, norm
from symexp.numeric.quadrature import Axis
from symexp.numeric.scaled import Scaled
from symexp.numeric.tensor import Tensor

ANY_VALUES = np.array([0.4, 0.85, 0.25])  # For a variable whose domain nobody has given. They suit logarithms.
FAR = (1e4, 1e8, -1e8 - 1, 1e12)  # On the way to a limit, from either side. Further out, 1 + 1/N is lost in rounding.


def concrete(domain: Node, axes: Sequence[Values]) -> Node:
    """The domain of an array with these axes, from that of its entries or its parts."""
    sizes, unit = [build.number(len(axis)) for axis in axes], unit_of(domain)
    match unit:
        case n.PosDef():
            unit, sizes = (n.PosDef(sizes[-1]), sizes[:-2]) if sizes[1:] else (build.POSITIVE, sizes)
        case n.Simplex() | n.Counts():
            unit, sizes = (replace(unit, size=sizes[-1]), sizes[:-1]) if sizes else (element_of(unit), sizes)
    return n.Array(unit, tuple(sizes)) if sizes else unit


def ticks_of(axes: Sequence[Values]) -> tuple[Any, ...]:
    return tuple(None if axis[0] == 1 and axis[-1] == len(axis) else np.array(axis) for axis in axes)


@lru_cache(maxsize=256)
def _with_absolute_values(formula: Node) -> Node:
    """And with one beside it for each pair of bars that may be one."""
    bars = (x.arguments[0] for x in formula.walk() if isinstance(x, n.Call) and x.function == "bars")
    return build.multiply(formula, *(build.call("abs", x) for x in bars if not x.has(n.Transpose)))


class PageEvaluator(Evaluator):
    def __init__(self, shapes: Shapes, instance: Instance, noisy: bool, fineness: int) -> None:
        super().__init__(instance, noisy, fineness)
        self.shapes = shapes
        self.whole: tuple[Scope, dict[Node, Scaled]] | None = None

    def keep_values_at(self, scope: Scope) -> None:
        """Remember every part's value in this scope, since each repair of a step shares most of its parts."""
        if self.whole is None or self.whole[0] is not scope:
            self.whole = scope, {}

    def scaled(self, node: Node, scope: Scope) -> Scaled:
        if self.whole is None or scope is not self.whole[0] or not node.args:
            return super().scaled(node, scope)
        if node not in (known := self.whole[1]):
            known[node] = super().scaled(node, scope)
        return known[node]

    def count_work(self, cells: float) -> None:
        super().count_work(cells)
        if self.work > limits.PAGE_CELLS and self.theta.startswith("#"):
            raise TooCostly(f"This needs more than the limit of {limits.PAGE_CELLS:,} terms.")

    def spread(self, binders: Sequence[n.Binder], about: Node, scope: Scope) -> tuple[Scope, list[Axis]]:
        """A page's sum that would pass the limit is refused before its grid is made."""
        if self.theta.startswith("#"):
            domains, density = self.domains(scope), DENSITY.get(self.dimension(binders, scope), 7)
            arrays = (x.domain for x in binders if isinstance(x.domain, n.Array | n.Simplex))
            cells = t.places(scope.values()) * math.prod(domains.count(x, density) for x in arrays)
            self.count_work(cells)
            self.work -= cells
        return super().spread(binders, about, scope)

    def compound(self, node: Node, scope: Scope) -> Scaled:
        result = super().compound(node, scope)
        if result.factor and result.factor.rank > 1:  # Shapes that were guessed can make any product huge.
            self.count_work(result.factor.primal.size // 8)
        return result

    def abstract_values(self, owner: str) -> Any:
        if owner in self.family.by_name:
            return super().abstract_values(owner)
        return np.array(self.shapes.indices.get(f"of~{owner}", ANY_VALUES[: 2 if owner in self.shapes.arrays else 3]))

    def sum(self, binders: Sequence[n.Binder], about: Node, scope: Scope, term: Callable[[Scope], Scaled]) -> Scaled:
        shaped = [
            x
            if x.name in self.family.by_name or x.name[0] == "#"
            else replace(x, domain=concrete(x.domain, self.shapes.arrays.get(x.name, ())))
            for x in binders
        ]
        total = super().sum(shaped, about, scope, term)
        if total.log is None or total.factor is None or total.factor.rank or not np.isnan(total.factor.primal).any():
            return total
        # A sum that did not converge must not become 0 because the terms that were seen are tiny.
        return Scaled(total.factor, Tensor(dual.where(np.isnan(total.factor.primal), np.zeros(()), total.log.data)))

    def has_kinks(self, about: Node, names: Any) -> bool:
        return super().has_kinks(_with_absolute_values(about), names)

    def kinks(self, binder: n.Binder, about: Node, scope: Scope) -> Iterator[Any]:
        return super().kinks(binder, _with_absolute_values(about), scope)

    def power(self, base: Scaled, exponent: Node, scope: Scope) -> Scaled:
        size = exponent.operand if isinstance(exponent, n.Neg) else exponent
        if base.factor and base.factor.rank == 2 and isinstance(size, n.Number) and size.value in (1, 2, 3):
            matrix = base.value() if size is exponent else inverse(base.value())
            return Scaled(reduce(t.multiply, [matrix] * int(size.value)))
        return super().power(base, exponent, scope)

    def call(self, function: str, arguments: Sequence[Node], scope: Scope) -> Scaled:
        if function == "outer":
            left, right = (self.value(argument, scope) for argument in arguments)
            refuse_beyond(math.prod(t.broadcast([left.batch, right.batch]) + left.shape + right.shape))
        if function == "limit":
            return Scaled(self.limit(arguments[0], min(arguments[1].free), scope))
        if function in ("max", "min") and not arguments[1:]:
            return Scaled(self.extreme(self.value(arguments[0], scope), 1 if function == "max" else -1))
        if function not in ("bars", "size", "eye", "ones", "normal"):
            return super().call(function, arguments, scope)
        first, *others = (self.value(argument, scope) for argument in arguments)
        match function:
            case "bars":
                return Scaled(
                    [
                        first.like(apply("abs", first.data)),
                        norm(first),
                        determinant(first) if first.rank == 2 else first,
                    ][min(2, first.rank)]
                )
            case "size":
                return Scaled(t.scalar(first.shape[-1] if first.rank else 1))
            case "normal":
                return self.normal(t.elementwise(lambda x, mean: x - mean, first, others[0]), others[1])
        if not 0 <= first.primal.flat[0] < 100:
            raise OutOfReach("The size of a matrix is not clear.")
        if not (size := round(first.primal.flat[0])):
            return Scaled(t.scalar(1))
        return Scaled(Tensor(np.eye(size), (size, size)) if function == "eye" else Tensor(np.ones(size), (size,)))

    def limit(self, body: Node, name: str, scope: Scope) -> Tensor:
        """What the body settles on as the name nears the value that it has. Where it does not settle, NaN."""
        end = scope[name].primal
        places = (np.where(np.isinf(end), np.sign(end) * abs(x), end + 1 / x) for x in FAR)
        near, *nearer, nearest = (self.value(body, {**scope, name: Tensor(x)}) for x in places)
        size = 1 + abs(nearest.primal)
        gaps = [abs(x.primal - nearest.primal) / size for x in (near, *nearer)]
        value = dual.where(size < 1 + 1e-7, np.zeros(()), nearest.data)
        return nearest.like(dual.where((gaps[0] < 1e-2) & (np.maximum(*gaps[1:]) < 1e-7), value, np.array(np.nan)))

    @staticmethod
    def extreme(values: Tensor, sign: int) -> Tensor:
        """The largest entry, or with a sign of -1 the smallest."""
        flat = values.flattened((size := math.prod(values.shape),)).data
        entries = (dual.linear(itemgetter((..., place)), flat) for place in range(size))
        return Tensor(reduce(lambda a, b: dual.where(sign * dual.primal(a - b) >= 0, a, b), entries))

    @staticmethod
    def normal(gap: Tensor, variance: Tensor) -> Scaled:
        """The density of a number or a vector. One variance for a vector is that of each entry."""
        size, gap = math.prod(gap.shape), replace(gap, is_row=False)
        if variance.rank:
            square, spread = (
                t.dot(gap, t.multiply(inverse(variance), gap)).data,
                apply("log", determinant(variance).data),
            )
        else:
            square, spread = t.dot(gap, gap).data / variance.data, size * apply("log", variance.data)
        return Scaled(log=Tensor((square + spread + size * math.log(2 * math.pi)) * -0.5))

    def unknown(self, node: n.Unknown, scope: Scope) -> Scaled:
        """Smooth and positive, so that it can be a potential, a base measure or a statistic."""
        if node.over:
            shapes = (self.value(argument, scope).shape for argument in node.arguments)
            over = [
                concrete(domain, [(0.0,) * size for size in shape])
                for domain, shape in zip(node.over, shapes, strict=False)
            ]
            return super().unknown(replace(node, over=tuple(over)), scope)
        axes = self.shapes.arrays.get(node.name + "()", ())
        shape = tuple(map(len, axes))
        waves = self.instance.arbitrary(node.name, [self.value(x, scope) for x in node.arguments], math.prod(shape))
        return Scaled(replace(waves.like(waves.data * 0.2 + 0.5).flattened(shape), ticks=ticks_of(axes)))
