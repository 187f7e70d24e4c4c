"""Means, variances, entropies and divergences: over which variables they are, and under what."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from symexp.homework.resolve import (
    arithmetic,
    definitions,
    laws,
    objectives,
    opaque,
    probabilities,
    references,
    samples,
    variables,
)
from symexp.homework.resolve.joint import Values
from symexp.homework.resolve.reader import Local, Reader, place_of
from symexp.homework.resolve.references import Reference
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.usage import RANDOM_LETTERS
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.items import Item, Items, Unread, spelled, split
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

NOTHING_RANDOM = "a mean"  # Among the undeclared names, if a mean is taken of what is not known to vary.
USUAL_CONSTANTS = frozenset("abcnE")
Bodies = Callable[[Mapping[str, Node]], list[Node]]  # Reads what is averaged, given the name of each variable.


def starts_with_one(reader: Reader, items: Items) -> bool:
    item, fence = items[0], items[1] if items[1:] and items[1].is_fence() else None
    if forms.is_word(item, "Var", "Cov"):
        return True
    if item.kind != "letter" or item.text not in ("E", "V") or not items[1:]:
        return False
    return item.font == "board" or (
        _is_operator(reader, item, fence) if fence else _is_bare_operator(reader, item, items[1])
    )


def _has_own_meaning(reader: Reader, item: Item) -> bool:
    symbol = reader.symbol(item)
    return bool(definitions.definition_of(reader, symbol)) or symbol.letter in reader.scope.model_names


def _is_bare_operator(reader: Reader, item: Item, following: Item) -> bool:
    """As in EX."""
    is_plain = item.text == "E" and not item.font and (following.is_name or following.is_fence("|"))
    return not _has_own_meaning(reader, item) and is_plain and "E" not in reader.usage.functions


def _is_operator(reader: Reader, item: Item, fence: Item) -> bool:
    """A plain E or V before a bracket may also be an energy, an error, a variance function or a matrix."""
    of = forms.arguments(fence.inside).of
    if _has_own_meaning(reader, item):
        return item.text == "E" and fence.text == "[" and not of[1:]
    is_matrix = item.text == "V" and (item.upper or (item.font == "bold" and "V" in reader.usage.alone))
    if len(of) != 1 or (item.font == "script" and fence.text != "[") or is_matrix:
        return False
    if fence.text != "(" or not (argument := forms.only(of[0])):
        return True
    return not (Cue.ENERGY.search(reader.usage.prose) or _is_parameter(reader, argument))


def _is_parameter(reader: Reader, item: Item) -> bool:
    is_estimated = item.text in reader.usage.hatted - set("xyXY") or reader.scope.is_parameter(item.text)
    return is_estimated and not item.accent and not reader.scope.variable(item.text)


def expectation(reader: Reader, items: Items) -> arithmetic.Taken:
    item, is_spread = items[0], items[0].text != "E"
    arguments, fence, rest = _operand(reader, items)
    if not 0 < len(arguments.of) <= 1 + is_spread:
        raise Unread(f"the brackets of '{item.shown}' were not understood")
    bodies = arguments.of * 2 if is_spread and len(arguments.of) == 1 else arguments.of
    node = _average(reader, item, bodies, arguments.given)
    if isinstance(node, n.Shorthand) and reader.scope.wider:
        reader.noted(node.head, [item, forms.bare(fence)] if fence else items[: len(items) - len(rest)], is_symbol=True)
    node = arithmetic.with_scripts(reader, node, fence) if fence else node
    return (arithmetic.raised(reader, node, item.upper) if spelled(item.upper) == "2" else node), rest


def _operand(reader: Reader, items: Items) -> tuple[forms.Arguments, Item | None, Items]:
    """What is averaged, the bracket whose scripts go on the mean, and the items after it."""
    item, after = items[0], items[1:]
    if not (after and (fence := after[0]).is_fence()):
        term = forms.terms(after)[0]
        again = (place for place, x in enumerate(term) if place and x.text == item.text)
        end = len(term) if term and starts_with_one(reader, term) else next(again, len(term))
        return forms.Arguments([term[:end]], []), None, after[end:]
    arguments = forms.arguments(fence.inside)
    # E[X]² is the square of a mean, though E(X - μ)² is the mean of a square.
    may_be_inside = fence.upper and item.text == "E" and len(forms.terms(fence.inside)) > 1
    if may_be_inside and (fence.text == "(") != reader.either(f"power {place_of(fence)}"):
        return forms.Arguments([[fence]], arguments.given), None, after[1:]
    return arguments, fence, after[1:]


def in_angles(reader: Reader, item: Item) -> Node:
    """⟨vᵢ hⱼ⟩, with "data" or "model" below it."""
    return _average(reader, item, [item.inside], [])


def _average(reader: Reader, item: Item, bodies: list[Items], conditions: list[Items]) -> Node:
    def read(_: Mapping[str, Node]) -> list[Node]:
        return [arithmetic.expression(reader, body) for body in bodies]

    if reader.scope.wider:
        return opaque.mean(reader, item, read({}), conditions)
    words = {word.lower() for x in forms.unwrapped(item.lower) for word in (x.text, spelled(x.lower))}
    is_empirical = any(x.accent in ("hat", "tilde") and x.text in "pP" for x in item.lower)
    if item.accent == "hat" or is_empirical or words & v.DATA_WORDS or spelled(item.lower).lower() in v.DATA_WORDS:
        if bodies[1:]:
            raise Unread("it is not clear which estimate of a variance is meant")
        return _over_the_data(reader, item, read)
    below = [] if words & v.MODEL_WORDS or spelled(item.lower).lower() in v.MODEL_WORDS else item.lower
    law = references.reference(reader, below)
    more = probabilities.sort_out(reader, conditions)
    unknown = (x[0] for x in more.others if x[0].text in RANDOM_LETTERS and not reader.scope.is_data(x[0].text))
    reader.doubts += [f"nothing gives the law of the {x.shown} that it is conditioned on" for x in unknown]
    law.given.single.update(more.single)
    law.given.sample |= more.sample
    law.given.others += more.others
    law.given.row = law.given.row or more.row
    items = [x for part in (*bodies, *more.events) for x in part]
    probabilities.doubt_a_shared_unknown(reader, [x.text for x in items if not x.lower], more)
    if more.entries or (more.events and bodies[1:]):
        raise Unread("symexp cannot condition a mean on an entry, or a variance on an event")
    if not more.events:
        return _under(reader, law, read, items)

    def chance(_: Mapping[str, Node]) -> list[Node]:
        return [build.multiply(*(arithmetic.condition(reader, event) for event in more.events))]

    return n.Div(
        _under(reader, law, lambda x: [n.Mul((*chance(x), *read(x)))], items), _under(reader, law, chance, items)
    )


def mean(
    reader: Reader, body: Callable[[Mapping[str, Node]], Node], given: Values, items: Items, apart: Collection[str]
) -> Node:
    """The mean of a formula. The variables that are `apart` are bound under new names, and their letters stay free."""
    law = references.reference(reader, [])
    law.given.single, law.given.sample = dict(given.single), set(given.sample)
    return _under(reader, law, lambda bound: [body(bound)], items, apart)


def binders_of(reader: Reader, bound: Mapping[str, n.Name]) -> tuple[n.Binder, ...]:
    reader.like |= {node.text: (name, 0) for name, node in bound.items() if node.text != name}
    for law in reader.scope.laws:
        if not (law.is_normalised or law.is_earlier or law.is_approximation) and law.variables & bound.keys():
            reader.undeclared["range"] = min(law.variables)
    return tuple(n.Binder(node.text, reader.scope.variables[name].domain) for name, node in bound.items())


def averaged_over(reader: Reader, law: Reference) -> list[str]:
    """The variables that may be averaged over."""
    if named := [*law.of.single, *sorted(law.of.sample)]:
        return named
    known = law.given.values.names - (law.given.sample - law.given.single.keys() if law.given.sample else set())
    spare = [name for name, x in reader.scope.variables.items() if x.is_modelled and name not in known]
    if law.is_approximation:
        own = [x.variable for q in reader.scope.laws if q.is_approximation for x in q.of]
        return (
            own[-1:]
            or [x for x in spare if objectives.is_hidden(reader, x)]
            or [x for x in spare if reader.scope.is_global(x)]
            or spare[-1:]
        )
    return [x for x in spare if x not in law.given.sample or reader.scope.is_global(x)]


def _under(reader: Reader, law: Reference, read: Bodies, items: Items, apart: Collection[str] = ()) -> Node:
    names = _without_fixed_parameters(reader, law, averaged_over(reader, law), items)
    kept = {key: x for key, x in reader.context.locals.items() if key[0] not in names or key[0] in apart}
    with reader.within(locals=kept, datum=law.given.row):
        bound, values = _bind(reader, law, names, items, apart)
        with reader.within(values, is_averaged=True):
            bodies = read(bound)
    used = {name: node for name, node in bound.items() if any(node.text in body.free for body in bodies)}
    if over_sample := _over_the_sample(reader, law, names, bodies, bool(used)):
        return samples.mean_over_sample(reader, law, bodies, over_sample)
    used = {name: node for name, node in bound.items() if name in used or name in law.of.single}
    return _weighted(reader, law, used, bodies) if used else _of_a_constant(reader, items, bodies)


def _without_fixed_parameters(reader: Reader, law: Reference, names: list[str], items: Items) -> list[str]:
    """A parameter with a prior is held fixed, unless it is all that is random here."""
    outcomes = [name for name in names if not reader.scope.is_global(name)]
    if law.of.single or law.is_approximation or law.given.values.names or not outcomes:
        return names
    has_outcome = not reader.scope.letters_through(items).isdisjoint(outcomes)
    return outcomes if has_outcome != reader.either("the parameter is averaged too") else names


def _over_the_sample(reader: Reader, law: Reference, names: list[str], bodies: list[Node], has_one: bool) -> list[str]:
    """The variables whose data the mean is over. `has_one` says whether the bodies also have a single value."""
    found = [name for name in names if name not in law.given.sample and samples.has_data_of(reader, name, bodies)]
    if found and has_one and not (law.of.single or law.given.values.names):
        raise Unread("it mixes a mean over one value with a mean over the sample")
    return [] if has_one else found


def _weighted(reader: Reader, law: Reference, used: Mapping[str, n.Name], bodies: list[Node]) -> Node:
    weight = laws.per_unit(reader, law.at(used, Values(_unsaid(reader, law, bodies, used))), used)
    if not reader.family:  # A report shows the distribution by its name, and not its formula.
        weight = n.Shorthand(n.Unknown("q" if law.is_approximation else "p", tuple(used.values())), weight)
    binders = binders_of(reader, used)
    return n.Expectation(binders, weight, *bodies) if len(bodies) == 1 else n.Covariance(binders, weight, *bodies)


def _of_a_constant(reader: Reader, items: Items, bodies: list[Node]) -> Node:
    """What shows no variable may still be random, in a way that the page does not say."""
    scope = reader.scope
    constant = bodies[0] if len(bodies) == 1 else n.Mul((build.ZERO, build.call("outer", *bodies)))
    if reader.family and not _may_be_random(reader, constant, is_spread=len(bodies) > 1):
        return constant
    fixed = scope.parameters - reader.usage.random.keys() | USUAL_CONSTANTS
    is_constant = all(x.text in fixed and not x.accent for x in scope.items_through(items) if x.kind == "letter")
    if not (is_constant and scope.laws) and not bodies[0].has(n.Expectation):
        reader.undeclared[NOTHING_RANDOM] = "E"
    operator = "E" if len(bodies) == 1 else "Var" if bodies[0] == bodies[1] else "Cov"
    return n.Shorthand(n.Unknown(operator, tuple(dict.fromkeys(bodies))), constant)


def _may_be_random(reader: Reader, body: Node, is_spread: bool) -> bool:
    """Beside a given model's variables: an estimator W, a count N, or a parameter whose prior is only in words."""
    unknown = {reader.undeclared[name] for name in body.free & reader.undeclared.keys()} - reader.usage.indices
    has_prior = body.free & reader.scope.model_parameters and Cue.PRIOR.search(reader.usage.prose)
    return bool(has_prior or body.free == {reader.count.text} or any(x.isupper() or is_spread for x in unknown))


