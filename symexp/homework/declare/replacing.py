"""When a formula that fails as a claim gives its symbol a new meaning. There is one rule for each standing."""

from collections.abc import Callable

from symexp.family.family import Family
from symexp.homework.declare.symbols import Standing, called_likelihood, is_introduced
from symexp.homework.judge.links import Attempt, Link, one_sided
from symexp.homework.judge.statements import MODEL_NODES, has_data
from symexp.homework.resolve import defaults
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.symbols import symbol_of
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.forms import Head
from symexp.homework.syntax.items import letters_in
from symexp.language import nodes as n


def may_replace(kind: Standing, head: Head, link: Link, attempt: Attempt) -> bool:
    """Whether a formula that did not hold as a claim gives the symbol a new meaning."""
    return kind in REPLACING and REPLACING[kind](head, link, attempt)


def _takes_over_a_symbol(head: Head, link: Link, attempt: Attempt) -> bool:
    """tr(H) = n and x̄ = 1/λ give a value, and no meaning. It takes a "let" to give a function's name another one."""
    arguments = {letter for part in head.arguments.all for letter in letters_in(part)}
    if head.item.kind == "word" and head.item.text.lower() in v.FUNCTIONS and arguments:
        return is_introduced(link) and bool(arguments & letters_in(link.sides[1]))
    if not attempt.reading or is_introduced(link):
        return True
    left, right = attempt.reading.nodes[:2]
    is_a_value = has_data(left) and not has_data(right) and right.free & link.scope.parameters
    is_akin = _functions(right) & {*map(defaults.KIN.get, _functions(left))} and right.free <= left.free
    return not (is_a_value or is_akin)


def _functions(node: n.Node) -> set[str]:
    return {x.function for x in node.walk() if isinstance(x, n.Call)}


def _brings_new_symbols(attempt: Attempt) -> bool:
    reading = attempt.reading
    return bool(reading and any(x in reading.nodes[1].free or x.endswith("()") for x in one_sided(reading)))


def _defines_afresh(head: Head, link: Link, attempt: Attempt) -> bool:
    old = link.scope.definitions[symbol_of(head.item, link.scope).key]
    if any(x[0].accent == "hat" for x in head.arguments.all) and not is_introduced(link):
        return False  # It is the value at an estimate.
    if is_introduced(link) or not attempt.reading or len(head.arguments.all) > len(old.head.arguments.all) > 0:
        return True
    is_in_passing = link.chain.inline and not any(x.search(link.chain.sentence) for x in (Cue.OPERATING, Cue.RESTATING))
    is_elsewhere = (old.section != link.chain.section or is_in_passing) and not link.scope.is_given
    return not old.normalises and (is_elsewhere or _brings_new_symbols(attempt))


def _is_another_quantity(head: Head, link: Link, attempt: Attempt) -> bool:
    sentence, letter = link.chain.sentence, head.item.text
    if Cue.LAGRANGIAN.search(sentence):
        return True
    if letter in link.scope.model_letters and link.scope.is_given:
        return _brings_new_symbols(attempt) and (is_introduced(link) or bool(Cue.OTHER_OBJECTIVE.search(sentence)))
    is_information = Cue.FISHER.search(sentence) and not Cue.LOSS.search(sentence[-20:]) and head.fence
    is_called = called_likelihood(link) or is_information or Cue.SCORE.search(sentence)
    return _brings_new_symbols(attempt) or not (is_called or letter in defaults.SURELY_QUANTITIES)


def _is_another_estimator(_: Head, link: Link, attempt: Attempt) -> bool:
    is_refuted = link.scope.is_given and attempt.finding.at_optimum and attempt.finding.holds is False
    return not is_refuted and (is_introduced(link) or bool(Cue.OTHER_ESTIMATOR.search(link.chain.before)))


