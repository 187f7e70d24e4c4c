"""Whether one reading of a step holds: everywhere, only at the optimum, or not at all."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from symexp.errors import Meaningless, Misshapen, OutOfReach
from symexp.family.definitions import is_over_rows
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.functions import KINKED, having
from symexp.language.nodes import Node
from symexp.numeric.bench import Bench
from symexp.numeric.compare import Comparer, Outcome
from symexp.numeric.instance import Sizes
from symexp.numeric.sizing import resized
from symexp.reading.glossary import is_linear_model
from symexp.tasks.check.precision import refuse_extremes, settled_precisely

MODEL_NODES = (n.BaseMeasure, n.Statistic, n.LogPartition, n.Probability, n.Objective, n.Datum, n.DataExpectation)
LONG_SUM = 8
CONTRACTING = ("norm", "times", "tr", "det", "softmax", "logsumexp")
DATA_NODES = (n.Datum, n.DataExpectation, n.Objective, n.Rows)


@dataclass(frozen=True)
class Statement:
    """A relation with the domains of its free names, ready to be evaluated."""

    relation: n.Relation
    free: Mapping[str, Node]
    condition: Node | None = None

    def about(self, relation: n.Relation) -> "Statement":
        return replace(self, relation=relation)


@dataclass(frozen=True)
class Finding:
    holds: bool | None
    at_optimum: bool = False
    outcome: Outcome | None = None
    comparer: Comparer | None = None
    fault: Meaningless | OutOfReach | None = None
    work: float = 0  # The terms that were summed.


class Benches:
    """A model's random instances. They never change, so all checks of that model can share them."""

    def __init__(self, declared: Sizes, seed: int) -> None:
        self.declared, self.seed = replace(declared, plain_base=is_linear_model(declared.family)), seed
        self.main = Bench(self.declared, seed, 8)
        self._others: dict[tuple[object, ...], Bench] = {}

    def variant(self, trials: int = 8, seed: int = 0, **changes: object) -> Bench:
        if (key := (trials, seed, repr(changes))) not in self._others:
            self._others[key] = Bench(replace(self.main.sizes, **changes), self.seed + seed, trials)  # type: ignore[arg-type]
        return self._others[key]

    @cached_property
    def with_other_constant(self) -> dict[str, Bench]:
        """For each constant whose value could hide a slip, as 2 does, or one equal to another: a bench without that."""
        sizes, found = self.main.sizes, dict[str, Bench]()
        numbers = {name: value for name, value in sizes.constants.items() if np.ndim(value) == 0 and not name.isdigit()}
        for name, value in numbers.items():
            if value in (0, 1, 2) or list(numbers.values()).count(value) > 1:
                fresh = next(x for x in (value + step for step in range(1, 99)) if x not in numbers.values() and x != 2)
                for other in resized(sizes, {name: fresh}):
                    found[name] = self.variant(4, constants=other.constants)
        return found


