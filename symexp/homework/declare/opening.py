"""The scope that a problem starts with: its letters, the ranges and laws that it names anywhere, and a view ahead."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symexp.family.family import Family
from symexp.homework.declare import conditions, derived, laws, letters, symbols, unwritten
from symexp.homework.resolve.laws import named_in
from symexp.homework.scope import cues
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Definition, Key, Objective, Scope
from symexp.homework.scope.symbols import symbol_of
from symexp.homework.scope.usage import Usage
from symexp.homework.syntax import forms
from symexp.homework.syntax.chains import Chain
from symexp.homework.syntax.items import letters_in
from symexp.language.nodes import Node
from symexp.language.signs import BOUNDS


def opened(chains: Sequence[Chain], usage: Usage, family: Family | None, is_given: bool, before: Scope | None) -> Scope:
    scope = Scope(usage, family, is_given, letters.aliases(chains, usage, family))
    stated = [
        *(x for chain in chains for x in conditions.domains_in(chain, scope)),
        *conditions.domains_in_words(scope),
    ]
    scope = replace(scope, domains=_merged(stated), stated=frozenset(name for name, _ in stated))
    later = _without_inverses(dict(_definitions(chains, scope)), scope)
    scope = replace(scope, later=later, definitions=dict(_named_in_words(scope)))
    for formula in () if is_given else usage.sought:
        scope = scope.seeking(Objective(formula, frozenset(letters_in(formula) & usage.parameters)))
    for number, chain in enumerate(chains):
        if not derived.worked_out_before(chain, (x.sides[0] for x in chains[:number] if x.signs), scope):
            scope = laws.with_named(chain, scope, only_if_new=True)
    for subject, law in (*unwritten.laws_in_words(scope), *unwritten.laws_in_use(chains, scope)):
        scope = laws.with_law_of(subject, law, subject[:1], scope, only_if_new=True)
    return _with_earlier(scope, before) if before and before.family is family else scope


def _merged(stated: list[tuple[str, Node]]) -> dict[str, Node]:
    """The first range of each letter. One that ties its entries together says more than one of each entry."""
    ranked = sorted(stated, key=lambda pair: not pair[1].has(*laws.JOINT_DOMAINS))
    return dict(ranked[::-1])


def _with_earlier(scope: Scope, before: Scope) -> Scope:
    """What earlier problems declared can confirm a step, and is never the first reading."""
    definitions = {key: x if x.is_earlier else replace(x, is_earlier=True) for key, x in before.definitions.items()}
    has_model = any(not scope.is_global(x) for law in scope.laws for x in law.variables)
    earlier = tuple(
        replace(law, is_earlier=True)
        for law in before.laws[-6:]
        if not has_model and not any(law.variables & x.variables for x in scope.laws)
    )
    domains = {name: x for name, x in before.domains.items() if any(name in law.variables for law in earlier)}
    aliases = {x: y for x, y in before.aliases.items() if x not in scope.usage.letters}
    return replace(
        scope,
        definitions={**dict(list(definitions.items())[-40:]), **scope.definitions},
        laws=(*earlier, *scope.laws),
        domains={**domains, **scope.domains},
        aliases={**aliases, **scope.aliases},
    )


def _definitions(chains: Sequence[Chain], scope: Scope) -> Iterator[tuple[Key, Definition]]:
    """The first formula for each symbol, for a step that uses it too soon."""
    for chain in map(_from_its_name, reversed(chains)):
        head = chain.equated
        if head and symbols.is_definable(head, chain.sides[1], scope) and not conditions.is_condition(chain, scope):
            symbol = symbol_of(head.item, scope)
            is_taken = symbol.letter in scope.model_letters - scope.model_parameters or (
                symbol.letter in scope.density_letters and head.fence
            )
            is_taken = is_taken and not symbols.is_of_a_link(head, scope)
            is_solved = (
                scope.is_parameter(symbol.letter) and not chain.inline and letters_in(chain.sides[1]) & scope.usage.data
            )
            if not (
                symbol.stage or is_taken or is_solved or (symbol.letter in scope.model_parameters and not chain.inline)
            ):
                is_result = bool(Cue.CONCLUDING.search(chain.sentence))
                yield symbol.key, Definition(head, (chain.sides[1],), section=chain.section, is_result=is_result)


def _from_its_name(chain: Chain) -> Chain:
    """In log p ≥ F(q) = …, the formula for F comes after the bound."""
    is_after_a_bound = len(chain.signs) == 2 and chain.signs[0].text in BOUNDS
    return replace(chain, sides=chain.sides[1:], signs=chain.signs[1:]) if is_after_a_bound else chain


def _without_inverses(later: dict[Key, Definition], scope: Scope) -> dict[Key, Definition]:
    """Where θ is given in μ and μ in θ, it is μ that is new."""
    used = {x for key, own in later.items() if key[0] not in scope.model_parameters for x in letters_in(own.bodies[0])}
    return {key: own for key, own in later.items() if key[0] not in scope.model_parameters & used}


def _named_in_words(scope: Scope) -> Iterator[tuple[Key, Definition]]:
    formulas = scope.usage.formulas
    for found in re.finditer(cues.NAMING, scope.usage.prose):
        name, body = (formulas.get(x, []) for x in filter(None, found.groups()))
        head = forms.head_of(name)
        if (
            head
            and not any(x.kind == "relation" for x in body)
            and not named_in(body)
            and symbols.is_definable(head, body, scope)
        ) and head.item.text not in scope.model_names | scope.model_letters:
            yield symbol_of(head.item, scope).key, Definition(head, (body,))
