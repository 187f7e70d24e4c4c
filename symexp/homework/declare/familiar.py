"""Formulas that look like declarations, and that a marker would check all the same.

A density that words call Poisson should be the Poisson's, and ℓ the logarithm of the L above it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, permutations

from symexp.homework.declare.quantities import without_its_constant
from symexp.homework.diagnose.diagnosis import diagnose
from symexp.homework.judge.attempts import on_the_page
from symexp.homework.judge.judge import Judge
from symexp.homework.judge.links import Attempt, Link, one_sided
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Law, NamedLaw
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.items import Item, Items, walk

MOST_ARGUMENTS = 3
Claim = tuple[Link, Attempt]


def as_a_named_law(link: Link, law: Law, judge: Judge) -> Claim | None:
    """The claim that the law's formula is the density that words have named, in whichever of its letters fit best."""
    if link.position or link.sign != "=" or isinstance(law.formula, NamedLaw) or law.of[1:] or law.under:
        return None
    alone = link.scope.alone([law.formula])
    failed = list[Claim]()
    for density in islice(_densities(link, law), 24):
        claim = replace(link, scope=replace(alone, wider=None), restated=(density, law.formula), is_inferred=True)
        for attempt in islice(on_the_page(claim, judge, []), 2):
            if attempt.settles and attempt.finding.outcome and attempt.finding.outcome.defined > 0.9:
                return claim, attempt
            failed += [(claim, attempt)] * (attempt.is_conclusive and not law.is_normalised)
    return next((x for x in failed[:4] if _has_a_slip(x[1], judge)), None)


def _has_a_slip(attempt: Attempt, judge: Judge) -> bool:
    """The words may be about something else, so it takes a small repair to show that they are about this."""
    assert attempt.reading is not None and attempt.statement is not None
    found = diagnose(judge, attempt.reading, attempt.statement, attempt.finding, (), (), "=")
    return found.repaired is not None and found.repaired.lhs == attempt.reading.nodes[0]


def _densities(link: Link, law: Law) -> Iterator[Items]:
    """Such as Poisson(x | λ), for each law that the words name and each order of the formula's letters."""
    pattern, at = law.of[0], link.sides[0][0]
    value = pattern.value or [pattern.item]
    taken = {"e", *link.scope.usage.indices - {value[0].text}, pattern.item.text, value[0].text}
    doubled = link.scope.usage.doubled
    symbols = (_unraised(x) for x in walk(law.parts) if x.kind == "letter" and not (x.text == "pi" and x in doubled))
    letters = {x.spelling: x for x in symbols if x.text not in taken | {"Gamma", "B"}}
    for name in laws_named(link):
        for order in permutations(letters.values()) if 0 < len(letters) <= MOST_ARGUMENTS else ():
            for last in [_squared(order[-1])] * (name == "Normal") + [order[-1]]:
                arguments = forms.joined([[x] for x in (*order[:-1], last)])
                yield [forms.made("word", name, at), forms.bracketed(forms.joined([value, arguments], "|"))]


def laws_named(link: Link) -> list[str]:
    """In the words before it, the last first."""
    prose = re.sub(r"\$[^$]*\$", "", link.chain.before.lower())
    words = re.findall(r"\b[a-z]{4,}\b(?![ -](?:famil|form|class|dispersion))", prose)
    return list(dict.fromkeys(v.LAWS[x] for x in words[::-1] if x == v.LAWS.get(x, "").lower() or x == "gaussian"))


def _unraised(item: Item) -> Item:
    return replace(item, upper=[])


def _squared(item: Item) -> Item:
    return replace(item, upper=[forms.made("number", "2", item)])


def as_a_logarithm(link: Link, head: forms.Head, judge: Judge) -> Claim | None:
    """The claim that a formula for ℓ is the logarithm of the page's last formula for L."""
    sentence = link.chain.sentence
    is_called = Cue.LOG_LIKELIHOOD.search(sentence[-60:]) or head.item.text in ("ell", "l", "LL", "ll")
    is_scaled = any(cue.search(sentence) for cue in (Cue.NEGATED, Cue.AVERAGED, Cue.OTHER_OBJECTIVE, Cue.LOSS))
    facts = [x for x in link.scope.facts.values() if _is_a_likelihood(x.formula, x.value)]
    if link.position or link.sign != "=" or head.under or not is_called or is_scaled or not facts:
        return None
    logarithm = [forms.made("word", "log", head.item), forms.bracketed(facts[-1].value)]
    claim = replace(link, restated=(logarithm, link.sides[1]), is_inferred=True)
    tried = list(islice(on_the_page(claim, judge, []), 4))
    failed = (x for x in tried if x.is_conclusive and x.reading and not one_sided(x.reading) and facts[-1].is_exact)
    attempt = (
        next((x for x in tried if x.settles), None) or without_its_constant(claim, head, judge) or next(failed, None)
    )
    return (claim, attempt._replace(given=(facts[-1].line,))) if attempt else None


def _is_a_likelihood(formula: Items, value: Items) -> bool:
    head = forms.head_of(formula)
    return bool(head and head.item.text == "L" and not head.under and not forms.terms(value)[1:]) and not any(
        forms.is_word(x, "log") or x.is_symbol("sum") for x in value[:2]
    )
