"""Relations that only name a case or a range, such as "for y = 1" or "λ > 0". They are no steps."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from symexp.errors import SymexpError
from symexp.homework.resolve import arithmetic, brackets
from symexp.homework.resolve.defaults import ANY_SIZE, COVARIANCE
from symexp.homework.resolve.reader import Reader
from symexp.homework.scope.cues import FORMULA, Cue
from symexp.homework.scope.scope import Scope
from symexp.homework.scope.symbols import Symbol, symbol_of
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Item, Items, find, letters_in, spelled, split, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import array_of, unit_of
from symexp.language.nodes import Node
from symexp.language.signs import BOUNDS, GREATER

STACKS = ("X", "Y", "y", "t", "Phi")  # Letters for all the data at once.
RANGES = {
    Cue.COVARIANCE: COVARIANCE,
    Cue.BINARY: build.BINARY,
    Cue.SIMPLEX: n.Simplex(ANY_SIZE),
    Cue.POSITIVE: build.POSITIVE,
    Cue.NEGATIVE: n.Interval(n.Neg(build.INFINITY), build.ZERO),
    Cue.REAL: build.REAL,
    Cue.COUNTING: n.Range(build.ONE, build.number(9)),
}


def _symbols(side: Items) -> list[Item]:
    """Those of `a`, `a, b` or `x₁, …, xₙ`. Empty if the side is anything else."""
    items = [item for item in side if not item.is_symbol(",", "dots")]
    is_list = len(items) == 1 or all(len(part) == 1 for part in split(side, ",", "dots") if part)
    return items if is_list and all(x.kind == "letter" and not _is_raised(x) for x in items) else []


def _is_raised(item: Item) -> bool:
    """As x² and e⁻ᵃ are. σ² is one symbol."""
    power = spelled(item.upper)
    return bool(power) and item.text != "sigma" and (power.isdigit() or power[0] == "-" or item.text == "e")


def _is_list(side: Items) -> bool:
    is_set = (
        len(side) == 1
        and side[0].is_fence("{")
        and (find(side[0].inside, ",", ":", "|") is not None or bool(side[0].lower))
    )
    return is_set or find(side, ",") is not None


def is_condition(chain: Chain, scope: Scope) -> bool:
    signs, describing = {sign.text for sign in chain.signs}, set(v.DESCRIPTIONS.values())
    if signs <= describing or chain.signs[0].text in describing - {"sim"}:
        return True
    named = _symbols(next((side for side in chain.sides if not forms.is_number(side)), []))
    is_derivation = signs == {"="} and len(chain.signs) > 1 and not _is_list(chain.sides[0])
    if any(map(_is_list, chain.sides)) and (named or chain.is_aside) and not is_derivation:
        return True
    if named and all(chain.sides):
        return _is_about_a_symbol(chain, named[0], scope)
    is_bound = "=" not in signs and forms.is_number(chain.sides[-1])
    return chain.is_aside and (forms.has_dots(chain.sides[0]) or (is_bound and _is_cued(chain)))


def _is_cued(chain: Chain) -> bool:
    return bool(Cue.CASE.search(chain.before)) and not Cue.FOUND.search(chain.sentence)


def _is_simple(side: Items) -> bool:
    """As 0, θ and n - 1 are."""
    return (
        forms.is_number(side)
        or bool(_symbols(side) and side[0].accent != "bar")
        or (len(side) == 3 and forms.is_number(side[1:]))
    )


def _is_about_a_symbol(chain: Chain, item: Item, scope: Scope) -> bool:
    """Whether a relation with one symbol on a side only gives that a value or a range."""
    symbol, is_simple = symbol_of(item, scope), all(map(_is_simple, chain.sides))
    is_case = chain.is_aside and _is_cued(chain)
    if symbol.stage or item.accent:
        return is_case and forms.is_number(chain.sides[-1])
    is_variable = bool(scope.variable(symbol.letter)) or symbol.letter in scope.model_names - scope.model_parameters
    functions = scope.model_letters - {scope.usage.count, *scope.model_parameters}
    if chain.inline and symbol.name in scope.model_parameters and chain.equated and _is_a_tuple(chain.sides[-1]):
        return True
    if not is_simple or symbol.key in scope.definitions or symbol.letter in functions:
        return is_case and (is_variable or is_simple)
    if chain.implied and chain.equated and scope.is_parameter(symbol.letter):
        return False  # It is solved for.
    if any(sign.text != "=" for sign in chain.signs):
        return chain.is_aside or (not scope.is_given and any(map(forms.is_number, chain.sides)))
    return is_case or (chain.is_aside and (is_variable or _is_a_setting(chain, item, symbol.letter, scope)))


def _is_a_tuple(side: Items) -> bool:
    """Of numbers, as (0.2, 0.8) is."""
    return len(side) == 1 and side[0].is_fence() and find(side[0].inside, ",") is not None and not letters_in(side)


def _is_a_setting(chain: Chain, item: Item, letter: str, scope: Scope) -> bool:
    """As i = 1 is, and "θ = 0.5" in passing."""
    is_value = forms.is_number(chain.sides[-1]) or (
        chain.sides[-1][0].text == item.text and not item.primes and bool(item.lower) == bool(chain.sides[-1][0].lower)
    )
    is_spare = scope.is_given and letter not in scope.model_names | scope.model_letters
    is_introduced = (Cue.DEFINING.search(chain.sentence) or is_spare) and not scope.is_parameter(letter)
    return letter in scope.usage.indices | {scope.usage.count, "t"} or (is_value and chain.inline and not is_introduced)


def domains_in(chain: Chain, scope: Scope) -> Iterator[tuple[str, Node]]:
    """What a relation says about the values of some letters."""
    lead = chain.sentence[-12:]
    is_passing = Cue.SUPPOSING.search(lead) and "ssum" not in lead  # "If x > 0" holds for one step, unlike "assume".
    with suppress(SymexpError):
        for item, domain in (
            _ranges(chain, Reader(scope, {}, chain.sides)) if all(chain.sides) and not is_passing else ()
        ):
            symbol = symbol_of(item, scope)
            yield symbol.name if symbol.label else symbol.letter, _of_one_datum(item, symbol, domain, scope)


def _of_one_datum(item: Item, symbol: Symbol, domain: Node, scope: Scope) -> Node:
    """X ∈ ℝⁿˣᵈ and y ∈ ℝⁿ are all the data, and μₖ ∈ ℝᵈ is one row of μ."""
    if not isinstance(domain, n.Array):
        return domain
    usage, is_data = scope.usage, scope.is_data(symbol.letter)
    is_stacked = domain.sizes[0] == n.Name(usage.count) or (item.text.isupper() and domain.sizes[1:])
    if is_data and is_stacked and item.text in STACKS and not symbol.all_indices:
        return array_of(unit_of(domain), domain.sizes[1:])
    rows = [x for x in symbol.indices if is_data and (forms.is_number(x) or x[0].text in {*usage.rows, usage.count})]
    return array_of(domain, (ANY_SIZE,) * (len(symbol.indices) - len(rows)))


def _ranges(chain: Chain, reader: Reader) -> Iterator[tuple[Item, Node]]:
    said = re.match(rf"\W*on {FORMULA}", chain.after)  # As in "f(x) = cx² on $[0, 2]$".
    if said and chain.equated and len(of := chain.equated.arguments.of) == 1 and forms.only(of[0]):
        yield of[0][0], brackets.set_of(reader, reader.usage.formulas.get(said[1], []))
    match [sign.text for sign in chain.signs], chain.sides:
        case ["in"], [left, right]:
            yield from ((item, brackets.set_of(reader, right)) for item in _symbols(left))
        case ["="], [left, right] if find(right, ",") is not None and forms.is_number(right[:1]):
            yield from ((item, brackets.listed_values(reader, right)) for item in _symbols(left))
        case ["="], [[operator, item], right] if spelled(right) == "1" and _sums_entries(operator, item):
            is_code = reader.scope.is_data(item.text) and item.text in "yztx"
            yield item, n.Counts(build.ONE, ANY_SIZE) if is_code else n.Simplex(ANY_SIZE)
        case ["succ" | "succeq"], [left, right] if spelled(right) == "0":
            yield from ((item, COVARIANCE) for item in _symbols(left))
        case [_] | [_, _] as signs, _ if set(signs) <= BOUNDS and is_condition(chain, reader.scope):
            yield from _bounded(chain, signs, reader)


def _sums_entries(operator: Item, item: Item) -> bool:
    """As Σₖ πₖ does."""
    index = spelled(item.lower[-1:])
    return operator.is_symbol("sum") and item.kind == "letter" and index in [x.text for x in operator.lower[:1]]


def _bounded(chain: Chain, signs: list[str], reader: Reader) -> Iterator[tuple[Item, Node]]:
    """Only a variable's range may end at another symbol."""
    sides, ends = chain.sides, {True: n.Neg(build.INFINITY), False: build.INFINITY}
    place = int(len(signs) == 2 or forms.is_number(sides[0]))
    for other in (k for k in (place - 1, place + 1) if 0 <= k < len(sides)):
        ends[(signs[min(place, other)] in GREATER) == (other > place)] = arithmetic.expression(reader, sides[other])
    interval = n.Interval(ends[True], ends[False])
    for item in (x for x in _symbols(sides[place]) if x.text not in reader.usage.indices and not x.accent):
        is_variable = reader.scope.variable(item.text) or reader.scope.is_data(item.text) or chain.trailing
        if not interval.free or (is_variable and item.text in "xyXYtT"):
            yield item, interval


def domains_in_words(scope: Scope) -> Iterator[tuple[str, Node]]:
    for letter, roles in scope.usage.roles.items():
        said = (x for cue, x in RANGES.items() if cue in roles and (cue != Cue.COVARIANCE or letter[0].isupper()))
        yield from ((scope.aliases.get(letter, letter), domain) for domain in islice(said, 1))


def setting_in(chain: Chain, scope: Scope) -> dict[str, Chain]:
    """As in "here n = 10". One after "for" or "if" is only a case."""
    item = forms.only(chain.sides[0]) if chain.equated and not chain.signs[1:] else None
    is_case = Cue.PASSING.search(chain.before) or chain.trailing
    if not item or is_case or item.text in scope.usage.indices or not forms.is_number(chain.sides[1]):
        return {}
    return {symbol_of(item, scope).name: chain}


def is_cased_by(chain: Chain) -> bool:
    """Whether a condition restricts the steps around it."""
    return bool(chain.signs) and not any(x.is_symbol("dots", ",") for side in chain.sides for x in walk(side))
