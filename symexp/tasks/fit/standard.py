"""A change of origin and unit for the data's columns, wherever the family is the same after it.

Timestamps, or a length of 1e7 ± 1, leave too few digits in the statistics to fit with. If moving a column turns the
statistics into linear combinations of themselves, T(x) = M T(x') + a constant, the fit can be made on x' and be
carried back exactly. M is found by regression at points of an ordinary size, so no family needs a rule of its own.
A domain that has an end moves with its column, and the base measure with it.
"""

import math
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np

from symexp import limits
from symexp.errors import OutOfReach
from symexp.family.family import Variable
from symexp.inference.confirming import confirms
from symexp.inference.engine import Engine
from symexp.inference.location import locations
from symexp.inference.rows import Rows
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.build import REAL
from symexp.language.domains import (
    array_of,
    element_of,
    is_abstract,
    is_continuous,
    is_finite,
    is_joint,
    sizes_of,
    unit_of,
)
from symexp.numeric.algebra import Algebra
from symexp.numeric.bench import Bench
from symexp.numeric.instance import Sizes
from symexp.numeric.kinks import kinked_names
from symexp.symbolic.figure import Figure

FAR = 5  # A column is moved if its centre is this many deviations from 0.
REMOTE = 100  # Past so many, the usual parameters too are found from a nearer origin.
REMOTE_END = 20  # Past so many, a domain with an end is moved too, which means analysing the model again.
ODD_UNIT = 4  # An observed column is rescaled if its deviation is this many doublings from 1.

Entries = tuple[Any, ...]  # Some entries of an array, in every row.


@dataclass
class Standardised:
    """The data in their new units. The matrices have a last row and column for log h, whose parameter is 1."""

    rows: Rows
    to_old: Any = None  # M, or None if nothing has moved.
    to_new: Any = None
    log_jacobian: float = 0.0  # What each datum's log-likelihood gains on the way back.
    engine: Engine | None = None  # For the new units, if a domain has moved.

    def theta(self, theta: Any) -> Any:
        """The parameters in the data's own units."""
        return theta if self.to_new is None else (np.append(theta, 1) @ self.to_new)[:-1]

    def jacobian(self, size: int) -> Any:
        return np.eye(size) if self.to_new is None else self.to_new[:-1, :-1].T

    def moments(self, engine: Engine, original: Rows) -> Callable[[Any], Any]:
        """The map that gives means of the statistics in the data's own units."""
        if self.to_old is None:
            return np.copy
        zero = np.zeros((1, engine.sizes.dimension))
        old, new = (
            own.solver(own.family.variables).over(with_any_hidden(own, rows)).at(zero, 1)[1][0] / rows.weights.sum()
            for own, rows in ((engine, original.counted), (self.engine or engine, self.rows.counted))
        )
        return lambda moments: old + self.to_old[:-1, :-1] @ (moments - new)


def with_any_hidden(engine: Engine, rows: Rows) -> Rows:
    """The same arbitrary values each time."""
    domains, random = engine.sizes.domains, np.random.default_rng(0)
    hidden = {variable.name: domains.draw(variable.domain, (len(rows),), random) for variable in engine.family.hidden}
    return Rows({**rows.columns, **hidden}, rows.weights)


def standardised(sizes: Sizes, rows: Rows) -> Standardised:
    mover = _Mover(sizes, rows)
    for variable in sizes.family.observed:
        mover.move_with_domain(variable)
    for variable in filter(_can_move, mover.sizes.family.recorded):
        shape = rows.columns[variable.name].shape[1:]
        # Each entry by itself, if the family allows. Along a chain, entries share their parameters and move together.
        for pooled in sorted(product((False, True), repeat=len(shape)), key=sum):
            if all(mover.move(variable, entries) for entries in _groups(shape, pooled)):
                break
    if mover.sizes is not sizes:
        mover.result.engine = Engine(Figure(Bench(mover.sizes), confirms))
    return mover.result


def located(sizes: Sizes, rows: Rows) -> tuple[Standardised, dict[str, Any]]:
    """Measured from their middle, if they are remote and have location parameters. Also gives each one's origin."""
    mover, origins = _Mover(sizes, rows), dict[str, Any]()
    reals = [rows.columns[v.name][mover.typical] for v in sizes.family.observed if element_of(v.domain) == REAL]
    if not any(np.any(abs(x[0]) > REMOTE / 10 * np.ptp(x, 0)) for x in reals):
        return mover.result, origins
    for location in locations(sizes):
        entries = location.entries(rows.columns[location.variable][mover.typical])
        centre = np.median(entries, 0)
        origin = np.where(abs(centre) > REMOTE * abs(entries - centre).mean(0), centre, 0)
        if origin.any() and mover.shift(sizes.family.by_name[location.variable], origin):
            origins[location.parameter] = origin
    return mover.result, origins


def _can_move(variable: Variable) -> bool:
    domain = variable.domain
    if variable.role == "conditioned":
        return is_abstract(domain) or not (is_finite(domain) or is_joint(domain))
    return is_continuous(domain) and not is_joint(domain)


