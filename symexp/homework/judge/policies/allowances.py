"""What writers may fairly do: update, round, suppose, and drop a constant."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from symexp.homework.judge import points, statements
from symexp.homework.judge.assertions import varying_names
from symexp.homework.judge.policies.case import Case
from symexp.homework.judge.statements import MODEL_NODES, Statement, has_data
from symexp.homework.resolve.defaults import ANY_SIZE, COVARIANCE
from symexp.homework.resolve.objectives import LETTERS
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.symbols import NEW, OLD
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Unread
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import split_name


def iteration(case: Case) -> str | None:
    """A step of gradient descent or of Newton's method is no claim."""
    link, reader = case.link, case.reading.reader
    head = forms.head_of(link.chain.sides[0])
    if NEW in reader.stages.values() and link.sign != "=":
        return "it compares two values of an update, and symexp does not have the rule"
    copies = {name for name, domain in case.statement.free.items() if isinstance(domain, n.ParameterSpace)}
    if (
        copies & case.right.free - case.left.free
        and has_data(case.right)
        and not has_data(case.left)
        and not link.position
    ):
        return "it is an equation for the next value of the parameter, which is no claim"
    if not head or head.fence or (symbol := reader.symbol(head.item)).power:
        return None
    goes_on_from_itself = any(
        reader.symbol(term[0]).letter == symbol.letter
        for term in forms.terms(link.sides[1])
        if len(term) == 1 and term[0].is_name
    )
    is_second = symbol.stage == OLD or (
        symbol.letter in link.scope.parameters
        and symbol.name not in link.scope.model_parameters
        and bool(link.scope.family)
        and not symbol.stage
    )
    is_assigned = (
        link.chain.signs[link.position].text == ":=" and symbol.letter in link.scope.parameters and not symbol.stage
    )
    if (
        goes_on_from_itself
        or is_second
        or is_assigned
        or (symbol.stage == NEW and (case.right.has(n.Derivative) or not case.finding.at_optimum))
    ):
        return "it is an update rule, which is no claim"
    return None


def data_not_given(case: Case) -> str | None:
    """As in x̄ = 3 or λ̂ = 3, and wherever a page puts in the numbers of its exercise."""
    sides = [(case.left, case.right), (case.right, case.left)]
    for formula, number in (
        (a, b)
        for a, b in sides
        if a.free | {x for x in [""] if has_data(a)} and not b.free and not b.has(*MODEL_NODES, n.Binder)
    ):
        is_statistic = has_data(formula) and not formula.free & case.link.scope.parameters
        if (number != build.ZERO or not case.is_given) and (is_statistic or case.reading.reader.stages):
            return "symexp does not have your data"
        if not case.is_given and not (case.link.position and case.has_repair):
            return "it may be a condition, or use the numbers of the exercise"
    return None


def rounding(case: Case) -> str | None:
    """An equation whose right side is a decimal that is its left side to some places."""
    relation, number = case.statement.relation, case.right.operand if isinstance(case.right, n.Neg) else case.right
    if relation.sign != "=":
        return None
    decimals = [x.value for x in relation.walk() if isinstance(x, n.Number) and x.value.denominator > 1]
    places = max((next((k for k in range(7) if 10**k % x.denominator == 0), 0) for x in decimals), default=0)
    gap = n.Call("abs", (build.subtract(relation.lhs, relation.rhs),))
    if isinstance(number, n.Number) and places >= 2 - (not case.is_given):
        is_close = case.holds(
            relation=n.Relation(gap, n.Number(Fraction(1 + (not case.is_given), 2 * 10**places)), "<=")
        )
        return "it holds only after rounding" if is_close else None
    outcome = case.finding.outcome
    return (
        "it holds only after rounding"
        if places >= 2 and outcome and outcome.error < 0.02 and not case.is_given
        else None
    )


def hedged(case: Case) -> str | None:
    """Under a hypothesis that is given in words, or about some other model."""
    link = case.link
    words = f"{link.words} {link.chain.after}"
    if Cue.ASIDE.search(words):
        return "it seems to be an aside"
    if link.chain.implies and link.has_zero and not case.finding.at_optimum:
        return "it is one side of an implication, and no claim by itself"
    if case.finding.at_optimum and any(
        x.equated and link.scope.is_parameter(x.sides[0][0].text) for x in link.conditions
    ):
        return "symexp cannot search for an optimum with a parameter held at a given value"
    has_formula = bool(link.conditions)
    is_supposed = (
        Cue.SUPPOSING.search(f"{link.chain.sentence[-100:]} {link.chain.remark[:30]}")
        and not link.position
        and "sim" not in link.chain.sentence
    )
    is_named = Cue.CASE.search(link.chain.before) and link.chain.inline
    if is_named or (
        is_supposed
        and not Cue.AT_OPTIMUM.search(link.words)
        and (not case.is_given or not has_formula or case.finding.at_optimum)
    ):
        return "it stands under a hypothesis that symexp cannot follow, or is one"
    return None


