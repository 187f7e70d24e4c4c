"""What a page may take for granted. A step that holds under one of these lacks a declaration, and has no slip."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from symexp.homework.diagnose.place import is_call
from symexp.homework.judge import points
from symexp.homework.judge.policies.case import Case
from symexp.homework.judge.statements import MODEL_NODES, has_data
from symexp.homework.resolve.defaults import ANY_SIZE, CODE_LETTERS, COVARIANCE, LENGTH_LETTERS, WHOLE_LETTERS
from symexp.homework.scope.cues import Cue
from symexp.homework.syntax.items import walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import root_name, split_name

SIGNS = n.Finite((build.number(-1), build.ONE))
USUAL_RANGES = {
    "0, 1, 2, …": n.Range(build.ZERO, build.INFINITY),
    "1, 2, …": n.Range(build.ONE, build.INFINITY),
    "0 and 1": build.BINARY,
    "-1 and 1": SIGNS,
}


def _hypotheses(case: Case) -> Iterator[tuple[str, dict[str, Any]]]:
    """What pages often take for granted about a letter that they do not declare, each as a change to the statement."""
    shapes, free = _undeclared_shapes(case), case.statement.free
    squares = {name: COVARIANCE for name, shape in shapes.items() if shape[1:] and shape[-1] == shape[-2]}
    if squares and not any(case.reading.reader.usage.has(split_name(x)[1], Cue.ARBITRARY) for x in squares):
        yield "the matrices are symmetric", {"free": {**free, **squares}}
        for name in list(squares)[:3] if len(squares) > 1 else ():
            yield f"{split_name(name)[1]} is symmetric", {"free": {**free, name: COVARIANCE}}
    has_vectors = any(value.rank for value in (case.finding.scope or {}).values())
    if has_vectors and case.statement.count in case.statement.relation.free and not has_data(case.statement.relation):
        yield f"{case.statement.count} is the length of the vectors", {"dimensions": (case.statement.count,)}
    for name, shape in shapes.items():
        letter = split_name(name)[1]
        yield from (
            (x.format(letter), {"free": {**free, name: domain}}) for x, domain in _ranges(case, letter, bool(shape))
        )
        if not shape and has_vectors and letter in LENGTH_LETTERS:
            yield f"{letter} is the length of the vectors", {"dimensions": (name,)}


def _conventions(case: Case) -> Iterator[tuple[str, dict[str, Any]]]:
    """The same, about sums, logarithms and derivatives."""
    relation = case.statement.relation
    if not case.is_given and case.left.has(n.Abstract) != case.right.has(n.Abstract):
        for words, values in USUAL_RANGES.items():
            yield f"its sum runs over {words}", {"relation": relation.map(partial(_over, values))}
    if Cue.SIMPLEX.search(case.link.chain.before):  # "For probability vectors", with none of them named.
        lists = {x: own.args[-1] for x, own in case.statement.free.items() if x.startswith("data~") and own.args}
        yield "the entries of each vector sum to 1", {"relation": relation.map(partial(_normalised, lists))}
    if not (case.is_given or case.right.has(n.Compare)) and (in_range := relation.map(_in_range)) != relation:
        yield "its values are in the density's range", {"relation": in_range}
    for base in (2, 10) if not relation.free and not case.is_given else ():
        yield f"its logarithms are to the base {base}", {"relation": relation.map(partial(_in_base, base))}
    if relation.has(n.Derivative) and relation.has(n.Transpose):
        yield "derivatives are laid out the other way", {"relation": n.Relation(n.Transpose(case.left), case.right)}


def _over(values: n.Node, side: n.Node) -> n.Node:
    return build.transform(side, lambda x: values if isinstance(x, n.Abstract) else None)


def _normalised(lengths: dict[str, n.Node], side: n.Node) -> n.Node:
    def total(name: str) -> n.Node:
        return n.Sum((n.Binder("#k", n.Range(build.ONE, lengths[name])),), n.Index(n.Name(name), (n.Name("#k"),)))

    return n.Let(tuple(n.Slot(x, n.Div(n.Name(x), total(x))) for x in lengths), side)


def _in_range(side: n.Node) -> n.Node:
    return build.transform(side, lambda x: build.ONE if isinstance(x, n.Compare) and x.operator == "and" else None)


def _in_base(base: int, side: n.Node) -> n.Node:
    return build.transform(side, lambda x: n.Div(x, build.log(build.number(base))) if is_call(x, "log") else None)


def _undeclared_shapes(case: Case) -> dict[str, tuple[int, ...]]:
    """Of one value of each name that has no declared range."""
    scope = case.finding.scope or {}
    names = (name for name in case.reading.reader.undeclared if name in scope)
    return {points.original(x, case.statement): scope[x].shape[x.startswith("data~") :] for x in names}


def _ranges(case: Case, letter: str, is_array: bool) -> Iterator[tuple[str, n.Node]]:
    if is_array and not case.statement.as_numbers and not letter.isupper():
        yield "the entries of {} sum to 1", n.Simplex(ANY_SIZE)
    if letter in CODE_LETTERS and not case.is_general and case.link.sign != "propto":
        yield "{} is 0 or 1", build.BINARY
        yield "{} is -1 or 1", SIGNS
        yield from [("{} is one-hot", n.Counts(build.ONE, ANY_SIZE))] * is_array
    if not is_array and letter in WHOLE_LETTERS:
        yield "{} is a whole number", n.Range(build.ONE, build.number(6))


def unstated_hypothesis(case: Case) -> str | None:
    before = case.finding.outcome
    for words, changes in chain(_hypotheses(case), _conventions(case)) if case.finding.fault is None else ():
        found = case.tested(**changes)
        # It proves nothing to hold at v = 1 by being undefined at v = 0.
        if found.holds and not (before and found.outcome and found.outcome.defined < 0.7 * before.defined):
            return f"it holds if {words}. Say so in a formula, and it will be checked"
    return None


@np.errstate(all="ignore")
def unstated_range(case: Case) -> str | None:
    """An equation that holds at many of the points wants only a range, unless a slip explains the others."""
    outcome = case.finding.outcome
    if case.is_given or case.link.sign != "=" or not outcome or {side.shape for side in outcome.sides} != {()}:
        return None
    left, right = (side.primal for side in outcome.sides)
    agreeing = np.mean(np.isclose(left, right, 1e-9, 0) & (left != 0))
    if agreeing > 0.2 and (case.left.has(n.Cases) or not case.has_repair):
        return "it holds for some values only. Their range would settle it"
    return None


def which_member(case: Case) -> str | None:
    """On a page about μ₀ and μ₁, a mean that names neither may be under either."""
    family, scope, relation = case.judge.model, case.link.scope, case.statement.relation
    if not family or case.finding.at_optimum or not relation.has(n.Expectation) or relation.has(n.Let):
        return None
    bare = {x.text for side in case.link.chain.sides for x in walk(side) if not x.lower}
    for name in (x.name for x in family.usual if not x.domain.has(n.Array, n.Simplex) and x.name not in bare):
        if {name, family.theta.text} & relation.free and len(scope.usage.numbered.get(name, ())) > 1:
            return f"it is not clear which of your values of {root_name(name)} its law has"
    return None


def unwritten_parameter(case: Case) -> str | None:
    """A page that never writes the model's intercept, or its centre, may be about the member in which that is 0.

    With hidden variables, to leave out a bias or a component's normaliser is the usual slip.
    """
    family, scope, relation = case.judge.model, case.link.scope, case.statement.relation
    if not family or family.hidden or case.finding.at_optimum or not relation.has(*MODEL_NODES):
        return None
    written = scope.usage.letters | set(scope.aliases.values())
    names = [x.name for x in family.usual or family.parameters] + [*family.constants]
    unwritten = [x for x in names if root_name(x) not in written]
    for name in unwritten if unwritten != names else ():
        at_zero = (n.Slot(name, n.Mul((build.ZERO, n.Name(name)))),)
        outcome = (found := case.tested(relation=relation.map(partial(n.Let, at_zero)))).outcome
        if found.holds and outcome and not outcome.vanishes:
            return f"it holds if the model's {root_name(name)} is 0, and your page does not have that letter"
    return None
