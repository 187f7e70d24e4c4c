"""From an answer's marked steps to its marks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from symexp.homework.grade.assignment import Question
from symexp.homework.grade.routes.conjugacy import conjugate_route
from symexp.homework.grade.routes.estimates import Solving
from symexp.homework.grade.routes.goals import with_short_names, with_the_models_theta
from symexp.homework.grade.routes.identities import identity_route
from symexp.homework.grade.routes.links import Link, Page
from symexp.homework.grade.routes.pieces import is_read_off, piece_route
from symexp.homework.grade.routes.route import OTHER_FORM, UNRELATED, Doubt, Route
from symexp.homework.grade.routes.values import Values
from symexp.homework.scope.cues import Cue
from symexp.homework.step import Step
from symexp.homework.syntax.forms import differential_at, is_number
from symexp.homework.syntax.items import letters_in, walk
from symexp.language import nodes as n
from symexp.language.signs import BOUNDS

FREE = ("carried", "undone")  # Wrong steps that only follow from an earlier slip.
OTHER_CASES = re.compile(r"(?:\$[^$]*\$,? (?:or|and) )+$")
A_ROOT = re.compile(r"\b(?:zero|vanishes) at\W*$")
A_KNOWN_MODE = re.compile(r"\bmode of (?:such )?an? |\bits mode at\b")
WORDS = ("word", "text", "bad")
MISREADINGS = ("unbound", "index")
ON_A_FALSE_START = 0.5  # The largest share where the very first step is wrong.
STEPS_MISSING = 2  # Taken to be left, when a route stops short.


@dataclass(frozen=True)
class Credit:
    share: float  # Of the points.
    account: str  # Why, for the student.
    doubts: Sequence[Doubt]
    slips: Sequence[Step] = ()  # The wrong steps that cost something.


def credit(question: Question, steps: Sequence[Step], links: Sequence[Link], page: Page, values: Values) -> Credit:
    """The goals of a list share the points equally."""
    routes = [_route(question, goal, links, values) if links else Route() for goal in question.goals]
    parts = [
        _part(question, route, [x for x in steps if x.chain in route.chains], _ends_as(goal, links))
        for goal, route in zip(question.goals, routes, strict=True)
    ]
    doubts = _unchecked(steps, page) or _raised(routes, parts) or list(_doubts(question, routes, steps))
    share = sum(part.share for part in parts) / len(parts)
    accounts = [part.account for part in parts]
    if len(set(accounts)) > 1:
        accounts = [f"Part {number}: {account}" for number, account in enumerate(accounts, 1)]
    return Credit(share, " ".join(dict.fromkeys(accounts)), doubts, [step for part in parts for step in part.slips])


def _ends_as(goal: Link, links: Sequence[Link]) -> bool:
    return bool(links) and links[-1].right.shape == goal.right.shape


def _route(question: Question, goal: Link, links: Sequence[Link], values: Values) -> Route:
    at_once = question.steps == 1
    is_read_off_a_law = goal.step.kind != "optimum" or A_KNOWN_MODE.search(links[0].page.problem.usage.prose)
    if is_read_off_a_law and not at_once and (route := conjugate_route(goal, links, values)):
        return route
    if goal.step.kind == "optimum":
        return Solving(goal, links, values, at_once).route()
    if goal.step.kind == "definition" or (goal.piece and (question.asks_for_pieces or not goal.gap)):
        return piece_route(goal, links, values, at_once)
    renamed = with_short_names(goal, with_the_models_theta(goal, links, values), values)
    route = identity_route(goal, renamed, values, at_once)
    if not route.reached and is_read_off(goal, links) and (other := piece_route(goal, links, values, at_once)).reached:
        return other
    return route


def _part(question: Question, route: Route, steps: Sequence[Step], has_the_result: bool) -> Credit:
    """What the route to one goal earns. `steps` are the route's own."""
    wrong = [step for step in steps if step.verdict == "wrong"]
    if route.reached and not wrong:
        return Credit(1, "Right steps lead to the goal.", route.doubts)
    slips, unchecked = [x for x in wrong if x.mistake not in FREE], sum(x.verdict == "unchecked" for x in steps)
    doubts = [*route.doubts, *islice(_doubts_about_loss(route, steps, wrong, slips, has_the_result), 1)]
    if not route.sound:
        return Credit(0, "No sound step towards the goal was found.", doubts, slips)
    length = route.sound + len(slips) + unchecked
    if not route.ended or not (wrong or unchecked):
        length = max(length + STEPS_MISSING, question.steps or 0)
    account = _account(route, len(slips), len(wrong), unchecked)
    most = min(question.partial, ON_A_FALSE_START if steps[0].verdict == "wrong" else 1)
    return Credit(min(most, route.sound / length), account, doubts, slips)


def _account(route: Route, slips: int, wrong: int, unchecked: int) -> str:
    counts = {"sound step": route.sound, "slip": slips, "unchecked step": unchecked}
    account = f"The route has {' and '.join(f'{k} {noun}' + 's' * (k > 1) for noun, k in counts.items() if k)}."
    account += " A slip costs once, however many steps it makes wrong." * (wrong > slips)
    return account + " It stops short of the goal." * (not route.ended)


