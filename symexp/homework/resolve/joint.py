"""The joint distribution: the product of the page's laws and the given model, and any marginal of it.

Variables that have no law get an arbitrary one, so the rules of probability hold for them and nothing else does.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from symexp.homework.resolve import any_joint, arithmetic, definitions, laws, model, variables
from symexp.homework.resolve.reader import Local, Reader
from symexp.homework.scope.scope import Law
from symexp.homework.scope.usage import PROBABILITIES
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Items, Unread
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.domains import is_abstract
from symexp.language.nodes import Node

MOST_WITHOUT_A_LAW = 6
UNNORMALISED = "a normaliser is some constant"


class Values(NamedTuple):
    single: Mapping[str, Node]
    sample: frozenset[str] = frozenset()  # The variables whose value at every datum is meant.

    @property
    def names(self) -> frozenset[str]:
        return self.sample.union(self.single)


def _usable(reader: Reader) -> list[Law]:
    """The laws of this problem, and those of earlier ones if this reading tries them."""
    known = reader.scope.laws
    own = {name for law in known if not law.is_earlier for name in law.variables}

    earlier = [law for law in known if law.is_earlier and not law.variables & own]
    return [
        *(earlier if earlier and reader.supposing(definitions.EARLIER) else ()),
        *(x for x in known if not x.is_earlier),
    ]


def factors(reader: Reader) -> dict[str, list[Law]]:
    """For each variable, the law that generates it. A later one, such as a posterior, is no factor of the joint."""
    found = dict[str, list[Law]]()
    for law in (law for law in _usable(reader) if not law.is_approximation):
        first = next((found[name] for name in law.variables if name in found), None)
        causes = _ancestors(reader, _parents(reader, law), found)
        if reader.family and causes & reader.family.by_name.keys():
            causes |= reader.scope.model_parameters
        if first is None and not law.variables & causes:
            siblings = [law]  # One list for all its variables, since it is one factor.
            found |= dict.fromkeys(law.variables, siblings)
        elif first and (first[0].variables, _given(first[0])) == (law.variables, _given(law)):
            first.append(law)
    return found


def _given(law: Law) -> frozenset[str]:
    return frozenset(pattern.variable for pattern in law.given)


def _parents(reader: Reader, law: Law) -> frozenset[str]:
    return (_given(law) | reader.scope.letters_in_law(law) & reader.scope.variables.keys()) - law.variables


def _ancestors(reader: Reader, names: Iterable[str], known: Mapping[str, list[Law]]) -> set[str]:
    """Those variables, and all that they depend on."""
    found, pending = set[str](), list(names)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += [x for law in known.get(name, ()) for x in (*law.variables, *_parents(reader, law))]
    return found


def _without_a_law(reader: Reader, known: Mapping[str, list[Law]], asked: frozenset[str]) -> list[str]:
    """Of the variables that this step has to do with."""
    scope, family = reader.scope, reader.family
    present = asked | reader.letters
    present |= _ancestors(reader, present & scope.variables.keys(), known)
    lawless = [x for x in scope.variables if x in present and x not in known and not (family and x in family.by_name)]
    if len(lawless) > MOST_WITHOUT_A_LAW:
        raise Unread("it has too many random variables whose law is not given")
    return lawless


def density(reader: Reader, of: Values, given: Values, letter: str = "p") -> Node:
    """p(of | given)."""
    family, known = reader.family, factors(reader)
    if (declared := _declared(reader, of, given, letter, known)) is not None:
        return declared
    fixed, is_integrated = _priors_held_fixed(reader, of.names | given.names, known)
    given = given._replace(single={**fixed, **given.single})
    if family and not (of.sample or given.sample or is_integrated) and of.names <= family.by_name.keys():
        with reader.within({(name, ""): x for name, x in given.single.items() if name not in family.by_name}):
            return model.probability(reader, of.single, given.single)
    settled = _settled(reader, given, of, known)
    top = marginal(reader, Values({**given.single, **of.single}, of.sample | given.sample), settled)
    return (
        normalised(reader, top, (known[name][0] for name in of.single if name in known))
        if given.names <= settled
        else n.Div(top, _evidence(reader, of, given, settled))
    )


def _priors_held_fixed(
    reader: Reader, asked: frozenset[str], known: Mapping[str, list[Law]]
) -> tuple[dict[str, Node], bool]:
    """The values of the parameters with a prior that a probability leaves out, or else that they are integrated."""
    scope = reader.scope
    priors = [
        x for x in scope.variables if scope.is_global(x) and x not in asked and _bears_on(reader, x, asked, known)
    ]
    is_likely = any(x in known for x in priors) or not (reader.family or known)
    is_integrated = bool(priors) and (_has_own_probability(reader, priors) or is_likely != reader.either("priors"))
    return {} if is_integrated else {name: _at_hand(reader, name) for name in priors}, is_integrated


def _has_own_probability(reader: Reader, names: list[str]) -> bool:
    """A step that has p(θ | …) cannot also leave θ to go without saying, but for p_θ."""
    if reader.family or reader.context.expanding or any(x.text in PROBABILITIES and x.lower for x in reader.items):
        return False
    return any(x[0].text in names for call in any_joint.calls_in(reader) for x in call.of)


def _evidence(reader: Reader, of: Values, given: Values, settled: frozenset[str]) -> Node:
    """What Bayes' rule divides by. Whatever holds with any function of the data there holds with the true one."""
    if not (any(map(reader.scope.is_global, of.single)) and _is_any_normaliser(reader)):
        return marginal(reader, given, settled)
    if not reader.purpose.is_proportional:
        reader.guess(UNNORMALISED, [0])
    return n.Unknown("normaliser", tuple(x for name, x in given.single.items() if name not in of.single))


