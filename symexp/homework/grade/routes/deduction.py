"""Whether an equation follows from others by adding them up, and from which."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import islice
from typing import TypeVar

from symexp.homework.grade.routes.shapes import Atom, Shape, Term, constant, minus, of_term, plus, times

MOST_PREMISES, LONGEST_RULE = 300, 6
Key = TypeVar("Key")
Weights = dict[int, Fraction]  # How much of each premise is used, by its number.


class Premises:
    """Gaps, each a left side less its right, kept as Gaussian elimination leaves them."""

    def __init__(self, gaps: Iterable[tuple[int, Shape]]) -> None:
        self._rows: list[tuple[Term, dict[Term, Fraction], Weights]] = []
        for number, gap in islice(gaps, MOST_PREMISES):
            rest, used = self._reduced(gap)
            if rest:
                self._rows.append((next(iter(rest)), rest, _added({number: Fraction(1)}, used, Fraction(-1))))

    def giving(self, gap: Shape) -> Weights | None:
        rest, used = self._reduced(gap)
        return None if rest else used

    def _reduced(self, gap: Shape) -> tuple[dict[Term, Fraction], Weights]:
        rest, used = dict(gap), Weights()
        for pivot, row, weights in self._rows:
            if pivot in rest:
                factor = rest[pivot] / row[pivot]
                rest, used = _added(rest, row, -factor), _added(used, weights, factor)
        return rest, used


def follows(gap: Shape, premises: Sequence[Shape]) -> bool:
    return bool(by_substitution(gap, dict(enumerate(premises)))) or not _rewritten(gap, premises)


def _rewritten(gap: Shape, premises: Sequence[Shape]) -> Shape:
    """With each premise such as ∇A = E[T] put in wherever its one factor stands, under a power too."""
    pending = list(premises)
    while pending and gap:
        premise = pending.pop(0)
        if found := next((x for x in sorted(premise, key=str) if len(premise) == 2 and _is_one_factor(x[0])), None):
            ((atom, _),) = found[0]
            value = minus(of_term(found[0]), times(premise, constant(1 / found[1])))
            gap, *pending = (_with_value(x, atom, value) for x in (gap, *pending))
    return gap


def _is_one_factor(term: Term) -> bool:
    return [(bool(atom.parts), power) for atom, power in term] == [(True, 1)]


def _with_value(shape: Shape, atom: Atom, value: Shape) -> Shape:
    powers = ((term, coefficient, max(0, dict(term).get(atom, 0))) for term, coefficient in shape)
    return plus(reduce(times, [value] * k, of_term(term - {(atom, k)}, coefficient)) for term, coefficient, k in powers)


def by_substitution(gap: Shape, premises: Mapping[int, Shape]) -> Weights | None:
    """By adding them up, where a short premise may also put its other terms for one of them inside a product."""
    terms = {term for shape in (gap, *premises.values()) for term, _ in shape}
    rules = [
        (k, own, shape) for k, shape in premises.items() if 1 < len(shape) <= LONGEST_RULE for own, _ in shape if own
    ]
    multiples = [(k, times(shape, of_term(term - own))) for k, own, shape in rules for term in terms if own < term]
    return Premises([*premises.items(), *multiples]).giving(gap)


def _added(left: dict[Key, Fraction], right: dict[Key, Fraction], factor: Fraction) -> dict[Key, Fraction]:
    total = left | {key: left.get(key, 0) + factor * value for key, value in right.items()}
    return {key: value for key, value in total.items() if value}
