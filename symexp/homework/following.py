"""Following one problem line by line. Each relation is a condition, a declaration or a claim."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from symexp.errors import SymexpError
from symexp.homework.declare import (
    bayes,
    conditions,
    derived,
    differentials,
    familiar,
    laws,
    normalising,
    quantities,
    replacing,
    representations,
    standard_form,
    summaries,
    symbols,
    traces,
    unexplained,
    unwritten,
)
from symexp.homework.declare.symbols import Standing
from symexp.homework.judge import attempts, maximisers
from symexp.homework.judge.judge import Finding, Judge
from symexp.homework.judge.links import Attempt, Link, read
from symexp.homework.judge.statements import Statement
from symexp.homework.resolve.readings import Reading
from symexp.homework.scope.cues import Cue
from symexp.homework.scope.scope import Scope
from symexp.homework.syntax import braces
from symexp.homework.syntax import vocabulary as v
from symexp.homework.syntax.chains import Chain, last_sentence
from symexp.homework.syntax.forms import Head
from symexp.homework.syntax.items import Item, Items, Unread
from symexp.language import nodes as n

# No list of forms foresees all that people type, and one step must not cost the others their marks.
MISHAPS = (
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    ArithmeticError,
    AssertionError,
    MemoryError,
    RuntimeError,
    SymexpError,
)
LOST = "symexp could not follow it"
A_RESULT = "it is given as a result, and symexp cannot derive it from what the page declares"
IN_FORMULAS = (unwritten.density_in_words, unwritten.approximation_by_name, bayes.with_its_subject)
LOOK_AHEAD = 12  # Chains in which to look for conditions, or for the other pieces of a standard form.


@dataclass(frozen=True)
class Taken:
    """What a relation turned out to be, before anyone is accused."""

    link: Link
    attempt: Attempt
    is_definition: bool = False
    piece: str = ""  # The piece of a standard form that it gets wrong.


class Follower:
    def __init__(self, scope: Scope, judge: Judge) -> None:
        self.scope, self.judge = scope, judge
        self._pieces: dict[Chain, tuple[str, bool | None]] = {}
        self._is_at_optimum = False  # Whether the last step was.

    def follow(self, chains: Sequence[Chain]) -> Iterator[Taken]:
        for number, chain in enumerate(chains):
            try:
                yield from list(self._followed(chain, chains[number + 1 : number + LOOK_AHEAD]))
            except MISHAPS:
                yield from (_unread(Link(chain, position, self.scope), LOST) for position, _ in _steps_of(chain))

    def _followed(self, chain: Chain, following: Sequence[Chain]) -> Iterator[Taken]:
        is_general = Cue.GENERALISING.search(chain.sentence)
        cases = tuple(x for x in self.scope.cases[-8:] if x.paragraph == chain.paragraph and not is_general)
        later = {key: x for key, x in self.scope.later.items() if x.head is not chain.head}
        self.scope = replace(self.scope, cases=cases, later=later, section=chain.section)
        if claim := derived.posterior_in(chain, self.scope):
            yield self._step(Link(claim, 0, self.scope))
            return
        rewritten = (rewrite(chain, self.scope) for rewrite in IN_FORMULAS)
        chain = next(filter(None, rewritten), chain)
        self.scope = laws.with_named(chain, self.scope)
        if derived.is_derived(chain):
            yield _unread(Link(chain, 0, self.scope), "symexp cannot work out this law from what the page declares")
        yield from self._doubtful_summary(chain, cases)
        if conditions.is_condition(chain, self.scope):
            self._take_condition(chain)
            return
        if chain not in self._pieces and (form := standard_form.form_from([chain, *following], self.scope)):
            self._take_form(form)
        cases = (*cases, *self._conditions_after(chain, following))
        yield from self._chain(derived.with_laws_at_its_variable(chain, self.scope), cases)
        yield from self._doubtful_labels(chain, cases)

    def _take_condition(self, chain: Chain) -> None:
        stated = {
            name: x
            for name, x in conditions.domains_in(chain, self.scope)
            if not (
                self.scope.domains.get(name, x).has(*laws.JOINT_DOMAINS) or laws.is_about_a_value(name, x, self.scope)
            )
        }
        is_listed = any(x.number + 1 == chain.number for x in self.scope.cases[-1:])  # As in "for α = 2, β = 3".
        is_case = conditions.is_cased_by(chain) and (is_listed or not chain.trailing)
        self.scope = replace(
            self.scope,
            domains={**self.scope.domains, **stated},
            cases=self.scope.cases + (chain,) * is_case,
            settings={**self.scope.settings, **conditions.setting_in(chain, self.scope)},
        )

    def _conditions_after(self, chain: Chain, following: Sequence[Chain]) -> Iterator[Chain]:
        for later in following:
            lead = later.before.rpartition("$")[2]
            if later.paragraph != chain.paragraph or re.search(r"\.\s", lead) or not (later.inline or later.trailing):
                return
            if conditions.is_condition(later, self.scope) and conditions.is_cased_by(later):
                yield later

    def _take_form(self, form: standard_form.Form) -> None:
        if verdicts := standard_form.verdicts(form, self.judge):
            self._pieces |= {x: (piece, verdicts[x]) for piece, own in form.chains.items() for x in own}
            self.scope = standard_form.with_implied_normaliser(form)

    def _chain(self, chain: Chain, cases: tuple[Chain, ...]) -> Iterator[Taken]:
        is_cued = bool(Cue.AT_OPTIMUM.search(f"{chain.sentence} {chain.remark}"))
        is_cued = is_cued or (chain.implied and self._is_at_optimum)
        self.scope = traces.with_differentiated_objective(chain, self.scope)
        claims = list[Attempt]()
        for position, sign in _steps_of(chain):
            is_cued = is_cued or bool(Cue.AT_OPTIMUM.search(last_sentence(chain.leads.get(position, ""))))
            taken = self._step(Link(chain, position, self.scope, cases, is_cued or sign.font == "set"))
            finding = taken.attempt.finding
            self._is_at_optimum = (finding.at_optimum or is_cued) and not taken.is_definition
            is_cued = is_cued or bool(finding.at_optimum and finding.holds and taken.link.has_zero)
            claims.append(taken.attempt)
            yield taken
        self.scope = traces.with_fact(chain, claims, self.scope)

    def _doubtful_summary(self, chain: Chain, cases: tuple[Chain, ...]) -> Iterator[Taken]:
        """A formula that words call the mean or the like is a step only if it is found not to be."""
        if found := bayes.unsigned_claim(chain, self.scope):
            link = Link(found[1], 0, self.scope, cases, is_inferred=True)
            if attempts.best_attempt(link, self.judge).refutes:
                yield _unread(link, f"it was not found to be the {found[0]}")
        if not (found := summaries.unsigned_claim(chain, self.scope)):
            return
        (name, claim), letters = found, self.scope.letters_through(chain.sides[0])
        link = Link(claim, 0, self.scope, cases, is_inferred=True)
        is_of_the_law = (letters & self.scope.parameters or cases) and not letters & self.scope.usage.data
        if is_of_the_law and (attempt := attempts.best_attempt(link, self.judge)).refutes:
            yield (
                _unread(link, f"it was not found to be the {name}")
                if name in summaries.PLACES
                else Taken(link, attempt)
            )

    def _doubtful_labels(self, chain: Chain, cases: tuple[Chain, ...]) -> Iterator[Taken]:
        """A label under a brace is a step only if it is not confirmed. It leaves no trace but a name that it gives."""
        scope = self.scope
        for claim in braces.labelled_claims(chain):
            taken = self._step(Link(claim, 0, self.scope, cases, self._is_at_optimum))
            scope = self.scope = replace(scope, definitions=self.scope.definitions) if taken.is_definition else scope
            if not (taken.is_definition or taken.attempt.settles):
                yield taken

    def _step(self, link: Link) -> Taken:
        try:
            taken = self._take(link)
        except MISHAPS:
            taken = _unread(link, LOST)
        self.scope = traces.with_defined_objective(link, self.scope)
        for with_trace in () if taken.is_definition else traces.AFTER_A_CLAIM:
            self.scope = with_trace(link, taken.attempt, self.scope)
        return taken

    def _take(self, link: Link) -> Taken:
        sign = link.chain.signs[link.position]
        if link.is_approximate and all(link.sides) and (attempt := attempts.as_approximation(link, self.judge)):
            return Taken(link, attempt)
        if sign.text not in v.JUDGED:
            return _unread(link, f"symexp does not judge the relation '{sign.shown}'")
        if not all(link.sides):
            return _unread(link, "one side of the relation is empty")
        if divided := differentials.as_derivatives(link):
            return Taken(divided, self._claim(divided))
        if representations.is_a_representation(link, self.judge):
            self.scope = replace(self.scope, cases=(*self.scope.cases, link.chain))
            return Taken(link, _as_written(link), is_definition=True)
        return self._as_piece(link) or self._as_maximiser(link) or self._as_law(link) or self._as_equation(link)

    def _as_piece(self, link: Link) -> Taken | None:
        if link.position or link.chain not in self._pieces:
            return None
        piece, holds = self._pieces[link.chain]
        return Taken(link, _as_written(link), is_definition=not holds, piece=piece * (holds is False))

    def _as_maximiser(self, link: Link) -> Taken | None:
        if not any(map(maximisers.has_maximiser, link.sides)):
            return None
        attempt, objective = maximisers.attempt(link, self.judge)
        self.scope = self.scope.seeking(objective) if objective else self.scope
        return Taken(link, attempt, is_definition=attempt.holds and attempt.statement is None)

    def _as_law(self, link: Link) -> Taken | None:
        """A formula for a probability is a claim if the laws so far settle it, and otherwise declares one."""
        if not (law := laws.proposed(link)):
            return None
        is_doubtful = laws.may_be_any_function(law, link.scope)
        if not is_doubtful or link.scope.laws or law.signature:
            attempt = self._claim(link)
            if attempt.holds or not laws.is_left_open(law, link, attempt):
                return Taken(link, attempt) if attempt.holds or not is_doubtful else None
        elif not laws.is_explicit(law, link.scope):
            return None
        settled = normalising.settled(law, link.scope, self.judge)
        if is_doubtful and not laws.is_evidently_a_density(link, settled):
            return None
        written = _as_written(replace(link, scope=settled))
        self.scope = settled if written.reading else self.scope
        if claim := familiar.as_a_named_law(link, settled.laws[-1], self.judge):
            return Taken(*claim)
        if law.of[1:] and familiar.laws_named(link):
            return _unread(link, "symexp cannot compare a joint density with the law that your words name")
        return _declared(link, link.chain.head, written)

    def _as_equation(self, link: Link) -> Taken:
        proposal = symbols.proposal_in(link)
        taken = self._as_formula_for(link, *proposal) if proposal else Taken(link, self._claim(link))
        if (
            proposal
            and (taken.is_definition or not taken.attempt.reading)
            and (claim := familiar.as_a_logarithm(link, proposal[0], self.judge))
        ):
            return Taken(*claim)
        if not (taken.attempt.holds or taken.is_definition) and (head := symbols.named_at_the_end(link, taken.attempt)):
            return self._define(link, head, link.sides[0])
        return taken

    def _as_formula_for(self, link: Link, head: Head, body: Items) -> Taken:
        """It defines the symbol, unless that has a meaning already."""
        kind = symbols.standing(head, link)
        if kind == Standing.NEW and summaries.misnames_the_score(link, head, self.judge):
            self._define(link, head, body)
            return _unread(link, "it was not found to be the score")
        if kind == Standing.NEW and bayes.is_the_log_posterior(link, self.judge):
            self.scope = symbols.with_definition(head, body, link)
            return Taken(link, _as_written(replace(link, scope=self.scope)), is_definition=True)
        if kind == Standing.NEW:
            defined, summary = self._define(link, head, body), summaries.as_summary(link, head)
            attempt = summary and attempts.best_attempt(summary, self.judge)
            return Taken(summary, attempt) if summary and attempt and summaries.is_about_the_law(attempt) else defined
        attempt = self._claim(asked := quantities.in_any_form(link, head) if kind == Standing.QUANTITY else link)
        if kind == Standing.QUANTITY and not attempt.holds:
            attempt = quantities.without_its_constant(asked, head, self.judge) or attempt
        if not attempt.holds and replacing.may_replace(kind, head, link, attempt):
            return self._define(link, head, body)
        if kind == Standing.QUANTITY:
            self.scope = quantities.with_letter(link, head, body, attempt)
            return Taken(link, attempt, quantities.is_redefinition(link, head, attempt))
        if not attempt.holds and symbols.is_own_base(head, link):
            self.scope = symbols.with_definition(head, body, link)
        if kind == Standing.ESTIMATE:
            self.scope = symbols.with_definition(head, body, link, "estimate")
        return Taken(link, attempt)

    def _claim(self, link: Link) -> Attempt:
        attempt = attempts.best_attempt(link, self.judge)
        for scope in () if attempt.holds or not attempt.reading else unexplained.meanings(link, attempt.reading):
            if (renamed := attempts.best_attempt(replace(link, scope=scope), self.judge)).holds:
                self.scope = scope
                return renamed
        return attempt

    def _define(self, link: Link, head: Head, body: Items) -> Taken:
        scope = symbols.with_definition(head, body, link)
        written = _as_written(replace(link, scope=scope))
        if written.reading or link.position + 1 < len(link.chain.signs):
            self.scope = scope
        else:  # A line that was not understood binds nothing, and nothing that is known of the symbol still holds.
            self.scope = symbols.with_definition(head, [], link)
        return _declared(link, head, written)


def _steps_of(chain: Chain) -> Iterator[tuple[int, Item]]:
    """Its signs with their positions, as far as one that only describes. What follows x ~ … may be steps again."""
    for position, sign in enumerate(chain.signs):
        if sign.text not in v.DESCRIPTIONS.values():
            yield position, sign
        elif position or sign.text != "sim":
            return


def _unread(link: Link, reason: str) -> Taken:
    return Taken(link, Attempt(None, None, Finding(None), Unread(reason)))


def _declared(link: Link, head: Head | None, written: Attempt) -> Taken:
    """A declaration is taken on trust. A result is not, though later steps may use it all the same."""
    if head and symbols.is_a_result(head, link):
        return _unread(link, A_RESULT)
    return Taken(link, written, is_definition=True)


def _as_written(link: Link) -> Attempt:
    """The reading of a declaration, which is not put to any test."""
    faults = []
    for found in islice(read(link), 4):
        if isinstance(found, Reading):
            return Attempt(found, Statement.of(n.Relation(*found.nodes[:2]), found.reader), Finding(True))
        faults.append(str(found).rstrip("."))
    return Attempt(None, None, Finding(None), Unread(faults[0]))
