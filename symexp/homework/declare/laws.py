"""Densities that a page declares, by name or written out."""

import re
from collections.abc import Iterator
from dataclasses import replace

from symexp.errors import SymexpError
from symexp.homework.judge.links import Attempt, Link, names_in, one_sided
from symexp.homework.resolve import laws
from symexp.homework.resolve.brackets import NATURALS
from symexp.homework.resolve.defaults import ANY_SIZE, COVARIANCE
from symexp.homework.resolve.definitions import EARLIER, STILL
from symexp.homework.resolve.reader import Reader
from symexp.homework.scope.cues import ARGUMENT, Cue
from symexp.homework.scope.scope import Law, NamedLaw, Pattern, Scope
from symexp.homework.scope.symbols import symbol_of
from symexp.homework.scope.usage import APPROXIMATIONS, PROBABILITIES
from symexp.homework.syntax import forms
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Item, Items, find, letters_in, spelled, split, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

JOINT_DOMAINS = (n.Simplex, n.PosDef, n.Counts)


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
    if not of or not all(of) or any(map(_is_sample, arguments.given)):
        return None
    known, signature = list[Pattern](), list[Items]()
    for argument in arguments.given:
        pattern = _pattern(argument, scope)
        if pattern and (scope.variable(pattern.variable) or pattern.value):
            known.append(pattern)
        if not pattern or pattern not in known or scope.is_global(pattern.variable):
            signature.append(argument)
    law = Law(tuple(filter(None, of)), tuple(known), tuple(signature), formula, source)
    is_the_models = scope.family is not None and bool(law.variables & scope.family.by_name.keys())
    return law if not is_the_models or source[0].text in APPROXIMATIONS else None


def _is_sample(argument: Items) -> bool:
    return forms.has_dots(argument) or argument[0].text == "D" or find(argument[0].lower, ":") is not None


def with_named(chain: Chain, scope: Scope, only_if_new: bool = False) -> Scope:
    """After x | z ~ N(μ_z, Σ), or p(θ) ~ Beta(a, b)."""
    if not chain.signs or chain.signs[0].text != "sim":
        return scope
    right = [x for x in chain.sides[1] if not x.is_symbol(".")]
    right = right[-2:] if spelled(right[:-2]).lower().replace(".", "") in ("iid", "") else right
    if not (named := laws.named_in(right)):
        return scope
    law = named[0]
    said = {x: word for word, x in re.findall(ARGUMENT, chain.after)}  # As in "with rate $β$".
    if any(words := tuple(said.get(spelled(argument), "") for argument in law.arguments)):
        law = law._replace(keywords=words)
    return with_law_of(subject_of(chain), law, [*chain.sides[0], chain.signs[0], *right], scope, only_if_new)


def subject_of(chain: Chain) -> Items:
    return chain.head.fence.inside if chain.head and chain.head.fence else forms.unwrapped(chain.sides[0])


def with_law_of(subject: Items, named: NamedLaw, source: Items, scope: Scope, only_if_new: bool) -> Scope:
    each = split(subject, ",")
    if len({part[0].text for part in each if forms.only(part)}) == len(each) > 1:  # As in X, Y ~ N(0, 1).
        for part in each:
            scope = with_law_of(part, named, [*part, *source[len(subject) :]], scope, only_if_new)
        return scope
    law = _law(forms.arguments(subject), named, source, scope) if subject else None
    if law is None or law.of[1:] or _is_spoken_for(law, scope, only_if_new) or not laws.takes(named):
        return scope
    return with_law(replace(law, letter=source[0].text if source[0].text in APPROXIMATIONS else "p"), scope)


def _is_spoken_for(law: Law, scope: Scope, only_if_new: bool) -> bool:
    """Whether its variable is defined by a formula, or has this law already, or else one that it may not replace."""
    name, defined = law.of[0].variable, {*scope.definitions, *(scope.later if only_if_new else ())}
    if not scope.is_global(name) and defined & {(name, 0), (name, 1)}:
        return True
    others = [x for x in scope.laws if x.variables == law.variables and not x.is_earlier and not x.is_approximation]
    are_cases = all(x.given and x.given[-1].value and _differ_in_case(x, law) for x in others)
    return (only_if_new and not are_cases) or any(x.source == law.source for x in others)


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
    if not isinstance(law.formula, NamedLaw):
        return scope
    stated = {name: x for name, x in scope.domains.items() if not is_about_a_value(name, x, scope)}
    return replace(scope, domains={**scope.domains, **dict(_domains_of(law, scope)), **stated})


