"""The verdict on each step of a problem, once all of it has been followed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, islice
from typing import Any

from symexp.errors import Meaningless
from symexp.homework.declare.symbols import is_introduced
from symexp.homework.diagnose.counterexample import counterexample
from symexp.homework.diagnose.dependence import narrowed_down
from symexp.homework.diagnose.diagnosis import Slip
from symexp.homework.diagnose.false_rules import false_rule
from symexp.homework.diagnose.stray_index import stray_in
from symexp.homework.following import A_RESULT, LOST, MISHAPS, Taken
from symexp.homework.judge import policies
from symexp.homework.judge.judge import Finding, Judge
from symexp.homework.judge.links import Attempt, Link
from symexp.homework.judge.policies.case import Case, Grasp
from symexp.homework.judge.solving import solved_from
from symexp.homework.judge.statements import Statement
from symexp.homework.resolve.readings import Reading
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Scope
from symexp.homework.step import Excerpt, Step
from symexp.homework.syntax import forms
from symexp.homework.syntax.items import Item, Items, letters_in, spelled, walk
from symexp.language import nodes as n
from symexp.language.build import ZERO, as_printed
from symexp.language.latex import SIGNS, latex
from symexp.language.nodes import Node

UNUSED = "unused_definition"  # A policy that is applied here, once the whole problem has been seen.


class Marker:
    def __init__(self, problem: Sequence[Taken], scope: Scope, judge: Judge) -> None:
        """`scope` is the one at the problem's end, which knows all that was borne out."""
        self.problem, self.scope, self.judge = problem, scope, judge
        self.slips: list[Slip] = []
        self.doubted = set[int]()  # The last lines of chains that have a step which was not found right.
        self.unchecked = set[int]()  # The same, with a step that has no verdict.
        self.contested = set[str]()
        self.grasp = Grasp.of([taken.attempt for taken in problem if not taken.is_definition])

    def steps(self) -> Iterator[Step]:
        chain = list[Step]()
        for number, taken in enumerate(self.problem):
            around = [x for x in self.problem[max(0, number - 1) : number + 2] if x.link.chain is taken.link.chain]
            chain = chain if chain and self.problem[number - 1].link.chain is taken.link.chain else []
            try:
                step = self._step(taken, chain, [x.attempt for x in around if x is not taken and not x.is_definition])
                step = _as_stationary(step, taken.link, chain) or self._as_solving(step, number) or step
                chain.append(_with_stray_index(step, taken.link) or self._as_unused(step, number) or step)
            except MISHAPS:
                chain.append(_placed(taken, "unchecked", mistake="unread", explanation=[f"Not checked: {LOST}."]))
            if around[-1] is taken:
                self._note_slip(chain)
                self.doubted |= {chain[-1].line} if any(x.verdict != "right" or x.given for x in chain) else set()
                self.unchecked |= {chain[-1].line} if any(x.verdict == "unchecked" for x in chain) else set()
            yield chain[-1]

    def _as_solving(self, step: Step, number: int) -> Step | None:
        """A line with no verdict of its own may still follow from one of the two chains before it."""
        link = self.problem[number].link
        is_a_root = step.verdict == "wrong" and _solves_for_a_variable(link)
        is_open = not link.scope.family and (step.verdict == "unchecked" or step.is_definition)
        if not (is_open or is_a_root) or is_introduced(link):
            return None
        ends = {x.link.chain: x for x in self.problem[max(0, number - 8) : number]}
        for before in islice(reversed(ends.values()), 2):
            if step.is_definition and before.attempt.holds and not before.is_definition:
                return None  # That line may have been confirmed by this very definition.
            if (attempt := solved_from(before.link.chain, link, self.judge)) and attempt.reading:
                if is_a_root:
                    cause = "Not checked: it is a root of the equation before it, and holds for no other value."
                    return _placed(self.problem[number], "unchecked", mistake="unread", explanation=[cause])
                solved = _as_read(Taken(link, attempt), attempt.reading)
                return replace(solved, reading=step.reading or solved.reading, given=attempt.given)
        return None

    def _as_unused(self, step: Step, number: int) -> Step | None:
        """A formula that nothing introduces and no other line uses is there as a result, and not as a name."""
        link, attempt = self.problem[number].link, self.problem[number].attempt
        is_on_trust = step.is_definition and step.verdict == "right" and not attempt.finding.outcome
        if not is_on_trust or link.chain.signs[1:] or is_introduced(link) or not (head := link.chain.equated):
            return None
        if any(law.source[0] is head.item and law.is_normalised for law in self.scope.laws):
            return None  # That it sums to 1 is a check of sorts.
        if forms.is_word(link.sides[1][0], "arg", "argmax", "argmin"):
            return None  # It says what an estimate is, and not what it comes to.
        others = [x.link for x in self.problem if x.link.chain is not link.chain]
        if any(x.chain.number >= link.chain.number for x in others):
            return None
        mentions = [*(side for x in others for side in x.sides), *self._formulas_after(head.item)]
        if any(head.item.text in letters_in(side) for side in mentions):
            return None
        cause = f"Not checked: {A_RESULT}."
        return replace(step, verdict="unchecked", kind="identity", mistake="unread", explanation=[cause], policy=UNUSED)

    def _formulas_after(self, head: Item) -> Sequence[Items]:
        """Those in the prose."""
        formulas = [*self.scope.usage.formulas.values()]
        return [*dropwhile(lambda formula: not any(item is head for item in formula), formulas)][1:]

    def _note_slip(self, chain: Sequence[Step]) -> None:
        """What the whole chain says is wrong too, and is what a later line would rely on."""
        wrong = [step for step in chain if step.verdict == "wrong"]
        ends = [step.statement for step in chain if step.statement and step.statement.relation.rhs != ZERO]
        if wrong and ends and all(end.relation.sign == "=" for end in ends):
            whole = replace(
                ends[0],
                relation=n.Relation(ends[0].relation.lhs, ends[-1].relation.rhs),
                free={**ends[0].free, **ends[-1].free},
            )
            self.slips.append(Slip(replace(whole, search=None), wrong[0].line))

    def _step(self, taken: Taken, before: Sequence[Step], neighbours: Sequence[Attempt]) -> Step:
        link, attempt = taken.link, taken.attempt
        if attempt.reading is None:
            return _unread(taken)
        step = _as_read(taken, attempt.reading)
        if taken.piece:
            cause = f"With the other pieces given, this {taken.piece} does not reproduce the density."
            return replace(step, verdict="wrong", kind="identity", mistake="standard-form", explanation=[cause])
        if taken.is_definition or attempt.statement is None or (attempt.holds and attempt.finding.comparer is None):
            return step
        attempt = attempt._replace(finding=self._despite_range(taken, attempt.statement) or attempt.finding)
        page = self.scope.borne_out, neighbours, self.grasp, self.slips, before, self.doubted, self.unchecked
        case = Case(link, attempt, self.judge, *page, self.contested)
        if doubt := policies.doubt_about(case):
            self.contested |= _letter_at_stake(link)
            return replace(
                step, verdict="unchecked", mistake="unread", explanation=[f"Not checked: {doubt[1]}."], policy=doubt[0]
            )
        is_at_optimum = case.finding.at_optimum or (case.reading.reader.stages and attempt.holds)
        step = replace(step, kind="optimum" if is_at_optimum else "identity")
        return replace(step, given=attempt.given) if attempt.holds else _accused(step, case)

    def _despite_range(self, taken: Taken, statement: Statement) -> Finding | None:
        """The failure of an estimate that the data press against the end of its range, unless words allow for that."""
        link = taken.link
        if not (taken.attempt.holds and taken.attempt.finding.at_optimum) or not (
            pressed := self.judge.on_edge(statement)
        ):
            return None
        words = f"{link.words} {link.chain.after}"
        is_allowed_for = link.conditions or Cue.SUPPOSING.search(words) or Cue.UNCONSTRAINED.search(words)
        inside = Meaningless("it holds only where the estimate falls inside the declared range")
        return replace(pressed, holds=None, fault=inside) if is_allowed_for else pressed


