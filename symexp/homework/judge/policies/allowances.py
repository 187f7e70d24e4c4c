"""What writers may fairly do: update, round, suppose, and drop a constant."""

from __future__ import annotations

from collections import Counter
from fractions import Fraction
from itertools import islice, product

from symexp.homework.judge import statements
from symexp.homework.judge.assertions import varying_names
from symexp.homework.judge.policies.case import Case
from symexp.homework.judge.statements import MODEL_NODES, Statement, has_data
from symexp.homework.resolve.laws import named_in
from symexp.homework.resolve.objectives import LETTERS
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.symbols import NEW, OLD
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Unread, letters_in, spelled, split
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.names import root_name, split_name
from symexp.language.signs import ORDERS


def iteration(case: Case) -> str | None:
    """A step of gradient descent or of Newton's method is no claim."""
    link, head = case.link, forms.head_of(case.link.chain.sides[0])
    if NEW in case.reading.reader.stages.values() and link.sign != "=":
        return "it compares two values of an update, and symexp does not have the rule"
    copies = {name for name, domain in case.statement.free.items() if isinstance(domain, n.ParameterSpace)}
    if (
        copies & case.right.free - case.left.free
        and has_data(case.right)
        and not (has_data(case.left) or link.position)
    ):
        return "it is an equation for the next value of the parameter, which is no claim"
    is_assignment = link.sign == "=" and head is not None and not (head.fence or head.under)
    return "it is an update rule, which is no claim" if head and is_assignment and _is_update(case, head.item) else None


def _is_update(case: Case, item: Item) -> bool:
    link, scope, reader = case.link, case.link.scope, case.reading.reader
    if (symbol := reader.symbol(item)).power:
        return False
    terms = filter(None, map(forms.only, forms.terms(link.sides[1])))
    if symbol.stage == OLD or any(reader.symbol(term).letter == symbol.letter for term in terms):
        return True
    if symbol.stage:
        return symbol.stage == NEW and (case.right.has(n.Derivative) or not case.finding.at_optimum)
    is_second_value = bool(scope.family) and symbol.name not in scope.model_parameters
    return symbol.letter in scope.parameters and (is_second_value or link.chain.signs[link.position].text == ":=")


def _has_data_put_in(case: Case) -> bool:
    """Whether it is a likelihood or a posterior with numbers in place of the sample."""
    reader, left, right = case.reading.reader, case.left, case.right
    if case.link.position:
        return False
    is_posterior = case.link.sign == "propto" and not case.is_given
    if is_posterior and len(right.free) == 1 and left.free > right.free and not case.has_repair:
        return True
    has_no_sample = not has_data(right) and reader.count.text not in right.free
    return bool(reader.quantities) and not left.has(n.Derivative) and has_no_sample and has_data(left)


def data_not_given(case: Case) -> str | None:
    """As in x̄ = 3 or λ̂ = 3, and wherever a page puts in the numbers of its exercise."""
    if _has_data_put_in(case):
        return "symexp does not have your data"
    for formula, number in () if case.is_general else ((case.left, case.right), (case.right, case.left)):
        if not (formula.free or has_data(formula)) or number.free or number.has(*MODEL_NODES, n.Binder):
            continue
        is_statistic = has_data(formula) and not formula.free & case.link.scope.parameters
        if (number != build.ZERO or not case.is_given) and (is_statistic or case.reading.reader.stages):
            return "symexp does not have your data"
        if not case.is_given and not (case.link.position and not formula.has(n.Unknown) and case.has_repair):
            return "it may be a condition, or use the numbers of the exercise"
    return None


def _gives_a_number(case: Case) -> bool:
    """Under a given model, and in no named case."""
    is_a_number = not (case.right.free or case.right.has(*MODEL_NODES, n.Binder))
    return case.is_given and is_a_number and not case.link.conditions


def requirement(case: Case) -> str | None:
    """As n ≥ 1067 is."""
    is_own_letter = isinstance(case.left, n.Name) and case.left.text not in case.link.scope.model_parameters
    is_a_bound = case.link.sign in ORDERS and is_own_letter and _gives_a_number(case)
    return "it may be a requirement, and no claim" if is_a_bound else None


def numbers_in_words(case: Case) -> str | None:
    """A value may be for a member of the family that only words describe."""
    if not _gives_a_number(case):
        return None
    link = case.link
    laws = filter(None, map(named_in, link.scope.usage.formulas.values()))
    has_numbers = any(all(map(forms.is_number, law.arguments)) for law, _ in laws)
    has_numbers |= bool(link.scope.usage.valued and Cue.COUNTED.search(link.chain.before))
    has_numbers |= bool(link.scope.usage.valued - link.scope.model_names - link.scope.model_parameters - {"p"})
    is_of_the_model = case.left.has(*MODEL_NODES) and not link.scope.laws
    return "it may be meant for the numbers that your words give" if has_numbers and is_of_the_model else None


