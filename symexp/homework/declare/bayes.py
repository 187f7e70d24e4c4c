"""The prior, the likelihood and the posterior, where words stand for them: "so the posterior $∝ …$"."""

import re
from dataclasses import replace

from symexp.homework.judge.attempts import best_attempt
from symexp.homework.judge.judge import Judge
from symexp.homework.judge.links import Link
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Scope
from symexp.homework.syntax import forms
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Item, Items, spelled

FACTOR = r"(?i)(?:^|[,:.*] *|\b(?:the|so|and|then|hence) )(prior|likelihood|posterior)(?: density| kernel)?"
AS_A_LEFT_SIDE = re.compile(rf"{FACTOR}[\s:*]*$")
THEIR_PRODUCT = re.compile(r"(?i)(?:likelihood|prior) (?:\$(?:times|cdot|\*)\$|times|×) (?:likelihood|prior)\W*$")
AS_A_SUBJECT = re.compile(rf"{FACTOR} is(?: (?:then |therefore )?proportional to)?\W*$")


def with_its_subject(chain: Chain, scope: Scope) -> Chain | None:
    """The chain with a formula for the words before it, if it opens with ∝."""
    if chain.sides[0] or not chain.signs or chain.signs[0].text != "propto" or not chain.sides[1]:
        return None
    name = found[1].lower() if (found := AS_A_LEFT_SIDE.search(chain.sentence)) else ""
    name = "posterior" if THEIR_PRODUCT.search(chain.sentence) else name
    left = name and _formula_for(name, chain.signs[0], scope)
    return replace(chain, sides=[[*left], *chain.sides[1:]]) if left else None


def unsigned_claim(chain: Chain, scope: Scope) -> tuple[str, Chain] | None:
    """The name in "the likelihood is $…$", and the relation that is meant."""
    found, value = AS_A_SUBJECT.search(chain.sentence), [x for x in chain.sides[0] if not x.is_symbol(".", ",")]
    if not (found and value and (left := _formula_for(found[1].lower(), value[0], scope))) or forms.head_of(value):
        return None
    totals = (x for x in scope.items_through(value) if x.accent == "bar" or spelled(x.lower) in scope.usage.rows)
    has_the_data = any(totals)
    if left[1].inside[0].text not in scope.letters_through(value) or has_the_data == (found[1].lower() == "prior"):
        return None  # It may be that of one datum, or in letters that only words explain.
    sign = forms.made("relation", "propto", value[0])
    return found[1].lower(), replace(chain, sides=[[*left], value], signs=[sign], leads={})


def is_the_log_posterior(link: Link, judge: Judge) -> bool:
    """Whether words say so of its right side, and that is true but for a constant."""
    said, at = Cue.A_LOGARITHM.search(link.chain.sentence), link.sides[0][0]
    if not (said and "posterior" in said[0] and (left := _formula_for("posterior", at, link.scope))):
        return False
    right = [*link.sides[1], forms.made("symbol", "+", at), forms.made("word", "const", at)]
    return bool(best_attempt(replace(link, restated=([forms.made("word", "log", at), *left], right)), judge).holds)


def _formula_for(name: str, at: Item, scope: Scope) -> Items:
    """p(θ), L(θ) or p(θ | data), where one parameter has a prior."""
    unknowns = [x.item for law in scope.laws for x in law.of if x.variable in scope.model_parameters]
    if len(unknowns) != 1:
        return ()
    unknown = [replace(forms.made("letter", unknowns[0].text, at), upper=unknowns[0].upper)]
    inside = forms.joined([unknown, *[[forms.made("letter", "data", at)]] * (name == "posterior")], "|")
    return [forms.made("letter", "L" if name == "likelihood" else "p", at), forms.bracketed(inside)]