def _doubts_about_loss(
    route: Route, steps: Sequence[Step], wrong: Sequence[Step], slips: Sequence[Step], has_the_result: bool
) -> Iterator[Doubt]:
    comes_right = has_the_result or any(step.mistake == "undone" for step in wrong)
    if wrong and not slips:
        yield Doubt("it carries a slip from elsewhere", wrong[0])
    elif route.reached:
        yield Doubt("right steps reach the goal without this wrong one", slips[0])
    elif misread := [step for step in slips if _may_be_misread(step, steps[-1], len(slips))]:
        yield Doubt("its notation may have been misread", misread[0])
    elif forced := _jumps_back(steps, slips):
        yield Doubt("it builds on a slip, and then jumps to the right result", forced[0])
    elif wrong and comes_right:
        # Work that comes out right, through a step that no small change mends, may have been misread.
        unexplained = (step for step in slips if not step.repair and step.mistake != "reversed-inequality")
        yield from (Doubt("the result is right, and the fault in a step has no known cause", x) for x in unexplained)
    elif steps and route.ended and not wrong and not route.doubts:  # It looks finished, and no step is at fault.
        yield Doubt(OTHER_FORM, steps[-1])


def _jumps_back(steps: Sequence[Step], slips: Sequence[Step]) -> list[Step]:
    """To the truth, from work that was built on a slip, unless that was only a factor left out or misplaced."""
    if all(slip.mistake in ("dropped-base", "stray-base", "count") for slip in slips):
        return []
    return [step for before, step in pairwise(steps) if step.mistake == "undone" and before not in slips]


def _may_be_misread(slip: Step, last: Step, slips: int) -> bool:
    """Work that comes out right is the more suspect for several slips, or for one at a changed parameter."""
    is_elsewhere = slip.statement is not None and slip.statement.relation.has(n.Let)
    comes_right = last.verdict != "wrong" or last.mistake == "undone"
    return slip.mistake in MISREADINGS or (slips > 1 and last.verdict != "wrong") or (is_elsewhere and comes_right)


def _unchecked(steps: Sequence[Step], page: Page) -> list[Doubt]:
    unchecked = (step for step in steps if step.verdict == "unchecked")
    claims = (step for step in unchecked if not any(x(step, page) for x in (_names_a_case, _names_a_part, _is_prose)))
    return [Doubt("a step could not be checked", step) for step in claims]


def _is_prose(step: Step, page: Page) -> bool:
    """As "KL = cross-entropy minus entropy" is, outside any formula."""
    sides = page.problem.chains[step.chain].sides
    if not any(x.is_name or x.kind == "number" for side in sides for x in walk(side)):
        return True  # As in "posterior $∝$ likelihood $×$ prior".
    return len(sides) == 2 and sum(len(x.text) > 4 for side in sides for x in side if x.kind in WORDS) > 1


def _names_a_part(step: Step, page: Page) -> bool:
    """As "by parts, with dv = e⁻ˣ dx" does. It claims nothing while no line gives a formula for v."""
    left = (chain := page.problem.chains[step.chain]).sides[0]
    if len(chain.sides) != 2 or len(left) != 2 or not differential_at(left, 0):
        return False
    return left[1].text not in {*page.scope.model_names, *(x.head.item.text for x in page.problem.chains if x.head)}


def _names_a_case(step: Step, page: Page) -> bool:
    """As in "the slope is positive for λ < 1/x̄", or "if x̄ = 0 or x̄ = 1", which claim nothing."""
    chain = page.problem.chains[step.chain]
    is_bound = all(sign.text in BOUNDS for sign in chain.signs)
    if is_bound and chain.trailing and letters_in(chain.sides[0]).isdisjoint(page.scope.model_names):
        return True  # It is the range of the t in M(t).
    is_a_value = len(chain.sides) == 2 and (is_number(chain.sides[1]) or bool(A_ROOT.search(chain.before)))
    return chain.inline and (is_bound or is_a_value) and bool(Cue.CASE.search(OTHER_CASES.sub("", chain.before)))


def _raised(routes: Sequence[Route], parts: Sequence[Credit]) -> list[Doubt]:
    """What has nothing to do with one goal of a list may be the route to another."""
    used = _chains(routes) if routes[1:] else frozenset()
    return [x for part in parts for x in part.doubts if not (x.reason == UNRELATED and x.step.chain in used)]


def _doubts(question: Question, routes: Sequence[Route], steps: Sequence[Step]) -> Iterator[Doubt]:
    """About the answer as a whole."""
    chains = _chains(routes)
    for step in steps:
        if step.verdict == "wrong" and step.chain not in chains:
            yield Doubt("a wrong step stands apart from the route, and has cost nothing", step)
    if all(route.reached for route in routes):
        if (benches := question.subject.benches).is_collapsed and not benches.uncollapsed:
            yield Doubt("the model is so large that it was checked with a size of 1, which may hide a slip", steps[0])
        relations = {x.statement.relation for x in steps if x.statement and x.chain in chains}
        count = sum(relation.lhs != relation.rhs for relation in relations)
        if count < (question.steps or 0):
            yield Doubt(f"it has {count} of the {question.steps} steps expected", steps[0])


def _chains(routes: Sequence[Route]) -> frozenset[int]:
    return frozenset[int]().union(*(route.chains for route in routes))