def _solves_for_a_variable(link: Link) -> bool:
    """Of the given model's, as x = … does for a mode."""
    item = forms.only(link.sides[0])
    return bool(link.scope.family and item and not item.accent and link.scope.variable(item.text))


def _letter_at_stake(link: Link) -> set[str]:
    """A letter of the given model's that the link, if it is no claim, gives a meaning of the writer's own."""
    head, scope = None if link.position else link.chain.equated, link.scope
    return {head.item.text} & (scope.model_names | scope.model_letters) - scope.density_letters if head else set()


def _as_stationary(step: Step, link: Link, before: Sequence[Step]) -> Step | None:
    """A gradient that has been worked out rightly is 0 at the optimum, whether or not we can find that."""
    first = before[0].statement if before and all(x.verdict == "right" for x in before) else None
    if step.verdict != "unchecked" or not (first and step.statement) or link.scope.family or link.sign != "=":
        return None
    is_sought = any(x.written is link.chain.sides[0] for x in link.scope.objectives)
    if not (is_sought and spelled(link.sides[1]) == "0" and step.statement.relation.lhs.free):
        return None
    given = tuple(sorted({line for x in before for line in x.given}))
    return replace(step, verdict="right", kind="optimum", mistake="", explanation=(), policy="", given=given)


def _with_stray_index(step: Step, link: Link) -> Step | None:
    if not (step.verdict == "unchecked" or step.is_definition) or not (stray := stray_in(link)):
        return None
    where = Excerpt.of(stray.operator, stray.operator)
    return replace(
        step, verdict="wrong", kind="identity", mistake="unbound", explanation=[stray.cause], policy="", excerpt=where
    )


