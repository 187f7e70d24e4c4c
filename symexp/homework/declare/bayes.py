"""The prior, the likelihood and the posterior, where words stand for them: "so the posterior $∝ …$"."""

import re
from dataclasses import replace

from symexp.homework.scope.scope import Scope
from symexp.homework.syntax import forms
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Item, Items

FACTOR = r"(?i)(?:^|[,:.$*] *|\b(?:the|so|and|then|hence) )(prior|likelihood|posterior)(?: density| kernel)?"
AS_A_LEFT_SIDE = re.compile(rf"{FACTOR}[\s:*]*$")
AS_A_SUBJECT = re.compile(rf"{FACTOR} is(?: (?:then |therefore )?proportional to)?\W*$")


def with_its_subject(chain: Chain, scope: Scope) -> Chain | None:
    """The chain with a formula for the words before it, if it opens with ∝."""
    if chain.sides[0] or not chain.signs or chain.signs[0].text != "propto" or not chain.sides[1]:
        return None
    left = _named(AS_A_LEFT_SIDE.search(chain.sentence), chain.signs[0], scope)
    return replace(chain, sides=[[*left], *chain.sides[1:]]) if left else None


def unsigned_claim(chain: Chain, scope: Scope) -> tuple[str, Chain] | None:
    """The name in "the likelihood is $…$", and the relation that is meant."""
    found, value = AS_A_SUBJECT.search(chain.sentence), [x for x in chain.sides[0] if not x.is_symbol(".", ",")]
    if not (found and value and (left := _named(found, value[0], scope))) or forms.head_of(value):
        return None
    has_the_data = not scope.letters_through(value).isdisjoint(scope.usage.data | scope.usage.barred)
    if left[1].inside[0].text not in scope.letters_through(value) or has_the_data == (found[1].lower() == "prior"):
        return None  # It may be that of one datum, or in letters that only words explain.
    sign = forms.made("relation", "propto", value[0])
    return found[1].lower(), replace(chain, sides=[[*left], value], signs=[sign], leads={})


def _named(found: re.Match[str] | None, at: Item, scope: Scope) -> Items:
    """p(θ), L(θ) or p(θ | data), where one parameter has a prior."""
    unknowns = [x.item for law in scope.laws for x in law.of if x.variable in scope.model_parameters]
    if not found or len(unknowns) != 1:
        return ()
    name, unknown = found[1].lower(), [replace(forms.made("letter", unknowns[0].text, at), upper=unknowns[0].upper)]
    inside = forms.joined([unknown, *[[forms.made("letter", "data", at)]] * (name == "posterior")], "|")
    return [forms.made("letter", "L" if name == "likelihood" else "p", at), forms.bracketed(inside)]
