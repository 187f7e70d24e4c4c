"""The search for the optimum: a start, restarts if anything is hidden, and the climb on all the data."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np

from symexp import limits
from symexp.errors import OutOfReach, SymexpError
from symexp.inference.engine import Engine
from symexp.inference.rows import Rows
from symexp.language.domains import is_continuous, is_finite, sizes_of
from symexp.tasks.fit import methods
from symexp.tasks.fit.diagnosis import exploded, running_off, spreads
from symexp.tasks.fit.edges import along_edges
from symexp.tasks.fit.em import EM, MStep, Point
from symexp.tasks.fit.newton import SETTLED, Frame, Record, climb, coast, informative_basis
from symexp.tasks.fit.objective import Likelihood, State, Whole
from symexp.tasks.fit.starts import feasible, first_guess, from_labels, scattered, statistic_sizes
from symexp.tasks.fit.usual import NaturalMap, in_usual

METHODS = {"newton": 300, "em": 10_000, "gradient": 20_000}  # With the most iterations that each is given.
SAMPLE = 500  # Rows that are enough to find the way, for every 20 parameters.
CHEAP = 20_000  # Numbers for one information matrix, below which a sample saves less than it costs.
LARGER_SAMPLE = 3_000
WITH_NOTHING_HIDDEN = 5  # Starts, in the usual parameters.
FEW_PARAMETERS = 20  # Past these, EM finds the way sooner than Newton's method, if its M step has a formula.
ROWS_A_PARAMETER = 8
FINALISTS = 3
NO_ERRORS = "The model is too large for its information matrix, so no standard errors are computed"
ROUNDS = 4  # Of restarts, at most.
CLOSE = 1e-14  # On many rows, a step that promises less than this is not worth another pass.


@dataclass
class Found:
    likelihood: Whole
    state: State
    settled: bool
    start: State
    basis: Any = None  # None after L-BFGS, which never looks at the information.
    redundant: Any = None
    held: Any = None  # Which parameters are on the edge of the parameter space, if any are.
    notes: list[str] = field(default_factory=list)


def most_for_newton(engine: Engine) -> int:
    return limits.NEWTON_PARAMETERS_WITH_RESTARTS if engine.family.hidden else limits.NEWTON_PARAMETERS


_m_step = lru_cache(maxsize=8)(MStep.of)


class Search:
    """In the natural parameters, or given `natural`, in the usual ones.

    `record` hears of the climb that is reported, and `tick` of any other.
    """

    def __init__(
        self,
        engine: Engine,
        rows: Rows,
        seed: int,
        restarts: int,
        record: Record,
        tick: Record,
        natural: NaturalMap | None = None,
    ) -> None:
        self.engine, self.rows, self.seed, self.restarts = engine, rows, abs(seed), restarts
        self.record, self.tick, self.notes = record, tick, list[str]()
        self.can_collapse = any(is_continuous(variable.domain) for variable in engine.family.observed)
        self.natural, self.size = natural, natural.chart.size if natural else engine.sizes.dimension
        self.has_walls = not engine.family.is_finite and not natural
        self.likelihood_of: Callable[[Rows], Whole] = (
            in_usual(engine, natural) if natural else partial(Likelihood, engine)
        )
        self.whole = self.likelihood_of(rows)
        is_cheap = not engine.family.hidden and self.whole.work < CHEAP
        self._work_on(len(rows) if is_cheap else SAMPLE * max(1, self.size // 20))

    def run(self, method: str, limit: int) -> Found:
        hidden = bool(self.engine.family.hidden)
        is_large = self.size > FEW_PARAMETERS or self.part.work * self.restarts > limits.RESTART_CELLS
        has_chain = any(sizes_of(v.domain) and is_finite(v.domain) for v in self.engine.family.hidden)
        if hidden and (is_large or has_chain) and method == "newton" and (found := self._by_em(limit)):
            return found
        guess = self._first_guess(self.part, self.some)
        too_many = self.size > most_for_newton(self.engine)
        too_costly = self.part.work > (limits.RESTART_CELLS if hidden else limits.INFORMATION_CELLS)
        if method == "newton" and (too_many or too_costly):
            return self._without_hessian(guess, limit)
        start = self.part(guess, 2)
        if not np.isfinite(start.value[0]) and (plain := self._plain_guess()) is not None:
            start = self.part(guess := plain, 2)
        if not np.isfinite(start.value[0]):
            raise OutOfReach("The statistics have no finite variance at any parameter that was tried.")
        basis, redundant = informative_basis(start)
        if redundant.size and self.part is not self.whole and self._sample_misses(guess, redundant, start):
            self._work_on(len(self.rows))
            return self.run(method, limit)
        if not basis.size:
            raise SymexpError("No statistic varies, so there is nothing to fit.")
        if hidden and self.engine.family.is_finite:  # Units that saturate would leave only rounding errors to steer by.
            self.whole.floor = self.part.floor = 1e-12 * start.fisher[0].diagonal()
        first, near = self._best_start(start, basis) if hidden or self.natural else (guess, None)
        if method == "newton":
            state, settled = self._newton(first, near, start, basis, limit)
        else:
            state, settled = getattr(methods, method)(self.whole, first, basis, limit, self.record)
        found = Found(self.whole, state, settled, start, basis, redundant, notes=self.notes)
        if method == "newton" and self.has_walls and not settled and limit >= METHODS[method]:
            self._try_edges(found)
        return found

    def _by_em(self, limit: int) -> Found | None:
        """Race EM from each start, and finish with Newton's method if that can be afforded."""
        engine, random = self.engine, np.random.default_rng(self.seed)
        if (step := _m_step(engine)) is None:
            return None
        sites = sum(math.prod(engine.sizes.domains.shape(variable.domain)) for variable in engine.family.hidden)
        some = self._some_rows(math.ceil(max(SAMPLE, ROWS_A_PARAMETER * self.size) / max(1, sites / 10)))
        em = EM(engine, step, some, self.tick)
        starts = em.at(
            from_labels(engine, some[:: math.ceil(len(some) / max(SAMPLE, 1.5 * self.size))], self.restarts, random)
        )
        point = em.climbed(starts, 2, 1e-4)[0]
        point = em.climbed(point.chosen(np.argsort(-point.value)[:FINALISTS]), 15, 0.05 / len(some) / sites)[0]
        if some is not self.rows:
            em = EM(engine, step, self.rows, self.tick)
            point = em.at(point.filled_in)
        by_em_alone = self.size > limits.NEWTON_PARAMETERS or self.whole.work > limits.INFORMATION_CELLS
        enough = (1e-12 if by_em_alone or sites == 1 else 1e-7) * sites  # Along a chain, EM's last digits come slowly.
        point, settled = em.climbed(point.chosen([np.argmax(point.value)]), limit, enough)
        if not np.isfinite(point.value[0]):  # Every start has collapsed, which the other search knows how to tell.
            return None
        first, last = (self._coordinates(step, x) for x in (starts.chosen([np.argmax(starts.value)]), point))
        if by_em_alone:
            self.record(state := self.whole(last, 1))
            is_level = (abs(state.gradient) <= 1e-3 * (1 + abs(state.model_side))).all()
            return Found(self.whole, state, bool(settled[0] and is_level), state, notes=[NO_ERRORS + "."])
        start = self.whole.filled_in(self.whole.moments(first))(first, 2)
        basis, redundant = informative_basis(start)
        if engine.family.is_finite:
            self.whole.floor = 1e-12 * start.fisher[0].diagonal()
        state, settled = climb(self.whole, last, basis, 1.0, limit, self.record, exact=SETTLED)
        return Found(self.whole, state, bool(settled[0]), start, basis, redundant)

    def _coordinates(self, step: MStep, point: Point) -> Any:
        return self.natural.chart.coordinates(step.usual(point.matched)) if self.natural else point.theta

    def _first_guess(self, likelihood: Whole, rows: Rows) -> Any:
        if self.natural:
            guess = feasible(likelihood, self.size, 1, np.random.default_rng(0))
        else:
            guess = first_guess(self.engine, likelihood, rows)
        guess = self._plain_guess() if guess is None else guess
        if guess is None or not len(guess):
            raise OutOfReach("No parameter was found at which the model can be normalised and the data are possible.")
        return guess

    def _plain_guess(self) -> Any:
        """The natural parameters where each usual one is 0, 1 or in the middle of its range, if there are any."""
        family = self.engine.family
        if self.natural or not family.density or not all(is_continuous(binder.domain) for binder in family.usual):
            return None
        natural = NaturalMap(self.engine.sizes)
        return natural(np.zeros((1, natural.chart.size)), 0)[0]

    def _some_rows(self, count: int) -> Rows:
        """A random sample, unless the data are few or repeat themselves."""
        if len(self.rows) <= 3 * count:
            return self.rows
        # A small cluster far from the rest must not be missed, so outlying rows are drawn more and count less.
        favour = np.ones(len(self.rows))
        if self.engine.family.hidden:
            for variable in self.engine.family.observed:
                column = self.rows.columns[variable.name].reshape(len(favour), -1)
                favour += np.nan_to_num((column - column.mean(0)) ** 2 / column.var(0)).mean(1)
        running = np.cumsum(self.rows.weights * favour)
        marks = (np.arange(count) + np.random.default_rng(self.seed).random(count)) * running[-1] / count
        chosen = np.searchsorted(running, marks)
        return Rows(self.rows[chosen].columns, 1 / favour[chosen])

    def _work_on(self, count: int) -> None:
        self.some = self._some_rows(count)
        self.part = self.whole if self.some is self.rows else self.likelihood_of(self.some)

    def _sample_misses(self, guess: Any, redundant: Any, start: State) -> bool:
        """Whether a rare case makes some direction matter that looks redundant in the sample."""
        along = self.whole(guess, 2, redundant[None]).fisher[0].diagonal()
        return not np.all(along <= 1e-14 * (start.fisher[0].diagonal() @ redundant**2))

    def _newton(self, first: Any, near: State | None, start: State, basis: Any, limit: int) -> tuple[State, bool]:
        radius, exact = 1.0 if self.engine.family.hidden or self.natural else 10.0, 1e-20
        if self.part is not self.whole:
            if near is None:
                near, settled = climb(self.part, start, basis, radius, 40, self.tick, enough=1e-2, exact=1e-2)
                units = spreads(Frame.at(start, basis))
                near = near if settled[0] and not running_off(near, Frame.at(near, basis), units, 0.1).any() else None
            if near is not None and limit >= METHODS["newton"]:
                first, exact = coast(self.whole, near, Frame.at(near, basis), self.record, CLOSE), CLOSE
        state, settled = climb(self.whole, first, basis, radius, limit, self.record, exact=exact)
        if not np.isfinite(state.value[0]):  # The sample's optimum is impossible at some other row.
            state, settled = climb(self.whole, self._first_guess(self.whole, self.rows), basis, 1.0, limit, self.record)
        return state, bool(settled[0])

    def _try_edges(self, found: Found) -> None:
        """Where a natural parameter's space has an edge that can be reached, a leading coefficient is 0."""
        if np.isfinite(found.state.value[0]) and not exploded(self.whole, found.state.theta, found.start.theta)[0]:
            walls = np.zeros(self.engine.sizes.dimension)
            units = found.start.fisher[0].diagonal() ** -0.5
            if result := along_edges(self.whole, found.state, found.basis, walls, units, self.record):
                (found.state, held), found.settled = result, True
                found.held = held if held.any() else None

    def _best_start(self, start: State, basis: Any) -> tuple[Any, State]:
        """The start from which the highest regular maximum is reached, and that maximum."""
        likelihood, hidden = self.part, bool(self.engine.family.hidden)
        matched = likelihood.filled_in(likelihood.moments(start.theta))
        centre = likelihood(climb(matched, start.theta, basis, 10.0, 200, enough=1e-3, exact=1e-3)[0].theta, 2)
        wanted = self.restarts if hidden else min(self.restarts, WITH_NOTHING_HIDDEN)
        count = int(np.clip(limits.RESTART_CELLS / likelihood.work, 1, wanted))
        random, enough = np.random.default_rng(self.seed), 1e-7 if likelihood is self.whole else 1e-4
        starts, states, collapsed = np.zeros((0, self.size)), list[State](), np.zeros(0, bool)
        # A best that few starts reach may not be the best there is, so it earns more of them.
        for _ in range(ROUNDS if 2 < count < limits.RESTART_CELLS / (10 * ROUNDS * likelihood.work) else 1):
            if hidden:
                more = scattered(likelihood, centre, basis, count, random)
            else:  # A curved family can have several maxima too.
                more = np.concatenate([centre.theta, feasible(likelihood, self.size, count - 1, random)])
            ends, settled = climb(likelihood, more, basis, 1.0, 100, self.tick, enough, exact=enough)
            lost = self.can_collapse & ~settled & exploded(likelihood, ends.theta, more)
            starts, collapsed = np.concatenate([starts, more]), np.concatenate([collapsed, lost])
            ends = State.joined(states := [*states, ends])
            values = np.where(collapsed, -np.inf, ends.value)
            if np.sum(values >= values.max() - 30 * enough) >= min(3, len(values)):
                break
        if collapsed.any() and self.part is not self.whole and len(self.some) < LARGER_SAMPLE:
            self._work_on(LARGER_SAMPLE)  # What is one point in a sample may be a cluster in the data.
            return self._best_start(self.part(start.theta, 2), basis)
        if hidden and count < self.restarts:
            self.notes.append(f"The model is so large that it was given {count} start(s), and not {self.restarts}.")
        if collapsed.any():
            if values.max() < centre.value[0] + 1e-5:  # The other starts made no use of what is hidden.
                values = np.where(collapsed, ends.value, -np.inf)
            else:
                self.notes.append(
                    f"In {collapsed.sum()} of {len(starts)} starts a component collapsed on one point, where the "
                    "likelihood grows without bound. This is the best of the other starts."
                )
        best = self._best_on_all_rows(ends, values, basis) if likelihood is not self.whole else np.argmax(values)
        return starts[[best]], ends[[best]]

    def _best_on_all_rows(self, ends: State, values: Any, basis: Any) -> Any:
        """A sample cannot rank maxima that are close, so those are climbed on all the data."""
        order = np.argsort(-values)
        distinct = np.diff(values[order], prepend=np.inf) < -0.2 / len(self.some)
        rivals = order[distinct & (values[order] > values.max() - 10 / len(self.some))][:4]
        if len(rivals) < 2:
            return order[0]
        further, settled = climb(self.whole, ends.theta[rivals], basis, 1.0, 40, self.tick, 1e-6, exact=1e-6)
        collapsed = self.can_collapse & ~settled & exploded(self.whole, further.theta, ends.theta[rivals])
        return rivals[np.argmax(np.where(collapsed, -np.inf, further.value))]

    def _without_hessian(self, guess: Any, limit: int) -> Found:
        likelihood, scale = (
            self.whole,
            np.ones(self.size) if self.natural else 1 / statistic_sizes(self.engine, self.some),
        )
        if hidden := self.engine.family.hidden:
            step = np.random.default_rng(self.seed).normal(0, 0.1, guess.shape) * scale
            nearby = (guess + step / 2**halvings for halvings in range(60))
            guess = next((theta for theta in nearby if np.isfinite(likelihood(theta, 0).value[0])), guess)
        state, settled = methods.lbfgs(likelihood, guess, scale, 5 * limit, self.record)
        notes = [NO_ERRORS + (", and there is one start." if hidden else ".")]
        if (far := abs(state.theta[0] / scale) > 12).any():
            notes.append(f"{far.sum()} of the parameters are so large that they may be running off to infinity.")
        return Found(likelihood, state, settled, state, notes=notes)
