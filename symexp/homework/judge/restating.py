"""A step with what earlier lines gave put in, as a marker does who reads on past a line that they could not check."""

from collections.abc import Iterator
from dataclasses import replace

from symexp.homework.judge.links import Link
from symexp.homework.scope.scope import Fact
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, spelled

ROUNDS = 2  # What is put in may have something to put in for in its turn.


def restatements(link: Link) -> Iterator[tuple[Link, tuple[int, ...]]]:
    """The link with more and more put in, and the lines that it came from."""
    sides, lines = link.sides, set[int]()
    facts = sorted(link.scope.facts.values(), key=lambda fact: -len(spelled(fact.formula)))
    for _ in range(ROUNDS):
        before = sides
        for fact in facts:
            changed = [_with_fact(side, fact, link.sign == "propto") for side in sides]
            # What stands on both sides explains nothing.
            if sum(spelled(a) != spelled(b) for a, b in zip(sides, changed, strict=True)) == 1:
                is_whole = spelled(fact.formula) in map(spelled, sides)
                sides, lines = changed, lines | {fact.line}
                if is_whole:
                    break
        if sides is before or spelled(sides[0]) == spelled(sides[1]):  # To say a thing again does not bear it out.
            return
        yield replace(link, restated=(sides[0], sides[1])), tuple(sorted(lines))


def _with_fact(side: Items, fact: Fact, is_proportional: bool) -> Items:
    formula = spelled(fact.formula)
    if spelled(side) == formula:
        return fact.value if fact.is_exact or is_proportional else side
    is_a_part = fact.is_exact and len(forms.terms(fact.formula)) == 1 and formula in spelled(side)
    return _within(side, fact) if is_a_part else side


def _within(items: Items, fact: Fact) -> list[Item]:
    result, place, length = list[Item](), 0, len(fact.formula)
    while place < len(items):
        run, item = items[place : place + length], items[place]
        if _is_the_formula(run, items[place + length :], fact.formula):
            power = run[-1].upper[len(fact.formula[-1].upper) :]
            result.append(replace(forms.made("group", "", item, fact.value), upper=power))
            place += length
            continue
        if item.parts and not forms.differentiation(item) and not (place and _takes_arguments(items[place - 1], item)):
            item = replace(item, parts=[_within(part, fact) for part in item.parts])
        result.append(item)
        place += 1
    return result


def _takes_arguments(name: Item, fence: Item) -> bool:
    """Whether the bracket lists what a function is of, which is no place for a formula."""
    return name.kind == "letter" and fence.kind == "fence" and any(x.is_symbol("|", ";", ",") for x in fence.inside)


def _is_the_formula(run: Items, rest: Items, formula: Items) -> bool:
    """Perhaps with a power on it. One that starts with an operator must also end where the term does."""
    can_be_raised = not formula[-1].upper and (len(formula) == 1 or formula[-1].kind == "fence")  # EX² is no (EX)².
    is_same = spelled(run) == spelled(formula) or (
        can_be_raised and spelled([*run[:-1], replace(run[-1], upper=[])]) == spelled(formula)
    )
    is_closed = formula[0].kind == "letter" or formula[-1].kind == "fence" or len(formula) == 1
    return is_same and (is_closed or not rest or rest[0].is_symbol(*forms.SIGNS))
