"""A formula for the likelihood, the score or the information. It is a claim, and it settles what its letter means."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from symexp.homework.declare import symbols
from symexp.homework.diagnose.diagnosis import diagnose
from symexp.homework.judge.assertions import varying_names
from symexp.homework.judge.judge import Judge
from symexp.homework.judge.links import Attempt, Link, read
from symexp.homework.judge.statements import Statement, up_to_a_constant
from symexp.homework.resolve import objectives
from symexp.homework.resolve.reader import CONSTANT, Purpose
from symexp.homework.resolve.readings import Reading
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Scope
from symexp.homework.scope.symbols import symbol_of
from symexp.homework.syntax.forms import Head
from symexp.homework.syntax.items import Items, Unread, letters_in
from symexp.language import build
from symexp.language import nodes as n


def in_any_form(link: Link, head: Head) -> Link:
    """The link, to be read with its letter as each form of the likelihood in turn."""
    letter, sentence = head.item.text, link.chain.sentence
    purpose = Purpose(score=letter) if Cue.SCORE.search(sentence) else Purpose(likelihood=letter)
    is_named = letter not in link.scope.usage.logged and Cue.LOG_LIKELIHOOD.search(sentence[-60:])
    return replace(link, purpose=purpose._replace(ruled_out=frozenset(_ruled_out(link) if is_named else ())))


def _ruled_out(link: Link) -> Iterator[str]:
    """For a formula that words call a log-likelihood. It may be a mean without their saying so, but not negated."""
    sentence, family = link.chain.sentence, link.scope.family
    yield from objectives.PRODUCTS
    if Cue.AVERAGED.search(sentence):
        yield from (objectives.TOTAL, objectives.COMPLETE, objectives.LOSS, objectives.ONE_LOSS)
    if Cue.NEGATED.search(sentence[-60:]):
        yield from (objectives.TOTAL, objectives.COMPLETE, objectives.MEAN, objectives.ONE_TERM)
    elif not (Cue.NEGATED.search(sentence) or Cue.LOSS.search(link.words) or (family and family.notation.negated)):
        yield from objectives.LOSSES


def without_its_constant(link: Link, head: Head, judge: Judge) -> Attempt | None:
    """An attempt that holds, if the formula is right but for leaving out all that is free of the parameters."""
    scope = link.scope
    if head.item.primes or Cue.SCORE.search(link.chain.sentence) or head.item.text in objectives.INFORMATION_LETTERS:
        return None  # A derivative of the likelihood has no constant to leave out.
    if not scope.parameters or (head.item.text in scope.model_letters and not (scope.family and scope.family.usual)):
        return None
    usual = (x for x in read(link) if isinstance(x, Reading) and not x.reader.is_unusual)
    for reading in (x for x in islice(usual, 6) if x.reader.quantities or link.is_inferred):
        is_product = not head.under and any(x in objectives.PRODUCTS for x in reading.reader.quantities.values())
        relation = n.Relation(*(map(build.log, reading.nodes) if is_product else reading.nodes))
        try:
            varying = varying_names(link, reading)[0]
        except Unread:
            return None
        statement = up_to_a_constant(Statement.of(relation, reading.reader), varying, reading.reader)
        if _has_no_constant(reading.nodes[1], varying, is_product) and (finding := judge.test(statement)).holds:
            has_slip = _hides_a_constant(reading.nodes[1], varying) and _has_a_wrong_constant(reading, judge)
            return None if has_slip else Attempt(reading, statement, finding)
    return None


def _hides_a_constant(formula: n.Node, varying: frozenset[str]) -> bool:
    """As (α - 1) Σ log xᵢ does."""
    return any(not term.free & varying for x in formula.walk() if isinstance(x, n.Add) for term in x.terms)


def _has_a_wrong_constant(reading: Reading, judge: Judge) -> bool:
    """Whether a change to what is there, and no term more, makes the formula exact."""
    exact = Statement.of(n.Relation(*reading.nodes[:2]), reading.reader)
    found = diagnose(judge, reading, exact, judge.test(exact), (), (), "=")
    return found.repaired is not None and found.mistake != "dropped-term"


def _has_no_constant(formula: n.Node, varying: frozenset[str], is_product: bool) -> bool:
    """If some of what is free of the parameters is there, it should be right."""
    parts = formula.args if isinstance(formula, n.Mul if is_product else n.Add) else [formula]
    return all(part.free & varying or part.has(n.LogPartition) for part in parts)


def form_found(link: Link, head: Head, attempt: Attempt) -> str:
    """Which form of the likelihood the formula turned out to be, if any."""
    if not attempt.holds or not attempt.reading:
        return ""
    return attempt.reading.reader.quantities.get(symbol_of(head.item, link.scope).name, "")


def with_letter(link: Link, head: Head, body: Items, attempt: Attempt) -> Scope:
    """From here on the letter means this formula. The given model's own letter stays the model's objective."""
    scope, form = link.scope, form_found(link, head, attempt)
    plain = head._replace(item=replace(head.item, primes=0))
    if (
        head.item.primes
        and scope.family
        and (meant := form_found(link, plain, attempt))
        and head.item.text not in scope.defined_letters
    ):
        link = replace(link, scope=symbols.with_definition(plain, [], link, meant))  # ℓ′ settles what ℓ″ is of.
    # It may be differentiated in them.
    has_own_symbols = letters_in(body) & scope.defined_letters - scope.model_parameters
    if form and scope.family and attempt.reading and attempt.statement and not has_own_symbols:
        sides = attempt.reading.nodes[:2]
        if attempt.statement.relation.args == sides or CONSTANT.text in sides[1].free:
            return symbols.with_definition(head, [], link, form)
    if attempt.holds:
        return symbols.with_definition(head, body, link)
    is_the_models = head.item.text in scope.model_letters
    return scope if is_the_models else symbols.with_definition(head, body, link, objectives.MISNAMED)


def is_redefinition(link: Link, head: Head, attempt: Attempt) -> bool:
    """Whether the given model's letter for its objective has been taken for another form of the likelihood."""
    is_another_form = attempt.reading is not None and not isinstance(attempt.reading.nodes[0], n.Objective)
    return is_another_form and head.item.text in link.scope.model_letters and bool(form_found(link, head, attempt))
