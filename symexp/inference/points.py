"""Values by name, as users give and get them: whole arrays, or flat names such as `W[1,2]`."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from symexp.errors import SymexpError, did_you_mean
from symexp.family.family import Density, Family, Variable
from symexp.inference.rows import Rows
from symexp.inference.terms import NEVER
from symexp.language import nodes as n
from symexp.language.domains import plain_text
from symexp.language.names import flat_name
from symexp.numeric.evaluate import Evaluator
from symexp.numeric.instance import Instance, Sizes
from symexp.numeric.tensor import Shape, Tensor


class Point:
    def __init__(self, sizes: Sizes, values: Mapping[Any, Any]) -> None:
        if not isinstance(values, Mapping):
            raise SymexpError('Give the values by name, as in {"theta_1": 0.5}.')
        self.sizes, self.family, self.evaluator = sizes, sizes.family, Evaluator(Instance(sizes))
        self.codes = {text: label.code for text, label in self.family.labels.items()}
        self.given: dict[str, dict[tuple[str, ...], Any]] = {}
        known = [*sizes.layout.blocks, *self.family.by_name, *self.evaluator.usual, *sizes.constants]
        for key, value in values.items():
            name, *subscripts = re.split(r"\s*[\[,]\s*", str(key).strip().removesuffix("]"))
            if name not in known:
                raise SymexpError(f"The model has no parameter or variable '{name}'.{did_you_mean(name, known)}")
            if name in sizes.constants and not np.array_equal(value, sizes.constants[name]):
                raise SymexpError(f"{name} is a constant of the model. Change it where the model is loaded.")
            self.given.setdefault(name, {})[tuple(subscripts)] = value

    def _numbers(self, name: str, value: Any) -> Any:
        try:
            array = np.asarray(value)
            if array.dtype.kind in "UO":
                array = np.array([float(self.codes.get(x, x)) for x in array.ravel().tolist()]).reshape(array.shape)
            if array.dtype.kind != "c" and np.isfinite(array).all():
                return array * 1.0
        except (TypeError, ValueError):
            pass
        raise SymexpError(f"The value of {name} must be made of finite numbers.")

    def array(self, name: str, shape: Shape, ticks: tuple[Any, ...] = (), wanted: Any = True) -> Any:
        """NaN marks what has not been given, until the end."""
        array = np.full(shape, np.nan)
        for subscripts, value in self.given.get(name, {}).items():
            place = []
            for axis, subscript in enumerate(subscripts):
                values = ticks[axis] if axis < len(ticks) else np.arange(1, 1 + (*shape, 0)[min(axis, len(shape))])
                matches = np.flatnonzero(values == self._numbers(f"an index of {name}", subscript))
                if not len(matches):
                    raise SymexpError(f"{name}[{','.join(subscripts)}] is out of range. Indices start at 1.")
                place.append(matches[0])
            if (numbers := self._numbers(name, value)).shape != shape[len(place) :]:
                raise SymexpError(f"{name} must have the shape {shape[len(place) :]}, and has {numbers.shape}.")
            array[tuple(place)] = numbers
        if (missing := np.isnan(array) & wanted).any():
            first = np.argwhere(missing)[0] if name in self.given and shape else ()
            raise SymexpError(f"A value for {flat_name(name, first)} is needed.")
        return np.nan_to_num(array)

    @np.errstate(all="ignore")
    def theta(self, rows: Rows | None = None) -> Any:
        """From the natural parameters, or from the usual ones. Through a link, each of these rows has its own."""
        layout, density = self.sizes.layout, self.family.density
        if (
            density
            and not self.given.keys() & layout.blocks.keys()
            and (self.given.keys() & self.evaluator.usual or not density.is_beside_statistics)
        ):
            return self._from_usual(density, rows)
        arrays = (
            (self.array(name, block.shape, block.ticks, block.kept), block) for name, block in layout.blocks.items()
        )
        theta = layout.symmetrised(np.concatenate([array[block.kept] for array, block in arrays]))
        if density and (edited := self._at_odds(density, theta)):
            raise SymexpError(
                f"The value of {' or '.join(edited)} does not agree with {', '.join(layout.blocks)}. "
                "Give either the usual parameters or the natural ones."
            )
        return theta

    def usual(self) -> dict[str, Tensor]:
        """As they were given, or else from the natural parameters."""
        density = self.family.density
        if density and density.usual and self.given.keys() & self.sizes.layout.blocks.keys():
            theta = self.theta()
            scope = {self.evaluator.theta: self.sizes.whole(Tensor(theta, theta.shape))}
            return {name: self.evaluator.lookup(name, scope) for name in self.evaluator.usual}
        return self._usual_given()

    def _usual_given(self) -> dict[str, Tensor]:
        domains, usual = self.evaluator.domains({}), {}
        for binder in self.family.usual:
            shape = domains.shape(binder.domain)
            usual[binder.name] = Tensor(self.array(binder.name, shape), shape)
            if not domains.contains(binder.domain, usual[binder.name]).all():
                raise SymexpError(f"The value of {binder.name} is outside its domain, {plain_text(binder.domain)}.")
        return usual

    def _from_usual(self, density: Density, rows: Rows | None = None) -> Any:
        usual = self._usual_given()
        if density.linked and rows is None:
            rows = self.row(self.family.conditioned, self.family.by_name)
        scope = usual | (rows.scope() if rows and density.linked else {})
        theta = self.sizes.layout.gathered(density.natural, self.evaluator, scope).data
        if np.isnan(theta).any() or np.isposinf(theta).any():
            raise SymexpError(
                f"The model is undefined at these values of {' and '.join(usual)}. "
                "Is one outside its domain, or at an end?"
            )
        theta = np.maximum(theta, NEVER)  # A chance of 0.
        return np.broadcast_to(theta, (len(rows), theta.shape[-1])) if rows and density.linked else theta.ravel()

    def _at_odds(self, density: Density, theta: Any) -> list[str]:
        """A fit gives both kinds of parameter. If one kind has been edited, neither can be taken on trust."""
        names = [binder.name for binder in density.parameters if binder.name in self.given]
        if not names or not density.usual:
            return names if names and not np.allclose(self._from_usual(density), theta, 1e-6, 1e-12) else []
        scope = {self.evaluator.theta: self.sizes.whole(Tensor(theta, theta.shape))}
        values = {name: self.evaluator.value(density.usual[name], scope) for name in names}
        return [name for name, x in values.items() if not np.allclose(self.array(name, x.shape), x.data, 1e-6, 1e-12)]

    def row(self, variables: Collection[Variable], needed: Collection[str]) -> Rows:
        """A variable that is not needed gets any value."""
        domains, columns = self.evaluator.domains({}), {}
        for variable in variables:
            shape = domains.shape(variable.domain)
            if variable.name not in needed:
                columns[variable.name] = domains.draw(variable.domain, (1,), np.random.default_rng(0))
                continue
            columns[variable.name] = self.array(variable.name, shape)[None]
            if not domains.contains(variable.domain, Tensor(columns[variable.name], shape)).all():
                raise SymexpError(f"The value of {variable.name} is outside its domain.")
        return Rows(columns, np.ones(1))


def sizes_given(family: Family, values: Any) -> dict[str, int]:
    """The sizes that whole arrays of parameters call for, where they differ from the model's."""
    if not isinstance(values, Mapping):
        return {}
    found = {}
    for name in (*(parameter.name for parameter in family.parameters), *(binder.name for binder in family.usual)):
        for size, count in zip(family.arrays.shapes[name], np.asarray(values.get(name), object).shape, strict=False):
            if isinstance(size, n.Name) and not size.text.isdigit():
                found[size.text] = count
    return {name: count for name, count in found.items() if count != family.constants.get(name, count)}


def by_name(sizes: Sizes, vector: Any) -> dict[str, Any]:
    """A float or an array of the full shape for each parameter, with 0 where a condition leaves an entry out."""
    arrays = {name: block.spread(Tensor(vector, vector.shape)).data for name, block in sizes.layout.blocks.items()}
    return {name: array if array.ndim else float(array) for name, array in arrays.items()}
