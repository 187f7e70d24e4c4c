"""A case small enough to check by hand, at which a step's two sides differ."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from symexp.family import definitions as define
from symexp.homework.judge.judge import Finding, Judge
from symexp.homework.judge.statements import DATA_NODES, MODEL_NODES, Statement, has_data
from symexp.language import nodes as n
from symexp.language.build import ONE
from symexp.language.latex import latex
from symexp.language.names import name_latex
from symexp.numeric.tensor import Tensor
from symexp.render.unicode_math import unicode_math

MOST_SHOWN = 12


@dataclass(frozen=True)
class Counterexample:
    """Small `values`, and the `left` and `right` side at them."""

    values: dict[str, Any]
    left: Any
    right: Any

    def __str__(self) -> str:
        setting = "; ".join(f"{name} = {_shown(value)}" for name, value in self.values.items())
        digits = next((count for count in (4, 8, 12) if _shown(self.left, count) != _shown(self.right, count)), 16)
        sides = f"the left side is {_shown(self.left, digits)} and the right side is {_shown(self.right, digits)}."
        return f"With {setting}: {sides}" if setting else sides.capitalize()


def _shown(value: Any, digits: int = 4) -> str:
    if isinstance(value, list):
        entries = [_shown(entry, digits) for entry in value[:MOST_SHOWN]] + ["…"] * (len(value) > MOST_SHOWN)
        return entries[0] if len(entries) == 1 else f"({', '.join(entries)})"
    return "undefined" if value is None else f"{value + 0.0:.{digits}g}"


@np.errstate(all="ignore")
def counterexample(judge: Judge, statement: Statement, finding: Finding) -> Counterexample | None:
    if finding.comparer is None or finding.fault:
        return None
    # Two values a variable, two data and one statistic are tried first.
    is_about_model = (
        statement.relation.has(*MODEL_NODES, n.Binder) or judge.family.theta.text in statement.relation.free
    )
    needs_tables = statement.relation.has(*DATA_NODES) or (is_about_model and not judge.family.is_concrete)
    if not judge.benches and has_data(statement.relation) and not finding.at_optimum:
        small = judge.test(statement, count=2)
        finding = small if small.holds is False and small.outcome and small.outcome.error > 1e-3 else finding
    if needs_tables and judge.benches and finding.comparer and not statement.search:
        for dimension in (min(1, finding.comparer.instance.sizes.abstract_dimension), 2):
            small = judge.test(
                statement, finding.at_optimum, judge.benches.variant(tiny=True, abstract_dimension=dimension)
            )
            if small.holds is False and small.comparer and small.outcome and small.outcome.error > 1e-3:
                finding = small
                break
    outcome, relation, family = finding.outcome, statement.relation, judge.family
    if outcome is None or finding.comparer is None or not outcome.sides:
        return None
    evaluator = finding.comparer.evaluator

    felt = relation.has(n.Probability, n.LogPartition, n.Objective) or evaluator.theta in relation.free
    parameters = evaluator.usual or list(evaluator.layout.blocks) or [evaluator.theta]
    names = [
        *(parameters if felt else ()),
        *sorted(relation.free - {evaluator.theta} & {*outcome.scope, *evaluator.layout.blocks, *evaluator.constants}),
    ]
    values = {
        _label(name): _plain(outcome.at(evaluator.lookup(name, outcome.scope)))
        for name in names
        if not name.isdigit() and not name.startswith(("size~", "anchor~"))
    }
    if relation.has(*DATA_NODES):
        values |= _data(finding)
    if felt or relation.has(n.BaseMeasure, n.Statistic):
        values |= _tables(finding)
    for unknown in dict.fromkeys(node for node in relation.walk() if isinstance(node, n.Unknown) and node.over):
        over = tuple(variable.binder for variable in family.variables if variable.name in unknown.free)
        if over and len(over) == len(unknown.free) and all(isinstance(binder.domain, n.Abstract) for binder in over):
            table = evaluator.value(n.Tabulated(over, unknown), outcome.scope)
            values[f"{unicode_math(latex(unknown, family.notation))} at those"] = _plain(outcome.at(table))
    return Counterexample(values, *(_plain(outcome.at(side)) for side in outcome.sides))


def _data(finding: Finding) -> dict[str, Any]:
    """Data at the optimum may be a long table of frequencies. Then their moments say more, and can be checked."""
    assert finding.comparer is not None and finding.outcome is not None
    evaluator, at = finding.comparer.evaluator, finding.outcome.at
    family, data = evaluator.family, evaluator.instance.data
    is_plain = family.is_concrete and family.variables == family.observed
    if finding.at_optimum and is_plain and data.weights.shape[-1] > MOST_SHOWN:
        means = {p: define.data_expectation(family.observed, p.statistic) for p in family.parameters}
        if not any(parameter.indices for parameter in means):
            return {
                f"the data's mean of {unicode_math(latex(p.statistic))}": _plain(at(evaluator.value(mean, {})))
                for p, mean in means.items()
            }
    values = {f"the data's {_label(name)}": _plain(at(column)) for name, column in data.columns.items()}
    if finding.at_optimum:
        values[f"how often each occurs among {data.count}"] = _plain(at(Tensor(data.weights, data.weights.shape[-1:])))
    return values


def _plain(array: Any) -> Any:
    return np.ma.masked_invalid(array).tolist()


def _label(name: str) -> str:
    return unicode_math(name_latex(name.replace("_other", "'")))


def _tables(finding: Finding) -> dict[str, Any]:
    """An abstract h and T, over all values of the variables."""
    assert finding.comparer is not None
    evaluator = finding.comparer.evaluator
    family = evaluator.family
    binders = tuple(variable.binder for variable in evaluator.family.variables)
    if not all(isinstance(binder.domain, n.Abstract) for binder in binders) or len(binders) > 4:
        return {}
    tables = {f"the values of {binder.name}": evaluator.abstract_values(binder.name).tolist() for binder in binders}
    functions = {
        family.notation.base: define.base(family) if family.base is None else ONE,
        family.notation.statistic: ONE if family.parameters else define.statistic(family),
    }
    for letter, function in functions.items():
        if function != ONE:
            table = evaluator.value(n.Tabulated(binders, function), {})
            tables[f"{unicode_math(name_latex(letter))} at those"] = table.data.reshape(table.shape).tolist()
    return tables