def _hypotheses(case: Case) -> Iterator[tuple[str, dict[str, Any]]]:
    """What pages often take for granted about a letter that they do not declare."""
    scope, free = case.finding.scope or {}, case.statement.free
    roots = {x: y for x in case.reading.reader.undeclared if x in scope and (y := points.original(x, case.statement))}
    ranks = {root: scope[name].rank - (name != root and name.startswith("data~")) for name, root in roots.items()}
    squares = {
        root: COVARIANCE
        for name, root in roots.items()
        if ranks[root] > 1 and scope[name].shape[-1] == scope[name].shape[-2]
    }
    if squares and not any(case.reading.reader.usage.has(split_name(x)[1], Cue.ARBITRARY) for x in squares):
        yield "the matrices are symmetric", {"free": {**free, **squares}}
        yield from (
            (f"{split_name(x)[1]} is symmetric", {"free": {**free, x: COVARIANCE}})
            for x in list(squares)[: 3 * (len(squares) > 1)]
        )
    for root, rank in ranks.items():
        letter = split_name(root)[1]
        if rank and not case.statement.as_numbers:
            yield f"the entries of {letter} sum to 1", {"free": {**free, root: n.Simplex(ANY_SIZE)}}
        if letter in "xyztvhXYZ" and case.link.sign != "propto":
            yield f"{letter} is 0 or 1", {"free": {**free, root: build.BINARY}}
            yield f"{letter} is -1 or 1", {"free": {**free, root: n.Finite((build.number(-1), build.ONE))}}
            yield from [(f"{letter} is one-hot", {"free": {**free, root: n.Counts(build.ONE, ANY_SIZE)}})] * bool(rank)
        if not rank and letter in "jkmr":
            yield f"{letter} is a whole number", {"free": {**free, root: n.Range(build.ONE, build.number(6))}}
        if not rank and letter in "npkmKM" and any(value.rank for value in scope.values()):
            yield f"{letter} is the length of the vectors", {"dimensions": (root,)}
    if case.statement.relation.has(n.Derivative) and case.statement.relation.has(n.Transpose):
        yield "derivatives are laid out the other way", {"relation": n.Relation(n.Transpose(case.left), case.right)}


def unstated_hypothesis(case: Case) -> str | None:
    for words, changes in _hypotheses(case) if case.finding.fault is None else ():
        if case.holds(**changes):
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
    return (
        "it holds for some values only. Their range would settle it" if agreeing > 0.2 and not case.has_repair else None
    )


def dropped_constant(case: Case) -> str | None:
    """Pages drop what is free of the parameters without a word, and go on with = after a ∝."""
    link, reader = case.link, case.reading.reader
    is_after_proportional = any(sign.text == "propto" for sign in link.chain.signs[: link.position])
    # Of a density, what is put in the base measure and what in A is the writer's choice.
    is_said = Cue.DROPPING.search(link.words) or (isinstance(case.left, n.LogPartition) and case.judge.family.density)
    if link.sign == "propto" and not case.is_given:
        plain = Statement.of(n.Relation(case.left, case.right), reader)
        is_likelihood = has_data(case.left) and not link.position and not Cue.VARYING.search(link.words)
        for name in sorted(x for x in case.left.free & case.right.free if is_likelihood or x in link.scope.parameters)[
            :5
        ]:
            if case.judge.test(statements.proportional(plain, [name], reader)).holds:
                return f"it holds as a function of {split_name(name)[1]} alone, and nothing says that this is meant"
    if link.sign != "=" or case.finding.at_optimum or (case.is_given and not (is_said or is_after_proportional)):
        return None
    first = link.chain.sides[0]
    is_objective = (
        any(forms.is_word(x, "log") for x in first[:3])
        or first[0].text in LETTERS.keys() | {"Q"}
        or has_data(case.left)
    )
    if not (is_said or is_after_proportional or is_objective):
        return None
    try:
        options = varying_names(link, case.reading)[: 2 if is_said or is_after_proportional else 1]
    except Unread:
        return None
    for varying in options:
        if not all(side.free & varying or side.has(*MODEL_NODES) for side in (case.left, case.right)):
            continue
        if case.judge.test(statements.up_to_a_constant(case.statement, varying, reader)).holds and (
            is_said or not _is_miscopied(case)
        ):
            return "its two sides differ by terms that are free of the parameters"
        if (is_said or is_after_proportional) and case.judge.test(
            statements.proportional(case.statement, varying, reader)
        ).holds:
            return "its two sides are only proportional"
    return None


def _is_miscopied(case: Case) -> bool:
    """Whether a term is there and is wrong, as opposed to left out."""
    has_fewer = len(build.terms_of(case.right)) < len(build.terms_of(case.left)) or isinstance(case.left, n.Shorthand)
    return (case.has_repair and case.diagnosis.mistake not in ("extra-term", "dropped-term", "off-by-one")) or (
        not has_fewer and case.link.position > 0
    )
