"""Laws that no formula declares: those that words give, and those that the page only makes use of."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from symexp.homework.resolve.integrals import UNIT
from symexp.homework.resolve.laws import named_in
from symexp.homework.scope import cues
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import NamedLaw, Scope
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Items, find, letters_in, spelled, split, walk

STANDARD = {"Normal": "01", "Uniform": "01", "Exponential": "1"}  # The arguments of a law that is called standard.
Formulas = Sequence[tuple[int, Items]]  # Those of a sentence, each with its place in it.


def laws_in_words(scope: Scope) -> Iterator[tuple[Items, NamedLaw]]:
    """As in "$X$ is Poisson with mean $μ$", or "$x_1, …, x_n$ are drawn from $N(μ, Σ)$"."""
    for sentence in re.split(r"(?<=[.?!])\s+(?=[A-Z])|\n\n|\$\$", scope.usage.prose):
        inline = [(x.start(), scope.usage.formulas.get(x[1], [])) for x in re.finditer(cues.FORMULA, sentence)]
        written = [*_laws_in_symbols(inline)]
        if written[1:] and sentence[: written[1][0]].endswith("$ or "):
            continue  # It is a mixture.
        for start, law in written[:1] or _laws_by_name(sentence, inline, scope) if inline else ():
            if "posterior" not in sentence or re.match(r"\S+ prior\b", sentence[start:]):
                yield from ((x, law) for x in _together(_subject(sentence, inline, start, law, scope), sentence, scope))


def _together(subject: Items, sentence: str, scope: Scope) -> list[Items]:
    """U and V, in "$U$ and $V$ are independent exponentials" or "$(U, V)$ of independent …"."""
    pairs = re.findall(rf"{cues.FORMULA} and {cues.FORMULA} (?:are |be )?(?:two )?(?:independent|i\.?i\.?d)", sentence)
    others = [scope.usage.formulas.get(first, []) for first, second in pairs if second == spelled(subject)]
    return [*filter(None, [*others, *split(subject, ",")])]


def _laws_in_symbols(inline: Formulas) -> Iterator[tuple[int, NamedLaw]]:
    for start, items in inline:
        named = named_in([x for x in items if not x.is_symbol(".", ",")])
        if named and not named[1]:
            yield start, named[0]


def _laws_by_name(sentence: str, inline: Formulas, scope: Scope) -> Iterator[tuple[int, NamedLaw]]:
    """Each has the arguments that come before the next."""
    words = re.sub(cues.FORMULA, lambda formula: "$" * len(formula[0]), sentence)
    found = re.finditer(r"(?i)(?<![$\w-])(?:(?:inverse|negative|log|chi)[ -])?[a-z]{4,}\b", words)
    named = [x for x in found if x[0] == "flat" or (_law_called(x[0]) and x[0].lower() != "discrete")]
    for word, following in zip_longest(named, named[1:]):
        name, rest = _law_called(word[0]), sentence[word.end() : following and following.start()]
        keywords, values = _arguments_after(rest, scope)
        if name in STANDARD and words[: word.start()].endswith("standard ") and inline[0][1]:
            yield (
                word.start(),
                NamedLaw(name, tuple([forms.made("number", x, inline[0][1][0])] for x in STANDARD[name])),
            )
        elif name in ("Uniform", "") and rest.startswith(" prior"):
            yield word.start(), NamedLaw("Flat", ())
        elif not values and (own := _only_parameter(name, scope, inline)):
            yield word.start(), NamedLaw(name, (own,))
        elif name and values and all(values) and not any(map(forms.has_relation, values)):
            yield word.start(), NamedLaw(name, values, keywords)


def _arguments_after(rest: str, scope: Scope) -> tuple[tuple[str, ...], tuple[Items, ...]]:
    """With their keywords. One may stand in brackets, as in Bernoulli($p$)."""
    said = cues.arguments_in(re.sub(r"^ ?\((\$[^$]+\$)\)", r" parameter \1,", rest))
    return tuple(key for key, _ in said), tuple(split(scope.usage.formulas.get(x, []), ">", ">=")[0] for _, x in said)


def _only_parameter(name: str, scope: Scope, inline: Formulas) -> Items:
    """A trial or a waiting time that the given model's count is made of has that model's chance."""
    usual = scope.family.usual if scope.family else ()
    is_a_chance = len(usual) == 1 and usual[0].domain == UNIT and name in ("Bernoulli", "Geometric")
    return [forms.made("letter", usual[0].name, inline[0][1][0])] if is_a_chance and inline[0][1] else ()


def _law_called(word: str) -> str:
    spelling = re.sub(r"\W|ly$", "", word.lower())
    return v.LAWS.get(spelling) or v.LAWS.get(spelling.removesuffix("s"), "") * (len(spelling) > 5)


def _subject(sentence: str, inline: Formulas, start: int, law: NamedLaw, scope: Scope) -> Items:
    """The variable that the law at that place in the sentence is said of, if any."""
    taken = {scope.usage.count, *(letter for part in law.arguments for letter in letters_in(part))}
    options = (x for x in _subjects(sentence, inline, start, scope) if x and (x[0].kind == "letter" or _is_a_pair(x)))
    subject = next((x for x in options if x[0].text not in taken | scope.model_names - scope.model_parameters), None)
    if not subject or subject[0].accent or (subject[1:] and not subject[1].is_symbol(",", "in", "dots")):
        return []
    between = next((sentence[place:start] for place, items in inline[::-1] if items is subject and place < start), "")
    if not all(re.fullmatch(cues.LINKING, x) for x in re.findall("[a-z]+", re.sub(cues.FORMULA, "", between).lower())):
        return []
    if _is_a_pair(subject):
        return subject[0].inside if "independent" in between else []
    return [] if find(subject, "sim") else [forms.bare(subject[0]) if subject[2:] else subject[0]]


def _is_a_pair(items: Items) -> bool:
    return len(items) == 1 and items[0].is_fence("(") and [x.kind for x in items[0].inside[::2]] == ["letter"] * 2


def _subjects(sentence: str, inline: Formulas, start: int, scope: Scope) -> list[Items]:
    if scope.family and len(scope.family.usual) == 1 and Cue.PRIOR.search(sentence) and inline[0][1]:
        return [[forms.made("letter", scope.family.usual[0].name, inline[0][1][0])]]
    if after := re.match(rf"\W*\w+ (?:prior|distribution) (?:on|for|over) {cues.FORMULA}", sentence[start:]):
        return [scope.usage.formulas.get(after[1], [])]
    if after := re.match(
        rf"(?:[a-z]+|\$[^$]*\$) (?:random )?(?:(?:variable|vector|count|trial)s? )?{cues.FORMULA}",
        sentence[start:],
        re.IGNORECASE,
    ):
        return [scope.usage.formulas.get(after[1], [])]
    before = [items for place, items in inline if place < start]
    return [*filter(forms.has_dots, before), *before[::-1]]


def approximation_by_name(chain: Chain, scope: Scope) -> Chain | None:
    """q = N(m, s²) or q(x) = N(m, s²) as q(x) ~ N(m, s²), where there is one variable."""
    head = chain.equated if not chain.signs[1:] else None
    letter = (
        head.item if head and not head.under and all(scope.variable(spelled(x)) for x in head.arguments.all) else None
    )
    named = named_in([x for x in chain.sides[1] if not x.is_symbol(".")]) if letter and letter.text == "q" else None
    if not (letter and named) or named[1] or len(scope.variables) != 1:
        return None
    left = [letter, forms.bracketed([forms.made("letter", next(iter(scope.variables)), letter)])]
    return replace(chain, sides=[left, chain.sides[1]], signs=[replace(chain.signs[0], text="sim")])


def density_in_words(chain: Chain, scope: Scope) -> Chain | None:
    """The p(x) = … that is meant by "X has density $…$", if the chain is that formula."""
    said = re.search(cues.WITH_DENSITY, f"{chain.sentence} $formula$")
    if chain.signs or not (said and said[1] == "formula") or forms.head_of(chain.sides[0]) or scope.family:
        return None
    subjects = (scope.usage.formulas.get(x) for x in re.findall(cues.FORMULA, chain.sentence))
    written = {x.text: forms.bare(x) for x in walk(chain.sides[0])}
    if not (value := next((written.get(x[0].text.lower()) for x in subjects if x and x[0].text in "XYxy"), None)):
        return None
    left = [forms.made("letter", "p", value), forms.bracketed([value])]
    return replace(chain, sides=[left, chain.sides[0]], signs=[forms.made("relation", "=", chain.sides[0][0])])


def laws_in_use(chains: Sequence[Chain], scope: Scope) -> Iterator[tuple[Items, NamedLaw]]:
    """A page that works with Beta(μ | a, b) and no other law of μ means that one when it writes E[μ]."""
    found = dict[str, dict[str, tuple[Items, NamedLaw]]]()
    for value, law in (pair for chain in chains for side in chain.sides for pair in _densities_in(side)):
        found.setdefault(value[0].text, {})[law.name + spelled(forms.joined(law.arguments))] = value, law
    heads = [x.head for x in chains if x.equated and x.head and x.head.fence]
    subjects = {head.item.text: letters_in(forms.joined(head.arguments.of)) for head in heads}
    declared = set().union(*(x for letter, x in subjects.items() if letter in scope.density_letters | {"f"}))
    expanded = set().union(*(subjects[head.item.text] for head in heads if named_in(head.items)))
    for letter, laws in found.items():
        (value, law), *others = laws.values()
        is_one_law = not others and not any(x.lower for part in law.arguments for x in walk(part))
        if is_one_law and letter in (scope.usage.in_means | expanded) - declared:
            yield value, law


def _densities_in(items: Items) -> Iterator[tuple[Items, NamedLaw]]:
    """Each law that is taken at a plain letter."""
    for named in filter(None, map(named_in, forms.successive(items))):
        if (letter := forms.only(named[1])) and letter.is_bare:
            yield named[1], named[0]
