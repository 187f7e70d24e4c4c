"""Relations that only name a case or a range, such as "for y = 1" or "λ > 0". They are no steps."""

from collections.abc import Iterator

from symexp.errors import SymexpError
from symexp.homework.resolve import arithmetic, brackets
from symexp.homework.resolve.defaults import ANY_SIZE, COVARIANCE
from symexp.homework.resolve.reader import Reader
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Scope
from symexp.homework.scope.symbols import symbol_of
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Item, Items, find, spelled, split, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import array_of, unit_of
from symexp.language.nodes import Node

BOUNDS = {"<": False, "<=": False, ">": True, ">=": True}  # Whether the right side is a lower bound.


def _symbols(side: Items) -> list[Item]:
    """Those of `a`, `a, b` or `x₁, …, xₙ`. Empty if the side is anything else."""
    items = [item for item in side if not item.is_symbol(",", "dots")]
    is_list = len(items) == 1 or all(len(part) == 1 for part in split(side, ",", "dots") if part)
    is_plain = all(x.kind == "letter" and (not spelled(x.upper).isdigit() or x.text == "sigma") for x in items)
    return items if is_list and is_plain else []


def _is_list(side: Items) -> bool:
    is_set = (
        len(side) == 1
        and side[0].is_fence("{")
        and (find(side[0].inside, ",", ":", "|") is not None or not side[0].is_bare)
    )
    return is_set or find(side, ",") is not None


def is_condition(chain: Chain, scope: Scope) -> bool:
    signs = {sign.text for sign in chain.signs}
    if signs <= set(v.DESCRIPTIONS.values()) or chain.signs[0].text in {*v.DESCRIPTIONS.values()} - {"sim"}:
        return True
    subject = next((side for side in chain.sides if not forms.is_number(side)), [])
    named, is_aside = _symbols(subject), chain.inline or chain.trailing
    is_derivation = signs == {"="} and len(chain.signs) > 1 and not _is_list(chain.sides[0])
    if any(map(_is_list, chain.sides)) and (named or is_aside) and not is_derivation:
        return True
    is_cued = bool(Cue.CASE.search(chain.before))
    if not named or not all(chain.sides):
        has_dots = any(x.is_symbol("dots") for side in chain.sides[:1] for x in side)
        return is_aside and (has_dots or (is_cued and "=" not in signs and forms.is_number(chain.sides[-1])))
    symbol = symbol_of(named[0], scope)
    is_known = symbol.key in scope.definitions or symbol.letter in scope.model_letters - {
        scope.usage.count,
        *scope.model_parameters,
    }
    is_simple = all(
        forms.is_number(side)
        or (_symbols(side) and side[0].accent != "bar")
        or (len(side) == 3 and forms.is_number(side[1:]))
        for side in chain.sides
    )
    if symbol.stage or named[0].accent:
        return False
    is_variable = bool(scope.variable(symbol.letter)) or symbol.letter in scope.model_names - scope.model_parameters
    if not is_simple or is_known:
        return is_aside and is_cued and (is_variable or is_simple)
    is_index = symbol.letter in scope.usage.indices | {scope.usage.count, "t"}
    if signs != {"="}:
        return is_aside or (not scope.is_given and any(map(forms.is_number, chain.sides)))
    is_value = forms.is_number(chain.sides[-1]) or chain.sides[-1][0].text == named[0].text
    is_introduced = Cue.DEFINING.search(chain.sentence) and not scope.is_parameter(symbol.letter)
    return is_aside and (is_cued or is_variable or is_index or (is_value and chain.inline and not is_introduced))


def domains_in(chain: Chain, scope: Scope) -> Iterator[tuple[str, Node]]:
    """What a relation says about the values of some letters."""
    if (
        not chain.signs
        or not all(chain.sides)
        or (Cue.SUPPOSING.search(chain.sentence[-12:]) and "ssum" not in chain.sentence[-12:])
    ):
        return
    reader = Reader(scope, {}, chain.sides)
    try:
        for item, domain in _ranges(chain, reader):
            symbol = symbol_of(item, scope)
            extra = [
                x
                for x in symbol.indices
                if not (
                    scope.is_data(symbol.letter)
                    and (forms.is_number(x) or x[0].text in {*scope.usage.rows, scope.usage.count})
                )
            ]
            if (
                isinstance(domain, n.Array)
                and scope.is_data(symbol.letter)
                and item.text in ("X", "Y", "y", "t", "Phi")
                and not symbol.all_indices
            ):
                # X ∈ ℝⁿˣᵈ and y ∈ ℝⁿ are all the data, and our domains are those of one datum.
                is_stacked = domain.sizes[0] == n.Name(scope.usage.count) or (item.text.isupper() and domain.sizes[1:])
                domain = array_of(unit_of(domain), domain.sizes[1:]) if is_stacked else domain
            name = symbol.name if symbol.label else symbol.letter
            yield name, array_of(domain, (ANY_SIZE,) * len(extra)) if isinstance(domain, n.Array) else domain
    except SymexpError:
        return


def _ranges(chain: Chain, reader: Reader) -> Iterator[tuple[Item, Node]]:
    signs, sides = [sign.text for sign in chain.signs], chain.sides
    named = _symbols(sides[0])
    if signs == ["in"]:
        yield from ((item, brackets.set_of(reader, sides[1])) for item in named)
    elif signs == ["="] and find(sides[1], ",") is not None and forms.is_number(sides[1][:1]):
        yield from ((item, brackets.listed_values(reader, sides[1])) for item in named)
    elif signs == ["="] and spelled(sides[1]) == "1" and len(sides[0]) == 2 and sides[0][0].is_symbol("sum"):
        if (
            (item := sides[0][1]).kind == "letter"
            and item.lower
            and sides[0][0].lower[:1]
            and spelled(item.lower[-1:]) == sides[0][0].lower[0].text
        ):
            is_code = reader.scope.is_data(item.text) and item.text in "yztx"
            yield item, n.Counts(build.ONE, ANY_SIZE) if is_code else n.Simplex(ANY_SIZE)
    elif signs in (["succ"], ["succeq"]) and spelled(sides[1]) == "0":
        yield from ((item, COVARIANCE) for item in named)
    elif set(signs) <= BOUNDS.keys() and len(signs) <= 2 and is_condition(chain, reader.scope):
        place = 1 if len(signs) == 2 or forms.is_number(sides[0]) else 0
        ends = {True: n.Neg(build.INFINITY), False: build.INFINITY}
        for other in (k for k in (place - 1, place + 1) if 0 <= k < len(sides)):
            ends[BOUNDS[signs[min(place, other)]] == (other > place)] = arithmetic.expression(reader, sides[other])
        is_fixed = not any(end.free for end in ends.values())
        for item in _symbols(sides[place]):
            is_variable = reader.scope.variable(item.text) or reader.scope.is_data(item.text) or chain.trailing
            if (
                item.text not in reader.usage.indices
                and not item.accent
                and (is_fixed or (is_variable and item.text in "xyXYtT"))
            ):
                yield item, n.Interval(ends[True], ends[False])


def domains_in_words(scope: Scope) -> Iterator[tuple[str, Node]]:
    for letter, roles in scope.usage.roles.items():
        name = scope.aliases.get(letter, letter)
        if Cue.COVARIANCE in roles and letter[0].isupper():
            yield name, COVARIANCE
        elif Cue.BINARY in roles:
            yield name, build.BINARY


def is_cased_by(chain: Chain) -> bool:
    """Whether a condition restricts the steps around it."""
    return bool(chain.signs) and not any(x.is_symbol("dots", ",") for side in chain.sides for x in walk(side))