def _unread(taken: Taken) -> Step:
    fault, kind = taken.attempt.fault, "definition" if taken.is_definition else "identity"
    if isinstance(fault, Meaningless) and taken.link.scope.is_given:
        return _placed(taken, "wrong", kind=kind, mistake=fault.mistake, explanation=[str(fault)])
    return _placed(
        taken, "unchecked", kind=kind, mistake="unread", explanation=[f"Not checked: {str(fault).rstrip('.')}."]
    )


def _as_read(taken: Taken, reading: Reading) -> Step:
    """The step as it is if nothing speaks against it."""
    link, statement = taken.link, taken.attempt.statement
    sign = ":=" if taken.is_definition and link.sign == "=" else "approx" if link.is_approximate else link.sign
    plain = n.Relation(reading.nodes[0], reading.nodes[1], link.sign)
    shown = f" {SIGNS[sign]} ".join(_printed(side, reading, number) for number, side in enumerate(plain.args))
    kind = "definition" if taken.is_definition else "identity"
    return _placed(taken, "right", kind=kind, reading=shown, statement=statement and statement.about(plain))


def _accused(step: Step, case: Case) -> Step:
    found, reading = case.diagnosis, case.reading
    if found.mistake == "other" and not case.finding.at_optimum:
        causes = (search(case.judge, reading, case.statement) for search in (false_rule, narrowed_down))
        found = next(filter(None, causes), found)
    is_one_place = sum(part == found.faulty for side in reading.nodes[:2] for part in as_printed(side).walk()) <= 1
    items = reading.reader.written.get(found.faulty) if found.faulty and is_one_place else None
    return replace(
        step,
        verdict="wrong",
        mistake=found.mistake,
        explanation=found.cause,
        repair=_printed(found.repaired, reading) if found.repaired else "",
        counterexample=counterexample(case.judge, case.statement, case.finding),
        excerpt=Excerpt.of(items[0], items[-1]) if items else step.excerpt,
    )


def _printed(node: Node, reading: Reading, side: int | None = None) -> str:
    """In the author's own symbols. Each side has its own, since Z on one may be exp A on the other."""
    return latex(node, reading.notation, spellings=reading.spellings(side))


def _placed(taken: Taken, verdict: str, **more: Any) -> Step:
    chain, position = taken.link.chain, taken.link.position
    sign = chain.signs[position]
    source, side = sign.first.source, chain.sides[position + 1] or [sign]
    bad = next((item for part in taken.link.sides for item in walk(part) if item.kind == "bad"), None)
    more.setdefault("excerpt", Excerpt.of(bad, bad) if bad else Excerpt.of(side[0], side[-1]))
    more |= {"cell": source.cell, "file": source.name, "section": chain.section, "chain": chain.number}
    return Step(sign.line, verdict, **more)