def _ties_a_parameter(head: Head, link: Link, attempt: Attempt) -> bool:
    """Whether a formula for a parameter ties it to other symbols, and is no attempt at its estimate."""
    scope, letter = link.scope, symbol_of(head.item, link.scope).letter
    is_sought = any(letter in x.letters and x.slope for x in scope.objectives) and not is_introduced(link)
    if not attempt.reading or letter in (right := attempt.reading.nodes[1]).free or is_sought:
        return False
    if not scope.family:
        return is_introduced(link) or not (link.is_cued or _is_an_estimate(link, right))
    if is_introduced(link) and right.free & {x.name for x in scope.family.modelled}:
        return True  # No parameter depends on what is drawn.
    is_spare = letter == scope.family.theta.text and bool(scope.family.usual) and not Cue.NATURAL.search(link.words)
    return (is_spare or _brings_new_symbols(attempt)) and bool(right.free) and not right.has(n.Rows, n.DataExpectation)


def _is_an_estimate(link: Link, right: n.Node) -> bool:
    """Whether it is made of the data, on a page that has something to estimate from them."""
    scope = link.scope
    has_outcome = any(x in scope.variables and not scope.is_global(x) for x in scope.letters_through(link.sides[1]))
    return (has_outcome or (has_data(right) and right.has(n.Sum))) and bool(scope.laws or scope.objectives)


def _borrows_a_letter(head: Head, link: Link, attempt: Attempt) -> bool:
    """Whether a letter of the model's is plainly taken for something else, as in "let T = Σxᵢ"."""
    if not attempt.reading:
        return False
    family, right, letter = link.scope.family, attempt.reading.nodes[1], head.item.text
    if not family:
        is_explained = link.chain.sentence.endswith("where")
        return (is_explained or not has_data(right)) and bool(right.free - {letter}) and not link.is_cued
    formals = {x[0].text for x in head.arguments.all}
    if is_introduced(link) and len(formals) > 1 and formals.isdisjoint(link.scope.model_names):
        return True  # As Z(a, b) is, a function of letters that the model does not have.
    if (
        letter == family.notation.partition
        and link.chain.inline
        and not right.has(*MODEL_NODES)
        and right.free
        and not right.free & link.scope.model_names
    ):
        return True  # No normaliser is free of the whole model.
    if letter == family.notation.partition and family.usual and is_introduced(link) and not head.fence:
        return right.free <= link.scope.model_parameters and "partition" not in f"{link.words} {link.chain.after}"
    if letter == family.notation.base and right.has(n.Sum, n.Expectation) and not right.free & family.by_name.keys():
        return True  # As the entropy h(X) is, it is no function of x.
    if letter == family.notation.base and formals and formals.isdisjoint({*link.scope.model_names, "x", "y"}):
        return bool(right.free & link.scope.model_parameters) and "base" not in link.words  # As a hazard h(t) is.
    if is_introduced(link) and letter in (family.notation.base, family.notation.statistic):
        if right.free & link.scope.model_parameters:  # Neither h nor T has a parameter in it.
            return True
        if head.fence:
            return False
    if head.fence or right.has(*(set(MODEL_NODES) - {n.Datum, n.DataExpectation}), n.Expectation, n.Derivative):
        is_a_total = letter == family.notation.statistic and right.has(n.Rows) and not head.fence  # Tₖ, beside Nₖ.
        return (letter == family.notation.base or is_a_total) and bool(head.item.lower)
    return _names_a_statistic(letter, right, link, family)


def _names_a_statistic(letter: str, right: n.Node, link: Link, family: Family) -> bool:
    is_random = any(variable.name in right.free for variable in family.modelled)
    is_of_data = has_data(right) and not is_random and not right.free & link.scope.model_parameters
    if letter == family.notation.statistic:
        return is_of_data and not family.conditioned
    is_standardised = is_random and not right.has(n.Sum) and family.theta.text not in right.free
    return letter in link.scope.model_letters and is_introduced(link) and (is_of_data or is_standardised)


REPLACING: dict[Standing, Callable[[Head, Link, Attempt], bool]] = {
    Standing.STANDARD: _takes_over_a_symbol,
    Standing.DEFINED: _defines_afresh,
    Standing.QUANTITY: _is_another_quantity,
    Standing.ESTIMATE: _is_another_estimator,
    Standing.PARAMETER: _ties_a_parameter,
    Standing.THE_MODELS: _borrows_a_letter,
}
