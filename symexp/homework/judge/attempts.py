"""Trying each reading of a step: first as an identity, then in the case that the page names, then at an optimum."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from symexp.errors import Meaningless, OutOfReach
from symexp.homework.judge.assertions import in_named_case, statements_of
from symexp.homework.judge.judge import Finding, Judge
from symexp.homework.judge.links import Attempt, Link, one_sided, read
from symexp.homework.judge.searches import at_an_optimum, belongs_at_optimum, may_be_at_optimum
from symexp.homework.judge.statements import Statement
from symexp.homework.resolve import definitions
from symexp.homework.resolve.expectations import NOTHING_RANDOM
from symexp.homework.resolve.readings import Reading
from symexp.homework.syntax.items import Unread

MOST_READINGS, MOST_SEARCHES = 16, 8


BUDGET, TERMS_A_FACTOR = 500, 5_000  # In factors that are read. Counting work, and never time, keeps results the same.


def best_attempt(link: Link, judge: Judge) -> Attempt:
    """The first that holds, or else the one that a marker would most likely have meant."""
    tried = list[Attempt]()
    for attempt in _attempts(link, judge, tried):
        if attempt.holds and attempt.reading and not attempt.reading.reader.is_unusual and attempt.finding.fits:
            return attempt
        tried.append(attempt)
    likeliest = min(tried, key=lambda attempt: _unlikeliness(attempt, link))
    # A search that was cut short might have found the optimum that is meant.
    cut_short = (x for x in tried if x.finding.at_optimum and _is_too_costly(x))
    return next(cut_short, likeliest) if likeliest.finding.at_optimum else likeliest


def _is_too_costly(attempt: Attempt) -> bool:
    return isinstance(attempt.finding.fault, OutOfReach) and "limit of" in str(attempt.finding.fault)


def _unlikeliness(attempt: Attempt, link: Link) -> tuple[object, ...]:
    if attempt.reading is None:
        return (True, True, not isinstance(attempt.fault, Meaningless))
    finding, reader = attempt.finding, attempt.reading.reader
    is_misplaced = finding.at_optimum != belongs_at_optimum(link, attempt.reading)
    faults = (
        definitions.EARLIER in reader.guesses and definitions.EARLIER not in link.scope.borne_out,
        not finding.fits,
        reader.is_unusual,
        attempt.is_conditional,
        is_misplaced,
    )
    return (
        not attempt.holds,
        False,
        *faults,
        len(one_sided(attempt.reading)),
        finding.holds is None and not finding.at_optimum,
    )


def _attempts(link: Link, judge: Judge, tried: Sequence[Attempt]) -> Iterator[Attempt]:
    budget = BUDGET * (1 + 3 * link.scope.is_given)
    yield from _generically(link, judge, 0, int(link.position > 0))
    for reading in islice(read(link), MOST_READINGS):
        if tried and (last := tried[-1]).reading:
            budget -= (
                last.reading.reader.steps
                + int(last.finding.work // TERMS_A_FACTOR)
                + BUDGET // 2 * _is_too_costly(last)
            )
        if budget < -BUDGET or (budget < 0 and len(tried) > 3):
            break
        if not isinstance(reading, Reading):
            yield Attempt(None, None, Finding(False if isinstance(reading, Meaningless) else None), reading)
            continue
        try:
            for statement in statements_of(link, reading):
                yield from _as_identity(reading, statement, judge)
        except Unread as fault:
            yield Attempt(None, None, Finding(None), fault)
    yield from _generically(
        link, judge, int(link.position > 0), 4 * (link.position > 0 or all(x.finding.holds is None for x in tried))
    )
    usable = [x for x in tried if x.reading and x.statement and x.finding.fits and not x.reading.reader.is_unusual]
    for attempt in usable[:2] if link.conditions else ():
        assert attempt.reading and attempt.statement
        if narrower := in_named_case(attempt.statement, link):
            yield Attempt(attempt.reading, narrower, judge.decide(narrower)[0], is_conditional=True)
    if usable and usable[0].reading and may_be_at_optimum(link, usable[0].reading):
        yield from islice(at_an_optimum(link, judge, usable), MOST_SEARCHES)


def _generically(link: Link, judge: Judge, start: int, end: int) -> Iterator[Attempt]:
    """The readings that hold whatever the page's laws and definitions are. Most rewritings do, and these are cheap."""
    scope = link.scope
    if scope.family or link.flags or not (scope.laws or scope.definitions or scope.domains):
        return
    link = replace(link, scope=scope.generic)
    for reading in islice(read(link), start, end):
        if isinstance(reading, Reading) and not (
            any("range" not in x for x in reading.reader.guesses)
            or reading.reader.stages
            or NOTHING_RANDOM in reading.reader.undeclared
        ):
            with suppress(Unread):
                statement = next(statements_of(replace(link, scope=scope), reading))
                if (finding := judge.decide(statement)[0]).holds and finding.fits:
                    yield Attempt(reading, statement, finding)


def _as_identity(reading: Reading, statement: Statement, judge: Judge) -> Iterator[Attempt]:
    finding = judge.decide(statement)[0]
    yield Attempt(reading, statement, finding)
    if (not finding.fits and reading.reader.undeclared) or not (finding.fits or judge.benches):
        statement = replace(statement, as_numbers=True)
        yield Attempt(reading, statement, judge.decide(statement)[0])
