"""A formula that words call the mean, the variance or the like of the one variable there is. It is a claim."""

from collections.abc import Callable
from dataclasses import replace

from symexp.homework.judge.attempts import best_attempt
from symexp.homework.judge.judge import Judge
from symexp.homework.judge.links import Attempt, Link
from symexp.homework.judge.statements import has_data
from symexp.homework.resolve.reader import Purpose
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Scope
from symexp.homework.syntax import forms
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import Item, Items, spelled
from symexp.language.domains import is_continuous
from symexp.language.names import root_name


def operator_of(kind: str, name: str, body: Items) -> Items:
    operator = replace(forms.made(kind, name, body[0]), font="board" * (name == "E"))
    return [operator, forms.made("fence", "[", body[0], body)]


def _generating(x: Item, argument: Items) -> Items:
    return operator_of("letter", "E", [replace(forms.made("letter", "e", x), upper=[*argument, x])])


# What each is written as, from the variable and the symbol's argument.
SUMMARIES: dict[str, Callable[[Item, Items], Items]] = {
    **dict.fromkeys(("mean", "expectation", "expected value"), lambda x, _: operator_of("letter", "E", [x])),
    "variance": lambda x, _: operator_of("word", "Var", [x]),
    "standard deviation": lambda x, _: [forms.made("sqrt", "", x, operator_of("word", "Var", [x]), [])],
    "entropy": lambda x, _: operator_of("letter", "H", [x]),
    **dict.fromkeys(("moment generating function", "mgf"), _generating),
    "cumulant generating function": lambda x, t: [forms.made("word", "log", x), *_generating(x, t)],
}


def _at_the_mode(x: Item, value: Items) -> tuple[Items, Items]:
    """The density's logarithm is flat there."""
    slope = [replace(forms.made("symbol", "nabla", x), lower=[x]), forms.made("word", "log", x), *_chance([x])]
    where = replace(forms.made("fence", "[", x, slope), lower=[x, forms.made("relation", "=", x), *value])
    one = forms.made("number", "1", x)  # A 0 would ask for a search.
    return [where, forms.made("symbol", "+", x), one], [one]


def _at_the_median(x: Item, value: Items) -> tuple[Items, Items]:
    below, above = (_chance([x, forms.made("relation", sign, x), *value]) for sign in "<>")
    return below, above


def _chance(event: Items) -> Items:
    return [forms.made("letter", "p", event[0]), forms.bracketed(event)]


PLACES = {"mode": _at_the_mode, "median": _at_the_median}  # What holds there, for a variable with a density.


def _named(chain: Chain, scope: Scope) -> tuple[str, Item] | None:
    """What the words before it call it, and the variable."""
    found = Cue.SUMMARY.search(chain.sentence)
    if not found or len(scope.variables) != 1 or not (scope.family or scope.laws):
        return None
    return found[1].lower().replace("-", " "), forms.made("letter", next(iter(scope.variables)), chain.sides[0][0])


def as_summary(link: Link, head: forms.Head) -> Link | None:
    """After "the variance is", the link with Var[X] in place of its new symbol."""
    if not (named := _named(link.chain, link.scope)) or named[0] not in SUMMARIES:
        return None
    if {*map(spelled, [head.item.lower, *head.arguments.all])} & link.scope.defined_letters:
        return None  # It is that of another variable.
    (name, variable), argument = named, next(iter(head.arguments.all), [])
    # Books also call A(η) the cumulant generating function.
    if name.endswith(("function", "mgf")) and spelled(argument) not in ("t", "s", "u"):
        return None
    return replace(link, restated=(SUMMARIES[name](variable, argument), link.sides[1]))


def misnames_the_score(link: Link, head: forms.Head, judge: Judge) -> bool:
    """Whether "the score is s = …" is refuted in each parameter that it might be the score of."""
    family, at = link.scope.family, head.item
    if not (family and family.usual and Cue.SCORE.search(link.chain.sentence[-60:])) or head.fence or link.position:
        return False
    names = [*(root_name(x.name) for x in family.usual), family.theta.text]
    functions = ([at, forms.bracketed([forms.made("letter", x, at)])] for x in names)
    claims = (replace(link, restated=(x, link.sides[1]), purpose=Purpose(score=at.text)) for x in functions)
    return not family.usual[1:] and all(best_attempt(x, judge).refutes for x in claims)


def unsigned_claim(chain: Chain, scope: Scope) -> tuple[str, Chain] | None:
    """The name in "its mean is $α/β$", where no symbol stands for the mean, and the relation that is meant."""
    value = [x for x in chain.sides[0] if not x.is_symbol(".", ",")]
    if not value or (chain.signs and forms.head_of(value)) or not (named := _named(chain, scope)):
        return None
    name, variable = named
    if name in PLACES and is_continuous(scope.variables[variable.text].domain):
        left, right = PLACES[name](variable, value)
    elif name in SUMMARIES and not name.endswith(("function", "mgf")):
        left, right = SUMMARIES[name](variable, []), value
    else:
        return None
    return name, replace(chain, sides=[[*left], [*right]], signs=[forms.made("relation", "=", value[0])], leads={})


def is_about_the_law(attempt: Attempt) -> bool:
    """Whether its formula is in the law's own symbols. One in the data is the sample's mean, and a definition."""
    if not attempt.reading:
        return False
    (summary, formula), scope = attempt.reading.nodes[:2], attempt.reading.reader.scope
    known = summary.free | scope.model_names | scope.model_parameters
    return bool(formula.free) and not has_data(formula) and formula.free <= known