class Judge:
    def __init__(self, benches: Benches) -> None:
        self.benches, self.family = benches, benches.declared.family
        self._comparers: dict[tuple[Bench, bool], Comparer] = {}

    def comparer(self, bench: Bench, at_optimum: bool) -> Comparer:
        """Our own, since a comparer remembers what it has computed and another thread may be using the bench."""
        if (bench, at_optimum) not in self._comparers:
            self._comparers[bench, at_optimum] = Comparer(bench.comparer(at_optimum).instance)
        return self._comparers[bench, at_optimum]

    def binders(self, statement: Statement) -> list[n.Binder]:
        known = {variable.name: variable.domain for variable in self.family.variables} | dict(statement.free)
        names = statement.relation.free | (statement.condition.free if statement.condition else frozenset())
        return [n.Binder(name, known[name]) for name in sorted(names) if name in known]

    def test(
        self, statement: Statement, at_optimum: bool = False, bench: Bench | None = None, quick: bool = False
    ) -> Finding:
        """On one instance. A `quick` test does not look into a near miss."""
        try:
            comparer = self.comparer(bench or self.benches.main, at_optimum)
            if at_optimum and _picks_data_by_number(statement.relation):
                raise OutOfReach("symexp cannot single out some of the data at the optimum.")
            if at_optimum and _sums_rows_unweighted(statement.relation):
                raise OutOfReach("At the optimum, symexp can sum over the data only as in XᵀX and Xᵀy.")
            outcome = comparer.compare(statement.relation, self.binders(statement), statement.condition, quick)
        except (Meaningless, OutOfReach) as fault:
            return Finding(False if isinstance(fault, Meaningless) else None, at_optimum, fault=fault)
        return Finding(outcome.holds, at_optimum, outcome, comparer, work=comparer.evaluator.work)

    def test_anywhere(self, statement: Statement, quick: bool = False) -> tuple[Finding, Bench]:
        """Away from the optimum, with θ a vector or else one number. Also gives the bench that its shapes fit."""
        bench = self.benches.main
        finding = self.test(statement, quick=quick)
        if isinstance(finding.fault, Misshapen) and self._may_be_scalar(statement.relation, finding.fault):
            bench = self.benches.variant(abstract_dimension=0)
            finding = self.test(statement, bench=bench, quick=quick)
        return finding, bench

    def decide(self, statement: Statement, cued: bool = False, estimate: bool = False) -> Finding:
        """`cued` is for a step that words or its chain place at the optimum, and `estimate` for one with θ̂ in it."""
        relation = statement.relation
        finding, bench = self.test_anywhere(statement)
        finding = self._despite_rounding(statement, finding)
        if finding.holds:
            return replace(self._stricter(statement, bench) or finding, at_optimum=estimate)
        if isinstance(finding.fault, Meaningless) or not relation.has(*DATA_NODES):
            return finding
        there = self.test(statement, True, bench)
        # A formula for a gradient must hold everywhere, though at the optimum any multiple of it is 0.
        is_trivial = there.outcome is not None and there.outcome.vanishes and build.ZERO not in relation.args
        if there.holds and (cued or estimate or not is_trivial):
            return there
        return (
            there if cued or estimate or (there.holds is None and not there.fault and relation.sign == "=") else finding
        )

    def on_edge(self, statement: Statement) -> Finding | None:
        """The failure of a formula for an estimate, on data that press it against an end of its declared range."""
        family, subject = self.family, statement.relation.lhs
        if family.is_curved or family.hidden or family.conditioned or statement.relation.sign != "=":
            return None
        if not (isinstance(subject, n.Shorthand) and subject.body in (n.Name(b.name) for b in family.usual)):
            return None
        with suppress(OutOfReach):
            if (finding := self.test(statement, True, self.benches.main.edge)).holds is False:
                cause = "The estimate must stay in the declared range, and for some data this formula leaves it."
                return replace(finding, fault=Meaningless(cause, "out-of-range"))
        return None

    def _despite_rounding(self, statement: Statement, finding: Finding) -> Finding:
        relation, comparer = statement.relation, finding.comparer
        try:
            if comparer and not relation.has(*MODEL_NODES, n.Sum, n.Product, n.Derivative, n.Unknown):
                holds = settled_precisely(
                    relation, finding.outcome, comparer, self.binders(statement), statement.condition
                )
                return replace(finding, holds=holds)
            if finding.holds:
                refuse_extremes(relation)
                if (longer := self._with_another_term(relation)) and self.test(statement.about(longer)).holds:
                    raise OutOfReach("The sum is cut off where its terms are too small to be computed.")
        except OutOfReach as fault:
            return Finding(None, fault=fault)
        return finding

    def _with_another_term(self, relation: n.Relation) -> n.Relation | None:
        """For a series that is cut off at a large number. If that holds too, rounding has hidden the difference."""
        ranges = [node for node in relation.walk() if isinstance(node, n.Range) and isinstance(node.high, n.Number)]
        long = [span for span in ranges if span.high.value >= LONG_SUM]
        ends_by_itself = any(isinstance(node, n.Call) and node.function == "binomial" for node in relation.walk())
        is_over_few = relation.has(*MODEL_NODES) and self.family.is_finite
        if len(long) != 1 or relation.sign != "=" or ends_by_itself or is_over_few:
            return None
        return relation.xreplace({long[0]: n.Range(long[0].low, build.add(long[0].high, build.ONE))})

    def _may_be_scalar(self, relation: n.Relation, fault: Misshapen) -> bool:
        """People write a one-parameter family with no transposes. With them, sides of two shapes are a real slip."""
        return not self.family.parameters and not (fault.mistake == "sides" and relation.has(n.Transpose, n.Dot))

    def _stricter(self, statement: Statement, bench: Bench) -> Finding | None:
        """A failure on another instance, for a step that could have held on this one by luck."""
        relation = statement.relation
        if relation.sign in ("<", ">", "succ", "prec"):
            finding = self.test(statement.about(replace(relation, sign="=")), bench=bench)
            if finding.holds:
                return replace(
                    finding,
                    holds=False,
                    fault=Meaningless("The two sides are equal, so the inequality is not strict.", "strict"),
                )
        trials = chain(
            ((statement, other) for other in self._other_benches(relation, bench)),
            ((wider, bench) for wider in self._widened(statement)),
        )
        for changed, other in trials:
            finding = self.test(changed, bench=other)
            if finding.holds is False and not isinstance(finding.fault, Misshapen):
                return finding
        return None

    def _widened(self, statement: Statement) -> Iterator[Statement]:
        """Algebra with a bound or a kink in it may fail only far from the small values that are tried first."""
        relation = statement.relation
        has_kink = relation.has(n.Cases, n.Compare) or any(
            isinstance(node, n.Call) and node.function in having(KINKED) for node in relation.walk()
        )
        if (has_kink or relation.sign != "=") and not relation.has(*MODEL_NODES):
            for end in map(build.number, (30, 1000)):
                wide = {binder.name: _stretched(binder.domain, end) for binder in self.binders(statement)}
                yield replace(statement, free={**statement.free, **wide})

    def _other_benches(self, relation: n.Relation, bench: Bench) -> Iterator[Bench]:
        with suppress(OutOfReach):
            for seed, (log_base, spread) in enumerate(
                [(0, 0.05), (-8, 1), (6, 4), (-3, 0.3)] if relation.sign != "=" else (), 1
            ):
                yield self.benches.variant(
                    32, seed, log_base=log_base, spread=spread, abstract_dimension=bench.declared.abstract_dimension
                )
            for name in sorted(relation.free & self.family.constants.keys()):
                # A side that has put in the constant's value cannot follow it.
                follows = all(name in side.free or side.has(*MODEL_NODES) for side in relation.args)
                other = self.benches.with_other_constant.get(name)
                if other and follows and not _spells_out(relation, self.benches.main.sizes.constants[name]):
                    yield other


