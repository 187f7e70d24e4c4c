"""Rows of data: a value of some variables in each, and how much each counts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from symexp.numeric.tensor import Tensor


@dataclass(frozen=True, eq=False)
class Rows:
    columns: Mapping[str, Any]  # For each variable, an array with one row a datum.
    weights: Any

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, chosen: Any) -> "Rows":
        return Rows({name: column[chosen] for name, column in self.columns.items()}, self.weights[chosen])

    @property
    def counted(self) -> "Rows":
        """Without the rows of weight 0, whose values may be anything."""
        return self if self.weights.all() else self[self.weights > 0]

    def scope(self, axis: int = 0) -> dict[str, Tensor]:
        """The variables, with the rows along this batch axis."""
        return {
            name: Tensor(column.reshape(len(column), *(1,) * axis, *column.shape[1:]), column.shape[1:])
            for name, column in self.columns.items()
        }

    def merged(self, names: list[str]) -> "Rows":
        """Only these variables, with equal rows made one where they look like repeating."""
        columns = {name: self.columns[name] for name in names}
        if not names:
            return Rows({}, np.array([self.weights.sum()]))

        def table(chosen: Any) -> Any:
            return np.concatenate([column[chosen].reshape(len(column[chosen]), -1) for column in columns.values()], 1)

        def keys(array: Any) -> Any:
            """Sorting one number a row is quick. It is only trusted once the rows are seen to be equal."""
            return array @ np.random.default_rng(0).random(array.shape[1])

        sample = table(slice(None, None, max(1, len(self) // 1500)))
        if len(np.unique(keys(sample))) > 0.8 * len(sample):
            return Rows(columns, self.weights)
        whole = table(slice(None))
        _, first, places = np.unique(keys(whole), True, True)
        if not np.array_equal(whole[first][places], whole):
            return Rows(columns, self.weights)
        return Rows({name: column[first] for name, column in columns.items()}, np.bincount(places, self.weights))


def chunks(count: int, size: float) -> Iterator[slice]:
    step = max(1, int(size))
    return (slice(start, start + step) for start in range(0, count, step))
