"""Densities that a page declares, by name or written out."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from symexp.errors import SymexpError
from symexp.homework.judge.judge import Judge
from symexp.homework.judge.statements import Statement
from symexp.homework.resolve import laws
from symexp.homework.resolve.binders import UNIT
from symexp.homework.resolve.brackets import NATURALS
from symexp.homework.resolve.defaults import ANY_SIZE, COVARIANCE
from symexp.homework.resolve.reader import Reader
from symexp.homework.resolve.readings import Reading, readings
from symexp.homework.scope.cues import ARGUMENT, Cue
from symexp.homework.scope.scope import Definition, Law, NamedLaw, Pattern, Scope
from symexp.homework.scope.symbols import symbol_of
from symexp.homework.scope.usage import APPROXIMATIONS, PROBABILITIES
from symexp.homework.syntax import forms
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Item, Items, find, letters_in, spelled, split, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import is_abstract
from symexp.language.nodes import Node

JOINT_DOMAINS = (n.Simplex, n.PosDef, n.Counts)
# The domains on which a density that has no stated range may sum to 1.
SUPPORTS = (build.BINARY, NATURALS, n.Range(build.ONE, build.INFINITY), build.REAL, build.POSITIVE, UNIT)


def _pattern(argument: Items, scope: Scope) -> Pattern | None:
    item, value = argument[0], argument[2:] if find(argument, "=") == 1 else []
    if item.kind != "letter" or item.accent or (argument[1:] and not value and not forms.has_dots(argument)):
        return None
    symbol = symbol_of(item, scope)
    if symbol.name != symbol.letter or (len(argument) == 1 and any(map(forms.is_number, symbol.all_indices))):
        return None
    return Pattern(symbol.letter, forms.bare(item) if forms.has_dots(argument) else item, value)


def _law(arguments: forms.Arguments, formula: Items | NamedLaw, source: Items, scope: Scope) -> Law | None:
    of = [_pattern(argument, scope) for argument in arguments.of]
    given = [(x, _pattern(x, scope)) for x in arguments.given]
    known = [pattern for _, pattern in given if pattern and (scope.variable(pattern.variable) or pattern.value)]
    samples = [x for x, _ in given if forms.has_dots(x) or x[0].text == "D" or find(x[0].lower, ":") is not None]
    if not of or not all(of) or samples:
        return None
    signature = tuple(
        x for x, pattern in given if not pattern or pattern not in known or scope.is_global(pattern.variable)
    )
    law = Law(tuple(filter(None, of)), tuple(known), signature, formula, source)
    is_the_models = scope.family is not None and bool(law.variables & scope.family.by_name.keys())
    return law if not is_the_models or source[0].text in APPROXIMATIONS else None


def with_named(chain: Chain, scope: Scope, only_if_new: bool = False) -> Scope:
    """After x | z ~ N(μ_z, Σ), or p(θ) ~ Beta(a, b)."""
    if not chain.signs or chain.signs[0].text != "sim":
        return scope
    right = [x for x in chain.sides[1] if not x.is_symbol(".")]
    right = right[-2:] if spelled(right[:-2]).lower().replace(".", "") in ("iid", "") else right
    if not (named := laws.named_in(right)):
        return scope
    subject = chain.head.fence.inside if chain.head and chain.head.fence else forms.unwrapped(chain.sides[0])
    law = named[0]
    said = {x: word for word, x in re.findall(ARGUMENT, chain.after)}  # As in "with rate $β$".
    if any(words := tuple(said.get(spelled(argument), "") for argument in law.arguments)):
        law = law._replace(keywords=words)
    return with_law_of(subject, law, [*chain.sides[0], chain.signs[0], *right], scope, only_if_new)


def with_law_of(subject: Items, named: NamedLaw, source: Items, scope: Scope, only_if_new: bool) -> Scope:
    each = split(subject, ",")
    if len({part[0].text for part in each if forms.only(part)}) == len(each) > 1:  # As in X, Y ~ N(0, 1).
        for part in each:
            scope = with_law_of(part, named, [*part, *source[len(subject) :]], scope, only_if_new)
        return scope
    law = _law(forms.arguments(subject), named, source, scope) if subject else None
    if (
        law is None
        or len(law.of) > 1
        or any(
            (x, count) in scope.definitions or (only_if_new and (x, count) in scope.later)
            for x in law.variables
            for count in (0, 1)
            if not scope.is_global(x)
        )
    ):
        return scope
    others = [x for x in scope.laws if x.variables == law.variables and not x.is_earlier and not x.is_approximation]
    if only_if_new and others and not all(x.given and x.given[-1].value and _differ_in_case(x, law) for x in others):
        return scope
    if any(x.source == law.source for x in others):
        return scope
    return with_law(replace(law, letter=source[0].text if source[0].text in APPROXIMATIONS else "p"), scope)


def _differ_in_case(first: Law, second: Law) -> bool:
    cases = [[spelled(x.value) for x in (*law.of, *law.given) if forms.is_number(x.value)] for law in (first, second)]
    return all(cases) and cases[0] != cases[1]


def with_law(law: Law, scope: Scope) -> Scope:
    """It replaces one for the same variables, given the same. Definitions that rested on that go out of date."""

    def is_replaced(old: Law) -> bool:
        is_alike = old.variables == law.variables and old.is_approximation == law.is_approximation
        is_given_alike = {x.variable for x in old.given if not scope.is_global(x.variable)} == {
            x.variable for x in law.given if not scope.is_global(x.variable)
        }
        if old.is_earlier:  # A problem that has a model of its own has no use for an earlier one.
            return is_alike or not (law.is_approximation or all(map(scope.is_global, law.variables)))
        return is_alike and (is_given_alike and not _differ_in_case(old, law))

    gone = [old for old in scope.laws if is_replaced(old)]
    if any(not old.is_earlier for old in gone) and not law.is_approximation:
        kept = {key: replace(x, is_earlier=True) for key, x in scope.definitions.items()}
        domains = {name: x for name, x in scope.domains.items() if name not in law.variables or name in scope.stated}
        scope = replace(scope, definitions=kept, objectives=(), premise=None, domains=domains)
    scope = replace(scope, laws=(*(old for old in scope.laws if old not in gone), law))
    return (
        replace(scope, domains={**dict(_domains_of(law, scope)), **scope.domains})
        if isinstance(law.formula, NamedLaw)
        else scope
    )


def _domains_of(law: Law, scope: Scope) -> Iterator[tuple[str, Node]]:
    """The support of a named law, and the domains of those arguments that are single symbols."""
    assert isinstance(law.formula, NamedLaw)
    name = law.of[0].variable
    try:
        density = laws.named_density(Reader(scope, {}, [law.parts or law.source]), law.formula, n.Name(name))
    except SymexpError:
        return
    if not law.is_approximation or not scope.variable(name):
        yield name, n.Abstract(name) if law.formula.name == "Categorical" else density.support
    for argument, domain in zip(law.formula.arguments, density.domains, strict=False):
        if (
            (item := forms.only(argument))
            and domain
            and domain != NATURALS
            and not (ANY_SIZE.text in domain.free and isinstance(domain, n.Interval))
        ):
            is_matrix = law.formula.name == "Normal" and item.text[0].isupper()
            symbol = symbol_of(item, scope)
            yield (
                symbol.letter if symbol.indices or forms.is_number(item.lower) else symbol.name,
                COVARIANCE if is_matrix else domain,
            )


def proposed(left: Items, right: Items, chain: Chain, sign: str, scope: Scope) -> Law | None:
    """The law that p(x | θ) = … would declare. The two sides may also be the same product or sum over the data."""
    common = next((k for k, (a, b) in enumerate(zip(left, right, strict=False)) if not _is_same_operator(a, b)), 0)
    head, body = forms.head_of(forms.unwrapped(left[common:])), right[common:]
    if not head or not head.fence or head.under == "logit" or head.item.accent or head.item.primes or not body:
        return None
    letter, arguments = head.item.text, head.arguments
    is_said = (Cue.DENSITY.search(chain.sentence) and letter in ("f", "g", "pi")) or scope.usage.has(
        letter, Cue.DISTRIBUTION
    )
    if not (
        letter in PROBABILITIES | APPROXIMATIONS | scope.density_letters
        or letter == "f"
        or is_said
        or (letter == "pi" and "pi" not in scope.usage.alone)
    ):
        return None
    if letter == "Q" and (len(arguments.all) > 1 or scope.is_global(arguments.all[0][0].text)):
        return None
    if body[0].is_symbol("prod") and not common and (datum := _datum_in(body, arguments, scope)):
        arguments, body = (
            forms.Arguments(
                [[datum]], [x for x in arguments.given if not scope.is_data(scope.aliases.get(x[0].text, x[0].text))]
            ),
            body[1:],
        )
    elif any(map(forms.has_dots, arguments.of)):
        return None
    named = None if body[0].text == "exp" else laws.named_in(body)
    formula = named[0] if named and len(arguments.of) == 1 else _as_categorical(arguments, body) or body
    law = _law(arguments, formula, [*left, forms.made("relation", sign, left[0]), *right], scope)
    if law is None or any(
        x.value and not forms.only(x.value) and spelled(x.value).lstrip("+-") not in "01" for x in law.of
    ):
        return None
    signature = law.signature or (
        (head.item.lower,) if forms.only(head.item.lower) and not scope.variable(head.item.lower[0].text) else ()
    )
    return replace(law, letter=letter, under="propto" if sign == "propto" else head.under, signature=signature)


def _is_same_operator(first: Item, second: Item) -> bool:
    is_operator = first.is_symbol("prod", "sum") or forms.is_word(first, "log")
    return is_operator and (first.text == second.text or (forms.is_word(first, "log") and forms.is_word(second, "log")))


def _datum_in(product: Items, arguments: forms.Arguments, scope: Scope) -> Item | None:
    """The xᵢ of p(x₁, …, xₙ) = ∏ᵢ f(xᵢ)."""
    index, letter = spelled(product[0].lower[:1]), scope.aliases.get(x := arguments.of[0][0].text, x)
    is_whole_term = len(forms.terms(product)) == 1 and not any(x.is_symbol("prod") for x in product[1:])
    if (
        index not in scope.usage.rows
        or len(arguments.of) > 1
        or not is_whole_term
        or spelled(arguments.of[0][0].lower) == index
    ):
        return None
    data = (x for x in walk(product[1:]) if scope.aliases.get(x.text, x.text) == letter)
    return next(
        (replace(x, upper=[] if x.lower else x.upper) for x in data if index in letters_in([*x.lower, *x.upper])), None
    )


def _as_categorical(arguments: forms.Arguments, body: Items) -> NamedLaw | None:
    """p(y = k) = φₖ."""
    value = arguments.of[0][2:]
    is_entry = forms.only(body) and forms.only(value) and spelled(body[0].lower) == value[0].text and not body[0].upper
    return NamedLaw("Categorical", ([forms.bare(body[0])],)) if is_entry and len(arguments.of) == 1 else None


def is_explicit(law: Law, scope: Scope) -> bool:
    """Whether it is given by a formula, and not by other probabilities as in Bayes' rule."""
    items = [x for part in [law.parts] for x in _with_successors(part)]
    letters = PROBABILITIES | scope.density_letters
    return law.is_approximation or not any(
        x.text in letters and y.is_fence("([") and y.inside and scope.variable(y.inside[0].text) for x, y in items
    )