def numbers_put_in(case: Case) -> str | None:
    """As where C(n, y) becomes C(100, y), and nothing says that n is 100."""
    gone = sorted(case.left.free - case.right.free - case.reading.reader.usage.indices)
    before, after = (Counter(x for x in side.walk() if isinstance(x, n.Number)) for side in (case.left, case.right))
    if case.is_given or not case.link.position or not 0 < len(gone) <= 3:
        return None
    for values in islice(product(after - before, repeat=len(gone)), 27):
        left = n.Let(tuple(map(n.Slot, gone, values)), case.left)
        if (outcome := case.judge.retest(case.finding, n.Relation(left, case.right))) and outcome.holds:
            return "it holds if numbers are put in for some of its letters, and no formula gives them those values"
    return None


def estimating_equation(case: Case) -> str | None:
    """As the sum of the residuals is, a term with an estimate in it may be 0 without a word."""
    has_estimate = any(item.accent == "hat" for item in case.link.scope.items_through(case.link.sides[0]))
    if case.is_given or case.finding.at_optimum or not has_estimate or not has_data(case.left):
        return None
    is_fitted = any(
        x.accent == "hat" and spelled(x.lower) in case.link.scope.usage.rows for x in case.reading.reader.items
    )
    is_dropped = case.diagnosis.mistake == "dropped-term" or (is_fitted and case.diagnosis.mistake == "symbol")
    return "the term that is left out may be 0 at the estimate" if is_dropped else None


def rounding(case: Case) -> str | None:
    """An equation whose right side is a decimal that is its left side to some places."""
    relation, number = case.statement.relation, case.right.operand if isinstance(case.right, n.Neg) else case.right
    if relation.sign != "=":
        return None
    decimals = [x.value for x in relation.walk() if isinstance(x, n.Number) and x.value.denominator > 1]
    places = max((next((k for k in range(7) if 10**k % x.denominator == 0), 0) for x in decimals), default=0)
    gap = n.Call("abs", (build.subtract(relation.lhs, relation.rhs),))
    if isinstance(number, n.Number) and places >= 2 - (not case.is_given):
        is_close = case.holds(
            relation=n.Relation(gap, n.Number(Fraction(1 + (not case.is_given), 2 * 10**places)), "<=")
        )
        return "its sides are close, and may differ only by rounding" if is_close else None
    outcome = case.finding.outcome
    return (
        "its sides are close, and may differ only by rounding"
        if places >= 2 and outcome and outcome.error < 0.02 and not case.is_given
        else None
    )


def hedged(case: Case) -> str | None:
    """Under a hypothesis that is given in words, or about some other model."""
    link = case.link
    words = f"{link.words} {link.chain.after}"
    if Cue.ASIDE.search(words):
        return "it seems to be an aside"
    if Cue.ALTERNATIVE.search(link.chain.before) and forms.is_number(link.sides[1]) and not case.is_given:
        return "it is one of two values that the page allows"
    if Cue.OPERATING.search(link.chain.leads.get(link.position, "")):
        return "the words before it say that something is done to the line above"
    if link.chain.implies and link.has_zero and not case.finding.at_optimum:
        return "it is one side of an implication, and no claim by itself"
    if case.finding.at_optimum and any(
        x.equated and link.scope.is_parameter(x.sides[0][0].text) for x in link.conditions
    ):
        return "symexp cannot search for an optimum with a parameter held at a given value"
    is_solving = link.is_cued and not (link.position or case.left.has(n.Derivative, *MODEL_NODES))
    if is_solving and case.left.free & link.scope.unknowns and not case.finding.at_optimum:
        return "it may be an equation for a posterior's mode"
    has_formula = bool(link.conditions)
    is_supposed = (
        Cue.SUPPOSING.search(f"{link.chain.sentence[-100:]} {link.chain.remark[:30]}")
        and not link.position
        and "sim" not in link.chain.sentence
    )
    is_named = Cue.CASE.search(link.chain.before) and link.chain.inline
    if is_named or (
        is_supposed
        and not Cue.AT_OPTIMUM.search(link.words)
        and (not case.is_given or not has_formula or case.finding.at_optimum)
    ):
        return "it stands under a hypothesis that symexp cannot follow, or is one"
    return None


def _may_be_a_likelihood(case: Case) -> bool:
    """As p(x | π) may be, where no words say what varies."""
    head = forms.head_of(case.link.sides[0])
    given = {x[0].text for x in head.arguments.given} if head else set()
    return bool(given & case.link.scope.model_parameters) and not Cue.VARYING.search(case.link.words)