def _bind(
    reader: Reader, law: Reference, names: list[str], items: Items, apart: Collection[str]
) -> tuple[dict[str, n.Name], dict[Local, Node]]:
    """A name for each variable, and the ways in which the body may write it."""
    written = {item.text for item in reader.scope.items_through(items) if not item.lower and not item.accent}
    given = list(law.given.single.values())
    bound, values = dict[str, n.Name](), dict[Local, Node]({(name, ""): x for name, x in law.given.single.items()})
    for name in names:
        has_both = {name, name.upper()} <= written and reader.scope.aliases.get(name.upper()) == name  # As in P(X ≤ x).
        bound[name] = n.Name(
            reader.fresh(name.upper() if has_both else f"own~{name}" if name in apart else name, *given)
        )
        if name not in apart and name not in law.of.sample:
            values[name.upper() if has_both else name, ""] = bound[name]
    values |= {key: bound[name] for key, name in law.of.patterns.items() if name in bound and name not in law.of.sample}
    return bound, values


def _unsaid(reader: Reader, law: Reference, bodies: list[Node], used: Mapping[str, Node]) -> dict[str, Node]:
    """What is conditioned on without saying: the inputs that the body has, and for E_u the observed values too."""
    found = {}
    for node in (part for body in bodies for part in body.walk() if isinstance(part, n.Datum)):
        if not reader.scope.variables[node.variable].is_modelled and node.row.free <= bodies[0].free:
            found[node.variable] = node
    return {name: value for name, value in found.items() if name not in used}


def _over_the_data(reader: Reader, item: Item, read: Bodies) -> Node:
    """Ê, or ⟨·⟩ with "data" below it. There the hidden variables are filled in from their posterior."""
    family = reader.family
    hidden = [name for name in reader.scope.variables if objectives.is_hidden(reader, name) and item.accent != "hat"]

    def filled_in() -> Node:
        law = references.reference(reader, [])
        law.given.single = {
            x: variables.unindexed(reader, forms.made("letter", x, item), x) for x in objectives.observed(reader)
        }
        return _under(reader, law, read, []) if hidden else read({})[0]

    if not family:
        return variables.sample_mean(reader, filled_in)
    named = [x for part in split(item.lower, ",") if (x := forms.only(part)) and reader.scope.variable(x.text)]
    over = [reader.symbol(x).letter for x in named] or [variable.name for variable in family.recorded]
    with reader.within({(name, ""): n.Name(name) for name in over}, datum=None):
        body = filled_in()
    return n.DataExpectation(tuple(variable.slot for variable in family.variables if variable.name in over), body)