def _with_successors(items: Items) -> Iterator[tuple[Item, Item]]:
    yield from itertools.pairwise(items)
    for item in items:
        for part in (*item.parts, item.upper):
            yield from _with_successors(part)


def settled(law: Law, scope: Scope, judge: Judge) -> Scope:
    """With the law declared, and with the domain or the normaliser found that makes it sum to 1."""
    scope, name = with_law(law, scope), law.of[0].variable
    if (
        isinstance(law.formula, NamedLaw)
        or law.under == "propto"
        or (law.of[0].value and not forms.only(law.of[0].value))
    ):
        return scope
    for option in _completions(law, scope, name):
        if _sums_to_one(law, option, judge):
            return option
    return replace(scope, laws=(*scope.laws[:-1], replace(law, is_normalised=False)))


def _completions(law: Law, scope: Scope, name: str) -> Iterator[Scope]:
    found = next(
        (
            x
            for x in readings(lambda reader: [laws.total_mass(reader, law)], scope, [law.parts])
            if isinstance(x, Reading)
        ),
        None,
    )
    if found is None:
        return
    unknown = set(found.reader.undeclared.values())
    calls = {x.text: forms.Head(x, y) for x, y in _with_successors(law.parts) if x.is_name and y.is_fence("([")}
    free_of_it = {
        x: head
        for x, head in calls.items()
        if x in unknown and head.fence and not law.variables & scope.letters_through(head.fence.inside)
    }
    free_of_it |= {
        x.text: forms.Head(x) for x in walk(law.parts) if x.text in "ZCc" and x.text in unknown - calls.keys()
    }
    if not found.nodes[0].has(n.Unknown) and not free_of_it:
        stated = scope.variables[name].domain
        yield from [scope] * (not is_abstract(stated) or len(law.of) > 1)
        trials = [
            n.Range(build.ZERO, n.Name(x.parts[0][0].text))
            for x in walk(law.parts)
            if x.kind == "binom" and forms.only(x.parts[0])
        ]
        inside = [x for x in found.nodes[0].walk() if isinstance(x, n.Compare)]
        if len(law.of) == 1 and (is_abstract(stated) or name not in scope.stated or stated == build.POSITIVE):
            for domain in (*trials, *[build.REAL] * bool(inside), *SUPPORTS):
                yield replace(scope, domains={**scope.domains, name: domain})
    for head in sorted(free_of_it.values(), key=lambda head: head.item.text not in ("A", "a", "Z", "psi", "Psi", "b")):
        item = replace(head.item, upper=[])
        yield scope.defining(symbol_of(item, scope).key, Definition(head._replace(item=item), normalises=law))


def _sums_to_one(law: Law, scope: Scope, judge: Judge) -> bool:
    for _, found in zip(
        range(3), readings(lambda reader: [laws.total_mass(reader, law)], scope, [law.parts]), strict=False
    ):
        if (
            isinstance(found, Reading)
            and judge.test(Statement.of(n.Relation(found.nodes[0], build.ONE), found.reader), quick=True).holds
        ):
            return True
    return False
