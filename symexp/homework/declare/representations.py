"""x = μ + σz, or x² = U² + V², where the model has x and the page has laws for the others. The sides agree in law."""

from dataclasses import replace

from symexp.homework.declare.summaries import operator_of
from symexp.homework.judge.attempts import best_attempt
from symexp.homework.judge.judge import Judge
from symexp.homework.judge.links import Link
from symexp.homework.syntax import forms


def is_a_representation(link: Link, judge: Judge) -> bool:
    """It is taken on trust as a definition is, but only if its sides have the same mean and the same mean square."""
    scope = link.scope
    if not scope.family or link.sign != "=" or link.chain.signs[1:] or link.conditions:
        return False
    pages = {name for law in scope.laws for name in law.variables} - scope.model_names
    left, right = (scope.letters_through(side) for side in link.sides)
    is_mixed = left & pages or right & scope.family.by_name.keys()
    if is_mixed or not (left & scope.family.by_name.keys() and right & pages) or {"E", "Var", "P"} & (left | right):
        return False
    squares = [[replace(forms.bracketed(x), upper=[forms.made("number", "2", x[0])])] for x in link.sides]
    means = ((operator_of("letter", "E", a), operator_of("letter", "E", b)) for a, b in (link.sides, squares))
    return all(best_attempt(replace(link, restated=pair), judge).settles for pair in means)