def is_about_a_value(name: str, domain: Node, scope: Scope) -> bool:
    """As "for z > 0" is, beside Z ~ N(0, 1). It does not narrow the law."""
    has_support = any(name in law.variables and isinstance(law.formula, NamedLaw) for law in scope.laws)
    return has_support and isinstance(domain, n.Interval) and (name.isupper() or name in scope.aliases.values())


def _domains_of(law: Law, scope: Scope) -> Iterator[tuple[str, Node]]:
    """The support of a named law, and the domains of those arguments that are single symbols."""
    assert isinstance(law.formula, NamedLaw)
    name = law.of[0].variable
    try:
        density = laws.named_density(Reader(scope, {}, [law.parts or law.source]), law.formula, n.Name(name))
    except SymexpError:
        return
    has_another = any(name in x.variables and not (x.is_approximation or x.is_earlier) for x in scope.laws)
    if not law.is_approximation or not (has_another or name in scope.model_names):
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


def proposed(link: Link) -> Law | None:
    """The law that p(x | θ) = … would declare. The two sides may also be the same product or sum over the data."""
    (left, right), scope = link.sides, link.scope
    common = next((k for k, (a, b) in enumerate(zip(left, right, strict=False)) if not _is_same_operator(a, b)), 0)
    common = 0 if forms.terms(right)[1:] and forms.is_word(left[0], "log") else common  # log a + b is no log of a + b.
    head, body = forms.head_of(forms.unwrapped(left[common:])), right[common:]
    if link.sign not in ("=", "propto") or not head or not body or not _may_be_a_density(head, link):
        return None
    if forms.is_number(body) and any(forms.only(x) and x[0].text.isupper() for x in head.arguments.of):
        return None  # P(D) = 0.02 is the chance of an event.
    source = [*left, forms.made("relation", link.sign, left[0]), *right]
    law = _of_one_factor(head, body, source, scope) if body[0].is_symbol("prod") and not common else None
    if law is None and not any(map(forms.has_dots, head.arguments.of)):
        law = _law(head.arguments, _formula(head.arguments, body), source, scope)
    if law is None or not all(_is_any_value(x, scope) for x in law.of):
        return None
    if scope.family and head.item.text in APPROXIMATIONS and law.of[0].variable in scope.usage.indices:
        return None  # qᵢ(k) only names an array.
    below = head.item.lower
    signature = law.signature or ((below,) if forms.only(below) and not scope.variable(below[0].text) else ())
    under = "propto" if link.sign == "propto" else head.under
    law = replace(law, letter=head.item.text, under=under, signature=signature, section=link.chain.section)
    return law if not may_be_any_function(law, scope) or _is_of_something_random(law, link) else None


def _may_be_a_density(head: forms.Head, link: Link) -> bool:
    letter, scope = head.item.text, link.scope
    if not head.fence or not head.arguments.of or head.under == "logit" or head.item.accent or head.item.primes:
        return False
    if letter == "Q":  # It may be EM's objective.
        first = head.arguments.all[0][0].text
        return len(head.arguments.all) == 1 and not (scope.is_global(first) or first in scope.defined_letters)
    is_said = letter in ("g", "pi") and Cue.DENSITY.search(link.chain.sentence)
    is_usual = letter in {*APPROXIMATIONS, *scope.density_letters, "f", *({"pi"} - scope.usage.alone)}
    return is_usual or bool(is_said) or scope.usage.has(letter, Cue.DISTRIBUTION)


def _of_one_factor(head: forms.Head, product: Items, source: Items, scope: Scope) -> Law | None:
    """The law of one datum, from that of all the data."""
    if not (datum := _datum_in(product, head.arguments, scope)):
        return None
    given = [x for x in head.arguments.given if not scope.is_data(scope.aliases.get(x[0].text, x[0].text))]
    arguments = forms.Arguments([[datum]], given)
    return _law(arguments, _formula(arguments, product[1:]), source, scope)


