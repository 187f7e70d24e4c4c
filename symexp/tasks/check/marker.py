"""Marking the chains of a document, in order, under one model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from symexp.errors import Meaningless, Misshapen
from symexp.language import build
from symexp.language import nodes as n
from symexp.language.latex import latex
from symexp.reading import prose
from symexp.reading import vocabulary as v
from symexp.reading.chains import Chain, last_sentence
from symexp.reading.glossary import Glossary
from symexp.reading.heads import Head
from symexp.reading.items import Items, Unread, walk
from symexp.reading.readings import Read, readings, sides
from symexp.tasks.check import cases, defining, maximisers, statements
from symexp.tasks.check.borrowing import borrowed
from symexp.tasks.check.counterexample import counterexample
from symexp.tasks.check.diagnosis import Slip, diagnose
from symexp.tasks.check.doubts import doubt_about, is_gradient_in_doubt, is_rounded
from symexp.tasks.check.judge import Finding, Judge, Statement
from symexp.tasks.check.own_form import NAMES, OwnForm, parameter_letter, piece_of
from symexp.tasks.check.quantities import misnamed
from symexp.tasks.check.step import Excerpt, Step

LOOK_AHEAD = 12  # Chains in which to look for a "where" clause, or for the other pieces of a standard form.


@dataclass(frozen=True)
class Attempt:
    """One reading of a step, and what came of it."""

    read: Read | None
    statement: Statement | None
    finding: Finding


def _not_a_piece(step: Step, piece: str) -> Step:
    cause = [f"With the other pieces given, this {NAMES[piece]} does not reproduce the density."]
    return replace(step, verdict="wrong", kind="identity", mistake="standard-form", explanation=cause)


class Marker:
    def __init__(self, glossary: Glossary, judge: Judge) -> None:
        self.glossary, self.judge = glossary, judge
        self.slips: list[Slip] = []
        self.cases: list[Chain] = []
        self._was_right = self._at_optimum = False  # Whether the last step was.
        self._early: dict[int, Step] = {}  # Definitions that were taken up before their turn, as a "where" clause is.
        self._own: dict[int, tuple[str, bool]] = {}  # Verdicts on the pieces of a standard form.
        self._own_question: str | None = None

    def mark(self, chains: Sequence[Chain]) -> Iterator[tuple[Chain, Step]]:
        for number, chain in enumerate(chains):
            general = prose.GENERALISING.search(chain.sentence)
            self.cases = [case for case in self.cases[-8:] if case.paragraph == chain.paragraph and not general]
            if cases.names_a_case(chain, self.glossary):
                if not chain.trailing:
                    self.cases.append(chain)
                continue
            following = chains[number + 1 : number + LOOK_AHEAD]
            conditions = self._look_ahead(chain, following)
            question = [chain, *(later for later in following if later.question == chain.question)]
            if head := borrowed(question, self.glossary):
                self._early[id(chain)] = self._definition(chain, 0, head, chain.sides[1])
            own = None if head else self._own_form(question)
            yield from ((chain, step) for step in self._chain(chain, conditions))
            if own:
                own.adopt()

    def _look_ahead(self, chain: Chain, following: Sequence[Chain]) -> list[Chain]:
        """Take up the definitions that come just after a chain, and give the conditions that do."""
        conditions, explaining = list(self.cases), False
        letters = {item.text for side in chain.sides for item in walk(side)}
        on_the_left = {item.text for item in walk(chain.sides[0])}
        for later in following:
            lead = later.before.rpartition("$")[2]
            if (
                later.paragraph != chain.paragraph
                or ". " in lead
                or not (later.inline or later.trailing or prose.EXPLAINING.search(lead))
            ):
                break
            explaining = explaining or bool(prose.EXPLAINING.search(lead))
            if cases.names_a_case(later, self.glossary):
                if later.trailing or prose.NAMING_A_CASE.search(lead) or explaining:
                    conditions.append(later)
                continue
            found = defining.definition_in(later, 0, self.glossary)
            # With no such word, a function that the right side uses may still follow it at once.
            is_used = found and found[0].arguments and found[0].item.text in letters - on_the_left
            if not (explaining or (is_used and re.fullmatch(r"\W*(and)?\W*", lead))):
                break
            if found and found[0].item.text in letters:
                self._early[id(later)] = self._definition(later, 0, *found)
        return conditions

    def _own_form(self, chains: Sequence[Chain]) -> OwnForm | None:
        """The first time that a question gives a piece of a standard form, judge all its pieces together."""
        chain = chains[0]
        if self._own_question == chain.question or not self.glossary.family.density:
            return None
        if not piece_of(chain, self.glossary, letter := parameter_letter(chains, self.glossary)):
            return None
        for name in (*(getattr(self.glossary.notation, key) for key in NAMES), letter):
            self.glossary.definitions.pop(name, None)
        form = OwnForm(chains, letter, self.glossary, self.judge)
        if not form.given:
            return None
        given, verdicts, self._own_question = set(form.given), form.best_verdicts(), chain.question
        self._own |= {
            id(own): (kind, verdicts[kind])
            for (kind, _), own in form.chains.items()
            if kind in verdicts and kind in given
        }
        form.given = {kind: node for kind, node in form.given.items() if verdicts.get(kind)}
        return form

    def _chain(self, chain: Chain, conditions: list[Chain]) -> Iterator[Step]:
        cued = bool(prose.AT_OPTIMUM.search(f"{chain.sentence} {chain.remark}")) or (chain.implied and self._at_optimum)
        steps: list[Step] = []
        for position, sign in enumerate(chain.signs):
            if sign.text == "in":
                break
            lead = last_sentence(chain.leads.get(position, ""))
            cued = cued or bool(prose.AT_OPTIMUM.search(lead))
            try:
                step = self._step(chain, position, cued or sign.font == "set", conditions)
            except Unread as reason:
                step = self._placed(
                    chain, position, "unchecked", mistake="unread", explanation=[f"Not checked: {reason}."]
                )
            self._was_right = step.verdict == "right"
            self._at_optimum = step.kind == "optimum" or (cued and step.kind != "definition")
            cued = cued or (
                step.kind == "optimum" and step.statement is not None and build.ZERO in step.statement.relation.args
            )
            steps.append(step)
            yield step
        # What the whole chain says is wrong too, and is what a later line would rely on.
        first, last = (steps[0].statement, steps[-1].statement) if steps else (None, None)
        wrong = [step for step in steps if step.verdict == "wrong"]
        if wrong and first and last and {first.relation.sign, last.relation.sign} == {"="}:
            whole = Statement(n.Relation(first.relation.lhs, last.relation.rhs), {**first.free, **last.free})
            self.slips.append(Slip(whole, wrong[0].line))

    def _placed(self, chain: Chain, position: int, verdict: str, **more: object) -> Step:
        sign = chain.signs[position]
        source, side = sign.first.source, chain.sides[position + 1] or [sign]
        bad = next(
            (item for part in chain.sides[position : position + 2] for item in walk(part) if item.kind == "bad"), None
        )
        more.setdefault("excerpt", Excerpt.of(bad, bad) if bad else Excerpt.of(side[0], side[-1]))
        return Step(source.place(sign.first.start)[0], verdict, cell=source.cell, file=source.name, **more)  # type: ignore[arg-type]

    def _definition(self, chain: Chain, position: int, head: Head, body: Items) -> Step:
        try:
            relation = defining.define(head, body, chain, self.glossary, self.judge)
        except Unread as reason:
            return self._placed(
                chain,
                position,
                "unchecked",
                kind="definition",
                mistake="unread",
                explanation=[f"Not checked: {reason}."],
            )
        statement = None
        with suppress(Unread):
            if isinstance(read := next(readings(sides(*chain.sides[position : position + 2]), self.glossary)), Read):
                statement = Statement(n.Relation(*read.nodes), read.free)
        reading = latex(relation, self.glossary.notation)
        step = self._placed(chain, position, "right", kind="definition", reading=reading, statement=statement)
        if quantity := misnamed(chain.sentence, self.glossary.definitions[head.name], self.glossary, self.judge):
            cause = [f"This is not the model's {quantity}, as the words say it is. Later steps use it as you wrote it."]
            return replace(step, verdict="unchecked", mistake="misnamed", explanation=cause)
        return step

    def _step(self, chain: Chain, position: int, cued: bool, conditions: list[Chain]) -> Step:
        sign, glossary = chain.signs[position], self.glossary
        if not position and id(chain) in self._early:
            return self._early.pop(id(chain))
        if sign.text not in v.JUDGED:
            raise Unread(f"symexp does not judge the relation '{sign.shown}'")
        if not all(chain.sides[position : position + 2]):
            raise Unread("one side of the relation is empty")
        if found := defining.definition_in(chain, position, glossary):
            step, own = self._definition(chain, position, *found), self._own.pop(id(chain), None)
            return _not_a_piece(step, own[0]) if own and not own[1] else step
        pair = chain.sides[position : position + 2]
        if sign.text in ("=", ":=") and any(map(maximisers.has_maximiser, pair)):
            reading = maximisers.same_estimate(pair, glossary, self.judge)
            return self._placed(
                chain, position, "right", kind="identity" if position else "definition", reading=reading
            )
        again = defining.definition_in(chain, position, glossary, again=True)
        afresh = again is not None and defining.may_redefine(chain, again[0], glossary)
        try:
            attempt = self._best_attempt(chain, position, cued, conditions)
        except Unread:
            if not position and (own := self._own.pop(id(chain), None)) and not own[1]:
                return _not_a_piece(self._placed(chain, position, "wrong"), own[0])
            if not (again and afresh):
                raise
            return self._definition(chain, position, *again)
        if (
            again
            and afresh
            and not attempt.finding.holds
            and (
                again[0].name in glossary.definitions
                or attempt.finding.holds is None
                or chain.is_introduced
                or sign.text != "="
            )
        ):
            return self._definition(chain, position, *again)
        return self._verdict(chain, position, attempt)

    def _best_attempt(self, chain: Chain, position: int, cued: bool, conditions: list[Chain]) -> Attempt:
        """The first reading that holds, or else the first whose shapes fit and that leaves the least undefined."""
        sign, attempts = chain.signs[position].text, list[Attempt]()
        parts = [*chain.sides[position : position + 2], *chain.sides[: int(sign == "propto" and position > 0)]]
        hints = [self.glossary.names.get(name, name) for name in prose.constant_in(f"{chain.sentence} {chain.after}")]
        for read in readings(sides(*parts), self.glossary):
            if isinstance(read, Meaningless):
                attempts.append(Attempt(None, None, Finding(False, fault=read)))
                continue
            varying = statements.varying_names(read, read.nodes[-1 if parts[2:] else 0]) if sign == "propto" else []
            constant_in = [
                name for name in hints if self.glossary.is_parameter(name) or name in self.glossary.family.by_name
            ]
            statement = statements.statement(read, {":=": "=", "=:": "="}.get(sign, sign), varying, constant_in)
            finding = self.judge.decide(statement, cued, read.is_estimate)
            if finding.at_optimum and not (cued or read.is_estimate) and self._is_for_every_parameter(chain):
                finding = self.judge.test_anywhere(statement)[0]
            if finding.holds and finding.at_optimum and (pressed := self.judge.on_edge(statement)):
                if conditions or prose.HEDGED.search(f"{chain.sentence} {chain.remark} {chain.after}"):
                    raise Unread("it holds only where the estimate falls inside the declared range")
                finding = pressed
            narrower = None if finding.holds else cases.restricted(statement, conditions, self.glossary)
            if narrower:
                in_case = self.judge.decide(narrower, cued, read.is_estimate)
                finding = in_case if in_case.holds else finding
            if finding.holds is False and is_rounded(narrower or statement, self.judge):
                raise Unread("it holds only after rounding")
            if finding.holds and not read.fair:
                raise Unread("it holds only if an operator reaches less far than is the rule. Brackets would settle it")
            attempts.append(Attempt(read, statement, finding))
            if finding.holds:
                return attempts[-1]
        return min(
            attempts, key=lambda x: (isinstance(x.finding.fault, Misshapen), len(x.read.reading.loose) if x.read else 0)
        )

    def _is_for_every_parameter(self, chain: Chain) -> bool:
        words = f"{'' if chain.sentence.endswith('.') else chain.sentence} {chain.remark}"
        names = (self.glossary.names.get(name, name) for name in prose.EVERYWHERE.findall(words))
        return any(not name or self.glossary.is_parameter(name) for name in names)

    def _verdict(self, chain: Chain, position: int, attempt: Attempt) -> Step:
        read = attempt.read
        statement = attempt.statement
        finding = attempt.finding
        notation = self.glossary.notation
        if read is None or statement is None:
            assert isinstance(finding.fault, Meaningless)
            return self._placed(
                chain, position, "wrong", mistake=finding.fault.mistake, explanation=[str(finding.fault)]
            )
        written = n.Relation(
            *read.nodes[:2], {":=": "=", "=:": "="}.get(chain.signs[position].text, chain.signs[position].text)
        )
        common = {"reading": latex(written, notation), "statement": replace(statement, relation=written)}
        kind = "optimum" if finding.at_optimum else "identity"
        if not position and (own := self._own.pop(id(chain), None)):
            if own[1]:
                return self._placed(
                    chain, position, "right", kind="identity" if finding.holds else "definition", **common
                )
            if finding.holds is not False:
                return _not_a_piece(self._placed(chain, position, "wrong", **common), own[0])
        if finding.holds and not position and is_gradient_in_doubt(chain.sentence, read, finding):
            raise Unread("it holds only at the optimum, where both sides are 0, and is no formula for the gradient")
        if finding.holds:
            return self._placed(chain, position, "right", kind=kind, **common)
        if not position and defining.redefines_objective(statement, chain, self.glossary, self.judge):
            return self._placed(chain, position, "right", kind="definition", **common)
        if doubt := doubt_about(chain.signs[position].text, read, statement, finding, self.judge):
            return self._placed(
                chain, position, "unchecked", mistake="unread", explanation=[f"Not checked: {doubt}."], **common
            )
        # "+ const" and ∝ are tested through another relation, whose parts the student would not recognise.
        plainly = statement.relation == written
        diagnosis = diagnose(
            self.judge, statement, finding, self.slips, plainly, goes_on=position > 0 and self._was_right
        )
        if written.sign == "propto" and diagnosis.mistake == "other":
            diagnosis = replace(
                diagnosis, mistake="not-proportional", cause=["The ratio of the two sides is not constant."]
            )
        elif statements.has_constant(read) and diagnosis.mistake == "other":
            diagnosis = replace(
                diagnosis, mistake="not-constant", cause=["The two sides differ by more than a constant."]
            )
        marked = (
            {"excerpt": Excerpt.of(*read.reading.spans[diagnosis.faulty])}
            if diagnosis.faulty in read.reading.spans
            else {}
        )
        return self._placed(
            chain,
            position,
            "wrong",
            kind=kind,
            mistake=diagnosis.mistake,
            explanation=diagnosis.cause,
            repair=latex(diagnosis.repaired, notation) if diagnosis.repaired else "",
            counterexample=counterexample(self.judge, statement, finding),
            **common,
            **marked,
        )