def _stretched(domain: Node, end: Node) -> Node:
    """An unbounded domain, cut off so far out that its large values are drawn too."""
    if isinstance(domain, n.Range | n.Interval) and domain.high == build.INFINITY:
        return replace(domain, low=n.Neg(end) if domain.low == n.Neg(build.INFINITY) else domain.low, high=end)
    return domain


def _spells_out(relation: n.Relation, value: float) -> bool:
    """Whether a number stands where the constant might: as an index, or as the end of a sum."""
    ends = (
        part for node in relation.walk() if isinstance(node, n.Range | n.Index | n.Finite) for part in node.args[1:]
    )
    return any(isinstance(end, n.Number) and end.value == value for end in ends)


def _picks_data_by_number(relation: n.Relation) -> bool:
    """The data at the optimum are weighted, so only a sum over all of them means anything."""
    ranged = {
        node.name for node in relation.walk() if isinstance(node, n.Binder) and not isinstance(node.domain, n.Rows)
    }
    return any(
        isinstance(node, n.Datum) and (not isinstance(node.row, n.Name) or node.row.text in ranged)
        for node in relation.walk()
    )


def _sums_rows_unweighted(relation: n.Relation) -> bool:
    """Only an array over the data that is transposed by itself carries their weights."""
    for node in relation.walk():
        is_transposed = isinstance(node, n.Transpose) and not is_over_rows(node.operand)
        is_contracted = isinstance(node, n.Dot | n.Index) or (isinstance(node, n.Call) and node.function in CONTRACTING)
        if (is_transposed or is_contracted) and any(map(is_over_rows, node.walk())):
            return True
    return False