def _formula(arguments: forms.Arguments, body: Items) -> Items | NamedLaw:
    named = laws.named_in(body) if body[0].text != "exp" and len(arguments.of) == 1 else None
    return named[0] if named and laws.takes(named[0]) else _as_categorical(arguments, body) or body


def _is_any_value(pattern: Pattern, scope: Scope) -> bool:
    """As y and y = k are, and y = 1, which leaves only one other. P(X = 3) is one number, and no law."""
    values = scope.usage.random.get(pattern.item.text, ())
    is_one_of_two = spelled(pattern.value).lstrip("+-") in "01" and not any(x.isdigit() and int(x) > 1 for x in values)
    return bool(not pattern.value or forms.only(pattern.value) or is_one_of_two)


def may_be_any_function(law: Law, scope: Scope) -> bool:
    """As f may be, unlike p."""
    return law.letter not in APPROXIMATIONS | scope.density_letters


def _is_of_something_random(law: Law, link: Link) -> bool:
    scope, name = link.scope, law.of[0].variable
    is_random = scope.variable(name) or scope.is_data(name) or scope.usage.averaged or name in "xy"
    return bool(is_random or law.signature or Cue.DENSITY.search(link.chain.sentence))


def is_evidently_a_density(link: Link, settled: Scope) -> bool:
    """Whether the last law has parameters, is called one, or sums to 1. On 0 and 1, even x does that."""
    law = settled.laws[-1]
    is_telling = law.is_normalised and settled.domains.get(law.of[0].variable) != build.BINARY
    return bool(is_telling or law.signature or Cue.DENSITY.search(link.chain.sentence))


def is_left_open(law: Law, link: Link, attempt: Attempt) -> bool:
    """Whether a formula that did not hold as a claim declares the law: none so far gives it, or has its symbols."""
    if not is_explicit(law, link.scope) or (law.is_approximation and Cue.SUPPOSING.search(link.words)):
        return False
    if not (reading := attempt.reading) or attempt.is_alone:
        return not attempt.given
    left, right = reading.nodes[:2]
    if right.free & link.scope.model_parameters and not law.variables & link.scope.letters_in_law(law):
        return False  # Such a p(μ) is the model's density at μ, and no prior.
    is_arbitrary = any("~" in x and x.endswith("()") for x in names_in(left) & reading.reader.undeclared.keys())
    rests_on_earlier = any(x == EARLIER or x.endswith(STILL) for x in reading.reader.guesses)
    has_new_symbols = any(x in right.free for x in one_sided(reading)) and not _writes_out_a_name(law, link.scope)
    is_new = _is_an_example(law, link.scope) or _has_the_other_values(law, link)
    return is_arbitrary or rests_on_earlier or has_new_symbols or is_new


def _writes_out_a_name(law: Law, scope: Scope) -> bool:
    """Whether it has every argument of the law that was just named. Its new symbol is then a dimension or the like."""
    named = (x for x in scope.laws if x.variables == law.variables and isinstance(x.formula, NamedLaw))
    own = [letters_in(x.parts) for x in named if not (x.is_earlier or x.is_approximation or law.is_approximation)]
    return any(letters and letters <= letters_in(law.parts) for letters in own)


def _has_the_other_values(law: Law, link: Link) -> bool:
    """As P(X = k) for k ≥ 1 has, after P(X = 0), which was taken to leave only one."""
    old = [x.of[0].value for x in link.scope.laws if x.variables == law.variables]
    return bool(old and link.conditions and all(map(forms.is_number, old)) and not forms.is_number(law.of[0].value))


def _is_an_example(law: Law, scope: Scope) -> bool:
    """Whether it shares no symbol with the law before it, which is abstract or was given by a formula too."""
    abstract = [x.normalises for x in scope.definitions.values()]
    own = scope.letters_in_law(law) - law.variables - {"e", "pi"} - scope.usage.indices
    return any(
        (old in abstract or old.section is not None) and not own & letters_in(old.parts)
        for old in scope.laws
        if old.variables == law.variables and own
    )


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
    items = [x for part in [law.parts] for x in forms.successive(part)]
    letters = PROBABILITIES | scope.density_letters
    return law.is_approximation or not any(
        x.text in letters and y.is_fence("([") and y.inside and scope.variable(y.inside[0].text) for x, y in items
    )