def _is_any_normaliser(reader: Reader) -> bool:
    return reader.purpose.is_proportional != reader.either(UNNORMALISED)


def _bears_on(reader: Reader, prior: str, asked: frozenset[str], known: Mapping[str, list[Law]]) -> bool:
    if reader.family and prior in reader.scope.model_parameters:
        return bool(asked & reader.family.by_name.keys())
    lawless = _without_a_law(reader, known, asked)
    ancestors = _ancestors(reader, asked, known)
    return prior in ancestors or (
        prior in {*lawless, *known} and any(x in lawless and not reader.scope.is_global(x) for x in ancestors)
    )


def _at_hand(reader: Reader, name: str) -> Node:
    return arithmetic.expression(reader, [forms.made("letter", name, reader.sides[0][0])])


def parameters_at_hand(reader: Reader) -> dict[str, Node]:
    """The value here of each parameter that has a prior."""
    return {name: _at_hand(reader, name) for name in reader.scope.variables if reader.scope.is_global(name)}


def _settled(reader: Reader, given: Values, of: Values, known: Mapping[str, list[Law]]) -> frozenset[str]:
    """The given variables whose factors would stand above the line and below it."""
    scope, names = reader.scope, given.names - of.names
    lawless = _without_a_law(reader, known, of.names | given.names)
    groups = [{x for x in lawless if scope.is_global(x)}, set(lawless)]

    def causes(name: str) -> set[str]:
        if reader.family and name in reader.family.by_name:
            return (
                set(reader.family.by_name) | set(parameters_at_hand(reader))
                if scope.variables[name].is_modelled
                else set()
            )
        ancestors = _ancestors(reader, [name], known)
        return ancestors.union(*(groups[not scope.is_global(x)] for x in ancestors if x in lawless))

    return frozenset(name for name in names if causes(name) <= names)


def _declared(reader: Reader, of: Values, given: Values, letter: str, known: Mapping[str, list[Law]]) -> Node | None:
    """The density, if the page gave just this one beside the joint, as it may a posterior."""
    for law in reversed(_usable(reader)):
        is_factor = law in known.get(law.of[0].variable, ())
        is_asked = (
            law.variables == of.single.keys()
            and not of.sample
            and _given(law) == given.names & (_given(law) | known.keys())
        )
        if (
            is_asked
            and not is_factor
            and not law.is_approximation
            and (law.letter == letter or {law.letter, letter} <= {"p", "P"})
        ):
            return normalised(reader, laws.density_at(reader, [law], {**given.single, **of.single}), [law])
    return None


def normalised(reader: Reader, node: Node, used: Iterable[Law]) -> Node:
    """Divided by the total of each law that was declared with ∝."""
    for law in dict.fromkeys(x for x in used if x.under == "propto"):
        is_any = _is_any_normaliser(reader)
        if not is_any and any(is_abstract(reader.scope.variables[name].domain) for name in law.variables):
            reader.doubts.append(f"the range of {min(law.variables)} is not given, and the normaliser depends on it")
        node = n.Div(node, n.Unknown("normaliser", ()) if is_any else laws.total_mass(reader, law))
    return node


def marginal(reader: Reader, values: Values, settled: frozenset[str]) -> Node:
    """The density of these values, without the factors of the settled ones."""
    scope, known = reader.scope, factors(reader)
    lawless = _without_a_law(reader, known, values.names)
    needed = _needed(reader, values.names, settled, known, lawless)
    shared = set(filter(scope.is_global, needed))
    bound, outcomes = _bound(reader, shared - values.names, values), needed - shared - settled
    outer = {**{x: value for x, value in values.single.items() if x in shared}, **bound}
    with reader.within({(name, ""): value for name, value in outer.items()}):
        parts = _factors(reader, shared - settled, outer, known, lawless)
        if single := {x: value for x, value in values.single.items() if x not in shared}:
            parts.append(_outcomes(reader, outcomes, {**outer, **single}, known, lawless))
        if values.sample - settled:
            row = n.Name(reader.fresh("row~i", *values.single.values()))
            data = {name: variables.datum(reader, name, name, row) for name in sorted(values.sample)}
            with reader.at_datum(row):
                each = _outcomes(reader, outcomes, {**outer, **data}, known, lawless)
            parts.append(n.Product((n.Binder(row.text, reader.rows),), each))
    return _summed(reader, bound, build.multiply(*parts))