def _groups(shape: tuple[int, ...], pooled: tuple[bool, ...]) -> Iterator[Entries]:
    axes = ([slice(None)] if whole else range(size) for size, whole in zip(shape, pooled, strict=True))
    return product([slice(None)], *axes)


def _redeclared(sizes: Sizes, variable: Variable, unit: n.Node, base: n.Node) -> Sizes:
    """The same statistics, with another base, and another domain for each entry of one variable."""
    changed = replace(variable, domain=array_of(unit, sizes_of(variable.domain)))
    variables = tuple(changed if other == variable else other for other in sizes.family.variables)
    return replace(sizes, family=replace(sizes.family, variables=variables, base=base, density=None))


class _Mover:
    def __init__(self, sizes: Sizes, rows: Rows) -> None:
        self.sizes, self.original, self.result = sizes, rows, Standardised(rows)
        counted = np.flatnonzero(rows.weights)
        self.typical = counted[:: max(1, len(counted) // 200)]

    @cached_property
    def probe(self) -> "_Probe":
        return _Probe(self.sizes)

    def move(self, variable: Variable, entries: Entries) -> bool:
        """Whether these entries are now in good units."""
        column = self.result.rows.columns[variable.name]
        some = column[self.typical][entries]
        centre = np.sort(some, None)[some.size // 2]
        if not 0 < (spread := abs(some - centre).mean()) < np.inf:
            return True
        ends = [self.sizes.domains.end(x) for x in _modelled_ends(variable)]
        doublings = round(math.log2(spread))
        shift = abs(centre) > FAR * spread and (not ends or element_of(variable.domain) == REAL)
        rescale = bool(ends) and abs(doublings) >= ODD_UNIT and all(end == 0 or np.isinf(end) for end in ends)
        if (shift or rescale) and self._step(variable, entries, lambda x, sign: x * 2.0**sign, doublings):
            self.result.rows.columns[variable.name][entries] *= 2.0**-doublings
            self.result.log_jacobian -= bool(ends) * some[0].size * doublings * math.log(2)
            centre, rescale = centre * 2.0**-doublings, False
        if shift and self._step(variable, entries, partial(_along, 1), round(centre)):
            self.result.rows.columns[variable.name][entries] -= float(round(centre))
            shift = False
        return not (shift or rescale)

    def move_with_domain(self, variable: Variable) -> None:
        """Measure a remote variable from its middle, and likewise the ends of its domain, if the statistics allow."""
        sizes, family, unit = self.sizes, self.sizes.family, unit_of(variable.domain)
        if not isinstance(unit, n.Interval | n.Range) or unit == REAL or not unit.free <= sizes.constants.keys():
            return
        some = self.result.rows.columns[variable.name][self.typical]
        centre, ends = np.sort(some, None)[some.size // 2], [sizes.domains.end(end) for end in unit.args]
        spread = abs(some - centre).mean() or ends[1] - ends[0]
        if not abs(centre) > REMOTE_END * spread or any(variable.name in v.domain.free for v in family.variables):
            return
        origin = round(float(centre), max(0, -math.floor(math.log10(spread))) * is_continuous(unit))
        trial = _Mover(_redeclared(sizes, variable, REAL, build.ONE), self.original)
        trial.result = replace(self.result, to_old=copy(self.result.to_old), to_new=copy(self.result.to_new))
        if not trial.shift(variable, np.array(origin)):
            return
        # Statistics that only gain a constant lose nothing on a half-line, whose own closed form is best kept.
        if np.isinf(ends).any() and np.array_equal(trial.result.to_old, np.eye(sizes.dimension + 1)):
            return
        distance = build.number(Fraction(str(origin)))
        moved = (x if np.isinf(end) else build.subtract(x, distance) for x, end in zip(unit.args, ends, strict=True))
        base = _measured_from(family.arrays.entry(family.base or build.ONE), variable.name, distance)
        self.sizes, self.result = _redeclared(sizes, variable, type(unit)(*moved), base), trial.result

    def shift(self, variable: Variable, origin: Any) -> bool:
        """Measure a variable from an origin, which lies along its last axes. Nothing changes if the family forbids."""
        family, rows = self.sizes.family, self.result.rows
        before = Standardised(rows, copy(self.result.to_old), copy(self.result.to_new))
        if self.sizes.dimension > limits.NEWTON_PARAMETERS:
            return False
        for place, distance in () if family.is_linked else np.ndenumerate(origin):
            whole, part = divmod(distance, 1)
            for length, times in ((1, int(whole)), (part, 1)):
                if not self._step(variable, (..., *place), partial(_along, length), times):
                    self.result = before
                    return False
        self.result.rows = Rows({**rows.columns, variable.name: rows.columns[variable.name] - origin}, rows.weights)
        return True

    def _step(self, variable: Variable, entries: Entries, step: Callable[[Any, int], Any], times: int) -> bool:
        """Take into the matrices that the old values are so many steps from the new, if the family allows it."""
        forth, back = (self.probe.effect(variable, entries, step, 1 if times * sign > 0 else -1) for sign in (1, -1))
        if forth is None or back is None:
            return False
        result, identity = self.result, np.eye(len(forth))
        used = np.flatnonzero((changed := (forth != identity) | (back != identity)).any(0) | changed.any(1))
        forth, back = (np.linalg.matrix_power(matrix[np.ix_(used, used)], abs(times)) for matrix in (forth, back))
        if not np.isfinite(forth + back).all():
            return False
        if result.to_old is None:
            result.to_old, result.to_new = identity, identity.copy()
        result.to_old[:, used] = result.to_old[:, used] @ forth
        result.to_new[used] = back @ result.to_new[used]
        if (column := result.rows.columns[variable.name]) is self.original.columns[variable.name]:
            result.rows = Rows({**result.rows.columns, variable.name: column.copy()}, result.rows.weights)
        return True


def _measured_from(formula: n.Node, name: str, origin: n.Node) -> n.Node:
    """The same function, of a variable whose every entry is now measured from this origin."""

    def restored(part: n.Node) -> n.Node | None:
        return build.add(part, origin) if (part.array if isinstance(part, n.Index) else part) == n.Name(name) else None

    return build.transform(formula, restored)


def _along(length: float, x: Any, sign: int) -> Any:
    return x + sign * length


def _modelled_ends(variable: Variable) -> tuple[n.Node, ...]:
    """Nothing is summed over a conditioned variable, so its domain does not bind."""
    return () if variable.role == "conditioned" else element_of(variable.domain).args


class _Probe:
    """Random pairs of points that share their conditioned values. What differs within a pair is all that matters."""

    def __init__(self, sizes: Sizes) -> None:
        self.sizes, self.family, self.count = sizes, sizes.family, 6 * sizes.dimension + 60
        self.domains, random = sizes.domains, np.random.default_rng(0)
        self.points: dict[str, Any] = {}
        for variable in self.family.variables:
            domain = REAL if is_abstract(variable.domain) else variable.domain
            shared = variable.role == "conditioned"
            batch = (self.count * (2 - shared), *self.domains.shape(variable.domain)[: None if domain is REAL else 0])
            drawn = self.domains.draw(domain, batch, random)
            self.points[variable.name] = np.concatenate([drawn] * (1 + shared))
        self.statistics = self._differences(self.points, None)[:, :-1]
        self.solver = self._solver()

    def _solver(self) -> Any:
        """The regression on the statistics, if these points are sure to show every way in which they vary."""
        if not np.isfinite(self.statistics).all() or not self.statistics.any(0).all():
            return None
        for variable in self.family.variables:
            if variable.name in self._tested:
                if is_abstract(variable.domain) or not is_finite(variable.domain):
                    return None
                if len(np.unique(self.points[variable.name])) < self.domains.count(element_of(variable.domain), 1):
                    return None
        lengths = np.linalg.norm(self.statistics, axis=0)
        solver = np.linalg.pinv(self.statistics / lengths, 1e-11) / lengths[:, None]
        leverages = (self.statistics * solver.T).sum(1)
        return solver if leverages.max() < 1 - 1e-6 else None

    @cached_property
    def _tested(self) -> set[str]:
        return {name for parameter in self.family.parameters for name in kinked_names(parameter.statistic)}

    def _differences(self, points: dict[str, Any], moved: str | None) -> Any:
        """Of the statistics, and of log h if the variable that is being moved is in it."""
        algebra, base = Algebra(self.sizes.constants), self.family.base
        scope = Rows(points, np.ones(2 * self.count)).scope()
        values = np.zeros((2 * self.count, self.sizes.dimension + 1))
        try:
            values[:, :-1] = self.sizes.layout.statistics(algebra, scope).data
            if base is not None and moved in base.free:
                kinked = any(name in self.family.by_name for name in kinked_names(base))
                values[:, -1] = np.nan if kinked else algebra.scaled(base, scope).logarithm().data
        except OutOfReach:
            values[:] = np.nan
        return values[: self.count] - values[self.count :]

    def effect(self, variable: Variable, entries: Entries, step: Callable[[Any, int], Any], sign: int) -> Any:
        """The matrix by which one step multiplies the statistics, or None if there is no such matrix."""
        if self.solver is None:
            return None
        moved = self.points[variable.name].copy()
        moved[entries] = step(moved[entries], sign)
        before = self._differences(self.points, variable.name)
        change = self._differences(self.points | {variable.name: moved}, variable.name) - before
        sizes, effect = abs(before).max(0) + 1, np.zeros((len(before.T), len(before.T)))
        changed = np.flatnonzero(~(abs(change).max(0) < 1e-13 * sizes))
        found = self.solver @ change[:, changed]
        if not np.all(abs(self.statistics @ found - change[:, changed]) < 1e-10 * sizes[changed]):
            return None
        # Powers of the matrix would magnify rounding errors, so what is a whole number is made one.
        effect[changed, :-1] = np.where(abs(found - np.rint(found)) < 1e-9, np.rint(found), found).T
        return effect + np.eye(len(effect))
