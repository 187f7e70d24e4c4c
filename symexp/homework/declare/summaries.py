"""A formula that words call the mean, the variance or the like of the one variable there is. It is a claim."""

from collections.abc import Callable
from dataclasses import replace

from symexp.homework.judge.links import Attempt, Link
from symexp.homework.judge.statements import has_data
from symexp.homework.scope.cues import Cue
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, spelled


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


def as_summary(link: Link, head: forms.Head) -> Link | None:
    """After "the variance is", the link with Var[X] in place of its new symbol."""
    found, scope = Cue.SUMMARY.search(link.chain.sentence), link.scope
    name = found[1].lower().replace("-", " ") if found else ""
    if name not in SUMMARIES or len(scope.variables) != 1 or not (scope.family or scope.laws):
        return None
    argument = next(iter(head.arguments.all), [])
    # Books also call A(η) the cumulant generating function.
    if name.endswith(("function", "mgf")) and spelled(argument) not in ("t", "s", "u"):
        return None
    variable = forms.made("letter", next(iter(scope.variables)), head.item)
    return replace(link, restated=(SUMMARIES[name](variable, argument), link.sides[1]))


def is_about_the_law(attempt: Attempt) -> bool:
    """Whether its formula is in the law's own symbols. One in the data is the sample's mean, and a definition."""
    if not attempt.reading:
        return False
    (summary, formula), scope = attempt.reading.nodes[:2], attempt.reading.reader.scope
    known = summary.free | scope.model_names | scope.model_parameters
    return bool(formula.free) and not has_data(formula) and formula.free <= known