def _needed(
    reader: Reader, asked: frozenset[str], settled: frozenset[str], known: Mapping[str, list[Law]], lawless: list[str]
) -> set[str]:
    """The variables asked about and their ancestors. One with no law might depend on any other."""
    needed = _ancestors(reader, asked - settled, known) | asked
    priors = set(filter(reader.scope.is_global, lawless))
    if arbitrary := (needed - settled) & set(lawless):
        causes = (
            x for x in reader.letters & known.keys() if not _ancestors(reader, [x], known) & set(lawless) - priors
        )
        needed |= {*lawless, *_ancestors(reader, causes, known)} if arbitrary - priors else priors
    if reader.family and needed & reader.family.by_name.keys():
        needed |= set(parameters_at_hand(reader))
    return needed


def _outcomes(
    reader: Reader, needed: set[str], values: Mapping[str, Node], known: Mapping[str, list[Law]], lawless: list[str]
) -> Node:
    """The density of one datum's values, given the parameters."""
    family = reader.family
    of_the_model = {x: value for x, value in values.items() if family and x in family.by_name}
    bound = _bound(reader, needed - values.keys() - set(family.by_name if family else ()), Values(values))
    parts = _factors(reader, needed, {**values, **bound}, known, lawless)
    if modelled := {x: value for x, value in of_the_model.items() if reader.scope.variables[x].is_modelled}:
        parts.append(model.probability(reader, modelled, {x: v for x, v in of_the_model.items() if x not in modelled}))
    return _summed(reader, bound, build.multiply(*parts))


def _factors(
    reader: Reader, names: set[str], values: Mapping[str, Node], known: Mapping[str, list[Law]], lawless: list[str]
) -> list[Node]:
    siblings = {id(known[name]): known[name] for name in sorted(names) if name in known}
    parts = [laws.density_at(reader, own, values) for own in siblings.values()]
    if arbitrary := [name for name in lawless if name in names]:
        causes = [
            values[x]
            for x in sorted(values)
            if x not in arbitrary and not _ancestors(reader, [x], known) & set(arbitrary)
        ]
        parts.append(
            arbitrary_law(
                reader, "p", {name: values[name] for name in arbitrary}, [*causes, *_unsaid(reader, arbitrary)]
            )
        )
    return parts


def _unsaid(reader: Reader, names: list[str]) -> list[Node]:
    """The parameters and inputs that the page's probabilities are conditioned on, here or elsewhere."""
    scope = reader.scope
    letters = sorted(
        {scope.aliases.get(x, x) for x in reader.usage.given} - scope.variables.keys() - reader.usage.indices
    )
    is_prior = all(map(scope.is_global, names))
    present = reader.letters | {"theta"}
    return [_at_hand(reader, x) for x in letters if x in present and not (is_prior and scope.is_data(x)) and x != "D"]


def arbitrary_law(reader: Reader, letter: str, values: Mapping[str, Node], given: list[Node]) -> Node:
    name = f"{','.join(values)}~{letter}"
    reader.undeclared[name + "()"] = letter
    return n.Unknown(name, (*values.values(), *given), tuple(reader.scope.variables[x].domain for x in values))


def _bound(reader: Reader, names: Iterable[str], beside: Values) -> dict[str, n.Name]:
    bound = {name: n.Name(reader.fresh(f"own~{name}", *beside.single.values())) for name in sorted(names)}
    reader.like |= {node.text: (name, 0) for name, node in bound.items()}
    return bound


def _summed(reader: Reader, bound: Mapping[str, n.Name], body: Node) -> Node:
    binders = (n.Binder(node.text, reader.scope.variables[name].domain) for name, node in bound.items())
    return build.total(binders, laws.per_unit(reader, body, bound))


def parameters_passed(reader: Reader, arguments: list[Items], of: Iterable[str] = ()) -> tuple[dict[Local, Node], str]:
    """What the arguments of a probability that are no variables say its parameters are."""
    if reader.family:
        return model.parameters_passed(reader, arguments)
    known = factors(reader)
    own = [law for name in of or known for law in known.get(name, ())]
    signature = next((list(law.signature) for law in own if len(law.signature) == len(arguments)), [])
    declared = {x for law in reader.scope.laws for x in reader.scope.letters_in_law(law)}
    if all(forms.only(x) and reader.symbol(x[0]).letter in declared | {"theta", "Theta"} for x in arguments) and own:
        by_letter = {formal[0].text: formal for formal in signature}
        signature = [by_letter[x[0].text] for x in arguments] if all(x[0].text in by_letter for x in arguments) else []
    elif not own:
        signature = [[forms.bare(x[0])] for x in arguments] if all(map(forms.only, arguments)) else []
    return definitions.passed_to(reader, signature, arguments)