def proportional_in_one(case: Case) -> str | None:
    link, reader = case.link, case.reading.reader
    if link.sign != "propto" or (case.is_given and not _may_be_a_likelihood(case)):
        return None
    is_likelihood = has_data(case.left) and not link.position and not Cue.VARYING.search(link.words)
    plain = Statement.of(n.Relation(case.left, case.right), reader)
    shared = case.right.free & (link.scope.model_parameters if case.is_given else case.left.free)
    for name in sorted(x for x in shared if is_likelihood or x in link.scope.parameters)[:5]:
        if case.judge.test(statements.proportional(plain, [name], reader)).holds:
            return f"it holds as a function of {split_name(name)[1]} alone, and nothing says that this is meant"
    return None


def dropped_constant(case: Case) -> str | None:
    """Pages drop what is free of the parameters without a word, and go on with = after a ∝."""
    link, reader = case.link, case.reading.reader
    # Of a density, what is put in the base measure and what in A is the writer's choice.
    is_said = Cue.DROPPING.search(link.words) or (isinstance(case.left, n.LogPartition) and case.judge.family.density)
    is_loose = bool(is_said) or any(sign.text == "propto" for sign in link.chain.signs[: link.position])
    if link.sign != "=" or case.finding.at_optimum or not (is_loose or _is_own_objective(case)):
        return None
    for varying in _varying_on_both_sides(case, 1 + is_loose):
        differs_by_constant = case.judge.test(statements.up_to_a_constant(case.statement, varying, reader)).holds
        if differs_by_constant and (is_said or not _is_miscopied(case)):
            return "its two sides differ by terms that are free of the parameters"
        if is_loose and case.judge.test(statements.proportional(case.statement, varying, reader)).holds:
            return "its two sides are only proportional"
    return None


def _is_own_objective(case: Case) -> bool:
    first = case.link.chain.sides[0]
    is_logarithm = any(forms.is_word(x, "log") for x in first[:3])
    return not case.is_given and bool(is_logarithm or letters_in(first[:1]) & {*LETTERS, "Q"} or has_data(case.left))


def _varying_on_both_sides(case: Case, count: int) -> list[frozenset[str]]:
    try:
        options = varying_names(case.link, case.reading)[:count]
    except Unread:
        return []
    return [x for x in options if all(side.free & x or side.has(*MODEL_NODES) for side in (case.left, case.right))]


def _is_miscopied(case: Case) -> bool:
    """Whether a term is there and is wrong, as opposed to left out."""
    has_fewer = len(build.terms_of(case.right)) < len(build.terms_of(case.left)) or isinstance(case.left, n.Shorthand)
    return (case.has_repair and case.diagnosis.mistake not in ("extra-term", "dropped-term", "off-by-one")) or (
        not has_fewer and case.link.position > 0
    )


def other_convention(case: Case) -> str | None:
    """A law does not fix its h, T and A. The order, signs and shifts of its statistics are the writer's choice."""
    family, piece = case.judge.family, case.left
    is_held = any(Cue.KNOWN in roles for roles in case.link.scope.usage.roles.values())
    if is_held and family.parameters[1:] and isinstance(piece, n.BaseMeasure | n.Statistic):
        return "with a parameter held fixed, it may hold in another standard form"
    if not family.usual or case.link.position or case.finding.fault:
        return None
    if isinstance(piece, n.BaseMeasure):
        terms = [(build.ZERO, x.statistic, n.Neg(x.statistic)) for x in family.parameters[:3] if x.statistic]
        shifts = (build.exp(build.add(*some)) for some in product(*terms))
        is_valid = any(case.holds(relation=n.Relation(n.Mul((piece, x)), case.right)) for x in shifts)
    else:
        is_natural = isinstance(piece, n.LogPartition) and not case.right.free & {x.name for x in family.usual}
        is_a_choice = len(family.parameters) > 1 and (isinstance(piece, n.Statistic) or is_natural)
        is_valid = is_a_choice and not (case.has_repair and case.diagnosis.mistake not in ("sign", "symbol"))
    return "it may hold in another standard form. Give h, T and the natural parameter together" if is_valid else None


def special_case(case: Case) -> str | None:
    """As after "with T(x) = x", for a model that leaves T open, or "with N = 4"."""
    family, scope = case.judge.model, case.link.scope
    if family and case.statement.relation.has(*MODEL_NODES):
        if own := {scope.aliases.get(x, x) for x in scope.usage.valued} & {*family.constants}:
            return f"the page gives {min(own)} a value, and the model has its own"
        unset = {root_name(x.name) for x in family.usual} & scope.usage.valued - scope.defined_letters
        unset -= {letter for x in case.link.conditions for letter in letters_in(x.sides[0])}
        if not unset <= case.reading.reader.letters:
            return f"it may be meant for the value that the page gives {min(unset)}"
    if not family or family.parameters:
        return None
    for formula in case.link.scope.usage.formulas.values():
        sides = split(formula, "=", ":=")
        is_piece = sides[1:] and sides[0] and sides[0][0].text in (family.notation.base, family.notation.statistic)
        if is_piece and not sides[0][0].lower and letters_in(sides[-1]) <= family.by_name.keys():
            return f"the model leaves {sides[0][0].text} open, and the page gives it a formula"
    return None
