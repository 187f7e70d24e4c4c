"""du = 2x dx, where u is defined by x. It says that du/dx = 2x."""

import re
from dataclasses import replace
from itertools import pairwise

from symexp.homework.judge.links import Link
from symexp.homework.scope.cues import FORMULA
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, letters_in, spelled, walk


def as_derivatives(link: Link) -> Link | None:
    """The link with both sides divided by dx."""
    scope = link.scope
    if link.sign != "=" or "d" not in scope.usage.letters:
        return None
    each = [[x for d, x in forms.successive(side) if _is_a_differential(d, x)] for side in link.sides]
    letters = {x.text: x for side in each for x in side}
    calculus = (x.is_symbol("int") or forms.differentiation(x) for side in link.sides for x in walk(side))
    if len(letters) != 2 or any(len(side) != 1 for side in each) or any(calculus):
        return None
    for own, other in (letters.values(), reversed(letters.values())):
        if other.text in scope.defined_letters and own.text in scope.letters_through([other]):
            return replace(link, restated=(_per(own, link.sides[0]), _per(own, link.sides[1])))
        if formula := _substituted_for(other, own, link):
            sides = [_with_formula(_per(own, side), other, formula) for side in link.sides]
            return replace(link, restated=(sides[0], sides[1]))
    return None


def _substituted_for(letter: Item, new: Item, link: Link) -> Items:
    """The formula after "substitute x = …", where x has a meaning already and so is not defined by it."""
    formulas = (link.scope.usage.formulas.get(x, []) for x in re.findall(FORMULA, link.chain.sentence))
    equations = (x[2:] for x in formulas if spelled(x[:2]) == f"{letter.text}=")
    return next((x for x in equations if new.text in letters_in(x)), ())


def _with_formula(items: Items, letter: Item, formula: Items) -> list[Item]:
    def put_in(x: Item) -> Item:
        if x.spelling == letter.spelling:
            return forms.bracketed(formula)
        return replace(x, parts=[[*map(put_in, part)] for part in x.parts])

    return [*map(put_in, items)]


def _is_a_differential(first: Item, second: Item) -> bool:
    return first.text == "d" and first.is_bare and second.kind == "letter" and second.is_bare


def _per(variable: Item, items: Items) -> list[Item]:
    for place, (d, x) in enumerate(pairwise(items)):
        if _is_a_differential(d, x):
            slope = forms.bracketed([forms.made("frac", "", d, [d, x], [d, variable])])
            one = [forms.made("number", "1", d)] * (not place or items[place - 1].kind == "symbol")
            return [*items[:place], *(one if x is variable else [slope]), *items[place + 2 :]]
    return [replace(x, parts=[_per(variable, part) for part in x.parts]) for x in items]
