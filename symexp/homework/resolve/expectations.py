"""Means, variances, entropies and divergences: over which variables they are, and under what."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from symexp.homework.resolve import arithmetic, definitions, laws, objectives, probabilities, samples, variables
from symexp.homework.resolve.joint import Values
from symexp.homework.resolve.probabilities import Reference
from symexp.homework.resolve.reader import Local, Reader, place_of
from symexp.homework.scope.cues import Cue
from symexp.homework.syntax import forms
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.items import Item, Items, Unread, spelled, split, walk
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.nodes import Node

NOTHING_RANDOM = "a mean"  # Among the undeclared names, if a mean is taken of what is not known to vary.
Bodies = Callable[[Mapping[str, Node]], list[Node]]  # Reads what is averaged, given the name of each variable.


def starts_with_one(reader: Reader, items: Items) -> bool:
    item, fence = items[0], items[1] if items[1:] and items[1].is_fence() else None
    if forms.is_word(item, "Var", "Cov"):
        return True
    if item.kind != "letter" or item.text not in "EV" or not items[1:]:
        return False
    if item.font == "board":
        return True
    symbol = reader.symbol(item)
    if definitions.definition_of(reader, symbol) or symbol.letter in reader.scope.model_names:
        return bool(fence and fence.text == "[" and item.text == "E" and not forms.arguments(fence.inside).of[1:])
    if not fence:
        return item.text == "E" and items[1].is_name and "E" not in reader.usage.functions and not item.font
    of = forms.arguments(fence.inside).of
    is_energy = Cue.ENERGY.search(reader.usage.prose) and fence.text == "(" and all(map(forms.only, of))
    is_of_parameter = fence.text == "(" and all(
        not x[0].accent
        and forms.only(x)
        and (x[0].text in reader.usage.hatted - set("xyXY") or reader.scope.is_parameter(x[0].text))
        and not reader.scope.variable(x[0].text)
        for x in of
    )
    return (
        len(of) == 1
        and not (is_energy or is_of_parameter or item.font == "script")
        and (item.text == "E" or not item.upper)
    )


def expectation(reader: Reader, items: Items) -> arithmetic.Taken:
    item, fence = items[0], items[1] if items[1:] and items[1].is_fence() else None
    if fence:
        arguments, rest = forms.arguments(fence.inside), items[2:]
    else:
        term = forms.terms(items[1:])[0] if items[1:] else []
        is_nested = bool(term) and starts_with_one(reader, term)
        end = len(term) if is_nested else next((k for k, x in enumerate(term) if k and x.text == item.text), len(term))
        arguments, rest = forms.Arguments([term[:end]], []), items[1 + end :]
    is_spread = item.text != "E"
    if not 0 < len(arguments.of) <= 1 + is_spread:
        raise Unread(f"the brackets of '{item.shown}' were not understood")
    # E[X]² is the square of a mean, though E(X - μ)² is the mean of a square.
    may_be_inside = fence is not None and bool(fence.upper) and not is_spread
    is_inside = (
        may_be_inside
        and fence
        and (fence.text == "(" and len(forms.terms(fence.inside)) > 1) != reader.either(f"power {place_of(fence)}")
    )
    bodies: list[Items] = [[fence]] if is_inside and fence else arguments.of
    node = _average(reader, item, bodies * (2 if is_spread and len(bodies) == 1 else 1), arguments.given)
    node = arithmetic.with_scripts(reader, node, fence) if fence and not is_inside else node
    return (arithmetic.raised(reader, node, item.upper) if spelled(item.upper) == "2" else node), rest


def in_angles(reader: Reader, item: Item) -> Node:
    """⟨vᵢ hⱼ⟩, with "data" or "model" below it."""
    return _average(reader, item, [item.inside], [])


def _average(reader: Reader, item: Item, bodies: list[Items], conditions: list[Items]) -> Node:
    def read(_: Mapping[str, Node]) -> list[Node]:
        return [arithmetic.expression(reader, body) for body in bodies]

    words = {x.text.lower() for x in walk(item.lower)} | {spelled(x.lower).lower() for x in item.lower}
    is_empirical = any(x.accent in ("hat", "tilde") and x.text in "pP" for x in item.lower)
    if item.accent == "hat" or is_empirical or words & v.DATA_WORDS or spelled(item.lower).lower() in v.DATA_WORDS:
        return _over_the_data(reader, item, read)
    below = [] if words & v.MODEL_WORDS or spelled(item.lower).lower() in v.MODEL_WORDS else item.lower
    law = probabilities.reference(reader, below)
    more = probabilities.sort_out(reader, conditions)
    law.given.single.update(more.single)
    law.given.sample |= more.sample
    law.given.others += more.others
    law.given.row = law.given.row or more.row
    if more.entries or more.events:
        raise Unread("symexp cannot condition a mean on an event")
    return _under(reader, law, read, [x for body in bodies for x in body])


def mean(
    reader: Reader, body: Callable[[Mapping[str, Node]], Node], given: Values, items: Items, apart: Collection[str]
) -> Node:
    """The mean of a formula. The variables that are `apart` are bound under new names, and their letters stay free."""
    law = probabilities.reference(reader, [])
    law.given.single, law.given.sample = dict(given.single), set(given.sample)
    return _under(reader, law, lambda bound: [body(bound)], items, apart)


def binders_of(reader: Reader, bound: Mapping[str, n.Name]) -> tuple[n.Binder, ...]:
    reader.like |= {node.text: (name, 0) for name, node in bound.items() if node.text != name}
    for law in reader.scope.laws:
        if not (law.is_normalised or law.is_earlier or law.is_approximation) and law.variables & bound.keys():
            reader.undeclared["range"] = min(law.variables)
    return tuple(n.Binder(node.text, reader.scope.variables[name].domain) for name, node in bound.items())


def _candidates(reader: Reader, law: Reference) -> list[str]:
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
    scope, names = reader.scope, _candidates(reader, law)
    if (
        not law.of.single
        and not law.is_approximation
        and not law.given.values.names
        and any(not scope.is_global(x) for x in names)
    ):
        # A parameter with a prior is held fixed, unless it is all that is random here.
        present = scope.letters_through(items)
        if bool(present & {x for x in names if not scope.is_global(x)}) != reader.either(
            "the parameter is averaged too"
        ):
            names = [x for x in names if not scope.is_global(x)]
    kept = {key: x for key, x in reader.context.locals.items() if key[0] not in names or key[0] in apart}
    with reader.within(locals=kept, datum=law.given.row):
        bound, values = _bind(reader, law, names, items, apart)
        with reader.within(values, is_averaged=True):
            bodies = read(bound)
    used = {name: node for name, node in bound.items() if any(node.text in body.free for body in bodies)}
    over_sample = [name for name in names if name not in law.given.sample and samples.has_data_of(reader, name, bodies)]
    if over_sample and not (used and (law.of.single or law.given.values.names)):
        if used:
            raise Unread("it mixes a mean over one value with a mean over the sample")
        return samples.mean_over_sample(reader, law, bodies, over_sample)
    if law.of.single or (
        reader.family and used and not law.is_approximation and used.keys() & reader.family.by_name.keys()
    ):
        used = {name: node for name, node in bound.items() if name in used or name in law.of.single}
    if not used:
        fixed = scope.parameters - reader.usage.random.keys() | set("abcnE")
        is_constant = all(x.text in fixed and not x.accent for x in scope.items_through(items) if x.kind == "letter")
        if not reader.family and not (is_constant and scope.laws) and not bodies[0].has(n.Expectation):
            reader.undeclared[NOTHING_RANDOM] = "E"
        constant = bodies[0] if len(bodies) == 1 else n.Mul((build.ZERO, build.call("outer", *bodies)))
        head = n.Unknown(
            "E" if len(bodies) == 1 else "Var" if bodies[0] == bodies[1] else "Cov", tuple(dict.fromkeys(bodies))
        )
        return constant if reader.family else n.Shorthand(head, constant)
    weight = law.at(used, Values(_unsaid(reader, law, bodies, used)))
    if not reader.family:  # A report shows the distribution by its name, and not its formula.
        weight = n.Shorthand(n.Unknown("q" if law.is_approximation else "p", tuple(used.values())), weight)
    binders = binders_of(reader, used)
    return n.Expectation(binders, weight, *bodies) if len(bodies) == 1 else n.Covariance(binders, weight, *bodies)


def _bind(
    reader: Reader, law: Reference, names: list[str], items: Items, apart: Collection[str]
) -> tuple[dict[str, n.Name], dict[Local, Node]]:
    """A name for each variable, and the ways in which the body may write it."""
    written = {item.text for item in reader.scope.items_through(items) if not item.lower and not item.accent}
    given = list(law.given.single.values())
    bound, values = dict[str, n.Name](), dict[Local, Node]({(name, ""): x for name, x in law.given.single.items()})
    for name in names:
        has_both = name.upper() in written and name in written and name != name.upper()  # As in P(X ≤ x).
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
        law = probabilities.reference(reader, [])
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


def entropy(reader: Reader, arguments: forms.Arguments) -> Node:
    """H(X), H(q) or H(Y | X = x)."""
    separator = forms.made("symbol", "|", arguments.all[0][0])
    items = [*arguments.of[0], *(x for part in arguments.given for x in (separator, *part))]
    law = probabilities.reference(reader, items)
    bound = {name: n.Name(reader.fresh(name, *law.given.single.values())) for name in _candidates(reader, law)}
    weight = law.at(bound, Values({}))
    return _in_units(reader, n.Neg(n.Expectation(binders_of(reader, bound), weight, build.log(weight))))


def _in_units(reader: Reader, information: Node) -> Node:
    """In bits, where the step's logarithms are to the base 2."""
    in_bits = any(forms.is_word(x, "log") and spelled(x.lower) == "2" for side in reader.sides for x in walk(side))
    return n.Div(information, build.log(build.TWO)) if in_bits else information


