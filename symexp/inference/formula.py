"""A log-partition function straight from its formula, for what has no graph: a Dirichlet, a multinomial."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from symexp.errors import OutOfReach
from symexp.inference.rows import Rows, chunks
from symexp.inference.terms import beyond_reach
from symexp.numeric.dual import Dual, Numbers, linear, parts
from symexp.numeric.evaluate import Evaluator
from symexp.numeric.instance import Instance, Sizes
from symexp.numeric.tensor import Shape, Tensor
from symexp.symbolic.closed.forms import ClosedForm


def derivatives(numbers: Numbers, order: int, directions: int, shape: Shape) -> list[Any]:
    """The value and the derivatives that nested dual numbers hold, each with its directions in front."""
    found = []
    for wanted in range(order + 1):
        part = numbers
        for tag in range(order, 0, -1):
            value, tangent = parts(part, tag)
            part = value if tag > wanted else np.zeros(()) if tangent is None else tangent
        found.append(_fitted_to(part, (directions,) * wanted + shape))
    return found


def _fitted_to(array: Any, shape: Shape) -> Any:
    """A sum leaves an axis of length 1 in front for each index that it had."""
    return np.broadcast_to(array.reshape(array.shape[-len(shape) :]), shape)


@dataclass(frozen=True)
class Direct:
    sizes: Sizes
    form: ClosedForm

    def _scope(self, theta: Any, rows: Rows, paired: bool) -> dict[str, Tensor]:
        whole = self.sizes.whole(Tensor(linear(self.sizes.layout.symmetrised, theta), (self.sizes.dimension,)))
        return {self.sizes.family.theta.text: whole, **rows.scope(axis=0 if paired else 1)}

    def by_row(self, theta: Any, rows: Rows, order: int, directions: Any = None, paired: bool = False) -> list[Any]:
        """The value by row and batch, then its derivatives, with their directions in front.

        If they are `paired`, each member of the batch has one of the rows to itself.
        """
        nudges = np.eye(self.sizes.dimension)[:, None] if directions is None else directions.transpose(2, 0, 1)
        nudged = theta
        for tag in range(1, order + 1):
            nudged = Dual(tag, nudged, nudges.reshape(len(nudges), *(1,) * tag, *nudges.shape[1:]))
        evaluator, scope = Evaluator(Instance(self.sizes, fineness=2)), self._scope(theta, rows, paired)
        try:
            numbers = evaluator.value(self.form.node, self._scope(nudged, rows, paired)).data
        except OutOfReach as refusal:
            raise beyond_reach(self.form.left or self.sizes.family.modelled, str(refusal)) from None
        found = derivatives(numbers, order, len(nudges), (1 if paired else len(rows), len(theta)))
        for constraint in self.form.space or ():
            inside = _fitted_to(evaluator.value(constraint.indicator, scope).data, found[0].shape)
            found[0] = np.where(inside > 0, found[0], np.inf)
        for constraint in self.form.necessary:
            found[0] = np.where(constraint.margins(evaluator, scope) < 0, np.inf, found[0])
        return found

    def each(self, theta: Any, rows: Rows, gradient: bool = False) -> Any:
        """A at each row, or its gradient. There is one θ, or one for each row."""
        paired, values = theta.ndim > 1, []
        for part in chunks(len(rows), 200 if self.form.left else 1e5 / self.sizes.dimension**2):
            found = self.by_row(theta[part] if paired else theta[None], rows[part], int(gradient), paired=paired)[-1]
            values.append(found.reshape(*found.shape[:-2], -1).T)
        return np.concatenate(values)

    def information(self, theta: Any, rows: Rows, directions: Any) -> Any:
        """The weighted sum of the Hessians of A, where each row has its own θ and its own directions."""
        result = np.zeros((directions.shape[2],) * 2)
        for part in chunks(len(rows), 1e5 / self.sizes.dimension**3):
            hessians = self.by_row(theta[part], rows[part], 2, paired=True)[2][:, :, 0] * rows.weights[part]
            result += np.einsum("ria,ijr,rjb->ab", directions[part], hessians, directions[part], optimize=True)
        return result

    def over(self, rows: Rows) -> "DirectOverRows":
        return DirectOverRows(self, rows)


@dataclass(frozen=True)
class DirectOverRows:
    direct: Direct
    rows: Rows

    @property
    def work(self) -> int:
        """Roughly how many numbers a Hessian takes."""
        return len(self.rows) * self.direct.sizes.dimension**2

    def at(self, theta: Any, order: int, directions: Any = None) -> list[Any]:
        """The value, the gradient and the Hessian, as far as `order`. The last may be along given directions only."""
        if directions is None:
            return self._sums(theta, order)
        return [*self._sums(theta, 1), self._sums(theta, 2, directions)[2]]

    def _sums(self, theta: Any, order: int, directions: Any = None) -> list[Any]:
        sums: list[Any] = [0.0] * (order + 1)
        for part in chunks(len(self.rows), 1e5 / (theta.size * theta.shape[1] ** max(0, order - 1))):
            for place, values in enumerate(self.direct.by_row(theta, self.rows[part], order, directions)):
                sums[place] += np.moveaxis(self.rows.weights[part] @ values, -1, 0)
        return sums
