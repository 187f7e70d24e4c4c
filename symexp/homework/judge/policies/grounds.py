"""What an accusation needs where the page is all there is."""

from __future__ import annotations

from symexp.homework.judge.links import one_sided
from symexp.homework.judge.policies.case import Case, undefined
from symexp.homework.judge.searches import is_estimate
from symexp.homework.judge.statements import MODEL_NODES
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.usage import PROBABILITIES
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import letters_in, spelled
from symexp.language import build
from symexp.language import nodes as n

ON_A_GUESS = "it fails on a guess that nothing on the page bears out: {}"
LOOSE = (
    "factor",
    "symbol",
    "extra-term",
    "limits",
    "captured",
    "operation",
    "complement",
)  # Repairs that would mend a misreading too.


def other_estimator(case: Case) -> str | None:
    """A hat marks many kinds of estimate. It is the optimum only where the page is after one."""
    link = case.link
    if not case.finding.at_optimum:
        return None
    if case.is_given:
        is_other = Cue.OTHER_ESTIMATOR.search(link.words) and not Cue.MAXIMUM_LIKELIHOOD.search(link.words)
        return (
            "it seems to be another estimator than the maximum-likelihood one"
            if is_other and is_estimate(link)
            else None
        )
    is_said = Cue.MAXIMUM_LIKELIHOOD.search(link.chain.before + link.words)
    is_mode_or_update = set(case.reading.reader.stages.values()) - {"estimate"}
    is_sought = is_said or is_mode_or_update or any(x.slope or not x.letters for x in link.scope.objectives)
    is_own = case.statement.search is not None and case.statement.search.is_objective
    if (
        not is_sought
        or Cue.OTHER_ESTIMATOR.search(link.words)
        or not (
            case.has_repair or (is_own and is_estimate(link) and (not case.left.has(n.Index) or case.grasp.is_firm))
        )
    ):
        return "it is not clear that it is meant to hold at the optimum of the page's objective"
    return None


def no_claim(case: Case) -> str | None:
    """With no model given, a relation that fails may well be a condition, a result, or an equation to solve."""
    link = case.link
    if case.is_given or _is_arithmetic(case) or case.is_general or link.is_inferred:
        return None
    is_named = not link.position and forms.only(link.sides[0]) is not None
    has_number = any(forms.is_number(side) and spelled(side) != "0" for side in link.sides)
    is_requirement = link.sign not in ("=", "propto") and not link.position and has_number
    is_reported = is_named and not letters_in(link.sides[1])
    is_aside = is_named and link.chain.inline and not (case.finding.at_optimum or isinstance(case.left, n.Shorthand))
    is_solved = link.chain.implied and not link.position  # It follows from an equation, and need be no identity.
    is_claim = _is_evident_claim(case) or (not is_solved and _is_plain_slip(case) and not one_sided(case.reading))
    if is_requirement or is_reported or is_aside or not is_claim:
        return "it may be a condition or an equation to solve, and not a claim"
    return None


def _is_arithmetic(case: Case) -> bool:
    relation = case.statement.relation
    has_probability = case.reading.reader.letters & PROBABILITIES  # It may have come out as a number by our guess.
    return not (has_probability or relation.free or relation.has(n.Unknown, n.Shorthand, *MODEL_NODES))


def _is_evident_claim(case: Case) -> bool:
    """Whether it goes on from a line before, stands at an optimum, or starts with something to work out."""
    link, left, symbols = case.link, case.left, case.reading.reader.symbols
    is_function = left in symbols and not isinstance(left, n.Name | n.Index)
    is_of_function = isinstance(left, n.Call) and left.arguments[0] in symbols and bool(left.arguments[0].args)
    has_operator = build.as_printed(left).has(n.Derivative) or left.has(n.Expectation, n.Covariance)
    is_solving = (
        link.scope.objectives or link.scope.premise or link.chain.implied or link.chain.implies or link.has_zero
    )
    is_rewriting = link.sign == "=" and left.free == case.right.free and bool(left.args) and not left.has(n.Unknown)
    is_to_work_out = is_function or is_of_function or has_operator or isinstance(left, n.Shorthand)
    goes_on = link.position > 0 and not link.has_zero
    return goes_on or case.finding.at_optimum or is_to_work_out or (is_rewriting and not is_solving)


def _is_plain_slip(case: Case) -> bool:
    """Whether a small edit mends it, and is not one that would make up for a wrong guess of ours."""
    mistake = case.diagnosis.mistake
    return case.has_repair and mistake != "carried" and not (case.open_guesses and mistake in (*LOOSE, "count"))


def no_grounds(case: Case) -> str | None:
    """A guess or an arbitrary function never makes a step wrong, unless a plain slip shows."""
    if case.is_given or _is_arithmetic(case):
        supposed = [x for x in case.open_guesses if x in case.reading.reader.supposed]
        return ON_A_GUESS.format(supposed[0]) if supposed and not case.has_repair else None
    functions = [name for name in case.undeclared if name.endswith("()")]
    if any("~" in name for name in functions) and case.diagnosis.mistake in (*LOOSE, "dropped-term"):
        return "it may rest on an independence or a zero that is stated only in words"
    repaired = case.diagnosis.repaired
    if functions and repaired and repaired.lhs == repaired.rhs and not case.link.position:
        return undefined(case, functions[0])  # Any two sides can be mended by making them the same.
    if _is_plain_slip(case):
        return None
    if case.open_guesses:
        return ON_A_GUESS.format(case.open_guesses[0])
    return None if case.has_repair else _what_else_may_explain(case, functions)


