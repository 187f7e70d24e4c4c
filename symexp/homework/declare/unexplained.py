"""What a letter that nothing has explained may mean under a given model. A step that holds so settles it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, permutations

from symexp.homework.declare.letters import has_a_sample
from symexp.homework.declare.symbols import with_definition
from symexp.homework.judge.links import Link, one_sided
from symexp.homework.resolve.readings import Reading
from symexp.homework.scope.scope import Scope
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Items, letters_in
from symexp.language.names import root_name


def meanings(link: Link, reading: Reading) -> Iterator[Scope]:
    lone = {reading.reader.undeclared[x] for x in one_sided(reading) if not x.endswith("()")}
    usage = link.scope.usage
    if link.scope.is_given and not lone and usage.count in usage.letters and not has_a_sample(usage):
        yield from _as_parameters(link.scope, [usage.count])  # As in "with m trials".
    if link.scope.is_given and (own := sorted(lone - usage.indices)):
        yield from _as_parameters(link.scope, own)
        yield from _through_a_later_link(link.scope, own)
        yield from _as_a_normaliser(link, own[0]) if not own[1:] else ()


def _as_parameters(scope: Scope, letters: list[str]) -> Iterator[Scope]:
    """The page may have letters of its own for those parameters and constants of the model that it never writes."""
    assert scope.family is not None
    written = scope.usage.letters | set(scope.aliases.values())
    own = [*(x.name for x in scope.family.usual), *scope.family.constants]
    unused = [name for name in own if root_name(name) not in written]
    for names in islice(permutations(unused, len(letters)), 6):
        yield replace(scope, aliases={**scope.aliases, **dict(zip(letters, names, strict=True))})


def _through_a_later_link(scope: Scope, letters: list[str]) -> Iterator[Scope]:
    """A density is written in λ, and only then is θ read off as log λ."""
    for key, later in scope.later.items():
        if key[0] in scope.model_parameters and letters_in(later.bodies[0]).issuperset(letters):
            yield scope.defining(key, later)


def _as_a_normaliser(link: Link, letter: str) -> Iterator[Scope]:
    """The c of p(x) = c f(x), or the Z of p(x) = f(x)/Z."""
    head, right = forms.head_of(link.sides[0]), link.sides[1]
    is_density = head and not head.under and head.item.text in link.scope.density_letters and link.sign == "="
    if not (head and is_density and len(head.arguments.of) == 1) or forms.terms(right)[1:]:
        return
    first, one = right[0], forms.made("number", "1", right[0])
    below = forms.only(first.parts[1]) if first.kind == "frac" else None
    constant, kernel = (below, [forms.bracketed(first.inside), *right[1:]]) if below else (first, right[1:])
    if constant.text == letter and constant.is_bare and kernel and letter not in letters_in(kernel):
        total: Items = [replace(forms.made("symbol", "sum", first), lower=list(head.arguments.of[0])), *kernel]
        body = total if below else [forms.made("frac", "", first, [one], total)]
        yield with_definition(forms.Head(constant), body, link)
