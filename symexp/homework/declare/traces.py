"""What a step leaves behind for later ones: objectives, guesses borne out, plainer meanings, premises and facts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from symexp.homework.declare import laws
from symexp.homework.judge.links import Attempt, Link, letters_of, one_sided
from symexp.homework.judge.statements import has_data
from symexp.homework.resolve import derivatives, objectives
from symexp.homework.resolve.readings import usual_reading
from symexp.homework.scope.scope import Definition, Fact, Key, Objective, Scope
from symexp.homework.scope.symbols import symbol_of
from symexp.homework.syntax import forms
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import letters_in, spelled
from symexp.language import nodes as n

OBJECTIVES = frozenset([*objectives.LETTERS, "Q", "F", "ELBO", "RSS", "R", "E"])
MOST_FACTS = 40


def with_differentiated_objective(chain: Chain, scope: Scope) -> Scope:
    """A first derivative of a sum over the data, or one that is set to 0, is that of an objective."""
    sides = [side for side in chain.sides if side and spelled(side) != "0"]
    if not sides or not derivatives.starts_with_one(sides[0]) or any(sign.text != "=" for sign in chain.signs):
        return scope
    reading = usual_reading(sides[:1], scope)
    if not reading or not (slope := _first_derivative_in(reading.nodes[0])):
        return scope
    is_set_to_zero = len(sides) < len(chain.sides) and not isinstance(slope.body, n.LogPartition)
    if not (is_set_to_zero or _sums_over_data(slope.body) or letters_in(sides[0]) & OBJECTIVES):
        return scope
    letters = frozenset(scope.aliases.get(x, x) for x in letters_of(slope.target))
    return scope.seeking(Objective(sides[0], letters, sides[-1] if sides[1:] else ()))


def _first_derivative_in(node: n.Node) -> n.Derivative | None:
    slope = next((x for x in node.walk() if isinstance(x, n.Derivative)), None)
    is_second = slope and isinstance(slope.body, n.Derivative | n.Div) and slope.body.has(n.Derivative)
    return None if is_second else slope


def _sums_over_data(node: n.Node) -> bool:
    return any(isinstance(x, n.Sum | n.Product | n.Objective | n.Transpose) and has_data(x) for x in node.walk())


def with_defined_objective(link: Link, scope: Scope) -> Scope:
    """After L(θ) = …, or a formula for a capital or a likelihood of something that is estimated."""
    own = None if link.position else _definition_by(link.chain, scope)
    if not own or not (head := link.chain.equated):
        return scope
    is_named = head.item.text.isupper() or re.search(r"likelihood|posterior", link.chain.sentence)
    is_of_estimate = head.fence and is_named and letters_in(head.fence.inside) & scope.usage.hatted
    if head.item.text not in OBJECTIVES and (not is_of_estimate or head.item.text in scope.model_letters):
        return scope
    letters = {x[0].text for x in head.arguments.all if x[0].is_name and not scope.variable(x[0].text)}
    return scope.seeking(Objective(link.sides[0], frozenset(letters or scope.parameters)))


def _key_of(chain: Chain, scope: Scope) -> Key:
    return symbol_of(chain.equated.item, scope).key if chain.equated else ("", 0)


def _definition_by(chain: Chain, scope: Scope) -> Definition | None:
    """The definition in force that this very chain made."""
    own = scope.definitions.get(_key_of(chain, scope))
    return own if own and own.bodies and own.bodies[0] is chain.sides[1] else None


def with_guesses_borne_out(_: Link, attempt: Attempt, scope: Scope) -> Scope:
    if not attempt.holds or not attempt.reading or attempt.reading.reader.is_unusual:
        return scope
    return replace(scope, borne_out={**scope.borne_out, **attempt.reading.reader.guesses})


def with_mean_worked_out(link: Link, attempt: Attempt, scope: Scope) -> Scope:
    """The formula that a defined mean was found to have is its plainer meaning, and far cheaper."""
    own = scope.definitions.get(key := _key_of(link.chain, scope))
    if not (own and own.bodies and attempt.reading and attempt.settles) or link.position or attempt.finding.at_optimum:
        return scope
    left, right = attempt.reading.nodes[:2]
    is_worked_out = left.has(n.Expectation) and not right.has(n.Expectation, n.Derivative)
    if not is_worked_out or spelled(link.sides[0]) != spelled(own.head.items):
        return scope
    return scope.defining(key, replace(own, bodies=(link.sides[1], own.bodies[0])))


def with_other_meaning(link: Link, attempt: Attempt, scope: Scope) -> Scope:
    """Where a definition goes on in a way that could not be followed, its later sides may be what it means."""
    own, reading = _definition_by(link.chain, scope), attempt.reading
    is_confirmed = attempt.holds and reading and not reading.reader.is_unusual and not attempt.given
    if not own or is_confirmed or not link.position or link.sign not in ("=", "propto"):
        return scope
    if reading and attempt.finding.holds is not None and not (one_sided(reading) or reading.nodes[0].has(n.Unknown)):
        return scope
    return scope.defining(_key_of(link.chain, scope), replace(own, bodies=(*own.bodies[:2], link.sides[1])))


def with_premise(link: Link, attempt: Attempt, scope: Scope) -> Scope:
    """An equation that is no identity may be what the next lines solve."""
    is_identity = attempt.holds and not attempt.finding.at_optimum
    if not attempt.reading or attempt.reading.reader.stages or link.sign != "=" or is_identity:
        return scope
    if (link.position and not link.has_zero) or any(map(derivatives.starts_with_one, link.sides)):
        return scope
    return replace(scope, premise=(link.sides[0], link.sides[1]))


def with_disputed_law(link: Link, attempt: Attempt, scope: Scope) -> Scope:
    """A second formula for a density is a slip or another model, so neither can show a slip in what follows."""
    if scope.is_given or link.position or not attempt.refutes or not (second := laws.proposed(link)):
        return scope
    line, is_whole = link.chain.signs[0].line, not any(x.value for x in second.of)
    own = [x for x in scope.laws if is_whole and x.variables == second.variables and x.letter.lower() in "pf"]
    is_restated = own and len(own[-1].given) == len(second.given) and laws.is_explicit(second, scope)
    kept = (replace(x, disputed_in=line) if x is own[-1] else x for x in scope.laws) if is_restated else scope.laws
    return replace(scope, laws=tuple(kept))


AFTER_A_CLAIM: list[Callable[[Link, Attempt, Scope], Scope]] = [
    with_guesses_borne_out,
    with_mean_worked_out,
    with_other_meaning,
    with_premise,
    with_disputed_law,
]


def with_fact(chain: Chain, attempts: Sequence[Attempt], scope: Scope) -> Scope:
    """The two ends of a chain of equations, unless some step of it was seen to fail."""
    signs = {sign.text for sign in chain.signs}
    if scope.family or not attempts or not all(chain.sides) or not signs <= {"=", ":=", "propto"}:
        return scope
    formula, value = chain.sides[0], chain.sides[-1]
    if spelled(value) == "0" and derivatives.starts_with_one(formula):  # That holds only at the optimum.
        value = chain.sides[-2]
    others = [pair for pair in scope.facts.items() if pair[0] != spelled(formula)][-MOST_FACTS:]
    if forms.is_number(formula) or spelled(formula) in spelled(value) or any(x.is_conclusive for x in attempts):
        return replace(scope, facts=dict(others))
    fact = Fact(formula, value, chain.signs[-1].line, "propto" not in signs)
    return replace(scope, facts={**dict(others), spelled(formula): fact})