def _what_else_may_explain(case: Case, functions: list[str]) -> str | None:
    scope, head = case.link.scope, forms.head_of(case.link.sides[0])
    if case.link.sign == "propto" and head and any(map(forms.has_dots, head.arguments.of)):
        return "it is not clear in what the two sides are to be proportional"
    if case.diagnosis.mistake == "unbound":
        return "its two sides have different variables, so one of them may stand for all the data"
    if arbitrary := [name for name in functions if "~" in name or case.undeclared[name] not in scope.letters_of_laws]:
        return undefined(case, arbitrary[0])
    return "it fails under a model that was only guessed" if scope.family and not case.borne_out else None


def inferred_claim(case: Case) -> str | None:
    """The words may be about something else, so it takes a small repair to show that they are about this."""
    if case.link.is_inferred and not case.has_repair:
        return "it is not the formula that the words before it lead symexp to expect"
    return None


def mended_brackets(case: Case) -> str | None:
    """We chose how to pair them, so a failure may be ours."""
    link = case.link
    return "a bracket has no partner" if link.chain.mended & {link.position, link.position + 1} else None


def drawn_from_a_doubt(case: Case) -> str | None:
    """After "…, so" in one sentence, what could not be confirmed may be a hypothesis that this rests on."""
    chain = case.link.chain
    is_drawn = chain.inline and "=" in chain.sentence and Cue.CONCLUDING.search(chain.sentence)
    if (
        is_drawn
        and chain.signs[0].line in case.unchecked
        and (Cue.SUPPOSING.search(chain.sentence) or not case.has_repair)
    ):
        return "it may rest on the formula before it, which was not checked"
    return None


def doubted_line(case: Case) -> str | None:
    """Of two lines that disagree, the earlier one may be at fault."""
    head = None if case.link.position else case.link.chain.head
    is_an_estimate = bool(head and head.item.accent == "hat")  # There may be two, by different methods.
    lines = [line for line in case.attempt.given if line in case.doubted or is_an_estimate]
    return f"it does not agree with line {lines[0]}, and symexp cannot tell which is at fault" if lines else None


def failed_only_alone(case: Case) -> str | None:
    """What the page says of a step's functions and symbols might have made it hold, so it takes a plain slip."""
    if not case.attempt.is_alone:
        return None
    is_defined = case.link.scope.defined_letters & case.reading.reader.usage.letters
    is_self_contained = not (
        is_defined or any("~" in x and x.endswith("()") for x in case.undeclared) or case.attempt.given
    )
    if is_self_contained or (case.has_repair and case.diagnosis.mistake not in (*LOOSE, "dropped-term", "carried")):
        return None
    return "it is no mere rewriting, and symexp could not work out the functions in it"


def poorly_followed(case: Case) -> str | None:
    """Where part of a problem was not understood, a failure is more likely ours than the writer's.

    There a step is accused only if a small edit mends it, or it is a rewriting with nothing in it to misread.
    """
    if case.is_given or (_is_well_followed(case) or _is_mended_plainly(case) or _is_bare_rewriting(case)):
        return None
    return "it fails as symexp reads it, but too little of this problem was understood to be sure"


def _is_well_followed(case: Case) -> bool:
    diagnosis = case.diagnosis
    return case.grasp.is_firm and (diagnosis.is_mended or (case.grasp.is_whole and diagnosis.mistake != "undone"))


def _goes_on(case: Case) -> bool:
    return case.link.position > 0 and not case.link.has_zero and not case.finding.at_optimum


def _is_plain(case: Case) -> bool:
    """Whether it has no arbitrary function, no mean, no symbol on one side only, and no guess."""
    is_guessed = case.reading.reader.guesses.keys() - case.borne_out.keys()
    return not (
        case.statement.relation.has(n.Unknown, n.Expectation, n.Covariance) or one_sided(case.reading) or is_guessed
    )


def _is_mended_plainly(case: Case) -> bool:
    mistake = case.diagnosis.mistake
    if not case.has_repair or mistake in ("carried", "captured"):
        return False
    is_sure = mistake in ("sign", "undone")
    if _goes_on(case):
        return is_sure or _is_plain(case)
    return (_is_plain(case) or (is_sure and case.left.has(n.Derivative))) and not case.diagnosis.removed


def _is_bare_rewriting(case: Case) -> bool:
    """Of numbers alone: no sum whose reach is in doubt, no array, and no definition that may be out of date."""
    is_bare = not case.statement.relation.has(n.Binder, n.Transpose, n.Dot, n.Shorthand) and case.link.sign == "="
    return _goes_on(case) and is_bare and _is_plain(case) and case.left.free == case.right.free