def divergence(reader: Reader, first: Items, second: Items) -> Node:
    """KL(first ‖ second). Against a bare p, an approximation is compared with the posterior, or else the prior."""
    if (mine := laws.named_in(first)) and (theirs := laws.named_in(second)):
        value = n.Name(reader.fresh("own~x"))
        top, bottom = (laws.named_density(reader, law, value) for law, _ in (mine, theirs))
        return n.Expectation((n.Binder(value.text, top.support),), top.value, build.log(n.Div(top.value, bottom.value)))
    own, other = probabilities.reference(reader, first), probabilities.reference(reader, second)
    if not reader.scope.variables and not reader.family:
        raise Unread("it is not clear which variable the two distributions are of")
    names = _candidates(reader, other if other.of.single and not own.of.single else own)
    bound = {
        name: n.Name(reader.fresh(name, *own.given.single.values(), *other.given.single.values())) for name in names
    }
    seen = dict[str, Node]()
    if own.is_approximation and len(second) == 1 and not reader.either("KL to the prior"):
        seen = {x: variables.one(reader, x, x) for x in objectives.observed(reader) if x not in bound}
    weight = own.at(bound, Values({}))
    return _in_units(
        reader,
        n.Expectation(binders_of(reader, bound), weight, build.log(n.Div(weight, other.at(bound, Values(seen))))),
    )
